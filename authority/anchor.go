package authority

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// anchored returns a copy of the contract whose paths mean the same wherever it
// is kept: those that start at its file are made absolute.
func (c *Contract) anchored() *Contract {
	moved := *c
	if c.Path == "" {
		return &moved
	}
	dir := filepath.ToSlash(filepath.Dir(c.Path))
	moved.Protect = anchorEach(escapeGlob(dir), c.Protect)
	moved.Capabilities = slices.Clone(c.Capabilities)
	for i := range moved.Capabilities {
		where := maps.Clone(moved.Capabilities[i].Where)
		for name, condition := range where {
			condition.Under, condition.Glob = anchorEach(dir, condition.Under), anchorEach(escapeGlob(dir), condition.Glob)
			where[name] = condition
		}
		moved.Capabilities[i].Where = where
	}
	return &moved
}

func anchorEach(dir string, entries []string) []string {
	anchored := slices.Clone(entries)
	for i, entry := range entries {
		path := strings.TrimPrefix(entry, "!")
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "~") && !strings.HasPrefix(path, "**/") {
			anchored[i] = entry[:len(entry)-len(path)] + strings.TrimSuffix(dir+"/"+strings.TrimPrefix(path, "./"), "/.")
		}
	}
	return anchored
}

func escapeGlob(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace(path)
}
