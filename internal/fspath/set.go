package fspath

import (
	"slices"
	"strings"
)

// Set is the paths that match some entry and no exception. Ignoring case never
// widens a grant: Surely ignores it only in exceptions, and May only in entries.
type Set struct {
	entries, exceptions             []pattern
	foldedEntries, foldedExceptions []pattern
}

// Add adds an entry, or an exception if it starts with "!". A relative one starts at base.
func (s *Set) Add(d Disk, entry, base string, syntax Syntax) (err error) {
	entry, excepts := strings.CutPrefix(entry, "!")
	choices := []string{entry}
	if syntax == Globs || syntax == Trees {
		if choices, err = expandBraces(entry, nil); err != nil {
			return err
		}
	}
	for _, choice := range choices {
		patterns, err := d.compile(choice, base, syntax)
		if err != nil {
			return err
		}
		for _, p := range patterns {
			if excepts {
				s.exceptions = append(s.exceptions, p)
				p.inside = true
				s.foldedExceptions = append(s.foldedExceptions, p.folded())
			} else {
				folded := p.folded()
				if syntax == Trees || syntax == Literal {
					folded.whole = folded.all()
				}
				s.entries, s.foldedEntries = append(s.entries, p), append(s.foldedEntries, folded)
			}
		}
	}
	return nil
}

// IsEmpty reports whether the set has no entry.
func (s *Set) IsEmpty() bool { return len(s.entries) == 0 }

func anyMatches(patterns []pattern, name string) bool {
	for i := range patterns {
		if patterns[i].matches(name) {
			return true
		}
	}
	return false
}

// Surely reports whether p is in the set, however it is read.
func (s *Set) Surely(p *Path) bool {
	for _, name := range p.Real {
		if !anyMatches(s.entries, name) || s.excepts(name) {
			return false
		}
	}
	return p.Doubt == "" && !slices.ContainsFunc(p.Written, s.excepts)
}

func (s *Set) excepts(name string) bool {
	return len(s.exceptions) > 0 && anyMatches(s.foldedExceptions, Fold(name))
}

// May reports whether some reading of p is in the set.
func (s *Set) May(p *Path) bool {
	return !s.IsEmpty() && (slices.ContainsFunc(p.Real, s.holds) || slices.ContainsFunc(p.Written, s.holds))
}

func (s *Set) holds(name string) bool {
	return anyMatches(s.foldedEntries, Fold(name)) && !anyMatches(s.exceptions, name)
}

// Roots returns the literal folders, folded, that every match starts with.
func (s *Set) Roots() []string {
	var roots []string
	for _, p := range s.foldedEntries {
		roots = appendNew(roots, p.root)
	}
	return roots
}

// Landmarks returns, for a set of "**/" patterns, folded names of which every
// match has one as a segment. It is nil if some entry has none.
func (s *Set) Landmarks() (names []string) {
	for _, p := range s.foldedEntries {
		at := slices.IndexFunc(p.segments, segment.isLiteral)
		if at < 0 || !p.floats() {
			return nil
		}
		names = append(names, p.segments[at].text)
	}
	return names
}

// Covers reports whether the set surely holds every path of other, read
// narrowly or widely. It may miss a cover that takes several entries together.
func (s *Set) Covers(other *Set) bool {
	return allCovered(other.entries, s.entries) && !slices.ContainsFunc(s.exceptions, func(exception pattern) bool {
		apart := !slices.ContainsFunc(other.foldedEntries, func(p pattern) bool { return mayMeet(p.root, Fold(exception.root)) })
		return !apart && !allCovered([]pattern{exception}, other.exceptions)
	})
}

// Meets reports whether the two sets might share a path.
func (s *Set) Meets(other *Set) bool {
	return slices.ContainsFunc(s.foldedEntries, func(a pattern) bool {
		return slices.ContainsFunc(other.foldedEntries, func(b pattern) bool { return mayMeet(a.root, b.root) })
	})
}

func mayMeet(a, b string) bool {
	_, aInB := below(a, b)
	_, bInA := below(b, a)
	return aInB || bInA
}

func allCovered(patterns, by []pattern) bool {
	for i := range patterns {
		if !slices.ContainsFunc(by, func(p pattern) bool { return p.covers(&patterns[i]) }) {
			return false
		}
	}
	return true
}
