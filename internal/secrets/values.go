package secrets

import "strings"

// setting is how firmly a value is tied to its name.
type setting uint8

const (
	inProse setting = iota // "password: too short", "token = next"
	alone                  // the last word of its line, as in YAML
	tight                  // NAME=value, or after a flag
	literal                // in quotes, or a JSON string
)

// isSecret judges a value under a telling name by its first bytes.
func isSecret(r role, value string, s setting) bool {
	value = value[:min(len(value), window)]
	least := [...]int{hint: 8, key: 8, password: 3, authorization: 6, cookie: 8}[r]
	if r == ordinary || len(value) < least || isPlaceholder(value) || isLocation(value) || isRemark(value) {
		return false
	}
	if s != literal && isCode(value) {
		return false
	}
	switch r {
	case cookie:
		return strings.Contains(value, "=")
	case password:
		return s >= tight || !isWords(value) && len(value) >= 6 || s == alone && len(value) >= 6 && !strings.ContainsAny(value, "_.")
	case hint:
		return !strings.Contains(value, " ") && !isWords(value) && !isPhrase(value)
	default:
		isCount := len(value) < 10 && digit.span(value, 0, window) == len(value)
		return !isCount && !strings.Contains(value, " ") && (s >= tight || !isWords(value))
	}
}

// isPlaceholder reports whether value only marks where a secret would go.
func isPlaceholder(value string) bool {
	if value == "" || isBlanked(value) || strings.Contains(value, maskStart) {
		return true
	}
	last := value[len(value)-1]
	switch value[0] {
	case '$':
		return isVariable(value[1:])
	case '<':
		return last == '>'
	case '{':
		return last == '}' || strings.HasPrefix(value, "{{") || isWords(value[1:])
	case '[', '(':
		return last == ']' || last == ')' || isWords(value[1:])
	case '%':
		return len(value) == 2 || last == '%' || value[1] == '('
	}
	return false
}

func isVariable(name string) bool {
	return name == "" || name[0] == '{' || name[0] == '(' || isWords(name) || strings.HasPrefix(name, "env:") ||
		(upper|digit|underscore).span(name, 0, window) == len(name)
}

// isBlanked reports whether the substance of value is crossed out or left to the reader.
func isBlanked(value string) bool {
	if strings.Contains(value, "***") || strings.HasSuffix(value, "...") || strings.HasSuffix(value, "…") {
		return true
	}
	rest := strings.TrimRight(value, "xX*•._-#")
	crossed := len(value) - len(rest)
	return rest == "" || crossed >= 8 && crossed > len(rest) ||
		len(value) > 4 && strings.EqualFold(value[:4], "your") && isWords(value)
}

// isLocation reports whether value says where a secret is kept. A password in a URL has its own rule.
func isLocation(value string) bool {
	for _, start := range [...]string{"./", "../", "~/", "http://", "https://", "op://", "arn:", "file:", "env:", "vault:"} {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	return value[0] == '/' && (lower|digit|dash|underscore|dot|slash).span(value, 0, window) >= min(len(value), 12)
}

// isCode reports whether value is an expression: os.Getenv(, cfg.Token, env[.
func isCode(value string) bool {
	value = strings.TrimLeft(value, "&*")
	end := (alphanumeric | underscore | dot).span(value, 0, window)
	if end == len(value) {
		return strings.Contains(value, ".") && isWords(value)
	}
	return (value[end] == '(' || value[end] == '[' || value[end] == '{') && isWords(value[:end])
}

// isWords reports whether text reads as words, in prose or in an identifier.
func isWords(text string) bool {
	const longestWord = 15
	words, letters := 0, 0
	for i := 0; i < len(text); {
		if (dash | underscore | dot | blank | slash).at(text, i) {
			i++
			continue
		}
		end := upper.span(text, i, window)
		if end-i <= 1 {
			end = lower.span(text, end, window)
		}
		if end == i || end-i > longestWord {
			return false
		}
		words, letters, i = words+1, letters+end-i, end
	}
	return words > 0 && letters >= 3*words
}

// isPhrase reports whether text is lower-case words and short numbers joined by
// punctuation, as in "learn-style-estimators-2024".
func isPhrase(text string) bool {
	words := 0
	for i := 0; i < len(text); i++ {
		end := lower.span(text, i, 14)
		if end > i+1 {
			words++
		} else {
			end = digit.span(text, end, 4)
		}
		if i = end; i < len(text) && !(dash|underscore|dot|slash).at(text, i) {
			return false
		}
	}
	return words >= 3
}

// isRemark reports whether value talks about a secret instead of being one:
// "required_field", "not set", "string", "YOUR_KEY_HERE".
func isRemark(value string) bool {
	var buffer wordBuffer
	remark := false
	for rest, words := strings.TrimRight(value, ".!?:"), 0; rest != ""; words++ {
		if digit.at(rest, len(rest)-1) && letter.at(rest, digit.spanBack(rest, len(rest), window)-1) {
			return false
		}
		word, before := buffer.cutLastWord(rest)
		if word == "" {
			return remark && strings.Contains(value, " ")
		}
		remark = remark || marksRemark(word) || words == 0 && before == "" && isStandIn(word)
		rest = before
	}
	return remark
}

func marksRemark(word string) bool {
	switch word {
	case "required", "optional", "missing", "invalid", "incorrect", "expired", "revoked", "unset", "undefined", "must", "cannot",
		"your", "here", "placeholder", "redacted", "masked", "omitted", "provided", "specified", "configured":
		return true
	}
	return false
}

// isStandIn reports whether a word that is the whole value is a type, a state or a blank.
func isStandIn(word string) bool {
	switch word {
	case "null", "nil", "none", "true", "false", "yes", "off", "empty", "blank", "unknown", "hidden", "removed", "example", "todo", "tbd",
		"string", "str", "text", "bytes", "bool", "boolean", "int", "integer", "number", "object", "any", "value", "varchar",
		"changeme", "password", "secret", "token", "include", "enabled", "disabled", "changed", "updated", "reset", "valid",
		"accepted", "rejected", "denied", "failed", "wrong", "mismatch", "present", "absent", "prompt", "default", "approved", "pending":
		return true
	}
	return false
}
