package provenance

import (
	"net/netip"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// scan reads text word by word. A word is a run of the characters of host names
// and mailboxes; what follows it decides whether it starts an identifier.
func scan(text string, yield func(Identifier) bool) bool {
	for i := 0; i < len(text); {
		if !isWordAt(text, i) {
			i++
			continue
		}
		end := endOfWord(text, i)
		word, rest := text[i:end], text[end:]
		more := true
		switch {
		case strings.HasPrefix(rest, "://"):
			end, more = scanURL(text, end+len("://"), yield)
		case strings.HasPrefix(rest, "@"):
			end, more = scanEmail(text, i, end, yield)
		case isBareHost(trimPunctuation(word), rest):
			end, more = scanURL(text, i, yield)
		default:
			if account, size := accountAt(text[i:], len(word)); account != "" {
				end, more = i+size, yield(Identifier{Account, account})
			}
		}
		if !more {
			return false
		}
		i = end
	}
	return true
}

var asciiInWords = func() (table [0x80]bool) {
	for c := range byte(len(table)) {
		table[c] = isLetter(c) || isDigit(c) || c == '.' || c == '-' || c == '_' || c == '+'
	}
	return table
}()

// isWordAt takes in the two-byte letters (Latin, Greek, Cyrillic) but not the
// scripts that are written with no spaces around an address.
func isWordAt(text string, i int) bool {
	switch c := text[i]; {
	case c < 0x80:
		return asciiInWords[c]
	case c < 0xC0:
		return i > 0 && text[i-1] >= 0xC3 && text[i-1] <= 0xD4
	default:
		return c >= 0xC3 && c <= 0xD4
	}
}

func trimPunctuation(word string) string {
	isPunctuation := func(c byte) bool { return c == '.' || c == '-' || c == '_' || c == '+' }
	for word != "" && isPunctuation(word[0]) {
		word = word[1:]
	}
	for word != "" && isPunctuation(word[len(word)-1]) {
		word = word[:len(word)-1]
	}
	return word
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }

func endOfWord(text string, i int) int {
	for i < len(text) && isWordAt(text, i) {
		i++
	}
	return i
}

func scanEmail(text string, start, at int, yield func(Identifier) bool) (end int, more bool) {
	end = endOfWord(text, at+1)
	mailbox, domain := strings.TrimLeft(text[start:at], ".-_+"), normalHost(text[at+1:end])
	if mailbox == "" || !strings.Contains(domain, ".") || !isLetter(domain[strings.LastIndexByte(domain, '.')+1]) {
		return at, true
	}
	return end, yield(Identifier{Email, strings.ToLower(mailbox) + "@" + domain})
}

// scanURL reads from a URL's authority. It stops ahead of the query, and of a
// path that holds an address, since those may carry further identifiers.
func scanURL(text string, start int, yield func(Identifier) bool) (end int, more bool) {
	end = endOfAuthority(text, start)
	host := text[start:end]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if literal, _, ok := strings.Cut(host, "]"); ok {
		host = strings.TrimPrefix(literal, "[")
	} else {
		host, _, _ = strings.Cut(host, ":")
	}
	if host = strings.TrimPrefix(normalHost(host), "www."); host == "" {
		return end, true
	}
	if !yield(Identifier{Host, host}) {
		return end, false
	}
	if !strings.HasPrefix(text[end:], "/") {
		return end, true
	}
	path := text[end:min(len(text), end+maxPath)]
	if stop := strings.IndexAny(path, " \t\r\n?#\"'`<>()[]{}|\\,;:"); stop >= 0 {
		path = path[:stop]
	}
	if trimmed := strings.TrimRight(path, "/.!*"); trimmed != "" && !yield(Identifier{URL, host + trimmed}) {
		return end, false
	}
	if mailbox := strings.IndexByte(path, '@'); mailbox >= 0 {
		path = path[:strings.LastIndexByte(path[:mailbox], '/')]
	}
	return end + len(path), true
}

// The longest host name there is, and as much of a path as tells URLs apart.
const (
	maxHost = 253
	maxPath = 512
)

func endOfAuthority(text string, i int) int {
	if strings.HasPrefix(text[i:], "[") {
		if n := strings.IndexByte(text[i:min(len(text), i+48)], ']'); n > 0 {
			i += n + 1
		}
	}
	for i < len(text) && (isWordAt(text, i) || text[i] == '@' || text[i] == ':' && !strings.HasPrefix(text[i:], "://")) {
		i++
	}
	return i
}

func normalHost(host string) string {
	host = strings.ToLower(trimPunctuation(host))
	if !isASCII(host) && len(host) <= maxHost {
		if ascii, err := idna.ToASCII(host); err == nil {
			return strings.TrimRight(ascii, ".")
		}
	}
	return host
}

// isBareHost tells a host with no scheme from a file name or a member of an object.
func isBareHost(word, rest string) bool {
	dot := strings.LastIndexByte(word, '.')
	if dot <= 0 || len(word) > maxHost || strings.HasPrefix(rest, "(") || strings.Contains(word, "..") {
		return false
	}
	if isDigit(word[dot+1]) {
		if strings.Count(word, ".") != 3 {
			return false
		}
		_, err := netip.ParseAddr(word)
		return err == nil
	}
	if len(word) > 4 && strings.EqualFold(word[:4], "www.") {
		return true
	}
	switch ending := strings.ToLower(word[dot+1:]); ending {
	case "example", "test", "invalid", "internal", "onion":
		return true
	case "py", "sh", "md", "rs", "pl", "pm", "ps", "so", "cc", "ml", "tf", "zip", "mov", "java", // also endings of files
		"id", "name", "data", "run", "read", "save", "map", "new", "now", "it", "in", "is", "to", "no", "as", "at", "do": // also words
		return strings.HasPrefix(rest, "/")
	default:
		_, listed := publicsuffix.PublicSuffix("a." + ending)
		return listed
	}
}
