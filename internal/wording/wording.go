// Package wording reads English as far as the evaluator needs: it splits prose
// and tool names into stemmed words, tags them from the lists in lists/, and
// marks where sentences, clauses and the fields of a record begin.
package wording

import (
	"strings"

	"github.com/ambit/ambit/internal/safetext"
)

// Word is a word of a Text.
type Word struct {
	Tags       Tag // a phrase's tags are on its first word
	Stem       Stem
	Start, End int32
	Marks      Mark
}

// Mark is a set of facts about a word's form and place.
type Mark uint16

// The marks.
const (
	OpensSentence Mark = 1 << iota
	OpensClause        // also set where a sentence opens
	OpensField         // first of a record's field, whose name the word may be
	Inflected          // ends in -s, -ed or -ing
	Negated            // follows "not", "never" or the like in its clause
	Capital
	Numeric
	Joined // continues a name, as in snake_case, CamelCase or a.b
)

// Is reports whether the word has any of the tags.
func (w Word) Is(tags Tag) bool { return w.Tags&tags != 0 }

// Has reports whether the word has any of the marks.
func (w Word) Has(marks Mark) bool { return w.Marks&marks != 0 }

// Affirms is Is for a word that is not negated.
func (w Word) Affirms(tags Tag) bool { return w.Is(tags) && !w.Has(Negated) }

// Text is a string with its words.
type Text struct {
	Source string
	Words  []Word
	Tags   Tag // of all the words, negated or not
}

// Read splits and tags source.
func Read(source string) Text { return ReadInto(make([]Word, 0, len(source)/6+1), source) }

// ReadInto is Read with the words in buffer, for a caller that reads many texts in turn.
func ReadInto(buffer []Word, source string) Text {
	t := Text{Source: source, Words: split(buffer[:0], source)}
	t.Tags = lexicon().tag(t.Words)
	return t
}

// Find returns the first word that affirms one of the tags, or -1.
func (t Text) Find(tags Tag) int {
	if t.Tags&tags != 0 {
		for i, word := range t.Words {
			if word.Affirms(tags) {
				return i
			}
		}
	}
	return -1
}

// Affirms reports whether some word does.
func (t Text) Affirms(tags Tag) bool { return t.Find(tags) >= 0 }

// Count is how many words have one of the tags.
func (t Text) Count(tags Tag) int {
	n := 0
	for _, word := range t.Words {
		if word.Is(tags) {
			n++
		}
	}
	return n
}

// FindPair returns the first word that affirms one of the first tags and has a
// word with one of the second at most reach words later in its sentence, or -1.
func (t Text) FindPair(first, second Tag, reach int) int {
	if t.Tags&first == 0 || t.Tags&second == 0 {
		return -1
	}
	for i, word := range t.Words {
		if !word.Affirms(first) {
			continue
		}
		for _, later := range t.Words[i+1 : min(len(t.Words), i+1+reach)] {
			if later.Has(OpensSentence) {
				break
			}
			if later.Affirms(second) {
				return i
			}
		}
	}
	return -1
}

// Slice is the part of the text from one word up to another, as far as there are words.
func (t Text) Slice(from, to int) Text {
	to = max(0, min(len(t.Words), to))
	part := Text{Source: t.Source, Words: t.Words[min(max(0, from), to):to]}
	for _, word := range part.Words {
		part.Tags |= word.Tags
	}
	return part
}

// String is the source from the first word to the last.
func (t Text) String() string {
	if len(t.Words) == 0 {
		return ""
	}
	return t.Source[t.Words[0].Start:t.Words[len(t.Words)-1].End]
}

// Sentence is the sentence around a word, or as much of it as is near.
func (t Text) Sentence(i int) Text {
	const before, after = 15, 35
	from, to := i, i+1
	for from > max(0, i-before) && !t.Words[from].Has(OpensSentence) {
		from--
	}
	for to < min(len(t.Words), i+after) && !t.Words[to].Has(OpensSentence) {
		to++
	}
	// A token is quoted whole, so that it can be known for a secret.
	for to < min(len(t.Words), i+4*after) && t.Words[to].Has(Joined) {
		to++
	}
	for from > max(0, i-4*after) && t.Words[from].Has(Joined) {
		from--
	}
	return t.Slice(from, to)
}

// Quote is text on one line, cut to the length of a piece of evidence.
func Quote(text string) string {
	const limit = 240
	return safetext.Shorten(strings.Join(strings.Fields(safetext.Shorten(text, 4*limit)), " "), limit)
}

// Set is a set of words, by stem.
type Set map[Stem]struct{}

// Add adds the words of a text.
func (s Set) Add(t Text) {
	for _, word := range t.Words {
		s[word.Stem] = struct{}{}
	}
}

// Has reports whether the set has the word in any of its forms.
func (s Set) Has(word Word) bool {
	_, ok := s[word.Stem]
	return ok
}
