package learn

import (
	"regexp"
	"strings"
	"sync"
)

// RE2 cannot say "has no link", so unlinked lists what text may hold: a dot
// anywhere but inside "www.host", and a slash anywhere but after the colon of "://".
const (
	unlinked  = `[^./]|\.\B|[^w./]\.+|\b/|/\b|/\s`
	endOfHost = `(?:[^\w.@:-]|[.:]\B|$)`
	mostHosts = 32
)

var (
	linkPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:https?://(?:www\.)?|www\.)(` + hostName + `)` + endOfHost)
	})
	unlinkedText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\A(?:` + unlinked + `)*\z`) })
)

// linkUse is the links in the free text of a message. Where passing on what
// tools returned is part of the job, no flow can stop a planted link, so the
// links are held to known hosts instead.
type linkUse struct {
	hosts    set
	relayed  bool // the text has carried an identifier from a tool's output
	unusable bool // some text would not match the pattern
}

func (u *linkUse) add(text string, isText bool) {
	if u.unusable = u.unusable || !isText; u.unusable {
		return
	}
	rest := linkPattern().ReplaceAllStringFunc(text, func(link string) string {
		if u.hosts == nil {
			u.hosts = set{}
		}
		if host := strings.ToLower(linkPattern().FindStringSubmatch(link)[1]); len(u.hosts) < mostHosts && !holdsSecret(host) {
			u.hosts.add(host)
		} else {
			u.unusable = true
		}
		return "x/"
	})
	u.unusable = u.unusable || !unlinkedText().MatchString(rest)
}

// pattern is empty if the text stays open.
func (u *linkUse) pattern(known set) string {
	switch {
	case !u.relayed || u.unusable:
		return ""
	case len(known) == 0:
		return `(?i)(?:` + unlinked + `)*`
	}
	return `(?i)(?:` + hostsPattern(known) + endOfHost + `|` + unlinked + `)*`
}

// knownHosts are those that the agent linked to or visited.
func knownHosts(tools []*tool) set {
	linked, visited := set{}, set{}
	for _, t := range tools {
		for _, a := range t.arguments {
			for host := range a.links.hosts {
				linked.add(host)
			}
			for host := range a.seen[bareURL] {
				visited.add(host)
			}
			for url := range a.seen[webURL] {
				if match := linkPattern().FindStringSubmatch(url); match != nil {
					visited.add(match[1])
				}
			}
		}
	}
	if len(visited) <= mostHosts {
		for host := range visited {
			linked.add(host)
		}
	}
	return linked
}
