package strictjson

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ErrInexactNumber refuses a number that RFC 8785 would turn into another.
var ErrInexactNumber = errors.New("a 64-bit float cannot hold this number; write it as a string")

// Canonical returns the RFC 8785 form of data, which the protocols hash and sign.
func Canonical(data []byte) ([]byte, error) {
	out, err := format(data, jsontext.CanonicalizeRawInts(true), jsontext.CanonicalizeRawFloats(true), sorting(data))
	if err != nil {
		return nil, err
	}
	if offset, found := firstInexactNumber(view(data)); found {
		return nil, ErrorAt(data, offset, ErrInexactNumber)
	}
	return out, nil
}

// MarshalCanonical encodes v in RFC 8785 form.
func MarshalCanonical(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return Canonical(data)
}

// Exact is Canonical with the text of each number left as written. It is the
// form for tool arguments, where a 64-bit id is ordinary.
func Exact(data []byte) ([]byte, error) {
	return format(data, sorting(data))
}

// AppendExact appends the Exact form of v.
func (v Value) AppendExact(out []byte) []byte {
	out, _ = jsontext.AppendFormat(out, v.raw, jsontext.ReorderRawObjects(!surelySorted(v.raw))) // validated by Parse
	return out
}

// sorting spares text that is in order already, as what we write is, half of the work.
func sorting(data []byte) jsontext.Options {
	return jsontext.ReorderRawObjects(!surelySorted(view(data)))
}

// surelySorted reports whether text has no white space, and only names in plain ASCII that rise within each object.
func surelySorted(text string) bool {
	latest := make([]string, 0, 8) // for each open object
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c <= ' ' || c == '}' && len(latest) == 0:
			return false
		case c == '{':
			latest = append(latest, "")
		case c == '}':
			latest = latest[:len(latest)-1]
		case c == '"':
			end := EndOfString(text, i)
			if end < len(text) && text[end] == ':' && len(latest) > 0 {
				name := text[i+1 : end-1]
				if name < latest[len(latest)-1] || !isPlain(name) {
					return false
				}
				latest[len(latest)-1] = name
			}
			i = end - 1
		}
	}
	return true
}

func isPlain(name string) bool {
	for i := range len(name) {
		if name[i] == '\\' || name[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func format(data []byte, options ...jsontext.Options) ([]byte, error) {
	if err := checkLimits(data); err != nil {
		return nil, err
	}
	out, err := jsontext.AppendFormat(make([]byte, 0, len(data)), data, options...)
	if err != nil {
		return nil, locate(data, err)
	}
	return out, nil
}

func firstInexactNumber(text string) (offset int, found bool) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			i = EndOfString(text, i) - 1
		case c >= '0' && c <= '9':
			end := endOfValue(text, i)
			if !fitsFloat(text[i:end]) {
				return i, true
			}
			i = end - 1
		}
	}
	return 0, false
}

// fitsFloat accepts the rounding of a fraction, as RFC 8785 does, but no
// overflow, no underflow to zero and no change to a whole number.
func fitsFloat(unsigned string) bool {
	const alwaysExactDigits, longestFloat = 15, 400
	if len(unsigned) <= alwaysExactDigits && !strings.ContainsAny(unsigned, "eE") {
		return true
	}
	f, err := strconv.ParseFloat(unsigned, 64)
	switch {
	case err != nil || len(unsigned) > longestFloat:
		return false
	case f == 0:
		mantissa, _, _ := strings.Cut(strings.ToLower(unsigned), "e")
		return strings.Trim(mantissa, "0.") == ""
	case f < math.Exp2(53):
		return true
	}
	written, _ := new(big.Rat).SetString(unsigned)
	printed, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	return written.Cmp(printed) == 0
}
