// Package learncmd is "ambit contract learn" and "ambit contract replay".
package learncmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/learn"
)

type traces = iter.Seq2[evaluate.Trace, error]

// Commands returns the two commands.
func Commands(c *console.Console) []*cobra.Command {
	return []*cobra.Command{newLearn(c), newReplay(c)}
}

func newLearn(c *console.Console) *cobra.Command {
	var otherwise string
	command := &cobra.Command{
		Use:   "learn [TRACES...]",
		Short: "Draft a least-privilege contract from logs or traces",
		Long: `Draft a contract that grants what ran in the traces, and little else. With no
argument, read this home's log. Any format that "ambit evaluate" reads will do.
Calls that were denied teach nothing. Read the draft before you enforce it.`,
		Example: `  ambit contract learn > contract.json
  ambit contract learn --otherwise deny runs/ > contract.json`,
		RunE: func(command *cobra.Command, paths []string) error {
			fallback, ok := map[string]authority.Decision{"ask": authority.Ask, "deny": authority.Deny}[otherwise]
			if !ok {
				return console.Usagef("--otherwise: want ask or deny")
			}
			input, err := read(c, paths, learn.Read)
			if err != nil {
				return err
			}
			draft, err := learn.Learn(command.Context(), input)
			if err != nil {
				return err
			}
			draft.Contract.Otherwise = fallback
			return printDraft(c, draft)
		},
	}
	command.Flags().StringVar(&otherwise, "otherwise", "ask", "the `answer` to a call that the draft does not grant: ask or deny")
	command.Flags().Bool("json", false, "print JSON, as it always does")
	return command
}

func printDraft(c *console.Console, draft *learn.Draft) error {
	text, err := draft.Contract.Format()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(c.Out, safetext.Lines(string(text))); err != nil {
		return err
	}
	if draft.Refused > 0 {
		c.Notef("left out %s that did not run", count(draft.Refused, "call"))
	}
	for _, omission := range draft.Omitted {
		c.Notef("left out %s of %s: %s", count(omission.Calls, "call"), omission.Tool, omission.Reason)
	}
	return nil
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// read gives the traces in files, folders and standard input or, with no path, in the home's log.
func read(c *console.Console, paths []string, decode func(string, io.Reader) traces) (traces, error) {
	if len(paths) == 0 {
		home, err := c.Home()
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(home.Log()); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("there is no log at %s; run an agent under a guard with --observe, or name some traces", home.Log())
		}
		paths = []string{home.Log()}
	}
	return func(yield func(evaluate.Trace, error) bool) {
		for _, path := range paths {
			if !readPath(c, path, decode, yield) {
				return
			}
		}
	}, nil
}

func readPath(c *console.Console, path string, decode func(string, io.Reader) traces, yield func(evaluate.Trace, error) bool) bool {
	input := evaluate.ReadFiles(path)
	if info, err := os.Stat(path); path == "-" {
		input = decode("standard input", c.In)
	} else if err == nil && !info.IsDir() {
		file, err := os.Open(path)
		if err != nil {
			return yield(evaluate.Trace{Source: evaluate.Source{File: path}}, err)
		}
		defer file.Close()
		input = decode(path, file)
	}
	for trace, err := range input {
		if !yield(trace, err) {
			return false
		}
	}
	return true
}
