package learn

import (
	"encoding/json/jsontext"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
)

// holdsSecret reports whether text has a secret, or the mask of one.
func holdsSecret(text string) bool {
	return strings.Contains(strings.ToUpper(text), strings.TrimSuffix(secrets.Mask, "]")) || len(secrets.Find(text)) > 0
}

// presentable is other people's text as a message may repeat it.
func presentable(text string) string {
	const longest = 120
	return strings.Clone(safetext.Line(safetext.Shorten(secrets.Redact(text), longest)))
}

func (a *argument) leaks(entries []string) bool { return slices.ContainsFunc(entries, holdsSecret) }

// redacted is the value as a log would have it.
func (a *argument) redacted(v strictjson.Value) strictjson.Value {
	name := a.name[strings.LastIndexByte(a.name, '.')+1:]
	member, _ := jsontext.AppendQuote([]byte("{"), name) // it was read from JSON
	text, changed := secrets.RedactJSON(append(member, ":"+v.Raw()+"}"...))
	if !changed {
		return v
	}
	object, _ := strictjson.Parse(text) // redaction keeps JSON valid
	return object.Get(name)
}

func (a *argument) isSecret(v strictjson.Value) bool {
	return strings.Contains(a.redacted(v).Raw(), strings.TrimSuffix(secrets.Mask, "]"))
}

// token matches a secret within a longer value, and its mask, but no shell syntax.
const token = `[\w.~+/=\[\]:-]+`

var maskPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[REDACTED[^\]]*\]`) })

// readMasked gives patterns that match the values and tell nothing of a secret but its length.
func (a *argument) readMasked(values []strictjson.Value) reading {
	r := reading{shape: masked}
	for _, v := range values {
		text := v.Text()
		pieces := maskPattern().Split(a.redacted(v).Text(), -1)
		onlySecret := strings.Join(pieces, "") == ""
		for i := range pieces {
			pieces[i] = regexp.QuoteMeta(pieces[i])
		}
		pattern := strings.Join(pieces, token)
		switch length := utf8.RuneCountInString(text); {
		case v.Kind() != strictjson.String && onlySecret:
			return reading{shape: anything}
		case onlySecret && (maskPattern().MatchString(text) || length > mostValues):
			pattern = `(?s:.+)`
		case onlySecret:
			pattern = fmt.Sprintf(`(?s:.{%d})`, length)
		case v.Kind() != strictjson.String || len(pattern) > longestValue || !matches(pattern, text):
			return reading{shape: unwritable}
		}
		r.entries = append(r.entries, pattern)
	}
	return r
}

func matches(pattern, text string) bool {
	ok, _ := regexp.MatchString(`\A(?:`+pattern+`)\z`, text) // one that does not compile matches nothing
	return ok
}
