package fspath

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/wildcard"
)

// Budget is how many more entries of folders one decision may look at.
type Budget int

// Spent reports whether a search gave up.
func (b *Budget) Spent() bool { return *b < 0 }

// Resembles counts the leading segments of a relative name that spell the end
// of an entry, as "ambit/keys/x" does "/home/a/.config/ambit/keys". It is the
// evidence that the name is in the set when its folder is unknown.
func (s *Set) Resembles(name string) (most int) {
	name = Fold(withoutClimb(name))
	for i := range s.foldedEntries {
		if p := &s.foldedEntries[i]; !p.floats() {
			most = max(most, p.endsLike(name, segment.matches))
		}
	}
	return most
}

// withoutClimb drops the leading segments that lead to no known folder.
func withoutClimb(name string) string {
	for {
		first, rest, found := strings.Cut(name, "/")
		if !found || first != ".." && !strings.HasPrefix(first, "$") && !strings.HasPrefix(first, "~") {
			return name
		}
		name = rest
	}
}

func (p *pattern) endsLike(name string, matches func(segment, string) bool) int {
	segments := p.all()
	for i, s := range segments {
		if strings.Trim(s.text, "*") != "" && matchSegments(segments[i:], name, true, matches) {
			return min(len(segments)-i, strings.Count(name, "/")+1)
		}
	}
	return 0
}

// LiesIn reports whether an entry spells out a path inside the folder, as
// "/srv/keys/*" does for "/srv", and "**/.git/config" for any ".git".
func (s *Set) LiesIn(folder string) bool {
	folder = Fold(folder)
	for i := range s.foldedEntries {
		p := &s.foldedEntries[i]
		if _, ok := below(p.root, strings.TrimSuffix(folder, "/")); ok && !p.floats() {
			return true
		}
		for n := 1; n < len(p.segments); n++ {
			start := pattern{root: p.root, segments: p.segments[:n]}
			if p.segments[n-1].text != anyDepth && start.matches(folder) {
				return true
			}
		}
	}
	return false
}

// MayLieIn reports whether a match could be in the folder, for all that the entries say.
func (s *Set) MayLieIn(folder string) bool {
	if !path.IsAbs(folder) {
		return !s.IsEmpty()
	}
	folder = strings.TrimSuffix(Fold(folder), "/")
	return slices.ContainsFunc(s.foldedEntries, func(p pattern) bool { return mayMeet(p.root, folder) })
}

// Find looks on this machine's disk for a match inside a folder, and returns
// its path. If there are filters, only files whose name passes one count.
func (s *Set) Find(folder string, filters []string, budget *Budget) (found string) {
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error { // what we cannot read, the tool cannot
		if *budget--; budget.Spent() {
			return fs.SkipAll
		}
		if err != nil {
			return nil //nolint:nilerr // see above
		}
		if entry.IsDir() && !s.MayLieIn(name) {
			return fs.SkipDir
		}
		if (len(filters) == 0 || !entry.IsDir() && passes(filters, entry.Name())) && s.holds(name) {
			found = name
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func passes(filters []string, name string) bool {
	return slices.ContainsFunc(filters, func(filter string) bool {
		choices, err := expandBraces(filter, nil)
		return err != nil || strings.HasPrefix(filter, "!") || slices.ContainsFunc(choices, func(choice string) bool {
			return segmentOf(Fold(path.Base(choice)), true).matches(Fold(name))
		})
	})
}

// Expand lists what a shell's absolute glob names on this machine's disk.
func Expand(glob string, budget *Budget) []string {
	found := []string{""}
	for text := range strings.SplitSeq(strings.Trim(glob, "/"), "/") {
		s := segmentOf(text, true)
		var next []string
		for i := 0; i < len(found) && !budget.Spent(); i++ {
			if *budget--; s.isLiteral() || text == anyDepth {
				next = append(next, found[i]+"/"+strings.ReplaceAll(text, anyDepth, "."))
			}
			if s.isLiteral() {
				continue
			}
			entries, _ := os.ReadDir(found[i] + "/") // what we cannot read, the shell cannot
			*budget -= Budget(len(entries))
			for _, entry := range entries {
				if shellMatches(s, entry.Name()) {
					next = append(next, found[i]+"/"+entry.Name())
					if text == anyDepth && entry.IsDir() {
						found = append(found, next[len(next)-1])
					}
				}
			}
		}
		found = next
	}
	return slices.DeleteFunc(found, func(name string) bool { _, err := os.Lstat(name); return err != nil })
}

// shellMatches keeps the shell's rule that only a dot matches a leading dot.
func shellMatches(glob segment, name string) bool {
	if strings.HasPrefix(name, ".") && !spellsDot(glob.text) {
		return false
	}
	_, err := path.Match(glob.text, "")
	return glob.matches(name) || err != nil || strings.Contains(glob.text, "[:") && wildcard.Match(loosened(glob), name)
}

func spellsDot(glob string) bool {
	return strings.HasPrefix(glob, ".") || strings.HasPrefix(glob, `\.`)
}

// loosened is a pattern of stars alone that matches all that s does.
func loosened(s segment) string {
	if !s.fancy {
		return s.text
	}
	return s.text[:strings.IndexAny(s.text, `?[\`)] + "*" + s.text[strings.LastIndexAny(s.text, `?[]\`)+1:]
}

// MayExpandTo reports whether a shell's glob could name a match, on a disk that
// cannot be seen. A glob that starts with * says too little to count against an
// entry in another folder.
func (s *Set) MayExpandTo(glob string) bool {
	glob = Fold(withoutClimb(path.Clean(glob)))
	return slices.ContainsFunc(s.foldedEntries, func(p pattern) bool {
		if path.IsAbs(glob) || p.floats() {
			return matchSegments(p.all(), strings.TrimPrefix(glob, "/"), true, overlaps)
		}
		return glob[0] != '*' && p.endsLike(glob, overlaps) > 0
	})
}

func overlaps(s segment, name string) bool {
	glob := segmentOf(name, true)
	if s.isLiteral() {
		return shellMatches(glob, s.text)
	}
	return (!spellsDot(s.text) || spellsDot(name)) && wildcard.Overlap(loosened(s), loosened(glob))
}
