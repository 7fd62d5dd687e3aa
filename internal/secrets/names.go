package secrets

import "strings"

// role is what a name says about its value.
type role uint8

const (
	ordinary role = iota
	hint          // often something else: the value must look random
	key           // made by a machine, so long and without spaces
	password      // chosen by a person, so anything
	authorization
	cookie
)

func (r role) kind() string {
	return [...]string{"", "key or token", "key or token", "password or secret", "authorization header", "cookie"}[r]
}

// roleOf judges the name at the end of text by its last words, in any style:
// DB_PASSWORD, x-api-key, clientSecret, "API key".
func roleOf(text string) role {
	var lastBuffer, previousBuffer wordBuffer
	last, rest := lastBuffer.cutLastWord(text)
	if isQualifier(last) {
		last, rest = lastBuffer.cutLastWord(rest)
	}
	if len(last) < 3 {
		return ordinary
	}
	if last[len(last)-1] == 's' && last[len(last)-2] != 's' {
		last = last[:len(last)-1]
	}
	r := roleOfWord(last)
	if r != hint && r != key {
		return r
	}
	if last == "key" && (strings.HasSuffix(rest, "?") || strings.HasSuffix(rest, "&")) { // in a URL's query
		return hint
	}
	previous, _ := previousBuffer.cutLastWord(rest)
	return refine(r, previous, last)
}

func roleOfWord(word string) role {
	switch word {
	case "passphrase", "passcode", "sshpass":
		return password
	case "credential", "cred", "jwt", "bearer":
		return key
	case "key", "pass", "pwd", "auth", "pat", "sig", "signature":
		return hint
	case "authorization":
		return authorization
	case "cookie":
		return cookie
	}
	switch {
	case len(word) < len("token"):
		return ordinary
	case strings.HasSuffix(word, "password"), strings.HasSuffix(word, "passwd"), strings.HasSuffix(word, "secret"):
		return password
	case strings.HasSuffix(word, "token"), strings.HasSuffix(word, "key") && unlocks(word[:len(word)-len("key")]):
		return key
	}
	return ordinary
}

// refine settles the words whose meaning depends on the one before.
func refine(r role, previous, last string) role {
	switch last {
	case "key":
		if unlocks(previous) {
			return key
		}
		return ordinary
	case "signature":
		if previous != "amz" && previous != "goog" {
			return ordinary
		}
	case "pass", "pwd":
		switch previous {
		case "db", "mysql", "redis", "smtp", "mail", "ftp", "admin", "root", "user", "proxy", "auth", "default":
			return password
		}
	case "token":
		switch previous {
		case "page", "next", "continuation", "pagination", "sync", "cursor", "resume", "progress", "cancellation", "idempotency",
			"max", "input", "output", "total", "prompt", "completion", "stop", "eos", "bos", "pad", "unexpected":
			return ordinary
		}
	}
	return r
}

// unlocks reports whether "WORD key" is a credential, as a sort key or a public key is not.
func unlocks(word string) bool {
	switch word {
	case "api", "access", "secret", "private", "priv", "auth", "account", "app", "application", "client", "master", "admin",
		"signing", "encryption", "license", "subscription", "session", "service", "shared", "consumer", "deploy", "hmac",
		"role", "openai", "anthropic", "stripe", "aws":
		return true
	}
	return false
}

// isQualifier reports whether a word leaves the meaning of the name before it as it is.
func isQualifier(word string) bool {
	switch word {
	case "value", "string", "base", "data", "confirmation", "confirm", "prod", "production", "staging", "dev", "old", "new":
		return true
	}
	return false
}

type wordBuffer [24]byte

// cutLastWord returns the last word of a name in lower case, less any number after it.
func (b *wordBuffer) cutLastWord(text string) (word, rest string) {
	end := (digit | dash | underscore | dot | blank).spanBack(text, len(text), 4)
	start := lower.spanBack(text, end, len(b)-1)
	if start == end {
		start = upper.spanBack(text, end, len(b))
	} else if upper.at(text, start-1) {
		start--
	}
	if start > 0 && start < end && text[start-1] == '\\' && strings.IndexByte("nrt", text[start]) >= 0 {
		start++
	}
	for i := start; i < end; i++ {
		b[i-start] = text[i] | 0x20
	}
	return view(b[:end-start]), text[:start]
}
