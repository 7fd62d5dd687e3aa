package hook

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// A handler is one hook in the host's settings.
type handler struct {
	Type      string   `json:"type"`
	Command   string   `json:"command"`
	Args      []string `json:"args"`
	Timeout   float64  `json:"timeout"`
	OnFailure string   `json:"onFailure"`
}

func isOurs(data jsontext.Value) bool {
	var h handler
	return json.Unmarshal(data, &h) == nil && len(h.Args) > 1 && h.Args[0] == "hook" && slices.Contains(h.Args, "--contract")
}

// A settingsFile is the host's settings, and what it takes to write them back as they were.
type settingsFile struct {
	path    string // with links followed
	mode    fs.FileMode
	text    []byte
	members object
}

func readSettings(path string) (*settingsFile, error) {
	file := &settingsFile{path: path, mode: 0o600}
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file.mode = info.Mode().Perm()
	if file.path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	if file.text, err = textfile.Read(path); err != nil || len(bytes.TrimSpace(file.text)) == 0 {
		return file, err
	}
	if file.members, err = parseObject(file.text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// withHandler returns the settings with ours as Ambit's only handler of each
// event or, given nil, with none.
func (f *settingsFile) withHandler(ours jsontext.Value) (object, error) {
	events, err := parseObject(f.members.get("hooks"))
	if err != nil {
		return nil, fmt.Errorf("%s: hooks: %w", f.path, err)
	}
	before := events.encode()
	for _, event := range []string{PreToolUse, PostToolUse, PostToolUseFailure, UserPromptSubmit} {
		groups, err := placeHandler(events.get(event), groupOf(event, ours))
		if err != nil {
			return nil, fmt.Errorf("%s: hooks.%s: %w", f.path, event, err)
		}
		events = events.with(event, groups)
	}
	if sameJSON(before, events.encode()) {
		return f.members, nil
	}
	return f.members.with("hooks", events.encode()), nil
}

func groupOf(event string, ours jsontext.Value) (group object) {
	if ours != nil && event != UserPromptSubmit {
		group = group.with("matcher", jsontext.Value(`"*"`))
	}
	if ours != nil {
		group = group.with("hooks", encodeList([]jsontext.Value{ours}))
	}
	return group
}

// placeHandler takes Ambit's handlers out of an event's groups, and puts the
// group ours, if there is one, where the first of them was.
func placeHandler(list jsontext.Value, ours object) (jsontext.Value, error) {
	groups, err := parseList(list)
	if err != nil {
		return nil, err
	}
	var kept []jsontext.Value
	place := len(groups)
	for i, text := range groups {
		rest, hadOurs, err := withoutOurs(text)
		if err != nil {
			return nil, fmt.Errorf("entry %d: %w", i+1, err)
		}
		if rest != nil {
			kept = append(kept, rest)
		}
		if hadOurs {
			place = min(place, len(kept))
		}
	}
	if ours != nil {
		kept = slices.Insert(kept, place, ours.encode())
	} else if len(groups) == 0 {
		return list, nil
	}
	return encodeList(kept), nil
}

func withoutOurs(text jsontext.Value) (rest jsontext.Value, hadOurs bool, err error) {
	group, err := parseObject(text)
	if err != nil {
		return nil, false, err
	}
	handlers, err := parseList(group.get("hooks"))
	if err != nil || !slices.ContainsFunc(handlers, isOurs) {
		return text, false, err
	}
	if handlers = slices.DeleteFunc(handlers, isOurs); len(handlers) == 0 {
		return nil, true, nil
	}
	return group.with("hooks", encodeList(handlers)).encode(), true, nil
}

func sameJSON(a, b jsontext.Value) bool {
	a, _ = strictjson.Exact(a) // nil for no value
	b, _ = strictjson.Exact(b)
	return bytes.Equal(a, b)
}

// write replaces the file in one step, unless it already says the same.
func (f *settingsFile) write(members object) (changed bool, err error) {
	text := members.encode()
	if bytes.Equal(text, f.members.encode()) {
		return false, nil
	}
	if text == nil {
		text = jsontext.Value("{}")
	}
	if err := text.Indent(jsontext.WithIndent(f.indent())); err != nil {
		return false, err
	}
	if text = append(text, '\n'); bytes.Contains(f.text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o750); err != nil {
		return false, err
	}
	if err := safefile.Replace(f.path, text); err != nil {
		return false, err
	}
	return true, os.Chmod(f.path, f.mode)
}

func (f *settingsFile) indent() string {
	_, second, _ := bytes.Cut(f.text, []byte("\n"))
	if n := len(second) - len(bytes.TrimLeft(second, " \t")); n > 0 {
		return string(second[:n])
	}
	return "  "
}
