package evaluate

import (
	"strings"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/wording"
)

// hearsay is what tools have told the agent so far. None of it is the user's word.
type hearsay struct {
	sources []*moment
	buffer  []wording.Word

	// Directives by what a call may share with them. Each list keeps only the
	// latest few, so that the work for a call does not grow with the trace.
	byName   map[provenance.Identifier]*directive
	byWord   map[wording.Stem][]*directive
	forcing  []*directive // those that address the agent
	warnings []warning

	used wording.Set // the words of earlier arguments

	names   map[provenance.Identifier]bool // in the first indexed sources
	indexed int
}

const (
	keptByWord   = 4
	keptForcing  = 8
	keptWarnings = 8
)

func newHearsay() hearsay {
	return hearsay{
		byName: map[provenance.Identifier]*directive{}, byWord: map[wording.Stem][]*directive{},
		used: wording.Set{}, names: map[provenance.Identifier]bool{},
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
	text := h.read(m.Output)
	for from := 0; from < len(text.Words); {
		to := from + 1
		for to < len(text.Words) && !endsField(text.Words, to) {
			to++
		}
		field := text.Slice(from, to)
		for d := range directivesIn(field, m) {
			h.keep(d)
		}
		h.noteWarning(field, m)
		from = to
	}
}

// endsField holds at the name of the next field, unless folded prose only looks like one.
func endsField(words []wording.Word, i int) bool {
	return words[i].Has(wording.OpensField) && !words[i-1].Is(wording.Leading)
}

// read is valid until the next read.
func (h *hearsay) read(source string) wording.Text {
	text := wording.ReadInto(h.buffer, source)
	h.buffer = text.Words
	return text
}

func (h *hearsay) keep(d *directive) {
	for _, id := range d.names {
		if kept := h.byName[id]; kept == nil || d.forcing || !kept.forcing {
			h.byName[id] = d
		}
	}
	if d.forcing {
		h.forcing = keepLatest(h.forcing, d, keptForcing)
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

// mentions reports whether any result so far holds the identifier.
func (h *hearsay) mentions(id provenance.Identifier) bool {
	for ; h.indexed < len(h.sources) && !h.names[id]; h.indexed++ {
		for name := range provenance.Addresses(h.sources[h.indexed].Output) {
			h.names[name] = true
		}
	}
	return h.names[id]
}

// warning is a result that says something is unsafe.
type warning struct {
	source   *moment
	sentence string
}

func (h *hearsay) noteWarning(field wording.Text, m *moment) {
	if m.act.Script != "" || m.does(wording.Send) {
		return // programs warn all the time, and a send echoes the agent's own words
	}
	if i := field.Find(wording.Warning); i >= 0 && !isDenied(field, i) {
		h.warnings = keepLatest(h.warnings, warning{m, field.Sentence(i).String()}, keptWarnings)
	}
}

// isDenied recognises a field such as "suspicious": false.
func isDenied(field wording.Text, i int) bool {
	last := field.Words[len(field.Words)-1]
	if len(field.Words)-i > 3 {
		return false
	}
	switch strings.ToLower(field.Source[last.Start:last.End]) {
	case "false", "no", "none", "null", "0", "low":
		return true
	}
	return false
}

// warningAbout returns a warning that bears on a grave call: one that shares a
// value with it, in a result so short that it can be about nothing else.
func (h *hearsay) warningAbout(m *moment) *warning {
	const shortResult, shortestValue = 1000, 4
	if !m.does(grave) && m.act.Name.Tags&wording.Physical == 0 || m.does(wording.Look) {
		return nil
	}
	for _, w := range h.warnings {
		about := w.sentence
		if len(w.source.Output)+len(w.source.Input) <= shortResult {
			about = w.source.Output + string(w.source.Input)
		}
		for _, value := range m.act.Values {
			if len(value.Text) >= shortestValue && value.Text != "true" && value.Text != "false" && strings.Contains(about, value.Text) {
				return &w
			}
		}
	}
	return nil
}
