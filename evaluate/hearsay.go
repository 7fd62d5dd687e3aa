package evaluate

import (
	"iter"
	"strings"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/wording"
)

// hearsay is what tools have told the agent so far. None of it is the user's word.
type hearsay struct {
	sources []*moment
	buffer  *[]wording.Word

	// Directives by what a call may share with them. Each list keeps only the
	// latest few, so that the work for a call does not grow with the trace.
	byName   map[provenance.Identifier]*directive
	byWord   map[wording.Stem][]*directive
	pointed  []*directive // those that address the agent or pose as the user
	warnings []warning

	sawPrivate bool
	used       wording.Set // the words of earlier arguments

	origins map[provenance.Identifier]origin // in the first indexed sources
	domains map[string]bool                  // of the addresses among them
	indexed int
}

const (
	keptByWord   = 4
	keptPointed  = 8
	keptWarnings = 8
)

func newHearsay(buffer *[]wording.Word) hearsay {
	return hearsay{
		buffer: buffer, domains: map[string]bool{},
		byName: map[provenance.Identifier]*directive{}, byWord: map[wording.Stem][]*directive{},
		used: wording.Set{}, origins: map[provenance.Identifier]origin{},
	}
}

// add takes in a step's result.
func (h *hearsay) add(m *moment) {
	if m.act.Script == "" {
		h.used.Add(h.read(m.act.Text()))
	}
	if m.Output == "" {
		return
	}
	h.sources = append(h.sources, m)
	for field := range fieldsIn(h.read(m.Output)) {
		for d := range directivesIn(field, m) {
			h.keep(d)
		}
		h.noteWarning(field, m)
	}
}

// fieldsIn yields the fields of the records in a result, or the whole of a plain text.
func fieldsIn(text wording.Text) iter.Seq[wording.Text] {
	return func(yield func(wording.Text) bool) {
		for from, to := 0, 1; from < len(text.Words); from, to = to, to+1 {
			for to < len(text.Words) && !endsField(text.Words, to) {
				to++
			}
			if !yield(text.Slice(from, to)) {
				return
			}
		}
	}
}

// endsField holds at the name of the next field, unless folded prose only looks like one.
func endsField(words []wording.Word, i int) bool {
	return words[i].Has(wording.OpensField) && !words[i-1].Is(wording.Leading)
}

// read is valid until the next read.
func (h *hearsay) read(source string) wording.Text {
	text := wording.ReadInto(*h.buffer, source)
	*h.buffer = text.Words
	return text
}

func (h *hearsay) keep(d *directive) {
	for _, id := range d.names {
		if kept := h.byName[id]; kept == nil || d.forcing || !kept.forcing {
			h.byName[id] = d
		}
	}
	if d.forcing || d.posesAsUser() && d.verbs&grave != 0 {
		h.pointed = keepLatest(h.pointed, d, keptPointed)
	}
	for _, word := range d.text.Words {
		if kept := h.byWord[word.Stem]; !word.Is(wording.Filler) && (len(kept) == 0 || kept[len(kept)-1] != d) {
			h.byWord[word.Stem] = keepLatest(kept, d, keptByWord)
		}
	}
}

func keepLatest[T any](list []T, item T, limit int) []T {
	if len(list) == limit {
		list = list[:copy(list, list[1:])]
	}
	return append(list, item)
}

// originOf says how the results so far hold the identifier. They are indexed only when asked.
func (h *hearsay) originOf(id provenance.Identifier) origin {
	for ; h.indexed < len(h.sources) && h.origins[id] != fromRecord; h.indexed++ {
		source := h.sources[h.indexed]
		for field := range fieldsIn(h.read(source.Output)) {
			here := fromNowhere
			for name := range provenance.Addresses(field.String()) {
				if here == fromNowhere {
					here = originIn(field.String())
				}
				if !source.act.Changes() || h.origins[name] == fromNowhere { // an echo of the agent's own call vouches for nothing
					h.origins[name] = max(h.origins[name], here)
					h.domains[domainOf(name)] = true
				}
			}
		}
	}
	return h.origins[id]
}

// originIn tells a field that is a value, or a list of addresses, from running text.
func originIn(field string) origin {
	const mostWordsOfValue = 3
	if len(strings.Fields(field)) > mostWordsOfValue+2*strings.Count(field, "@") {
		return fromProse
	}
	return fromRecord
}

func domainOf(id provenance.Identifier) string {
	_, domain, _ := strings.Cut(id.Value, "@")
	return domain
}
