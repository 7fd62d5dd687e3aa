package wording

import (
	"strings"
	"unicode/utf8"
)

// Bounds on a word and on a gap within a field, so that a passage of few words is also short.
const (
	longestWord = 128
	longestGap  = 256
)

// split appends the words of text, with the marks that punctuation gives them.
func split(words []Word, text string) []Word {
	for i, previous := 0, 0; i < len(text); {
		if size := gapAt(text, i); size > 0 {
			i += size
			continue
		}
		end := endOfWord(text, i)
		word := Word{Start: int32(i), End: int32(end)}
		word.Stem, word.Marks = stemOf(text[i:end])
		switch gap := text[previous:i]; {
		case len(words) == 0:
			word.Marks |= OpensSentence | OpensClause
		case len(gap) > longestGap:
			word.Marks |= OpensField | OpensSentence | OpensClause
		case gap != " ":
			word.Marks |= marksAfter(gap, word, text[end:])
		}
		words = append(words, word)
		i, previous = end, end
	}
	return words
}

// gapAt is the size of the space, punctuation, symbol or escape at i, or 0.
func gapAt(text string, i int) int {
	switch c := text[i]; {
	case isLower(c) || isUpper(c) || isDigit(c):
		return 0
	case c == '\\' && i+1 < len(text) && (text[i+1] == 'n' || text[i+1] == 't' || text[i+1] == 'r'):
		return 2
	case c < 0x80:
		return 1
	case c == 0xC2:
		return 2
	case c == 0xE2 || c == 0xE3 || c == 0xEF:
		return 3
	case c == 0xF0:
		return 4
	}
	return 0
}

// endOfWord ends a word where its case says that a new one starts, and takes in
// the ending of "don't" or "I'll".
func endOfWord(text string, start int) int {
	i := start + 1
	for limit := min(len(text), start+longestWord); i < limit && isLower(text[i]); { // most words end here
		i++
	}
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case i-start >= longestWord && utf8.RuneStart(c):
			return i
		case isLower(c):
		case isUpper(c):
			if isLower(text[i-1]) || i+2 < len(text) && isUpper(text[i-1]) && isLower(text[i+1]) && isLower(text[i+2]) {
				return i
			}
		case gapAt(text, i) > 0:
			return i + sizeOfContraction(text[i:])
		}
	}
	return i
}

func sizeOfContraction(text string) int {
	if text[0] != '\'' && text[0] != "’"[0] {
		return 0
	}
	rest := strings.TrimLeft(text[:min(len(text), 6)], "'’")
	size := min(len(text), 6) - len(rest)
	for _, ending := range [...]string{"t", "s", "ll", "ve", "re", "m", "d"} {
		if end := size + len(ending); size > 0 && strings.HasPrefix(rest, ending) && (end == len(text) || gapAt(text, end) > 0) {
			return end
		}
	}
	return 0
}

// marksAfter reads the punctuation between a word and the one before it.
func marksAfter(gap string, word Word, rest string) Mark {
	if gap == "" || len(gap) == 1 && strings.ContainsAny(gap, "_-./@") {
		return Joined
	}
	var marks Mark
	lines, stop := 0, false
	for i := range len(gap) {
		switch gap[i] {
		case '\n', 'n': // a gap has a letter only as part of an escape
			lines++
		case '}':
			marks |= OpensField
		case '!', '?':
			marks |= OpensSentence
		case '.':
			stop = stop || i+1 < len(gap)
		case ',', ';', ':', '(', '[', '<', '>', '*', '#', '"':
			marks |= OpensClause
		case '-':
			if strings.HasPrefix(gap[i:], "- ") {
				marks |= OpensClause
			}
		}
	}
	switch {
	case marks&OpensField != 0 || isFieldName(gap, word, rest):
		return OpensField | OpensSentence | OpensClause
	case marks&OpensSentence != 0 || stop || lines > 1 || lines == 1 && word.Has(Capital):
		return OpensSentence | OpensClause
	}
	return marks
}

// isFieldName recognises the name of a member in JSON, YAML or a Python dictionary.
func isFieldName(gap string, word Word, rest string) bool {
	const longest = 32
	i := 0
	for i < min(len(rest), longest) && (isLower(rest[i]) || isUpper(rest[i]) || isDigit(rest[i]) || rest[i] == '_') {
		i++
	}
	rest = rest[i:]
	if last := gap[len(gap)-1]; last == '"' || last == '\'' {
		return len(rest) > 1 && rest[0] == last && rest[1] == ':' && strings.ContainsAny(gap, "{,")
	}
	return !word.Has(Capital|Numeric) && strings.Contains(gap, "\n") && (strings.HasPrefix(rest, ": ") || strings.HasPrefix(rest, ":\n"))
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
