package learncmd

import (
	"errors"
	"iter"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/learn"
)

type replay struct {
	*console.Console
	contract, dir, at string
	asJSON, strict    bool
}

func newReplay(c *console.Console) *cobra.Command {
	r := &replay{Console: c}
	command := &cobra.Command{
		Use:   "replay --contract FILE [TRACES...]",
		Short: "Say what a contract would have decided in logs or traces",
		Long: `Put recorded calls through a contract, with its limits and flows, and sum up the
answers by rule. With no argument, read this home's log. Nothing runs or changes.`,
		Example: `  ambit contract replay --contract contract.json
  ambit contract replay --contract contract.json --json runs.jsonl`,
		RunE: r.run,
	}
	set := command.Flags()
	set.StringVar(&r.contract, "contract", "", "the contract `file`")
	set.StringVar(&r.dir, "dir", "", "the tools' working `folder`, for relative paths")
	set.StringVar(&r.at, "at", "", "the `time` of traces that record none (default now)")
	set.BoolVar(&r.asJSON, "json", false, "print one line a trace, with the decision for each tool call")
	set.BoolVar(&r.strict, "strict", false, "exit with 1 if any call would not be allowed")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("contract"), command.MarkFlagFilename("contract", "json")))
	return command
}

func (r *replay) options() (options learn.ReplayOptions, err error) {
	if options.Now, err = console.TimeFlag("at", r.at); err != nil {
		return options, err
	}
	home, err := r.Home()
	if err != nil {
		return options, err
	}
	options.Gate.Protect = home.Protected()
	if r.dir != "" {
		options.Dir, err = filepath.Abs(r.dir)
	}
	return options, err
}

func (r *replay) run(command *cobra.Command, paths []string) error {
	options, err := r.options()
	if err != nil {
		return err
	}
	contract, err := r.Contract(r.contract)
	if err != nil {
		return err
	}
	input, err := read(r.Console, paths, evaluate.Read)
	if err != nil {
		return err
	}
	return r.report(learn.Replay(command.Context(), contract, input, options))
}

func (r *replay) report(results iter.Seq2[learn.Replayed, error]) error {
	var summary learn.Summary
	failed := false
	for result, fault := range results {
		if fault != nil {
			failed = true
			r.Notef("%v", fault)
		} else {
			summary.Add(result)
		}
		if r.asJSON {
			if err := r.JSONLine(lineOf(result, fault)); err != nil {
				return err
			}
		}
	}
	if !r.asJSON && summary.Traces > 0 {
		r.print(&summary)
	}
	if failed || r.strict && summary.Held > 0 {
		return console.Exit(console.StatusFailure)
	}
	return nil
}

type line struct {
	TraceID   string               `json:"trace_id,omitempty"`
	Source    evaluate.Source      `json:"source"`
	Decisions []authority.Decision `json:"decisions,omitzero"`
	Held      []heldCall           `json:"held,omitempty"`
	Error     string               `json:"error,omitempty"`
}

type heldCall struct {
	Index   int      `json:"index"` // in Decisions
	Tool    string   `json:"tool"`
	Rule    string   `json:"rule"`
	Reasons []string `json:"reasons"`
}

func lineOf(result learn.Replayed, fault error) line {
	l := line{TraceID: result.TraceID, Source: result.Source}
	if fault != nil {
		l.Error = fault.Error()
		return l
	}
	l.Decisions = make([]authority.Decision, len(result.Calls))
	for i, call := range result.Calls {
		if l.Decisions[i] = call.Decision; call.Decision != authority.Allow {
			l.Held = append(l.Held, heldCall{i, call.Tool, call.Rule, call.Reasons})
		}
	}
	return l
}

func (r *replay) print(s *learn.Summary) {
	allowed, asked, simulated, denied := s.Calls[authority.Allow], s.Calls[authority.Ask], s.Calls[authority.Simulate], s.Calls[authority.Deny]
	r.Printf("%s in %s: %d allow, %d ask, %d simulate, %d deny. %s held up.\n\n",
		count(allowed+asked+simulated+denied, "call"), count(s.Traces, "trace"), allowed, asked, simulated, denied, count(s.Held, "trace"))
	for _, row := range s.Rows() {
		r.Printf("%7d  %-8s  %s", row.Calls, row.Decision, safetext.Line(row.Rule))
		if row.Decision == authority.Allow {
			r.Printf("\n")
			continue
		}
		r.Printf(", on %s (first: %s, call %d)\n", row.Tool, safetext.Line(row.Source.String()), row.Call)
		for _, reason := range row.Reasons {
			r.Printf("%19s%s\n", "", r.Paint(console.Faint, safetext.Line(reason)))
		}
	}
}
