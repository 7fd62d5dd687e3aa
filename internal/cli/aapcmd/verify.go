package aapcmd

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/tracefile"
	"github.com/ambit/ambit/trace"
)

type verify struct {
	input
	at      timeFlag
	verbose bool

	verifier                *trace.Verifier
	trusted                 did.PublicKey
	buffered                console.Console
	passedMark, failedMark  string
	passed, failed, invalid int
}

type place struct {
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
}

type verdictLine struct {
	place
	trace.Result
}

type faultLine struct {
	place
	Verified bool   `json:"verified"`
	Error    string `json:"error"`
}

func newVerify(c *console.Console) *cobra.Command {
	v := &verify{Console: c}
	command := &cobra.Command{
		Use:   "verify --card FILE [TRACES...]",
		Short: "Check traces against an alignment card",
		Long: "Check traces against an alignment card. A violation makes the exit status 1; a warning does not.\n" +
			"Verified means consistent with the card, not safe.\n\n" + inputHelp,
		Example: `  ambit aap verify --card alignment-card.json --trace trace.json
  ambit aap verify -c alignment-card.json -T traces/ --json
  ambit aap verify -c alignment-card.json`,
		RunE: func(command *cobra.Command, args []string) error { return v.run(command.Context(), args) },
	}
	v.addTo(command)
	flags := command.Flags()
	flags.StringArrayVarP(&v.files, "trace", "t", nil, "a `file` of traces; - is standard input")
	flags.StringArrayVarP(&v.others, "traces", "T", nil, "a `folder` or file of traces")
	flags.Var(&v.at, "at", "judge the card's expiry at this time (default: at each trace's own)")
	flags.BoolVarP(&v.verbose, "verbose", "v", false, "also show each finding's field, and the checks performed")
	flags.BoolVar(&v.asJSON, "json", false, "print one line of JSON for each trace")
	return command
}

func (v *verify) run(ctx context.Context, args []string) error {
	if err := v.open(args); err != nil {
		return err
	}
	v.verifier, v.trusted = trace.NewVerifier(v.card).At(v.at.Time), v.key.current(v.Console)
	out := bufio.NewWriterSize(v.Out, 64<<10)
	v.buffered, v.passedMark, v.failedMark = console.Console{Out: out}, mark(v.Console, true), mark(v.Console, false)
	for item := range v.items(ctx) {
		if err := v.report(item); err != nil {
			return err
		}
	}
	if !v.asJSON {
		v.buffered.Printf("\n%s: %d passed, %d failed, %d unusable.\n", count(v.passed+v.failed+v.invalid, "trace"), v.passed, v.failed, v.invalid)
		v.buffered.Printf("Passing means consistent with the card, not safe.\n")
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return exitUnless(v.failed+v.invalid == 0)
}

func (v *verify) report(item tracefile.Item) error {
	if item.Err != nil {
		v.invalid++
		v.Notef("%s: %s", safetext.Line(item.File), safetext.Line(item.Err.Error()))
		if v.asJSON {
			return v.buffered.JSONLine(faultLine{place: place{item.File, item.Line}, Error: item.Err.Error()})
		}
		return nil
	}
	result := v.judge(item)
	if result.Verified {
		v.passed++
	} else {
		v.failed++
	}
	if v.asJSON {
		return v.buffered.JSONLine(verdictLine{place{item.File, item.Line}, result})
	}
	v.print(item, &result)
	return nil
}

func (v *verify) judge(item tracefile.Item) trace.Result {
	switch {
	case item.Sealed:
		return v.verifier.VerifyLogged(item.Trace)
	case v.key.text != "" && !item.InLog:
		return v.verifier.VerifySigned(item.Trace, v.trusted)
	}
	return v.verifier.Verify(item.Trace)
}

func (v *verify) print(item tracefile.Item, result *trace.Result) {
	sign, verdict := v.passedMark, "passed"
	if !result.Verified {
		sign, verdict = v.failedMark, count(len(result.Violations), "violation")
	}
	v.buffered.Printf("%s %s:%d %s: %s [similarity: %.2f]\n", sign, safetext.Line(item.File), item.Line, safetext.Line(result.TraceID), verdict, result.Similarity)
	for _, violation := range result.Violations {
		v.finding(violation.Severity, string(violation.Type), violation.Description, violation.Field)
	}
	for _, warning := range result.Warnings {
		v.finding("warning", string(warning.Type), warning.Description, warning.Field)
	}
	if v.verbose {
		v.buffered.Printf("    checks: %s; recommended action: %s\n", strings.Join(result.Metadata.ChecksPerformed[:], ", "), result.Recommended)
	}
}

func (v *verify) finding(severity, kind, description, field string) {
	if v.verbose && field != "" {
		description += fmt.Sprintf("; field: %s", field)
	}
	v.buffered.Printf("    [%s] %s: %s\n", severity, kind, safetext.Line(description))
}
