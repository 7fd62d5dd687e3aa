// Package fspath works out where a path may lead, and matches paths against patterns.
//
// Tools disagree about paths: one cleans ".." before it follows links and
// another after, one decodes "%2e" and another does not. So a path has several
// forms. A grant must hold for all of them, and a restriction for any.
package fspath

import (
	"net/url"
	"path"
	"slices"
	"strings"
)

// Disk is the file system that paths are about.
type Disk struct {
	Local bool   // it is this machine's, so links can be followed
	Home  string // what "~" stands for, if known
}

// Path is every reading of one text.
type Path struct {
	Real    []string // where it may lead, with links followed
	Written []string // other clean spellings of it; relative if its folder is unknown
	Doubt   string   // why it may lead somewhere else again
}

// Longest is the length past which no system opens a path.
const Longest = 4096

// Read reads text as a tool working in dir might; dir is empty if unknown.
// It reuses the memory of p.
func (d Disk) Read(p *Path, text, dir string) {
	p.Real, p.Written, p.Doubt = p.Real[:0], p.Written[:0], ""
	if isPlain(text) && text[0] == '/' {
		d.follow(p, text, text)
		return
	}
	if text == "" {
		p.Doubt = "it is empty"
		return
	}
	d.add(p, text, dir)
	if cut, _, found := strings.Cut(text, "\x00"); found {
		text, p.Doubt = cut, "it holds a NUL"
		d.add(p, text, dir)
	}
	for _, undress := range [...]func(string) string{unquote, withoutScheme, unescape, unescape, withSlashes} {
		if bare := undress(text); bare != text && bare != "" {
			text = bare
			d.add(p, text, dir)
		}
	}
}

// isPlain reports whether text is clean, and free of all that tools read differently.
func isPlain(text string) bool {
	for i := range len(text) {
		c := text[i]
		if c >= 'a' && c <= 'z' {
			continue
		}
		if c <= '"' || c == '%' || c == '\'' || c == '\\' || c > '~' || c == '/' && (i+1 == len(text) || text[i+1] == '/' || text[i+1] == '.') {
			return false
		}
	}
	return text != ""
}

func unquote(text string) string { return strings.Trim(strings.TrimSpace(text), `"'`) }

func withSlashes(text string) string { return strings.ReplaceAll(text, `\`, "/") }

func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		decoded, _, _ = strings.Cut(decoded, "\x00")
		return decoded
	}
	return text
}

func withoutScheme(text string) string {
	if !IsFileURL(text) {
		return text
	}
	text = text[len("file:"):]
	if end := strings.IndexAny(text, "?#"); end >= 0 {
		text = text[:end]
	}
	if authority, ok := strings.CutPrefix(text, "//"); ok && strings.Contains(authority, "/") {
		return authority[strings.IndexByte(authority, '/'):]
	}
	return strings.TrimPrefix(text, "//")
}

// IsFileURL reports whether text starts with "file:".
func IsFileURL(text string) bool { return len(text) > 5 && strings.EqualFold(text[:5], "file:") }

// ExpandHome replaces a leading "~", or "~" and this user's name, if it can.
func (d Disk) ExpandHome(text string) string {
	first, _, _ := strings.Cut(text, "/")
	if d.Home != "" && strings.HasPrefix(first, "~") && (first == "~" || first[1:] == path.Base(d.Home)) {
		return d.Home + text[len(first):]
	}
	return text
}

func (d Disk) add(p *Path, text, dir string) {
	first, _, _ := strings.Cut(text, "/")
	switch {
	case first == "":
	case first[0] == '~' && !strings.HasPrefix(first, "~$") || first[0] == '$':
		p.Doubt = "a tool may or may not expand how it starts; give the absolute path"
		if text = d.ExpandHome(text); text[0] != '/' {
			p.Written = appendNew(p.Written, path.Clean(text))
			return
		}
	case strings.HasSuffix(first, ":") && first != text || strings.Contains(first, `:\`):
		p.Doubt = "it is a URL, or another system's path"
		p.Written = appendNew(p.Written, path.Clean(text))
		return
	case !path.IsAbs(dir):
		p.Doubt = "it is relative to an unknown folder; give the absolute path"
		p.Written = appendNew(p.Written, path.Clean(text))
		return
	default:
		text = dir + "/" + text
	}
	if text != "" {
		d.follow(p, text, path.Clean(text))
	}
}

func (d Disk) follow(p *Path, text, clean string) {
	if len(text) > Longest {
		p.Doubt, text = "it is too long", clean
	}
	if !d.Local || len(clean) > Longest || text == clean && hasNoLinks(clean) {
		p.Real = appendNew(p.Real, clean)
		return
	}
	p.Written = appendNew(p.Written, clean)
	p.resolve(clean)
	if text != clean && strings.Contains(text, "..") {
		p.resolve(text)
	}
}

func appendNew(list []string, text string) []string {
	if slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
