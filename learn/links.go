package learn

import (
	"regexp"
	"strings"
	"sync"
)

// RE2 cannot say "has no link", so unlinked lists what text may hold: a dot
// anywhere but inside "www.host", and a slash anywhere but after the colon of "://".
const (
	unlinked  = `[^./]|\.\B|(?:[^w./]w?w?|\bww?)\.+|\b/|/\b|/(?:\s|$)`
	endOfHost = `(?:[^\w.@:-]|[.:]\B|$)`
	spaces    = " \t\n\f\r" // RE2's \s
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
	oddities set  // words such as "http://localhost:8080" or "//", which are listed as they stand
	relayed  bool // the text has carried an identifier from a tool's output
	unusable bool // some text would not match the pattern
}

func (u *linkUse) add(text string, isText bool) {
	if u.unusable = u.unusable || !isText; u.unusable {
		return
	}
	if u.hosts == nil {
		u.hosts, u.oddities = set{}, set{}
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(spaces, r) }) {
		if !strings.ContainsAny(word, "./") {
			continue
		}
		rest := linkPattern().ReplaceAllStringFunc(word, func(link string) string {
			u.list(u.hosts, strings.ToLower(linkPattern().FindStringSubmatch(link)[1]))
			return "x/"
		})
		if !unlinkedText().MatchString(rest) {
			u.list(u.oddities, word)
			u.unusable = u.unusable || holdsSecret(text) // a word alone may not show that it is one
		}
	}
}

func (u *linkUse) list(entries set, entry string) {
	const longest = 255
	if u.unusable = u.unusable || entries[entry] == 0 && (len(entries) == mostHosts || len(entry) > longest || holdsSecret(entry)); !u.unusable {
		entries.add(entry)
	}
}

// pattern is empty if the text stays open.
func (u *linkUse) pattern(known set) string {
	if !u.relayed || u.unusable {
		return ""
	}
	choices := unlinked
	if len(u.oddities) > 0 {
		choices = anyOf(u.oddities.sorted()) + `(?:\s|$)|` + choices
	}
	if len(known) > 0 {
		choices = hostsPattern(known) + endOfHost + `|` + choices
	}
	return `(?i)(?:` + choices + `)*`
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
