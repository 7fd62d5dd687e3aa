// Package weburl reads URLs on which all parsers agree, and matches them against patterns.
package weburl

import (
	"errors"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// URL is the part of a URL that says where it leads.
type URL struct {
	Scheme string // in lower case
	Host   string // see Host
	Port   string // empty for the scheme's own
	Path   string // as written
}

// The reasons why a text is no URL to rely on.
var (
	ErrNotURL    = errors.New("it is not an absolute URL")
	ErrAmbiguous = errors.New("it is spelt so that parsers disagree")
)

// Parse reads an absolute URL.
func Parse(text string) (URL, error) {
	u, host, err := split(text)
	if err != nil || u.Scheme == "file" && host == "" {
		return u, err
	}
	if u.Port == "*" {
		return u, ErrNotURL
	}
	u.Host, err = Host(host)
	return u, err
}

func split(text string) (u URL, host string, err error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || scheme == "" || !consistsOf(scheme, "+-.") {
		return u, "", ErrNotURL
	}
	u.Scheme = strings.ToLower(scheme)
	if strings.ContainsFunc(rest, unicode.IsControl) || holdsAnother(rest) {
		return u, "", ErrAmbiguous
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		if !strings.Contains(rest[:end], "/") && strings.Contains(rest[end:], "@") {
			return u, "", ErrAmbiguous
		}
		rest = rest[:end]
	}
	if endsInSpace(rest) {
		return u, "", ErrAmbiguous
	}
	if start := strings.IndexByte(rest, '/'); start >= 0 {
		rest, u.Path = rest[:start], rest[start:]
	}
	if user, after, found := strings.Cut(rest, "@"); found {
		if rest = after; !consistsOf(user, "-._~:") {
			return u, "", ErrAmbiguous
		}
	}
	if colon := strings.LastIndexByte(rest, ':'); colon > strings.LastIndexByte(rest, ']') {
		rest, u.Port = rest[:colon], rest[colon+1:]
		if _, err := strconv.ParseUint(u.Port, 10, 16); u.Port != "*" && (err != nil || u.Port[0] == '0') {
			return u, "", ErrAmbiguous
		}
	}
	if u.Port == "443" && (u.Scheme == "https" || u.Scheme == "wss") || u.Port == "80" && (u.Scheme == "http" || u.Scheme == "ws") {
		u.Port = ""
	}
	return u, rest, nil
}

// endsInSpace finds what some clients trim, turning "/docs/.. " into "/".
func endsInSpace(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	return unicode.IsSpace(last) || last == '\ufeff'
}

// holdsAnother finds a second URL, for a tool that splits its argument at spaces.
func holdsAnother(text string) bool {
	space := strings.IndexFunc(text, unicode.IsSpace)
	return space >= 0 && strings.Contains(text[space:], "//")
}

func consistsOf(text, punctuation string) bool {
	for i := range len(text) {
		if c := text[i]; (c|0x20)-'a' >= 26 && c-'0' > 9 && strings.IndexByte(punctuation, c) < 0 {
			return false
		}
	}
	return true
}

// Host returns a host's one spelling: lower-case ASCII with no final dot, or an
// address in its usual form. It refuses one that clients resolve differently,
// such as 0x7f.1 or a name in full-width letters.
func Host(text string) (string, error) {
	const longest = 1024
	if inner, ok := strings.CutPrefix(text, "["); ok {
		address, err := netip.ParseAddr(strings.TrimSuffix(inner, "]"))
		if err != nil || !strings.HasSuffix(inner, "]") || !address.Is6() || address.Is4In6() || address.Zone() != "" {
			return "", ErrAmbiguous
		}
		return address.String(), nil
	}
	host := strings.TrimSuffix(text, ".")
	if len(host) > longest {
		return "", ErrAmbiguous
	}
	if !consistsOf(host, "-._") {
		ascii, err := idna.Lookup.ToASCII(host)
		back, _ := idna.Lookup.ToUnicode(ascii)
		if err != nil || back != strings.ToLower(host) || strings.ContainsAny(host, "ßẞς\u200c\u200d\u212a") {
			return "", ErrAmbiguous
		}
		host = ascii
	}
	if host = strings.ToLower(host); host == "" || host[0] == '.' || strings.HasSuffix(host, ".") || strings.Contains(host, "..") {
		return "", ErrAmbiguous
	}
	if last := host[strings.LastIndexByte(host, '.')+1:]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		if _, err := netip.ParseAddr(text); err != nil {
			return "", ErrAmbiguous
		}
	}
	return host, nil
}

// IsLoopback reports whether a host, as Host spells it, is the client's own machine.
func IsLoopback(host string) bool {
	if strings.HasPrefix(host, "127.") {
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return host == "localhost" || host == "::1" || host == "::" || host == "0.0.0.0" || strings.HasSuffix(host, ".localhost")
}

// Route is the path as a server routes it: decoded, with no dot segments,
// parameters or final slash. It is not certain if servers disagree on it.
func (u URL) Route() (route string, certain bool) {
	route = u.Path
	if !strings.ContainsAny(route, `%\;`) {
		if !strings.Contains(route, "/.") && !strings.Contains(route, "//") {
			return strings.TrimSuffix(route, "/"), true
		}
		return strings.TrimSuffix(path.Clean(route), "/"), !strings.Contains(route, "//") || !strings.Contains(route, "/..")
	}
	certain = !strings.Contains(route, `\`)
	for round := 0; strings.Contains(route, "%"); round++ {
		decoded, err := url.PathUnescape(route)
		if err != nil || round == 3 {
			certain = certain && round > 0 && err != nil && !strings.Contains(strings.ToLower(route), "%2")
			break
		}
		route = decoded
	}
	var bare strings.Builder
	for name := range strings.SplitSeq(strings.ReplaceAll(route, `\`, "/"), "/") {
		name, _, _ = strings.Cut(name, ";")
		certain = certain && strings.TrimSpace(name) != ".." && !strings.ContainsFunc(name, unicode.IsControl)
		bare.WriteString("/" + name)
	}
	return strings.TrimSuffix(path.Clean(bare.String()), "/"), certain
}
