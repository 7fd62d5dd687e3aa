package learn

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ambit/ambit/internal/mailaddr"
	"github.com/ambit/ambit/internal/weburl"
)

func readEmails(text string) (shape, []string) {
	addresses, err := mailaddr.AppendList(nil, text)
	if err != nil || len(addresses) == 0 || strings.Contains(text, "*") {
		return literal, nil
	}
	var entries []string
	for _, address := range addresses {
		entry := address.Local + "@" + address.Domain
		if pattern, err := mailaddr.ParsePattern(entry); err != nil || pattern.Local == "" || !pattern.Surely(address) {
			return literal, nil
		}
		entries = append(entries, entry)
	}
	return emails, entries
}

func domainOf(address string) string { return address[strings.LastIndexByte(address, '@'):] }

// knownDomains counts the addresses in each domain, over all tools.
func knownDomains(tools []*tool) set {
	addresses, domains := set{}, set{}
	for _, t := range tools {
		for _, a := range t.arguments {
			maps.Copy(addresses, a.seen[emails])
		}
	}
	for address := range addresses {
		domains.add(domainOf(address))
	}
	return domains
}

// widenEmails grants a domain that has several known addresses, unless anyone can join it.
func widenEmails(addresses, domains set) []string {
	const several = 2
	entries := set{}
	for address := range addresses {
		if domain := domainOf(address); domains[domain] >= several && !isPublicMail(domain[1:]) {
			address = domain
		}
		entries.add(address)
	}
	return entries.sorted()
}

func isPublicMail(domain string) bool {
	switch provider, _, _ := strings.Cut(domain, "."); provider {
	case "gmail", "googlemail", "outlook", "hotmail", "live", "msn", "yahoo", "ymail", "aol", "icloud", "me", "mac", "proton", "protonmail", "pm",
		"gmx", "web", "mail", "email", "yandex", "ya", "zoho", "zohomail", "fastmail", "hey", "tuta", "tutanota", "qq", "163", "126", "sina", "foxmail",
		"naver", "daum", "rediffmail", "mailinator", "duck", "posteo", "mailbox", "t-online", "orange", "free", "laposte", "libero", "seznam",
		"wp", "o2", "uol", "bol", "comcast", "att", "verizon", "btinternet", "inbox", "rambler":
		return true
	}
	return false
}

const (
	hostName = `[a-z0-9-]+(?:\.[a-z0-9-]+)+`
	anyRoute = `(?:[/?#][^\s\\]*)?`
)

var bareURLHost = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\A(?:www\.)?(` + hostName + `)` + anyRoute + `\z`)
})

// readURL gives the host of a URL and, for a call that does more than read, its path too.
func readURL(text string, r role, s stakes) (shape, string) {
	u, err := weburl.Parse(text)
	if err != nil {
		if r == address || r != location && strings.HasPrefix(text, "www.") {
			if match := bareURLHost().FindStringSubmatch(text); match != nil {
				return bareURL, match[1]
			}
		}
		return literal, ""
	}
	entry := u.Host
	if strings.Contains(entry, ":") && !strings.HasPrefix(entry, "[") {
		entry = "[" + entry + "]"
	}
	if entry = u.Scheme + "://" + entry; u.Port != "" {
		entry += ":" + u.Port
	}
	route, certain := u.Route()
	if s != reads {
		entry += route
	}
	if pattern, err := weburl.ParsePattern(entry); err != nil || strings.Contains(entry, "*") || !certain || !pattern.Surely(u, route) || s != reads && holdsSecret(text) {
		return literal, ""
	}
	return webURL, entry
}

// widenURLs gives, for each origin, the path that its URLs share.
func widenURLs(urls set) []string {
	shared := map[string][]string{}
	for url := range urls {
		segments := strings.Split(url, "/")
		origin := strings.Join(segments[:3], "/")
		if before, ok := shared[origin]; ok {
			segments = segments[:sharedLength(before, segments)]
		}
		shared[origin] = segments
	}
	var entries []string
	for _, origin := range slices.Sorted(maps.Keys(shared)) {
		entries = append(entries, strings.Join(shared[origin], "/"))
	}
	return entries
}

// bareHosts is the hosts that may come with no scheme. A read that takes such URLs
// may be given one for any site that it has visited.
func (a *argument) bareHosts() set {
	hosts := maps.Clone(a.seen[bareURL])
	for origin := range a.seen[webURL] {
		if match := linkPattern().FindStringSubmatch(origin); a.stakes == reads && match != nil && match[0] == origin {
			hosts.add(match[1])
		}
	}
	return hosts
}

// bareURLPattern stands in for the url condition, which needs a scheme.
func bareURLPattern(hosts set) string { return hostsPattern(hosts) + anyRoute }

func hostsPattern(hosts set) string { return `(?:https?://)?(?:www\.)?` + anyOf(hosts.sorted()) }

func anyOf(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
