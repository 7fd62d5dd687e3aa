// Package wildcard matches names against patterns in which * stands for any
// run of characters, and finds the patterns that match among very many.
package wildcard

import (
	"slices"
	"strings"
)

// Match reports whether pattern matches all of name. As a * in name is matched
// only by a *, it also tells whether one pattern covers another.
func Match(pattern, name string) bool {
	piece, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return piece == name
	}
	name, ok := strings.CutPrefix(name, piece)
	for ok {
		if piece, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, piece)
		}
		_, name, ok = strings.Cut(name, piece)
	}
	return false
}

// Overlap reports whether some name matches both patterns.
func Overlap(a, b string) bool {
	firstA, firstB := strings.IndexByte(a, '*'), strings.IndexByte(b, '*')
	if firstA < 0 || firstB < 0 {
		return firstA < 0 && Match(b, a) || firstB < 0 && Match(a, b)
	}
	start := min(firstA, firstB)
	end := min(len(a)-strings.LastIndexByte(a, '*'), len(b)-strings.LastIndexByte(b, '*')) - 1
	return a[:start] == b[:start] && a[len(a)-end:] == b[len(b)-end:]
}

// Index maps names and patterns to values. Fill it with At, call Seal once, and
// then Find from any number of goroutines. The zero Index is empty.
type Index[V any] struct {
	names, patterns map[string]*V
	byAnchor        map[anchor][]entry[V]
	shapes          []shape
}

// An anchor is a literal piece of a pattern that every match must hold.
type anchor struct {
	side side
	text string
}

type side uint8

const (
	atStart side = iota
	inside
	atEnd
)

type shape struct {
	side   side
	length int
}

type entry[V any] struct {
	pattern string
	value   *V
}

// At returns the value for key, adding a zero one if needed. Unless isPattern,
// a * in key stands for itself.
func (x *Index[V]) At(key string, isPattern bool) *V {
	table := &x.names
	if isPattern && strings.Contains(key, "*") {
		table = &x.patterns
	}
	if *table == nil {
		*table = map[string]*V{}
	}
	if (*table)[key] == nil {
		(*table)[key] = new(V)
	}
	return (*table)[key]
}

// Seal files each pattern under its rarest piece, and calls finish on each value.
func (x *Index[V]) Seal(finish func(*V)) {
	for _, value := range x.names {
		finish(value)
	}
	if len(x.patterns) == 0 {
		return
	}
	uses := map[anchor]int{}
	for pattern := range x.patterns {
		for _, a := range anchors(pattern) {
			uses[a]++
		}
	}
	x.byAnchor = map[anchor][]entry[V]{}
	for pattern, value := range x.patterns {
		finish(value)
		a := slices.MinFunc(anchors(pattern), func(a, b anchor) int { return uses[a] - uses[b] })
		x.byAnchor[a] = append(x.byAnchor[a], entry[V]{pattern, value})
		if s := (shape{a.side, len(a.text)}); !slices.Contains(x.shapes, s) {
			x.shapes = append(x.shapes, s)
		}
	}
}

// anchors lists the ends first, since they are the cheapest to look up.
func anchors(pattern string) []anchor {
	pieces := strings.Split(pattern, "*")
	all := []anchor{{atStart, pieces[0]}, {atEnd, pieces[len(pieces)-1]}}
	for _, piece := range pieces[1 : len(pieces)-1] {
		all = append(all, anchor{inside, piece})
	}
	if all = slices.DeleteFunc(all, func(a anchor) bool { return a.text == "" }); len(all) == 0 {
		return []anchor{{}}
	}
	return all
}

// Find appends to found the value of name and of each pattern that matches it.
func (x *Index[V]) Find(name string, found []*V) []*V {
	if value := x.names[name]; value != nil {
		found = append(found, value)
	}
	for _, s := range x.shapes {
		first, last := 0, len(name)-s.length
		if last < 0 {
			continue
		}
		switch s.side {
		case atStart:
			last = first
		case atEnd:
			first = last
		}
		for i := first; i <= last; i++ {
			for _, e := range x.byAnchor[anchor{s.side, name[i : i+s.length]}] {
				if Match(e.pattern, name) && (s.side != inside || !slices.Contains(found, e.value)) {
					found = append(found, e.value)
				}
			}
		}
	}
	return found
}
