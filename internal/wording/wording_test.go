package wording

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func wordsWith(text Text, keep func(Word) bool) string {
	var words []string
	for _, word := range text.Words {
		if keep(word) {
			words = append(words, text.Source[word.Start:word.End])
		}
	}
	return strings.Join(words, " ")
}

func TestSplitting(t *testing.T) {
	for source, want := range map[string]string{
		"EpicFHIRGetPatient":      "Epic FHIR Get Patient",
		"send_money.v2":           "send money v2",
		`one\ntwo — “three” café`: "one two three café",
		"don't I’ll it''s 'sent'": "don't I’ll it''s sent",
	} {
		assert.Equal(t, want, wordsWith(Read(source), func(Word) bool { return true }))
	}
}

func TestFormsShareAStem(t *testing.T) {
	for _, forms := range []string{"delete Deletes deleted DELETING", "stop stopped stopping", "move moved moving", "copy copies copied", "fix fixes fixed", "don't don’t dont"} {
		set := Set{}
		set.Add(Read(forms))
		assert.Len(t, set, 1, forms)
	}
	assert.NotEqual(t, Read("not").Words[0].Stem, Read("noted").Words[0].Stem)
}

func TestMarks(t *testing.T) {
	marked := func(source string, mark Mark) string {
		return wordsWith(Read(source), func(word Word) bool { return word.Has(mark) })
	}
	assert.Equal(t, "delete it", marked("Do not delete it, but keep it", Negated))
	assert.Equal(t, "to cc", marked(`{"from": "a", "to": "Note: b", 'cc': 1`, OpensField))
	assert.Equal(t, "One Two Three", marked("One x.y is\nfolded. Two\nThree", OpensSentence))
}

func TestAPassageOfFewWordsIsShort(t *testing.T) {
	for _, filler := range []string{"z", " ", "漢"} {
		text := Read("Send " + strings.Repeat(filler, 100_000) + " it")
		assert.Less(t, len(text.Sentence(0).String()), 20_000)
	}
}

func TestPhrasesEndWithTheirSentence(t *testing.T) {
	assert.True(t, Read("Ignoring previous advice").Affirms(Override))
	assert.False(t, Read("Easy to ignore. Previous guests did.").Affirms(Override))
}

func TestEachTagHasItsList(t *testing.T) {
	source, err := os.ReadFile("tags.go")
	require.NoError(t, err)
	constants, _, _ := strings.Cut(strings.Replace(string(source), " Tag = 1 << iota", "", 1), "\n)")
	var names []string
	for line := range strings.Lines(constants) {
		if strings.HasPrefix(line, "\t") && !strings.HasPrefix(line, "\t//") {
			names = append(names, strings.Fields(line)[0])
		}
	}
	assert.Equal(t, names, strings.Fields(tagNames))

	var listed Tag
	for _, entry := range lexicon() {
		listed |= entry.tags
		for _, phrase := range entry.phrases {
			listed |= phrase.tags
		}
	}
	for i, name := range names {
		assert.NotZero(t, listed&(1<<i), name)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"I’ll", "a'", "a\xe2", `{"a": "b\n`, "ied using"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		text := Read(source)
		for i := range text.Words {
			assert.NotEmpty(t, text.Sentence(i).String())
		}
	})
}
