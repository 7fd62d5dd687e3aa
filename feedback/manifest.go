package feedback

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// SinkType is a kind of place for reports.
type SinkType string

// The sinks. The empty SinkType means SinkDraft.
const (
	SinkDraft  SinkType = "draft"
	SinkLocal  SinkType = "local"
	SinkGitHub SinkType = "github_issues"
	SinkGitLab SinkType = "gitlab_issues"
)

// Remote reports whether the sink takes reports off the machine.
func (s SinkType) Remote() bool { return s == SinkGitHub || s == SinkGitLab }

func checkSinkType(text string) error {
	return oneOf(SinkDraft, SinkLocal, SinkGitHub, SinkGitLab)(text)
}

// DefaultLabel is the label of an issue if the manifest names none.
const DefaultLabel = "afp-report"

// ErrNoManifest means that a folder has neither afp.json nor .well-known/afp.json.
var ErrNoManifest = errors.New("no afp.json or .well-known/afp.json")

// Manifest is a maintainer's statement of where reports about a tool should go.
type Manifest struct {
	Version          string           `json:"afp_version"`
	Subject          string           `json:"subject_uri"`
	Sink             Sink             `json:"sink"`
	Redaction        string           `json:"redaction,omitzero"` // "required" or "optional"; a Router redacts either way
	AcceptsRemote    bool             `json:"accepts_remote"`
	SchemaExtensions []jsontext.Value `json:"schema_extensions,omitzero"`
}

// Sink is the place that a manifest declares.
type Sink struct {
	Type  SinkType `json:"type"`
	Repo  string   `json:"repo,omitzero"` // required for a remote sink
	Label string   `json:"label,omitzero"`
	Host  string   `json:"host,omitzero"` // of a self-hosted GitLab or GitHub
	Path  string   `json:"path,omitzero"` // carried, not used
	URL   string   `json:"url,omitzero"`  // carried, not used
}

// NewManifest returns the manifest of a tool that wants its reports in sink.
func NewManifest(subject string, sink Sink) *Manifest {
	if sink.Type = cmp.Or(sink.Type, SinkDraft); sink.Type.Remote() {
		sink.Label = cmp.Or(sink.Label, DefaultLabel)
	}
	return &Manifest{Version: "0.2", Subject: subject, Sink: sink, Redaction: "required", AcceptsRemote: sink.Type.Remote()}
}

// ParseManifest reads a manifest. The error for a bad one is an [*InvalidError].
func ParseManifest(data []byte) (*Manifest, error) {
	document, err := parseObject(data, "manifest")
	if err != nil {
		return nil, err
	}
	if err := invalid("manifest", checkManifest(document)); err != nil {
		return nil, err
	}
	manifest := new(Manifest)
	if err := strictjson.Unmarshal(data, manifest); err != nil {
		return nil, err
	}
	return manifest, nil
}

func checkManifest(document strictjson.Value) []Problem {
	const text = strictjson.String
	fields := []field{
		{"afp_version", text, true, nil},
		{"subject_uri", text, true, ValidateSubject},
		{"sink", strictjson.Object, true, nil},
		{"redaction", text, false, oneOf("required", "optional")},
		{"accepts_remote", strictjson.True, false, nil},
		{"schema_extensions", strictjson.Array, false, nil},
	}
	problems := checkMembers(document, "", fields)
	for name := range document.Members() {
		if indexOf(fields, name) < 0 {
			problems = append(problems, Problem{safeName(name), "is not a field of a manifest"})
		}
	}
	sink := document.Get("sink")
	if sink.Kind() != strictjson.Object {
		return problems
	}
	repo := field{name: "repo", kind: text}
	if SinkType(sink.Get("type").Text()).Remote() {
		repo.required, repo.check = true, checkRepo
	}
	return append(problems, checkMembers(sink, "sink.", []field{
		{"type", text, true, checkSinkType}, repo,
		{name: "label", kind: text}, {name: "host", kind: text}, {name: "path", kind: text}, {name: "url", kind: text},
	})...)
}

func checkRepo(text string) error {
	if text == "" || text[0] == '-' || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' }) {
		return errors.New("want a repository such as owner/name")
	}
	return nil
}

// FindManifest reads the manifest of the tool whose root is dir, and says where it was.
func FindManifest(dir string) (manifest *Manifest, path string, err error) {
	for _, name := range []string{"afp.json", filepath.Join(".well-known", "afp.json")} {
		path = filepath.Join(dir, name)
		data, err := textfile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, path, err
		}
		if manifest, err = ParseManifest(data); err != nil {
			return nil, path, fmt.Errorf("%s: %w", path, err)
		}
		return manifest, path, nil
	}
	return nil, "", fmt.Errorf("%w in %s", ErrNoManifest, dir)
}

// Write validates the manifest and saves it as afp.json in dir. Without replace,
// a manifest that is there is kept and the error is [fs.ErrExist].
func (m *Manifest) Write(dir string, replace bool) (path string, err error) {
	data, err := json.Marshal(m, jsontext.WithIndent("  "))
	if err != nil {
		return "", err
	}
	if _, err := ParseManifest(data); err != nil {
		return "", err
	}
	if _, found, _ := FindManifest(dir); found != "" && !replace {
		return "", fmt.Errorf("%s: %w", found, fs.ErrExist)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	path = filepath.Join(dir, "afp.json")
	if err := safefile.Replace(path, append(data, '\n')); err != nil {
		return "", err
	}
	return path, os.Chmod(path, 0o644) // it is published with the tool
}

// ErrNotPermitted means that a report may not go to a remote sink.
var ErrNotPermitted = errors.New("the report may not leave this machine")

// Permits reports why the manifest does not let a report about subject go to a remote sink.
func (m *Manifest) Permits(sink SinkType, subject string) error {
	switch {
	case !m.AcceptsRemote:
		return fmt.Errorf(`%w: the manifest does not say "accepts_remote": true`, ErrNotPermitted)
	case m.Sink.Type != sink:
		return fmt.Errorf("%w: the manifest declares the sink %s, not %s", ErrNotPermitted, m.Sink.Type, sink)
	case !Owns(m.Subject, subject):
		return fmt.Errorf("%w: the manifest's subject_uri %q does not own the report's, %q", ErrNotPermitted, safeName(m.Subject), safeName(subject))
	}
	return nil
}
