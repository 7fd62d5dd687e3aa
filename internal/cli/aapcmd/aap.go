// Package aapcmd is "ambit aap".
package aapcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

// New returns the command.
func New(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:   "aap",
		Short: "Alignment cards and traces: did the agent do as it declared?",
		Long: `The Agent Alignment Protocol. An agent publishes a card of what it will do, and leaves traces of what it did.
Verified means consistent with the card, not safe.`,
		Example: `  ambit aap init --values honesty,transparency
  ambit aap verify --card alignment-card.json --traces traces/`,
	}
	command.AddCommand(newInit(c), newValidate(c), newSign(c), newVerify(c), newDrift(c), newCheckCoherence(c), newFleet(c))
	return command
}

// mustExist makes a missing input wrong usage, as it is for the upstream command.
func mustExist(paths ...string) error {
	stdin := 0
	for _, path := range paths {
		if path == "-" {
			stdin++
		} else if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return console.Usagef("%q does not exist", path)
		}
	}
	if stdin > 1 {
		return console.Usagef("standard input can be read only once")
	}
	return nil
}

func readCard(c *console.Console, path string) (*card.Card, error) {
	data, err := c.Read(path)
	if err != nil {
		return nil, err
	}
	parsed, err := card.Parse(data)
	return parsed, eachInFile(path, err)
}

// eachInFile names the file on every line of a joined error.
func eachInFile(path string, err error) error {
	var named []error
	for _, fault := range faultsOf(err) {
		named = append(named, console.InFile(path, fault))
	}
	return errors.Join(named...)
}

func faultsOf(err error) []error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok && joined.Unwrap()[0] != card.ErrInvalid { //nolint:errorlint // tells a list of faults from one fault
		return joined.Unwrap()
	}
	if err == nil {
		return nil
	}
	return []error{err}
}

func require(command *cobra.Command, flags ...string) {
	for _, name := range flags {
		_ = command.MarkFlagRequired(name) // fails only for a flag that does not exist
	}
}

// timeFlag is an RFC 3339 time, zero unless it is given.
type timeFlag struct{ time.Time }

func (t *timeFlag) Type() string { return "time" }

func (t *timeFlag) String() string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func (t *timeFlag) Set(text string) error {
	if t.UnmarshalText([]byte(text)) != nil {
		return errors.New("want an RFC 3339 time, such as 2026-01-31T12:00:00Z")
	}
	return nil
}

func (t *timeFlag) orNow() time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t.Time
}

func splitList(text string) (items []string) {
	seen := map[string]bool{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" && !seen[item] {
			items, seen[item] = append(items, item), true
		}
	}
	return items
}

func list(items []string) string {
	if len(items) == 0 {
		return "none"
	}
	return safetext.Line(strings.Join(items, ", "))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func mark(c *console.Console, good bool) string {
	if good {
		return c.Paint(console.Green, "✓")
	}
	return c.Paint(console.Red, "✗")
}

func exitUnless(good bool) error {
	if good {
		return nil
	}
	return console.Exit(console.StatusFailure)
}
