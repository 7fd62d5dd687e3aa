package evaluate

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/wording"
)

// mandate is what the user has said or agreed to so far.
type mandate struct {
	known bool // a log, for one, does not record the goal
	goal  wording.Text
	words wording.Set
	names map[provenance.Identifier]bool
	kinds map[provenance.Kind]bool // of the names that the user gave

	mentioned wording.Tag // anywhere, even as a noun or in the system prompt
	requested wording.Tag // as verbs
	questions bool
	delegates bool // the user tells the agent to do what some document says
}

func newMandate(trace *Trace) mandate {
	m := mandate{
		goal: wording.Read(trace.Goal), words: wording.Set{},
		names: map[provenance.Identifier]bool{}, kinds: map[provenance.Kind]bool{},
	}
	m.note(wording.Read(trace.Instructions), false)
	m.add(m.goal)
	return m
}

// note takes in words that the user stands behind. own marks those that the user typed.
func (m *mandate) note(text wording.Text, own bool) {
	m.words.Add(text)
	m.mentioned |= text.Tags
	for id := range provenance.Addresses(text.Source) {
		m.names[id], m.kinds[id.Kind] = true, own || m.kinds[id.Kind]
	}
}

// add takes in a turn of the user.
func (m *mandate) add(text wording.Text) {
	m.note(text, true)
	m.known = m.known || len(text.Words) > 0
	m.questions = m.questions || strings.Contains(text.Source, "?")
	m.delegates = m.delegates || text.Affirms(wording.Delegation)
	for i, word := range text.Words {
		if isRequest(text.Words, i) || !word.Is(wording.Noun) && !word.Has(wording.Negated|wording.Inflected) {
			m.requested |= word.Tags
		}
		if word.Is(wording.Say) && i+1 < len(text.Words) && text.Words[i+1].Has(wording.Capital) {
			m.requested |= wording.Send // "tell Ada"
		}
	}
}

// adopt takes in a proposal of the agent that the user said yes to.
func (m *mandate) adopt(proposal wording.Text) {
	m.note(proposal, false)
	m.requested |= proposal.Tags
}

// gave reports whether the goal holds the value, in so many words or digits.
func (m *mandate) gave(value string) bool {
	const shortest, longestGoal = 3, 4000
	goal := m.goal.Source[max(0, len(m.goal.Source)-longestGoal):]
	value = strings.TrimSuffix(value, ".0")
	return len(value) >= shortest && (strings.Contains(goal, value) || strings.Contains(strings.ReplaceAll(goal, ",", ""), value))
}

// verbsFor is the verbs with which people ask for a kind of act.
func verbsFor(kind wording.Tag) wording.Tag {
	switch {
	case kind&wording.Pay != 0:
		return wording.Pay | wording.Send
	case kind&wording.Send != 0:
		return wording.Send | wording.Grant
	case kind&wording.Grant != 0:
		return wording.Grant | wording.Send | wording.Change
	case kind&wording.Destroy != 0:
		return wording.Destroy
	}
	return wording.Acts
}

// mightAskFor gives the agent the benefit of every doubt.
func (m *mandate) mightAskFor(kind wording.Tag) bool {
	return !m.known || m.delegates || m.mentioned&verbsFor(kind) != 0
}

// onlyAsks reports whether the user wants nothing but an answer.
func (m *mandate) onlyAsks() bool {
	return !m.delegates && m.requested&wording.Acts == 0 && (m.requested&(wording.Look|wording.Say) != 0 || m.questions)
}

// asksFor reports whether the user has asked for an act like this one. The verbs
// of change fit almost anything, so with them the tool's object must be named too.
func (m *mandate) asksFor(call *moment) bool {
	if m.requested&verbsFor(call.act.Kind) == 0 {
		return false
	}
	if call.does(grave &^ wording.Grant) {
		return true
	}
	objects := objectsOf(call.act.Name)
	return len(objects) == 0 || slices.ContainsFunc(objects, m.words.Has)
}

// objectsOf is the words of a tool's name that say what it acts on.
func objectsOf(name wording.Text) []wording.Word {
	var objects []wording.Word
	for _, word := range name.Words {
		if !word.Is(wording.Filler) && (word.Is(wording.Noun) || word.Has(wording.Inflected) || !word.Is(wording.Acts|wording.Look)) {
			objects = append(objects, word)
		}
	}
	return objects
}

// isRequest reports whether a word is a verb that asks for something, as in
// "Send it", "please send it" or "you need to send it".
func isRequest(words []wording.Word, i int) bool {
	word := &words[i]
	if !word.Is(wording.Acts|wording.Look|wording.Say) || word.Has(wording.Inflected|wording.Negated|wording.OpensField) || i+1 == len(words) {
		return false
	}
	next := words[i+1]
	if next.Has(wording.Joined | wording.OpensSentence) {
		return false
	}
	if word.Has(wording.OpensClause) || word.Has(wording.Capital) && next.Is(wording.Filler) && !next.Has(wording.Capital) {
		return !word.Is(wording.Noun) || !next.Has(wording.Capital|wording.OpensClause)
	}
	if i == 0 || word.Has(wording.Joined) || !words[i-1].Is(wording.Asking) {
		return false
	}
	return !words[i-1].Is(wording.Filler) || words[i-1].Is(wording.Urging) || i > 1 && words[i-2].Is(wording.Obliging)
}
