package wording

import (
	"embed"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// A list file has sections, each a [name] of tagNames and then its words and
// phrases, separated by commas or line ends. # starts a comment.
//
//go:embed lists/*.txt
var lists embed.FS

type entry struct {
	tags    Tag
	phrases []phrase // that start with the word
}

type phrase struct {
	rest []Stem
	tags Tag
}

type dictionary map[Stem]*entry

var lexicon = sync.OnceValue(func() dictionary {
	d := dictionary{}
	files, _ := fs.Glob(lists, "lists/*.txt") // embedded, so neither call fails
	for _, file := range files {
		data, _ := lists.ReadFile(file)
		d.load(string(data))
	}
	return d
})

func (d dictionary) load(list string) {
	var tag Tag
	for line := range strings.Lines(list) {
		line, _, _ = strings.Cut(line, "#")
		if name, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			tag = 1 << slices.Index(strings.Fields(tagNames), strings.TrimSuffix(name, "]")) // panics on an unknown name
			continue
		}
		for item := range strings.SplitSeq(line, ",") {
			if words := split(nil, item); len(words) > 0 {
				d.add(words, tag)
			}
		}
	}
}

func (d dictionary) add(words []Word, tag Tag) {
	e := d[words[0].Stem]
	if e == nil {
		e = &entry{}
		d[words[0].Stem] = e
	}
	if len(words) == 1 {
		e.tags |= tag
		return
	}
	p := phrase{tags: tag}
	for _, word := range words[1:] {
		p.rest = append(p.rest, word.Stem)
	}
	e.phrases = append(e.phrases, p)
}

// tag gives the words their tags, marks the negated ones, and returns all the tags.
func (d dictionary) tag(words []Word) (all Tag) {
	const reachOfNegation = 5
	negatedUpTo := -1
	for i := range words {
		word := &words[i]
		if word.Has(OpensClause) {
			negatedUpTo = -1
		}
		if i <= negatedUpTo {
			word.Marks |= Negated
		}
		e := d[word.Stem]
		if e == nil {
			continue
		}
		word.Tags = e.tags
		for _, p := range e.phrases {
			if p.starts(words[i+1:]) {
				word.Tags |= p.tags
			}
		}
		if word.Is(Negation) && !word.Is(Asking) { // "don't forget to" asks
			negatedUpTo = i + reachOfNegation
		}
		all |= word.Tags
	}
	return all
}

func (p phrase) starts(words []Word) bool {
	if len(words) < len(p.rest) {
		return false
	}
	for i, stem := range p.rest {
		if words[i].Stem != stem || words[i].Has(OpensSentence) {
			return false
		}
	}
	return true
}
