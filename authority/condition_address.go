package authority

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/mailaddr"
	"github.com/ambit/ambit/internal/weburl"
)

type urlTest struct {
	patterns []weburl.Pattern
	entries  []string
}

func newURLTest(entries []string) (test, error) {
	patterns, err := compileEach(entries, weburl.ParsePattern)
	return &urlTest{patterns, entries}, err
}

// readURL reports false, and notes the doubt, if v is no URL to rely on.
func (c *call) readURL(v value) (weburl.URL, bool) {
	if !c.isString(v) {
		return weburl.URL{}, false
	}
	u, err := weburl.Parse(v.text)
	if err != nil {
		c.doubt(err.Error())
	}
	return u, err == nil
}

const unsureRoute = "servers disagree on where its path leads"

func (t *urlTest) surely(c *call, v value) bool {
	u, ok := c.readURL(v)
	if !ok {
		return false
	}
	route, certain := u.Route()
	if !certain {
		c.doubt(unsureRoute)
	}
	for i := range t.patterns {
		if p := &t.patterns[i]; (certain || p.FoldedRoute() == "") && p.Surely(u, route) {
			return true
		}
	}
	return false
}

func (t *urlTest) may(c *call, v value) answer {
	u, ok := c.readURL(v)
	if !ok {
		return cantTell
	}
	found := no
	route, certain := u.Route()
	for i := range t.patterns {
		switch p := &t.patterns[i]; {
		case !p.MayHost(u):
		case p.MayRoute(u, route):
			return yes
		case !certain:
			found = c.doubt(unsureRoute)
		}
	}
	return found
}

func (t *urlTest) String() string { return "a URL under " + listed(t.entries, ", ") }

func hostKey(host string) string {
	if weburl.IsLoopback(host) {
		return "localhost"
	}
	return strings.TrimPrefix(host, "*")
}

// probeHost appends the key of each pattern that a host may fall under.
func (c *call) probeHost(host string) {
	c.probes = append(c.probes, hostKey(host), "")
	for i := range len(host) {
		if host[i] == '.' {
			c.probes = append(c.probes, host[i:])
		}
	}
}

// keys files a URL by its path if it has one, since many rules may share a host.
func (t *urlTest) keys() (keySpace, []string) {
	var keys []string
	for _, p := range t.patterns {
		keys = append(keys, hostKey(p.Host)+p.FoldedRoute())
	}
	return keySpace{keyword: "url"}, keys
}

func (t *urlTest) probe(c *call, v value, lengths []int) bool {
	u, ok := c.readURL(v)
	if !ok {
		return false
	}
	route, certain := u.Route()
	c.probeHost(u.Host)
	for _, host := range c.probes {
		if route != "" {
			c.probeFolders(host+strings.ToLower(route), lengths)
		}
		if route != u.Path {
			c.probeFolders(host+strings.ToLower(u.Path), lengths)
		}
	}
	return certain
}

type emailTest struct {
	patterns []mailaddr.Pattern
	entries  []string
}

func newEmailTest(entries []string) (test, error) {
	patterns, err := compileEach(entries, mailaddr.ParsePattern)
	return &emailTest{patterns, entries}, err
}

func (t *emailTest) surely(c *call, v value) bool {
	addresses, ok := c.readAddresses(v)
	return ok && !slices.ContainsFunc(addresses, func(a mailaddr.Address) bool {
		return !slices.ContainsFunc(t.patterns, func(p mailaddr.Pattern) bool { return p.Surely(a) })
	})
}

func (t *emailTest) may(c *call, v value) answer {
	addresses, ok := c.readAddresses(v)
	if !ok {
		return cantTell
	}
	return answerOf(slices.ContainsFunc(addresses, func(a mailaddr.Address) bool {
		return slices.ContainsFunc(t.patterns, func(p mailaddr.Pattern) bool { return p.May(a) })
	}))
}

func (t *emailTest) String() string { return "addressed to " + listed(t.entries, " or ") }

func (t *emailTest) keys() (keySpace, []string) {
	var keys []string
	for _, p := range t.patterns {
		if p.Local == "" {
			keys = append(keys, hostKey(p.Domain))
		} else {
			keys = append(keys, mailaddr.Address(p).Mailbox()+"@"+p.Domain)
		}
	}
	return keySpace{keyword: "email"}, keys
}

func (t *emailTest) probe(c *call, v value, _ []int) bool {
	addresses, ok := c.readAddresses(v)
	for _, a := range addresses {
		c.probeHost(a.Domain)
		c.probes = append(c.probes, a.Mailbox()+"@"+a.Domain)
	}
	return ok
}
