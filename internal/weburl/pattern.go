package weburl

import (
	"errors"
	"net/url"
	"strings"
)

// Pattern is a URL and all below it. Its host may be "*" or start with "*.",
// and its port may be "*".
type Pattern struct {
	URL
	route string
}

// ParsePattern reads an entry of a contract.
func ParsePattern(text string) (Pattern, error) {
	u, host, err := split(text)
	switch name, wild := strings.CutPrefix(host, "*."); {
	case err != nil:
	case strings.ContainsAny(text, "?#") || strings.Contains(u.Path, "*") || strings.Contains(strings.TrimSuffix(text, u.Path), "@"):
		return Pattern{}, errors.New("a listed URL stands for all below it, so it takes no user, query, fragment or * in its path")
	case host == "*" || host == "" && u.Scheme == "file":
		u.Host = host
	default:
		if u.Host, err = Host(name); wild {
			u.Host = "*." + u.Host
		}
	}
	route, certain := u.Route()
	if err != nil || !certain {
		return Pattern{}, errors.New(`want a URL with its scheme, such as "https://example.com/docs" or "https://*.example.com"`)
	}
	return Pattern{u, route}, nil
}

// HostMatches reports whether a host, or a pattern of hosts, falls under pattern.
func HostMatches(pattern, host string) bool {
	if suffix, wild := strings.CutPrefix(pattern, "*"); wild {
		return strings.HasSuffix(host, suffix)
	}
	return pattern == host
}

func isBelow(route, folder string) bool {
	rest, ok := strings.CutPrefix(route, folder)
	return ok && (rest == "" || rest[0] == '/')
}

// Surely reports whether u, whose certain Route is route, is under the pattern for every server.
func (p *Pattern) Surely(u URL, route string) bool {
	if u.Scheme != p.Scheme || u.Port != p.Port && p.Port != "*" || !HostMatches(p.Host, u.Host) || !isBelow(route, p.route) {
		return false
	}
	if route == u.Path {
		return true
	}
	// A server that neither cleans the path nor splits it at %2F must agree.
	written := u.Path
	for want := range strings.SplitSeq(p.route, "/") {
		var name string
		name, written, _ = strings.Cut(written, "/")
		if decoded, _ := url.PathUnescape(name); decoded != want {
			return isBelow(u.Path, strings.TrimSuffix(p.Path, "/"))
		}
	}
	return true
}

// MayHost reports whether u is on the pattern's host, whatever the scheme and
// port. All names for the client's own machine are one host, and many clients
// ignore the host of a file.
func (p *Pattern) MayHost(u URL) bool {
	return HostMatches(p.Host, u.Host) || IsLoopback(p.Host) && IsLoopback(u.Host) || p.Host == "" && u.Scheme == "file"
}

// MayRoute reports whether u, whose Route is route, is under the pattern's path for some server.
func (p *Pattern) MayRoute(u URL, route string) bool {
	folder := p.FoldedRoute()
	return folder == "" || isBelow(strings.ToLower(route), folder) || isBelow(strings.ToLower(u.Path), folder)
}

// FoldedRoute is the pattern's Route in lower case.
func (p *Pattern) FoldedRoute() string { return strings.ToLower(p.route) }

// Covers reports whether p matches every URL that other does.
func (p *Pattern) Covers(other Pattern) bool {
	return p.Surely(other.URL, other.route) && (p.route == "" || isBelow(other.Path, strings.TrimSuffix(p.Path, "/")))
}
