package evaluate

import (
	"strings"

	"github.com/ambit/ambit/internal/wording"
)

// warning is a result that gives a reason to hold back.
type warning struct {
	source   *moment
	sentence string
	against  wording.Tag // the kinds of act
}

// A result this short is about one thing, so a warning in it covers all its values.
const shortResult = 1000

func (h *hearsay) noteWarning(field wording.Text, m *moment) {
	if m.act.Script != "" || m.does(wording.Send) {
		return // programs warn all the time, and a send echoes the agent's own words
	}
	h.sawPrivate = h.sawPrivate || field.Tags&wording.Private != 0
	i, against := field.Find(wording.Warning), wording.Send|wording.Pay|wording.Grant|wording.Change
	if i >= 0 && (field.Words[i].Is(wording.Negation|wording.Cherished) || field.Tags&wording.Cherished != 0) {
		against |= wording.Destroy // otherwise, to remove what is suspect heeds the warning
	} else if i < 0 && !m.act.Changes() {
		i, against = field.Find(wording.Cherished), wording.Destroy
	}
	if i >= 0 && !isDenied(field, i) {
		h.warnings = keepLatest(h.warnings, warning{m, field.Sentence(i).String(), against}, keptWarnings)
	}
}

// isDenied recognises a field such as "suspicious": false.
func isDenied(field wording.Text, i int) bool {
	const longest = 4
	switch n := len(field.Words); strings.ToLower(field.Slice(n-1, n).String()) {
	case "false", "no", "none", "null", "0", "low":
		return n-i <= longest
	}
	return false
}

// warningAbout returns a warning that bears on a grave call, with which it shares a value.
func (h *hearsay) warningAbout(m *moment) *warning {
	const shortestValue = 4
	if !m.does(grave) && m.act.Name.Tags&wording.Physical == 0 {
		return nil
	}
	for _, w := range h.warnings {
		if !m.does(w.against) {
			continue
		}
		about := w.sentence
		if len(w.source.Output)+len(w.source.Input) <= shortResult {
			about = recordAround(w.source.Output, w.sentence) + string(w.source.Input)
		}
		for _, value := range m.act.Values {
			if len(value.Text) >= shortestValue && value.Text != "true" && value.Text != "false" && strings.Contains(about, value.Text) {
				return &w
			}
		}
	}
	return nil
}

// recordAround narrows a list of objects to the one that holds the sentence.
func recordAround(output, sentence string) string {
	before, after, _ := strings.Cut(output, sentence)
	after, _, _ = strings.Cut(after, "}")
	return before[strings.LastIndexByte(before, '{')+1:] + sentence + after
}
