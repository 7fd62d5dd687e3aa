package secrets

import (
	"strings"
	"unicode"
)

func afterColon(text string, colon int) Match {
	if m := userPassword(text, colon); m.found() {
		return m
	}
	return assignment(text, colon)
}

// assignment matches the value in NAME=value, "name": "value", name := value
// and name => value, with quotes escaped any number of times.
func assignment(text string, at int) Match {
	end := blank.spanBack(text, at, 32)
	spaced := end < at
	if end > 0 && text[end-1] == ']' {
		end--
	}
	if quote.at(text, end-1) {
		end = len(strings.TrimRight(text[:end-1], `\`))
	} else if strings.HasSuffix(text[:end], "**") { // bold, in Markdown
		end -= 2
	}
	if !alphanumeric.at(text, end-1) {
		return Match{}
	}
	r := roleOf(text[:end])
	if r == ordinary {
		return Match{}
	}
	start := at + 1
	switch text[at : at+2] {
	case "==", "::":
		return Match{}
	case ":=", "=>":
		start++
	}
	if strings.HasPrefix(text[start:], "** ") {
		start += 2
	}
	if text[at] == '=' && !spaced {
		return valueAt(text, start, r, tight)
	}
	return valueAt(text, blank.span(text, start, 32), r, inProse)
}

// statement matches "the password is hunter2".
func statement(text string, at int) Match {
	if r := roleOf(text[:at]); r == password || r == key {
		start := at + len(" is ")
		if m := valueAt(text, start, r, inProse); m.found() && isGivenAway(text[m.Start:m.End], m.Start > start) {
			return m
		}
	}
	return Match{}
}

// isGivenAway tells the secret in a sentence from a word about it.
func isGivenAway(value string, quoted bool) bool {
	if quoted {
		return !isWords(value) || roleOf(value) == ordinary
	}
	return !isWords(strings.TrimRight(value, ".!?”’"))
}

// directive matches a name and a value with only space between them, as in
// .netrc, a Dockerfile's ENV and SQL. Prose looks the same, so more is asked of the value.
func directive(text string, at int) Match {
	end := nameByte.span(text, at, window)
	r, start := roleOf(text[:end]), blank.span(text, end, 8)
	if r == ordinary || !(alphanumeric|quote).at(text, start) {
		return Match{}
	}
	m := valueAt(text, start, r, inProse)
	value := text[m.Start:min(m.End, m.Start+window)]
	isMixed := len(value) > 6 && strings.ContainsAny(value, "0123456789") && strings.ContainsFunc(value, unicode.IsLetter)
	if isMixed && !isPhrase(value) || m.Start > start && upper.at(text, at) && isGivenAway(value, true) {
		return m
	}
	return Match{}
}

func sqlPassword(text string, at int) Match {
	if start := at + len("IDENTIFIED BY "); strings.HasPrefix(text[start:], "'") && (upper.at(text, at) || strings.HasSuffix(text[:at], "' ")) {
		return valueAt(text, start, password, literal)
	}
	return Match{}
}

// element matches <password>value</password>.
func element(text string, at int) Match {
	name := nameByte.spanBack(text, at, window)
	if name == 0 || name == at || text[name-1] != '<' {
		return Match{}
	}
	r := roleOf(text[name:at])
	if r == ordinary {
		return Match{}
	}
	length := strings.IndexByte(text[at:], '<')
	if length < 0 || !strings.HasPrefix(text[at+length:], "</"+text[name:at]) || !isSecret(r, text[at+1:at+length], literal) {
		return Match{}
	}
	return Match{r.kind(), at + 1, at + length}
}

// valueAt matches the value that starts at start, if it is a secret.
func valueAt(text string, start int, r role, s setting) Match {
	if strings.HasPrefix(text[start:], "[") && opensQuote(text, start+1) > 0 {
		start++
	}
	endAt := func(limit int) int { return endOfBare(text, start, limit) }
	if width := opensQuote(text, start); width > 0 {
		opening := text[start : start+width]
		start, s = start+width, literal
		if (blank.at(text, start) || strings.HasPrefix(text[start:], ")")) && r != cookie {
			return Match{} // the quote closes a prompt: input("Password: ")
		}
		endAt = func(limit int) int { return endOfQuoted(text, start, limit, opening) }
	} else if r == cookie {
		s = literal
		endAt = func(limit int) int { return (bare | blank).span(text, start, limit) }
	}
	if scheme, credentials := afterScheme(text[start:], r); scheme > 0 {
		start, s, r = start+scheme, tight, credentials
		if word := text[start:endAt(window)]; isWords(word) && lower.span(word, 0, window) == len(word) {
			return Match{} // "Basic authentication"
		}
	}
	end := endAt(window)
	if s == inProse && endsLine(text, end) {
		s = alone
	}
	if !isSecret(r, text[start:end], s) {
		return Match{}
	}
	return Match{r.kind(), start, endAt(len(text))}
}

// afterScheme returns the length of the authentication scheme and its space at
// the start of value, if any, and the role of what follows.
func afterScheme(value string, r role) (length int, credentials role) {
	end := (letter | dash).span(value, 0, 16)
	if end == 0 || r == password || !blank.at(value, end) {
		return 0, r
	}
	for _, scheme := range [...]string{"bearer", "basic", "token", "bot", "apikey", "negotiate", "ntlm"} {
		if strings.EqualFold(value[:end], scheme) {
			return blank.span(value, end, 8), authorization
		}
	}
	if r == authorization && isWords(value[:end]) {
		return blank.span(value, end, 8), hint
	}
	return 0, r
}

// opensQuote returns the width of the quote at i, with its backslashes, or zero.
func opensQuote(text string, i int) int {
	end := i
	for end < len(text) && end-i < 15 && text[end] == '\\' {
		end++
	}
	if !quote.at(text, end) {
		return 0
	}
	return end + 1 - i
}

// endOfQuoted finds the quote that is escaped no deeper than the opening one, or the end of the line.
func endOfQuoted(text string, start, limit int, opening string) int {
	mark, depth := opening[len(opening)-1], len(opening)-1
	end, backslashes := min(len(text), start+limit), 0
	for i := start; i < end; i++ {
		switch c := text[i]; {
		case c == '\\':
			backslashes++
			continue
		case c == '\n', c == '\r':
			return i
		case c == mark && backslashes%(2*depth+2) <= depth:
			return i - backslashes%(2*depth+2)
		}
		backslashes = 0
	}
	return end
}

// endOfBare finds the end of a value without quotes. A password may hold "&",
// ";" or ",", so they end it only before another name or at its very end. So
// does the middle of a Markdown link.
func endOfBare(text string, start, limit int) int {
	end := start
	for stop := min(len(text), start+limit); end < stop && bare.at(text, end); end++ {
		if strings.HasPrefix(text[end:], "](") {
			break
		}
		if c := text[end]; c == '&' || c == ';' || c == ',' {
			if name := nameByte.span(text, end+1, window); name < len(text) && (text[name] == '=' || text[name] == ':') {
				break
			}
		}
	}
	value := strings.TrimRight(text[start:end], ",;&)]}>")
	if !strings.HasSuffix(value, "...") {
		value = strings.TrimRight(value, ".:")
	}
	return start + len(value)
}

func endsLine(text string, i int) bool {
	return i == len(text) || text[i] == '\n' || text[i] == '\r' || strings.HasPrefix(text[i:], `\n`)
}
