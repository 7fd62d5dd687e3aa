// Package integrations installs the instructions that teach an agent's harness
// to draft AFP reports with the ambit command.
package integrations

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ambit/ambit/internal/safefile"
)

//go:embed instructions.md
var instructions string

const description = "description: Draft a report for a tool's maintainer when the tool fails, misleads or lacks something that the task needs.\n"

// Integration is the instructions in the form that one harness reads.
type Integration struct {
	Name    string `json:"name"`
	Global  string `json:"global,omitzero"`  // its place under the user's home folder, if it has one
	Project string `json:"project,omitzero"` // its place under a project, if it has one
	header  string
}

// All returns every integration.
func All() []Integration {
	const skill = "---\nname: afp-report\n" + description + "---\n\n"
	return []Integration{
		{"claude-code", ".claude/skills/afp-report/SKILL.md", ".claude/skills/afp-report/SKILL.md", skill},
		{"codex", ".codex/skills/afp-report/SKILL.md", "", skill},
		{"cursor", "", ".cursor/rules/afp-report.mdc", "---\n" + description + "alwaysApply: true\n---\n\n"},
		{Name: "generic"},
	}
}

// Named returns one integration.
func Named(name string) (Integration, error) {
	for _, integration := range All() {
		if integration.Name == name {
			return integration, nil
		}
	}
	return Integration{}, fmt.Errorf("unknown integration %q: want claude-code, codex, cursor or generic", name)
}

// Text is the content of the integration's file.
func (i Integration) Text() string { return i.header + instructions }

// Install writes the integration to path. If another text is there, the error is
// [fs.ErrExist], unless force is set: then that text is kept in path + ".bak".
func (i Integration) Install(path string, force bool) error {
	text := []byte(i.Text())
	old, err := os.ReadFile(path)
	backup := path + ".bak"
	switch same := bytes.Equal(old, text); {
	case errors.Is(err, fs.ErrNotExist):
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	case err != nil:
	case same && force: // an earlier backup may hold the user's own text
		if err = safefile.Create(backup, old); errors.Is(err, fs.ErrExist) {
			return nil
		}
	case force:
		err = safefile.Replace(backup, old)
	case !same:
		err = fmt.Errorf("%s: %w", path, fs.ErrExist)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o644)
}
