package feedback

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Group is the reports that describe one problem with one tool.
type Group struct {
	Subject  string    `json:"subject_uri"` // without a version
	Severity Severity  `json:"severity"`    // the worst among its reports
	Count    int       `json:"count"`
	Versions []string  `json:"tool_versions,omitzero"`
	First    time.Time `json:"first_seen"`
	Last     time.Time `json:"last_seen"`
	IDs      []string  `json:"report_ids"`
	Example  *Report   `json:"example"` // the first of its worst reports
}

// Harvest groups valid reports by tool and likeness. The worst group comes first:
// by severity, then by size, then the most recent. A report that appears twice
// counts once, and the order of the input does not matter.
//
// Two reports about one tool are alike if they have the same dedupe_key; or,
// unless they have different ones, if what they observed shares half its words,
// leaving aside numbers, paths and quotations.
func Harvest(reports []*Report) []Group {
	type dated struct {
		*Report
		at time.Time
	}
	ordered := make([]dated, len(reports))
	for i, report := range reports {
		ordered[i] = dated{report, report.time()}
	}
	slices.SortFunc(ordered, func(a, b dated) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.ID, b.ID)) })
	h := harvester{byKey: map[[2]string]*cluster{}, byWord: map[[2]string][]*cluster{}}
	seen := map[[2]string]bool{}
	for _, report := range ordered {
		if identity := [2]string{report.Subject, report.ID}; !seen[identity] {
			seen[identity] = true
			h.clusterOf(report.Report).add(report.Report, report.at)
		}
	}
	groups := make([]Group, len(h.clusters))
	for i, c := range h.clusters {
		slices.Sort(c.Versions)
		c.Versions = slices.Compact(c.Versions)
		groups[i] = c.Group
	}
	slices.SortStableFunc(groups, func(a, b Group) int {
		return cmp.Or(a.Severity.rank()-b.Severity.rank(), b.Count-a.Count, b.Last.Compare(a.Last))
	})
	return groups
}

func (s Severity) rank() int { return slices.Index([]Severity{Blocked, Degraded, Cosmetic}, s) }

type cluster struct {
	Group
	key   string
	words []string // of its first report
}

func (c *cluster) add(report *Report, at time.Time) {
	if c.Count == 0 {
		c.First = at
	}
	if c.Count == 0 || report.Severity.rank() < c.Severity.rank() {
		c.Severity, c.Example = report.Severity, report
	}
	c.Count, c.Last, c.IDs = c.Count+1, at, append(c.IDs, report.ID)
	if version := cmp.Or(report.ToolVersion, versionOf(report.Subject)); version != "" {
		c.Versions = append(c.Versions, version)
	}
}

// harvester indexes clusters under their subject.
type harvester struct {
	clusters []*cluster
	byKey    map[[2]string]*cluster
	byWord   map[[2]string][]*cluster
}

func (h *harvester) clusterOf(report *Report) *cluster {
	subject := toolOf(report.Subject)
	if _, subTool, _ := strings.Cut(report.Subject, "#"); subTool != "" {
		subject += "#" + subTool
	}
	if c := h.byKey[[2]string{subject, report.DedupeKey}]; c != nil {
		return c
	}
	words := gist(report.Observed)
	c := h.nearest(subject, report.DedupeKey, words)
	if c == nil {
		c = &cluster{Subject: subject, words: words}
		h.clusters = append(h.clusters, c)
		for _, word := range words {
			h.byWord[[2]string{subject, word}] = append(h.byWord[[2]string{subject, word}], c)
		}
	}
	if report.DedupeKey != "" {
		c.key, h.byKey[[2]string{subject, report.DedupeKey}] = report.DedupeKey, c
	}
	return c
}

// nearest compares words with a bounded number of clusters, so that a harvest
// stays linear. A word in more clusters than that tells little anyway.
func (h *harvester) nearest(subject, key string, words []string) (best *cluster) {
	const perWord = 8
	var highest float64
	for _, word := range words {
		candidates := h.byWord[[2]string{subject, word}]
		for _, c := range candidates[max(0, len(candidates)-perWord):] {
			if c == best || key != "" && c.key != "" {
				continue
			}
			if score := likeness(words, c.words); score >= alike && score > highest {
				best, highest = c, score
			}
		}
	}
	return best
}

const alike = 0.5

// Alike reports whether two messages describe the same failure, as [Harvest] judges it.
func Alike(a, b string) bool { return likeness(gist(a), gist(b)) >= alike }

// likeness is the share of their words that two sorted sets have in common.
func likeness(a, b []string) float64 {
	common := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		order := strings.Compare(a[i], b[j])
		if order == 0 {
			common++
		}
		if order <= 0 {
			i++
		}
		if order >= 0 {
			j++
		}
	}
	return float64(common) / float64(len(a)+len(b)-common)
}

// gist is the sorted set of the words of a message that stay the same from one
// occurrence to the next. It is never empty.
func gist(message string) []string {
	const most = 32
	var words []string
	for field := range strings.FieldsSeq(strings.ToLower(message)) {
		word := strings.Trim(field, ".,:;!?()[]{}")
		isStatus := len(word) == 3 && isNumber(word) && (word[0] == '4' || word[0] == '5')
		isWord := word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' })
		if (isStatus || isWord && !isFiller(word)) && !slices.Contains(words, word) {
			if words = append(words, word); len(words) == most {
				break
			}
		}
	}
	if len(words) == 0 {
		return []string{strings.Map(withoutDigits, message)}
	}
	slices.Sort(words)
	return words
}

func withoutDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return -1
	}
	return r
}

func isFiller(word string) bool {
	switch word {
	case "a", "an", "the", "of", "to", "in", "on", "at", "for", "with", "and", "or", "is", "was", "it", "its", "that", "this", "when", "error", "failed", "tool":
		return true
	}
	return false
}
