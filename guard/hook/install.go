package hook

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/safefile"
)

// Deadline is how long a hook may take before it must block the call. The host
// waits longer, since its own time-out may let the call run.
const (
	Deadline    = 20 * time.Second
	hostTimeout = 30 * time.Second
)

//go:embed coding.json
var codingContract string

// Installation says where the hook goes. All its paths are absolute.
type Installation struct {
	Settings string   // the host's settings file
	Contract string   // gets the starting contract, unless it exists
	Project  string   // the folder in which the starting contract lets the agent work
	UserHome string   // the user's folder, which no starting contract may take in
	Program  string   // the ambit binary
	Flags    []string // for "ambit hook", after --contract
}

// Installed says what Install did.
type Installed struct {
	Settings        string `json:"settings"`
	SettingsChanged bool   `json:"settingsChanged"`
	Contract        string `json:"contract"`
	ContractWritten bool   `json:"contractWritten"`
}

// Install adds the hook to the settings, or brings it up to date, once a trial
// has shown that the command blocks a call. If it fails, the settings are as they were.
func (in Installation) Install(ctx context.Context) (Installed, error) {
	done := Installed{Settings: in.Settings, Contract: in.Contract}
	file, err := readSettings(in.Settings)
	if err != nil {
		return done, err
	}
	if file.members.get("disableAllHooks").Kind() == 't' {
		return done, fmt.Errorf("%s: disableAllHooks is true, so the hook would never run", in.Settings)
	}
	ours, err := json.Marshal(handler{"command", in.Program, in.args(), hostTimeout.Seconds(), "block"})
	if err != nil {
		return done, err
	}
	members, err := file.withHandler(ours)
	if err != nil {
		return done, err
	}
	if done.ContractWritten, err = in.writeContract(); err != nil {
		return done, err
	}
	if err = in.try(ctx); err == nil {
		done.SettingsChanged, err = file.write(members)
	}
	if err != nil && done.ContractWritten && !done.SettingsChanged {
		done.ContractWritten, err = false, errors.Join(err, os.Remove(in.Contract))
	}
	return done, err
}

// Uninstall takes the hook out of a settings file, and reports whether it was there.
func Uninstall(settings string) (removed bool, err error) {
	file, err := readSettings(settings)
	if err != nil {
		return false, err
	}
	members, err := file.withHandler(nil)
	if err != nil {
		return false, err
	}
	return file.write(members)
}

// StartingContract is a contract for coding in the folder project, which is
// absolute or starts at the contract's file.
func StartingContract(project string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, filepath.ToSlash(project)) // invalid UTF-8 then names no folder
	return bytes.ReplaceAll([]byte(codingContract), []byte("PROJECT"), quoted[1:len(quoted)-1])
}

func (in Installation) args() []string {
	return slices.Concat([]string{"hook", "--contract", in.Contract}, in.Flags)
}

func (in Installation) writeContract() (written bool, err error) {
	if _, err := os.Lstat(in.Contract); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if holds(in.Project, in.UserHome) {
		return false, fmt.Errorf("a starting contract for %s would let the agent edit all of your home folder; run this in a project's folder, or name a contract of your own", in.Project)
	}
	project, folder := in.Project, filepath.Dir(in.Contract)
	switch project { // a contract near the top of its project can move with it
	case folder:
		project = "."
	case filepath.Dir(folder):
		project = ".."
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return false, err
	}
	err = safefile.Create(in.Contract, StartingContract(project))
	return err == nil, err
}

// holds reports whether path is folder or lies in it, with links followed.
func holds(folder, path string) bool {
	folder, folderErr := filepath.EvalSymlinks(folder)
	path, pathErr := filepath.EvalSymlinks(path)
	below, err := filepath.Rel(folder, path)
	return errors.Join(folderErr, pathErr, err) == nil && filepath.IsLocal(below)
}

// try runs the command as the host will, but in a home of its own, on a call
// that every contract denies: one that rewrites the contract.
func (in Installation) try(ctx context.Context) error {
	home, err := os.MkdirTemp("", "ambit-trial-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	input, err := json.Marshal(map[string]string{"file_path": in.Contract})
	if err != nil {
		return err
	}
	event, err := json.Marshal(Event{Name: PreToolUse, Dir: in.Project, Tool: "Write", Input: input})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, hostTimeout)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, in.Program, append(in.args(), "--home", home)...) //nolint:gosec // the operator names it
	command.Stdin, command.Stderr, command.WaitDelay = bytes.NewReader(event), &complaint, time.Second
	output, err := command.Output()
	if err != nil {
		return fmt.Errorf("the hook does not run, so it was not installed: %w\n%s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	var got Answer
	if json.Unmarshal(output, &got) != nil || got.Output.Event != PreToolUse || got.Output.Decision != authority.Deny {
		return fmt.Errorf("%s did not block a trial call, so it was not installed", in.Program)
	}
	return nil
}
