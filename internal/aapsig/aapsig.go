// Package aapsig signs AAP documents. A signature is base64 Ed25519 over all other
// members as compact, key-sorted, ASCII-escaped JSON: what Python's json.dumps
// writes with sort_keys and no spaces. Numbers keep their text.
package aapsig

import (
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const member = "signature"

// Sign returns the JSON of a document with its "signature" set.
func Sign(ctx context.Context, document any, signer *did.Signer) ([]byte, error) {
	if signer == nil {
		return nil, did.ErrNoProvider
	}
	object, err := parse(document)
	if err != nil {
		return nil, err
	}
	signature, err := signer.Sign(ctx, appendObject(nil, object, true))
	if err != nil {
		return nil, err
	}
	signed := []byte("{")
	for name, value := range object.Members() {
		if name != member {
			signed = fmt.Appendf(appendString(signed, name), ":%s,", value.Raw())
		}
	}
	return fmt.Appendf(signed, "%q:%q}", member, base64.StdEncoding.EncodeToString(signature)), nil
}

// Verify checks a signature over a document, less any "signature" of its own.
func Verify(document any, signature string, trusted did.PublicKey) error {
	if signature == "" {
		return fmt.Errorf("%w: there is none", did.ErrSignature)
	}
	raw, err := base64.StdEncoding.Strict().DecodeString(signature)
	if err != nil {
		return fmt.Errorf("%w: it is not base64", did.ErrSignature)
	}
	object, err := parse(document)
	if err != nil {
		return err
	}
	return trusted.Verify(appendObject(nil, object, true), raw)
}

// Canonical is the whole of a document in the form that is signed.
func Canonical(document any) ([]byte, error) {
	object, err := parse(document)
	return appendObject(nil, object, false), err
}

func parse(document any) (strictjson.Value, error) {
	data, err := json.Marshal(document)
	if err != nil {
		return strictjson.Value{}, err
	}
	return strictjson.Parse(data)
}

func appendValue(out []byte, value strictjson.Value) []byte {
	switch value.Kind() {
	case strictjson.Object:
		return appendObject(out, value, false)
	case strictjson.String:
		return appendString(out, value.Text())
	case strictjson.Array:
		out = append(out, '[')
		for item := range value.Items() {
			out = append(appendValue(out, item), ',')
		}
		return closeWith(out, ']')
	}
	return append(out, value.Raw()...)
}

func appendObject(out []byte, object strictjson.Value, unsigned bool) []byte {
	members := maps.Collect(object.Members())
	if unsigned {
		delete(members, member)
	}
	out = append(out, '{')
	for _, name := range slices.Sorted(maps.Keys(members)) {
		out = append(appendValue(append(appendString(out, name), ':'), members[name]), ',')
	}
	return closeWith(out, '}')
}

func closeWith(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

func appendString(out []byte, text string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, r := range text {
		if i := strings.IndexRune(escaped, r); i >= 0 {
			out = append(out, '\\', letters[i])
		} else if r >= ' ' && r <= '~' {
			out = append(out, byte(r))
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}
