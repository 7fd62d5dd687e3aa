package safetext

import "strings"

// Markdown makes text safe inside one line, list item or table cell of Markdown.
// It reads the same, but cannot format, link, add HTML, mention anyone or refer
// to an issue. Runs of white space become one space.
func Markdown(text string) string {
	text = Line(strings.Join(strings.Fields(text), " "))
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '>':
			out.WriteString("&gt;")
		case r == '&':
			out.WriteString("&amp;")
		case isMarkup(text, i):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
		if startsReference(text, i) {
			out.WriteString(breaker)
		}
	}
	return out.String()
}

// Unlinked keeps plain text, such as an issue's title, from mentioning anyone or
// referring to an issue.
func Unlinked(text string) string {
	var out strings.Builder
	for i, r := range text {
		out.WriteRune(r)
		if startsReference(text, i) {
			out.WriteString(breaker)
		}
	}
	return out.String()
}

// Fenced puts text in a Markdown code block that it cannot leave. The block ends
// with a newline.
func Fenced(language, text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + Lines(strings.TrimSuffix(text, "\n")) + "\n" + fence + "\n"
}

// breaker is a zero-width space. Code hosts find references after Markdown is
// rendered, so a backslash would not stop them.
const breaker = "\u200b"

func isMarkup(text string, i int) bool {
	switch text[i] {
	case '\\', '`', '*', '[', ']', '|', '~', '$':
		return true
	case '_':
		return !isAlphanumeric(text, i-1) || !isAlphanumeric(text, i+1)
	case '#', '-', '+', '=', '/': // a heading, a list or one of GitLab's commands
		return i == 0
	case '.', ')': // a numbered list
		return i > 0 && i < 10 && strings.Trim(text[:i], "0123456789") == "" && !isAlphanumeric(text, i+1)
	}
	return false
}

// startsReference reports whether the byte at i would make a link: @name, #1,
// GH-1, a URL, or GitLab's !1, &1, %1, $1 and ~label.
func startsReference(text string, i int) bool {
	rest := text[i+1:]
	beforeDigit := rest != "" && rest[0] >= '0' && rest[0] <= '9'
	switch text[i] {
	case '@':
		return rest != "" && rest[0] != ' '
	case '#', '~':
		return isAlphanumeric(text, i+1)
	case '!', '&', '%', '$':
		return beforeDigit
	case '-':
		return beforeDigit && i >= 2 && (strings.EqualFold(text[i-2:i], "GH") || strings.EqualFold(text[i-2:i], "GL"))
	case ':':
		return strings.HasPrefix(rest, "//")
	case '.':
		return i >= 3 && strings.EqualFold(text[i-3:i], "www")
	}
	return false
}

func isAlphanumeric(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
