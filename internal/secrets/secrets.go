// Package secrets is Ambit's one scanner and redactor of credentials.
//
// A secret is known by its shape (a provider's prefix, a JWT, a PEM block) or by
// its place (after a telling name or flag, in a URL or a header). Randomness
// alone is never enough, so hashes and UUIDs are left as they are.
//
// Text is read once, through a filter on three bytes at a time. A rule judges a
// candidate by a bounded stretch of text, which keeps hostile input linear.
package secrets

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands in for a secret.
const Mask = maskStart + "]"

const maskStart = "[REDACTED"

const (
	// window is how much of a candidate a rule reads before it decides.
	window = 96
	// overlap is how much of a match is read again, since the end of one secret
	// can announce the next: "key: -----BEGIN".
	overlap = 48
)

// Match is the place of a secret. It does not hold the secret, so it is safe to print.
type Match struct {
	Kind       string // such as "GitHub token"
	Start, End int    // byte offsets
}

func (m Match) found() bool { return m.End > m.Start }

// Find returns the secrets in text, in order and without overlaps.
func Find(text string) []Match { return find(text, maxEncodings) }

// Redact replaces each secret in text with Mask.
func Redact(text string) string { return mask(text, Find(text)) }

// Rules is the number of token shapes and kinds of place that the scanner knows.
func Rules() int { return len(shapes) + len(places) }

func find(text string, encodings int) []Match {
	matches, encoded := scan(text)
	if encoded && encodings > 0 {
		matches = append(matches, findEncoded(text, encodings-1)...)
	}
	return merge(matches)
}

// scan applies the rules, and says whether escapes may hide more.
func scan(text string) (matches []Match, encoded bool) {
	f := compiled()
	for at := 0; ; at++ {
		var rules []rule
		if at, rules = f.next(text, at); rules == nil {
			return matches, encoded
		}
		if text[at] == '\\' || text[at] == '%' {
			encoded = encoded || hidesText(text[at:])
			continue
		}
		if m := apply(rules, text, at); m.found() {
			matches = append(matches, m)
			at = max(at, m.End-overlap)
		}
	}
}

func merge(matches []Match) []Match {
	if len(matches) < 2 {
		return matches
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	merged := matches[:1]
	for _, m := range matches[1:] {
		if last := &merged[len(merged)-1]; m.Start <= last.End {
			last.End = max(last.End, m.End)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

func mask(text string, matches []Match) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, m := range matches {
		out.WriteString(text[done:m.Start])
		out.WriteString(Mask)
		done = m.End
	}
	out.WriteString(text[done:])
	return out.String()
}
