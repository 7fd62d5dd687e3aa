package fspath

import (
	"errors"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/ambit/ambit/internal/wildcard"
)

// A pattern is a literal folder, and the segments that must follow it.
type pattern struct {
	root     string // with no final slash, so empty for "/"
	segments []segment
	whole    []segment // root and segments together, in a pattern that protects
	inside   bool      // it also matches all that lies in a match
}

type segment struct {
	text  string
	fancy bool // it has ?, [ or \ as well as *
}

const anyDepth = "**"

func (s segment) matches(name string) bool {
	if !s.fancy {
		return wildcard.Match(s.text, name)
	}
	matched, _ := path.Match(s.text, name) // checked when compiled
	return matched
}

func (s segment) isLiteral() bool { return !s.fancy && !strings.Contains(s.text, "*") }

func segmentOf(text string, isGlob bool) segment {
	if isGlob && strings.ContainsAny(text, `?[\`) {
		return segment{strings.ReplaceAll(text, "[!", "[^"), true}
	}
	return segment{text: text}
}

// Syntax is how the entries of a Set are read.
type Syntax uint8

// The kinds of entry.
const (
	Folders Syntax = iota // a folder and all in it; only * is special
	Globs                 // *, **, ?, [a-z] and {a,b}
	Trees                 // Globs, and all that lies in a match
	Literal               // Folders with nothing special, unless it starts with **/
)

// ErrNoFolder refuses a relative entry when there is nothing to start it at.
var ErrNoFolder = errors.New(`a relative path starts at the contract's file, and this contract has none; write an absolute path, or start with "**/"`)

func (d Disk) compile(entry, base string, syntax Syntax) ([]pattern, error) {
	p, anywhere := pattern{inside: syntax != Globs}, entry == anyDepth || strings.HasPrefix(entry, "**/")
	if expanded := d.ExpandHome(entry); expanded != entry {
		base, entry = d.Home, "."+expanded[len(d.Home):]
	}
	switch {
	case entry == "" || strings.Contains(entry, "\x00") || strings.Contains(entry, "://"):
		return nil, errors.New(`want a path, such as "/srv/books" or "**/.env"`)
	case entry[0] == '~' || entry[0] == '$':
		return nil, errors.New("this is not expanded here; write the absolute path")
	case anywhere || entry[0] == '/':
		base = "/"
	case base == "":
		return nil, ErrNoFolder
	}
	literal := []string{base}
	for text := range strings.SplitSeq(path.Clean(entry), "/") {
		s := segmentOf(text, syntax == Globs || syntax == Trees)
		if _, err := path.Match(s.text, ""); s.fancy && err != nil {
			return nil, errors.New(`the pattern is malformed; close each [, or write \[`)
		}
		if p.segments == nil && (s.isLiteral() || syntax == Literal && !anywhere) {
			literal = append(literal, text)
		} else {
			p.segments = append(p.segments, s)
		}
	}
	return d.withRoots(p, path.Join(literal...)), nil
}

// withRoots returns p under each spelling of root, which may be a link.
func (d Disk) withRoots(p pattern, root string) (patterns []pattern) {
	var found Path
	d.follow(&found, root, root)
	for _, spelling := range appendNew(found.Real, root) {
		p.root = strings.TrimSuffix(spelling, "/")
		patterns = append(patterns, p)
	}
	return patterns
}

const mostAlternatives = 1024

func expandBraces(entry string, into []string) ([]string, error) {
	open := -1
	for i := 0; i < len(entry); i++ {
		switch c := entry[i]; {
		case c == '\\':
			i++
		case c == '{':
			open = i
		case c == '}' && open >= 0:
			var err error
			for choice := range strings.SplitSeq(entry[open+1:i], ",") {
				if into, err = expandBraces(entry[:open]+choice+entry[i+1:], into); err != nil {
					return nil, err
				}
			}
			return into, nil
		}
	}
	if open >= 0 || len(into) == mostAlternatives {
		return nil, errors.New("the pattern has an unclosed {, or too many alternatives")
	}
	return append(into, entry), nil
}

// below returns what follows folder in name, if name is folder or lies in it.
func below(name, folder string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(name, folder); !ok || rest == "" {
		return "", ok
	}
	return rest[1:], rest[0] == '/'
}

func (p *pattern) floats() bool {
	return p.root == "" && len(p.segments) > 0 && p.segments[0].text == anyDepth
}

// matches takes a clean name. A relative one matches only a pattern that floats.
func (p *pattern) matches(name string) bool {
	if name[0] != '/' {
		return p.floats() && matchSegments(p.segments, name, p.inside, segment.matches)
	}
	rest, ok := below(name, p.root)
	return ok && (p.inside && p.segments == nil || matchSegments(p.segments, rest, p.inside, segment.matches))
}

// matchSegments goes back only to the last **, so it takes time in proportion
// to the lengths of name and pattern multiplied.
func matchSegments(segments []segment, name string, inside bool, matches func(segment, string) bool) bool {
	retryAt, retryName := -1, ""
	for i := 0; ; {
		if i < len(segments) && segments[i].text == anyDepth {
			i++
			retryAt, retryName = i, name
			continue
		}
		if i == len(segments) && (name == "" || inside || retryAt == i) {
			return true
		}
		first, rest, _ := strings.Cut(name, "/")
		if name != "" && i < len(segments) && matches(segments[i], first) {
			i, name = i+1, rest
			continue
		}
		if retryAt < 0 || retryName == "" {
			return false
		}
		_, retryName, _ = strings.Cut(retryName, "/")
		i, name = retryAt, retryName
	}
}

// all returns the segments from "/" on.
func (p *pattern) all() []segment {
	if p.whole != nil {
		return p.whole
	}
	var segments []segment
	for name := range strings.SplitSeq(p.root, "/") {
		segments = append(segments, segment{text: name})
	}
	return append(segments[1:], p.segments...)
}

// covers reports whether p surely matches all that other does.
func (p *pattern) covers(other *pattern) bool {
	rest, ok := below(other.root, p.root)
	if !ok {
		return false
	}
	names := []string{rest}
	for _, s := range other.segments {
		names = append(names, s.text)
	}
	if other.inside {
		names = append(names, anyDepth)
	}
	fancy := slices.ContainsFunc(other.segments, func(s segment) bool { return s.fancy })
	return matchSegments(p.segments, strings.Trim(strings.Join(names, "/"), "/"), p.inside, func(s segment, name string) bool {
		if fancy && strings.ContainsAny(name, `?[\`) {
			return s.text == "*" || s.fancy && s.text == name
		}
		if s.fancy && strings.Contains(name, "*") {
			return false
		}
		return name != anyDepth && s.matches(name)
	})
}

func (p pattern) folded() pattern {
	p.root, p.segments = Fold(p.root), slices.Clone(p.segments)
	for i := range p.segments {
		p.segments[i].text = Fold(p.segments[i].text)
	}
	return p
}

// Fold maps alike the names that some volume takes for one.
func Fold(name string) string {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
		}
	}
	return strings.ToLower(name)
}
