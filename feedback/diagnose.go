package feedback

import (
	"errors"
	"fmt"
	"os/exec"
)

// Finding is the state of one thing that a [Router] depends on.
type Finding struct {
	Topic  string `json:"topic"`
	Detail string `json:"detail"`
	Broken bool   `json:"broken"`
}

// Diagnose checks the manifest, the program that its sink needs, and the .afp
// folder. It changes nothing and sends nothing.
func (r Router) Diagnose() (findings []Finding) {
	note := func(topic, detail string, err error) {
		if err != nil {
			detail = err.Error()
		}
		findings = append(findings, Finding{topic, detail, err != nil})
	}
	switch manifest, path, err := r.manifest(); {
	case errors.Is(err, ErrNoManifest):
		note("manifest", "none, so reports stay on this machine", nil)
	case err != nil:
		note("manifest", "", err)
	case !manifest.Sink.Type.Remote() || !manifest.AcceptsRemote:
		note("manifest", path+" accepts no remote reports, so they stay on this machine", nil)
	default:
		note("manifest", fmt.Sprintf("%s takes reports about %s as issues of %s", path, manifest.Subject, manifest.Sink.Repo), nil)
		program, err := exec.LookPath(manifest.Sink.Type.program())
		note(manifest.Sink.Type.program(), program, err)
	}
	drafts, err := r.Drafts()
	note("drafts", fmt.Sprintf("%d pending in %s", len(drafts), r.path(draftsFolder)), err)
	return findings
}
