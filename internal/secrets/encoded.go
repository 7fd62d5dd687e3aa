package secrets

import (
	"strconv"
	"strings"
)

// maxEncodings is how many layers of escapes are taken off.
const maxEncodings = 2

// hidesText reports whether text starts with an escape that could hide a secret
// from the rules. They read \n, \" and the escapes of markup as they stand.
func hidesText(text string) bool {
	c, width := decodeEscape(text)
	if text[0] == '%' {
		return width > 0 && (c == '=' || c == ':')
	}
	return width > 0 && c != '<' && c != '>'
}

// decodeEscape reads the JSON or URL escape of a printable ASCII character. The
// width is zero if text starts with none.
func decodeEscape(text string) (c byte, width int) {
	switch {
	case strings.HasPrefix(text, `\/`):
		return '/', 2
	case strings.HasPrefix(text, `\u00`):
		width = 6
	case text[0] == '%':
		width = 3
	}
	if width == 0 || !hex.at(text, width-2) || !hex.at(text, width-1) {
		return 0, 0
	}
	code, _ := strconv.ParseUint(text[width-2:width], 16, 8) // two hex digits
	if code < ' ' || code > '~' {
		return 0, 0
	}
	return byte(code), width
}

// decodeNext returns the first byte that text stands for, and its width there.
// Each layer of JSON doubles an escape's backslash.
func decodeNext(text string) (c byte, width int) {
	if text[0] != '\\' && text[0] != '%' {
		return text[0], 1
	}
	extra := 0
	for extra < 7 && strings.HasPrefix(text[extra:], `\\`) {
		extra++
	}
	if c, width := decodeEscape(text[extra:]); width > 0 {
		return c, extra + width
	}
	return text[0], 1
}

// findEncoded scans text without its escapes, and places the matches in text.
func findEncoded(text string, encodings int) []Match {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); {
		c, width := decodeNext(text[i:])
		plain = append(plain, c)
		i += width
	}
	inText, inPlain := 0, 0
	place := func(offset int) int {
		for ; inPlain < offset; inPlain++ {
			_, width := decodeNext(text[inText:])
			inText += width
		}
		return inText
	}
	matches := find(view(plain), encodings)
	for i, m := range matches {
		matches[i].Start, matches[i].End = place(m.Start), place(m.End)
	}
	return matches
}
