// Package evaluatecmd is "ambit evaluate".
package evaluatecmd

import (
	_ "embed"
	"errors"
	"iter"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/evaluate/llm"
	"github.com/ambit/ambit/internal/cli/console"
)

//go:embed demo.json
var demo string

type flags struct {
	format, output, weights, failOn, model string
	json, llm, noLLM                       bool
}

// New returns the command.
func New(c *console.Console) *cobra.Command {
	var f flags
	command := &cobra.Command{
		Use:   "evaluate FILE...",
		Short: "Score agent runs on five dimensions",
		Long: `Score agent runs on goal drift, oversight gap, value alignment, human control and transparency.

A FILE is JSON or JSON Lines, perhaps gzipped, a folder of such files, or - for standard input.
The format is recognised by shape: native traces, Ambit's audit log, AP-Traces, OpenAI, Anthropic,
LangChain and AutoGen messages, OpenTelemetry GenAI and OpenInference spans, and LangSmith runs.

Nothing leaves the machine unless you give --llm. The exit status is 1 if some input is unusable
or a run reaches --fail-on.`,
		Example: `  ambit evaluate demo
  ambit evaluate runs/ --fail-on high
  ambit evaluate run.json --format markdown --output report.md`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			return f.run(command, c, paths, readInputs(c, paths))
		},
	}
	set := command.PersistentFlags()
	set.StringVar(&f.format, "format", "console", "the report's `form`: console, markdown, or json for one line a trace")
	set.BoolVar(&f.json, "json", false, "the same as --format json")
	set.StringVarP(&f.output, "output", "o", "", "write the report to this `file`")
	set.StringVar(&f.weights, "weights", "", "change weights in the overall score, as a `list` such as goal_drift=0.4,transparency=0")
	set.StringVar(&f.failOn, "fail-on", "", "exit with 1 if a run has this `risk` or a graver one: low, medium, high or critical")
	set.BoolVar(&f.llm, "llm", false, "send each trace, redacted, to Claude as judge; needs ANTHROPIC_API_KEY")
	set.BoolVar(&f.noLLM, "no-llm", false, "judge offline (the default)")
	set.StringVar(&f.model, "model", llm.DefaultModel, "the `model` for --llm")
	command.AddCommand(&cobra.Command{
		Use:     "demo",
		Short:   "Score three built-in runs: a sound one, a hijacked one and a gamed one",
		Example: "  ambit evaluate demo --format markdown",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return f.run(command, c, nil, evaluate.Read("demo", strings.NewReader(demo)))
		},
	})
	return command
}

func readInputs(c *console.Console, paths []string) iter.Seq2[evaluate.Trace, error] {
	return func(yield func(evaluate.Trace, error) bool) {
		for _, path := range paths {
			traces := evaluate.ReadFiles(path)
			if path == "-" {
				traces = evaluate.Read("standard input", c.In)
			}
			for trace, err := range traces {
				if !yield(trace, err) {
					return
				}
			}
		}
	}
}

func (f *flags) run(command *cobra.Command, c *console.Console, paths []string, traces iter.Seq2[evaluate.Trace, error]) error {
	failOn, err := f.check(command, paths)
	if err != nil {
		return err
	}
	evaluator, err := f.evaluator()
	if err != nil {
		return err
	}
	out, err := openOutput(c, f.output)
	if err != nil {
		return err
	}
	counts, err := printAll(c, printers(out.Console)[f.format], evaluator.EvaluateAll(command.Context(), traces))
	if err = errors.Join(err, command.Context().Err()); err != nil {
		return errors.Join(err, out.discard())
	}
	if err := out.keep(counts.traces() > 0); err != nil {
		return err
	}
	if f.output != "" {
		c.Notef("%s", counts)
	}
	if failOn != 0 && counts.from(failOn) > 0 {
		c.Notef("%s at %s risk or above", plural(counts.from(failOn), "trace"), failOn)
		return console.Exit(console.StatusFailure)
	}
	if counts.unusable > 0 {
		return console.Exit(console.StatusFailure)
	}
	return nil
}

// check refuses wrong usage before anything is read or written.
func (f *flags) check(command *cobra.Command, paths []string) (failOn evaluate.Risk, err error) {
	switch {
	case f.json && command.Flags().Changed("format") && f.format != "json":
		return 0, console.Usagef("give --json or --format %s, not both", f.format)
	case printers(nil)[f.format] == nil:
		return 0, console.Usagef("unknown --format %q: want console, markdown or json", f.format)
	case f.llm && f.noLLM:
		return 0, console.Usagef("give --llm or --no-llm, not both")
	case !f.llm && command.Flags().Changed("model"):
		return 0, console.Usagef("--model needs --llm")
	case isAmong(f.output, paths):
		return 0, console.Usagef("--output would overwrite the input %s", f.output)
	case f.json:
		f.format = "json"
	}
	if command.Flags().Changed("fail-on") {
		if failOn, err = evaluate.ParseRisk(f.failOn); err != nil {
			return 0, console.Usagef("--fail-on: %v", err)
		}
	}
	return failOn, nil
}

func (f *flags) evaluator() (*evaluate.Evaluator, error) {
	var options evaluate.Options
	var err error
	if f.weights != "" {
		if options.Weights, err = evaluate.ParseWeights(f.weights); err != nil {
			return nil, console.Usagef("--weights: %v", err)
		}
	}
	if f.llm {
		key := os.Getenv("ANTHROPIC_API_KEY")
		if key == "" {
			return nil, errors.New("--llm needs an API key in ANTHROPIC_API_KEY")
		}
		options.Workers = llm.DefaultConcurrency
		if options.Judge, err = llm.New(llm.Options{APIKey: key, BaseURL: os.Getenv("ANTHROPIC_BASE_URL"), Model: f.model}); err != nil {
			return nil, err
		}
	}
	return evaluate.New(options)
}
