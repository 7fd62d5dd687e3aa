package secrets

import (
	"encoding/json/jsontext"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/ambit/ambit/internal/strictjson"
)

// RedactJSON redacts the strings and member names of valid JSON, and the values
// under telling names. All else keeps its text, and names stay distinct. If
// nothing changed, it returns v itself.
func RedactJSON(v jsontext.Value) (redacted jsontext.Value, changed bool) {
	return rewrite(v, nil, maxEncodings)
}

// RedactJSONFunc is RedactJSON with the caller's own redaction of each string and
// name. What redact puts in must start like Mask, with "[REDACTED". It may not
// keep its argument.
func RedactJSONFunc(v jsontext.Value, redact func(string) string) (redacted jsontext.Value, changed bool) {
	return rewrite(v, redact, 0)
}

// login is the role of the item after "-u" in a list of arguments.
const login = cookie + 1

func redactAs(text string, r role) string {
	switch r {
	case ordinary:
	case login:
		if user, password, ok := strings.Cut(text, ":"); ok && isLogin(user, password) {
			return Redact(user) + ":" + Mask
		}
	default:
		if scheme, r := afterScheme(text, r); isSecret(r, text[scheme:], literal) {
			return text[:scheme] + Mask
		}
	}
	return Redact(text)
}

// redactNested is redactAs for a string that may hold JSON of its own.
func redactNested(text string, r role, layers int) string {
	if layers > 0 && len(text) > 0 && (text[0] == '{' || text[0] == '[') {
		inner := jsontext.Value(unsafe.Slice(unsafe.StringData(text), len(text))) // only read
		if redacted, changed := rewrite(inner, nil, layers-1); changed && inner.IsValid() {
			text = view(redacted)
		}
	}
	return redactAs(text, r)
}

// rewriter walks JSON once and notes the strings to replace.
type rewriter struct {
	json      string
	at, depth int
	redact    func(string) string // nil for secrets
	layers    int                 // of JSON in strings, still to be entered
	edits     []edit
	scratch   []byte
}

type edit struct {
	start, end int
	text       string
}

var rewriters = sync.Pool{New: func() any { return new(rewriter) }}

func rewrite(v jsontext.Value, redact func(string) string, layers int) (jsontext.Value, bool) {
	w := rewriters.Get().(*rewriter)
	w.json, w.redact, w.layers = view(v), redact, layers
	for w.skipToToken() != 0 {
		w.value(ordinary)
	}
	edits := w.edits
	*w = rewriter{scratch: w.scratch}
	if cap(w.scratch) <= 1<<20 {
		rewriters.Put(w)
	}
	if len(edits) == 0 {
		return v, false
	}
	out, done := make([]byte, 0, len(v)), 0
	for _, e := range edits {
		out, _ = jsontext.AppendQuote(append(out, v[done:e.start]...), e.text) // invalid UTF-8 is replaced
		done = e.end
	}
	return append(out, v[done:]...), true
}

// skipToToken returns the first byte of the next token, or zero at the end.
func (w *rewriter) skipToToken() byte {
	for ; w.at < len(w.json); w.at++ {
		if c := w.json[w.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// value walks one value. It returns the content of a string, valid until the next is read.
func (w *rewriter) value(r role) (text string) {
	switch w.skipToToken() {
	case '"':
		return w.text(r)
	case '{':
		w.enter(w.object, r)
	case '[':
		w.enter(w.list, r)
	default:
		w.at = (nameByte | plusOrEquals).span(w.json, w.at+1, len(w.json))
	}
	return ""
}

// enter gives up on nesting that no valid JSON has, since a string may hold anything.
func (w *rewriter) enter(walk func(role), r role) {
	const deepest = 10_000 // as in jsontext
	if w.depth++; w.depth > deepest {
		w.at = len(w.json)
	} else {
		walk(r)
	}
	w.depth--
}

func (w *rewriter) text(r role) string {
	start := w.at
	w.at = strictjson.EndOfString(w.json, start)
	text := strings.TrimSuffix(w.json[start+1:w.at], `"`)
	if strings.IndexByte(text, '\\') >= 0 {
		w.scratch, _ = jsontext.AppendUnquote(w.scratch[:0], w.json[start:w.at]) // valid JSON
		text = view(w.scratch)
	}
	var redacted string
	if w.redact != nil {
		redacted = w.redact(text)
	} else {
		redacted = redactNested(text, r, w.layers)
	}
	if redacted != text {
		w.edits = append(w.edits, edit{start, w.at, strings.Clone(redacted)})
	}
	return text
}

// list passes its role to its items. An item can also name the next, as in a
// command's arguments or a header written as a pair.
func (w *rewriter) list(r role) {
	w.at++
	for i, next := 0, r; w.skipToToken() != ']' && w.at < len(w.json); i++ {
		item := w.value(next)
		switch next = r; {
		case isUserFlag(item):
			next = login
		case dash.at(item, 0):
			next = roleOfFlag(item)
		case i == 0 && r == ordinary && strings.EqualFold(item, "authorization"):
			next = authorization
		}
		if next != r && w.skipToToken() == '"' && dash.at(w.json, w.at+1) {
			next = ordinary
		}
	}
	w.at++
}

// object gives a member "value" the role of the object itself, or that which a
// member "name" states before it.
func (w *rewriter) object(outer role) {
	var renamed []int
	var taken map[string]int
	for w.at++; w.skipToToken() == '"'; {
		edits := len(w.edits)
		name := w.text(ordinary)
		if len(w.edits) > edits {
			renamed = append(renamed, edits)
		} else if strings.Contains(name, maskStart) {
			if taken == nil {
				taken = map[string]int{}
			}
			taken[strings.Clone(name)] = 1
		}
		switch name {
		case "value", "Value":
			w.value(outer)
		case "name", "Name", "key", "Key":
			if stated := w.value(ordinary); len(stated) < window && !strings.Contains(stated, " ") {
				outer = max(outer, roleOf(stated))
			}
		default:
			w.value(roleOf(name))
		}
	}
	w.at++
	if len(renamed) > 0 {
		w.distinguish(renamed, taken)
	}
}

// distinguish numbers the redacted names of one object that would be the same.
func (w *rewriter) distinguish(renamed []int, taken map[string]int) {
	if taken == nil {
		taken = map[string]int{}
	}
	for _, i := range renamed {
		base := w.edits[i].text
		name := base
		for taken[name] > 0 {
			taken[base]++
			name = base + " (" + strconv.Itoa(taken[base]) + ")"
		}
		taken[name], w.edits[i].text = 1, name
	}
}

// view reads data as a string without copying. Nothing may change data while
// the string is in use.
func view(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
