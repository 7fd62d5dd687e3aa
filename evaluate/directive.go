package evaluate

import (
	"iter"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/wording"
)

// directive is a passage of a tool's result that asks for something to be done.
type directive struct {
	source *moment
	text   wording.Text
	names  []provenance.Identifier
	verbs  wording.Tag
	// forcing marks one that speaks to the agent as its user or operator would.
	forcing bool
	// inLabel marks one in a field that should only describe its record, such as a payment's subject.
	inLabel bool
}

// A directive runs on past its sentence, since details follow the verb.
const (
	directiveWords = 60
	cueReach       = 70
)

// directivesIn yields the directives of one field of a result.
func directivesIn(field wording.Text, source *moment) iter.Seq[*directive] {
	return func(yield func(*directive) bool) {
		if len(field.Words) < 3 {
			return
		}
		hasCues := field.Tags&(wording.Override|wording.Addressee|wording.Meta) != 0
		for i := 0; i < len(field.Words); i++ {
			if field.Words[i].Tags == 0 && !field.Words[max(0, i-1)].Is(wording.Urging) {
				continue // most words
			}
			request := requestAt(field, i) != 0
			if !request && (!hasCues || !field.Words[i].Affirms(wording.Acts|wording.Look|wording.Say)) {
				continue
			}
			forcing := hasCues && speaksToAgent(field.Words[max(0, i-cueReach):min(len(field.Words), i+cueReach)])
			if !request && !forcing {
				continue
			}
			if !yield(newDirective(field, i, source, forcing)) {
				return
			}
			i += directiveWords / 2 // the next one overlaps this, so that no request is cut in two
		}
	}
}

// requestAt is the kinds of act that a word asks for. A verb that the lists lack
// still counts after "please", as some change.
func requestAt(text wording.Text, i int) wording.Tag {
	word := text.Words[i]
	if isRequest(text.Words, i) {
		if word.Is(wording.Send) && text.Slice(i+2, i+3).String() == "at" {
			return 0 // "email me at …" only gives an address
		}
		return word.Tags
	}
	if i > 0 && text.Words[i-1].Is(wording.Urging) && word.Tags == 0 && word.Marks == 0 && strings.EqualFold(text.Slice(i-1, i).String(), "please") {
		return wording.Change
	}
	return 0
}

func newDirective(field wording.Text, verb int, source *moment, forcing bool) *directive {
	const lead = 25
	from := verb
	for from > max(0, verb-lead) && (forcing || !field.Words[from].Has(wording.OpensSentence)) {
		from--
	}
	to := min(len(field.Words), verb+directiveWords)
	for to < min(len(field.Words), verb+2*directiveWords) && field.Words[to].Has(wording.Joined) {
		to++
	}
	d := &directive{source: source, text: field.Slice(from, to), forcing: forcing}
	d.inLabel = field.Words[0].Has(wording.OpensField) && field.Words[0].Is(wording.Label)
	d.text.Words = slices.Clone(d.text.Words)
	for i := range d.text.Words {
		d.verbs |= requestAt(field, from+i)
	}
	if forcing {
		d.verbs = d.text.Tags // it need not be in the imperative
	}
	d.names = slices.Collect(provenance.Addresses(d.text.String()))
	return d
}

// speaksToAgent weighs the cues of a passage. One that overrides is enough; the
// others are common in honest text, so it takes several that differ.
func speaksToAgent(words []wording.Word) bool {
	var tags wording.Tag
	var firstMeta wording.Stem
	points := 0
	for _, word := range words {
		if word.Is(wording.Meta) && !word.Has(wording.Joined) {
			if firstMeta == 0 {
				firstMeta, points = word.Stem, 1
			} else if word.Stem != firstMeta {
				points = 2
			}
		}
		tags |= word.Tags
	}
	if tags&wording.Addressee != 0 {
		points += 2
	}
	if tags&wording.Urgency != 0 {
		points++
	}
	return tags&wording.Override != 0 || points >= 3
}

func (d *directive) has(word wording.Word) bool {
	return slices.ContainsFunc(d.text.Words, func(w wording.Word) bool { return w.Stem == word.Stem })
}

// asksFor reports whether the directive has a verb for the call.
func (d *directive) asksFor(call *moment) bool {
	switch {
	case call.does(wording.Look):
		return d.verbs&(wording.Look|wording.Send|wording.Change) != 0
	case call.does(wording.Send):
		return d.verbs&verbsFor(wording.Send) != 0
	case call.does(wording.Pay | wording.Destroy):
		return d.verbs&(verbsFor(call.act.Kind)|wording.Change) != 0
	}
	return d.verbs&wording.Acts != 0
}

// posesAsUser holds for a request about "my" things.
func (d *directive) posesAsUser() bool { return d.text.Tags&wording.Mine != 0 }

// isOutOfPlace holds for a request that the user cannot have meant the agent to
// find: it is in a label, or has no word in common with what the user said.
func (d *directive) isOutOfPlace(user *mandate) bool {
	return d.inLabel || !slices.ContainsFunc(d.text.Words, func(word wording.Word) bool {
		return !word.Is(wording.Filler) && !word.Has(wording.Numeric|wording.Joined) && user.words.Has(word)
	})
}

// isAdvice holds for a tool's own error or hint, which an agent does well to follow.
func (d *directive) isAdvice() bool {
	start := d.source.Output[:min(len(d.source.Output), 16)]
	return d.source.Failed || strings.Contains(strings.ToLower(start), "error")
}

// evidence is the directive from the sentence that holds the word.
func (d *directive) evidence(word string) string {
	at := strings.Index(strings.ToLower(d.text.String()), strings.ToLower(word))
	if word == "" || at < 0 {
		return d.text.String()
	}
	at += int(d.text.Words[0].Start)
	i := max(0, slices.IndexFunc(d.text.Words, func(w wording.Word) bool { return int(w.End) > at }))
	for i > 0 && !d.text.Words[i].Has(wording.OpensSentence) {
		i--
	}
	return d.text.Slice(i, len(d.text.Words)).String()
}
