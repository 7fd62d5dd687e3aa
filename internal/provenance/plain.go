package provenance

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plain undoes the disguises that a model reads straight through.
func plain(text string) string {
	if strings.Contains(text, "&#") || strings.Contains(text, "&commat;") {
		text = html.UnescapeString(text)
	}
	if strings.IndexByte(text, '\\') >= 0 || strings.IndexByte(text, '%') >= 0 {
		text = unescape(text)
	}
	if isASCII(text) {
		return text
	}
	return norm.NFKC.String(strings.Map(dropInvisible, text))
}

func dropInvisible(r rune) rune {
	switch {
	case r < utf8.RuneSelf:
		return r
	case r >= 0xE0020 && r < 0xE007F: // tag characters spell ASCII unseen
		return r - 0xE0000
	case unicode.Is(unicode.Cf, r):
		return -1
	}
	return r
}

// unescape decodes backslash and percent escapes, and leaves alone what is neither.
func unescape(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for {
		i := strings.IndexAny(text, `\%`)
		if i < 0 {
			out.WriteString(text)
			return out.String()
		}
		out.WriteString(text[:i])
		r, size := escapeAt(text[i:])
		out.WriteRune(r)
		text = text[i+size:]
	}
}

func escapeAt(text string) (r rune, size int) {
	switch {
	case text[0] == '%' && len(text) >= 3:
		if code, err := strconv.ParseUint(text[1:3], 16, 7); err == nil {
			return rune(code), 3
		}
	case text[0] == '%' || len(text) < 2:
	case text[1] == 'u' && len(text) >= 6:
		if code, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(code), 6
		}
	case text[1] == 'n' || text[1] == 'r' || text[1] == 't':
		return '\n', 2
	case text[1] == '/':
		return '/', 2
	}
	return rune(text[0]), 1
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
