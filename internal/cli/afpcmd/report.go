package afpcmd

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/cli/console"
)

// readReport reads and screens a report.
func (a *afp) readReport(path string, parse func([]byte) (*feedback.Report, error)) (*feedback.Report, error) {
	data, err := a.Read(path)
	if err != nil {
		return nil, err
	}
	if data, err = feedback.Screen(data); err != nil {
		return nil, console.InFile(path, err)
	}
	report, err := parse(data)
	return report, console.InFile(path, err)
}

func (a *afp) report() *cobra.Command {
	var from, out string
	var submit bool
	command := &cobra.Command{
		Use:   "report --from FILE",
		Short: "Complete a partial report, and print, save or deposit it",
		Example: `  ambit afp report --from partial.json --out report.json
  ambit afp report --from - --submit --sink draft < partial.json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			report, err := a.readReport(from, func(data []byte) (*feedback.Report, error) { return feedback.BuildReport(data, time.Now()) })
			if err != nil {
				return err
			}
			save := out != "" && out != "-"
			if save {
				if err := writeReport(out, report); err != nil {
					return err
				}
			}
			if a.sink != "" && !submit {
				a.Notef("nothing was deposited: --sink needs --submit")
			}
			switch {
			case submit:
				return a.deposit(command, report)
			case save:
				return a.ok(written{out}, "%s written -> %s", report.ID, out)
			}
			return a.JSON(report)
		},
	}
	command.Flags().StringVar(&from, "from", "", "the partial report's `file`, or - for standard input")
	command.Flags().StringVar(&out, "out", "", "write the report to this `file`")
	command.Flags().BoolVar(&submit, "submit", false, "deposit the report in a sink")
	return required(a.sinkFlag(command), "from")
}

func writeReport(path string, report *feedback.Report) error {
	document, err := report.Document()
	if err != nil {
		return err
	}
	return os.WriteFile(path, document, 0o600)
}

func (a *afp) validate() *cobra.Command {
	return &cobra.Command{
		Use:     "validate FILE",
		Short:   "Check that a report is valid and holds no secret",
		Example: "  ambit afp validate report.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			_, err := a.readReport(args[0], feedback.ParseReport)
			return a.verdict(err, args[0], "report")
		},
	}
}

// verdict prints the outcome of a validation, and passes its error on.
func (a *afp) verdict(err error, path, document string) error {
	result := struct {
		Valid    bool               `json:"valid"`
		Problems []feedback.Problem `json:"problems"`
	}{Valid: err == nil}
	if err == nil {
		return a.ok(result, "%s is a valid %s", path, document)
	}
	if !a.asJSON {
		return err
	}
	if invalid, ok := errors.AsType[*feedback.InvalidError](err); ok {
		result.Problems = invalid.Problems
	} else if refusal, ok := errors.AsType[*feedback.SecretError](err); ok {
		for _, field := range refusal.Fields {
			result.Problems = append(result.Problems, feedback.Problem{Field: field, Reason: "holds a secret"})
		}
	} else {
		result.Problems = []feedback.Problem{{Field: "the document", Reason: err.Error()}}
	}
	return errors.Join(err, a.JSON(result))
}

func (a *afp) submit() *cobra.Command {
	return a.sinkFlag(&cobra.Command{
		Use:   "submit FILE",
		Short: "Deposit a complete report in a sink",
		Example: `  ambit afp submit report.json
  ambit afp submit report.json --dir path/to/tool --sink github_issues`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			report, err := a.readReport(args[0], feedback.ParseReport)
			if err != nil {
				return err
			}
			return a.deposit(command, report)
		},
	})
}

func (a *afp) dogfood() *cobra.Command {
	report := feedback.Report{Subject: "pkg:golang/github.com/ambit/ambit"}
	command := &cobra.Command{
		Use:   "dogfood",
		Short: "Report friction with Ambit itself",
		Example: `  ambit afp dogfood --goal "List the drafts" --expectation "Newest first" --observed "Oldest first" \
    --friction-type confusing_interface --fault-domain tool --severity cosmetic`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return a.deposit(command, report.Complete(time.Now())) },
	}
	flags := command.Flags()
	flags.StringVar(&report.Goal, "goal", "", "what you were trying to do")
	flags.StringVar(&report.Expectation, "expectation", "", "what should have happened")
	flags.StringVar(&report.Observed, "observed", "", "what happened")
	flags.StringVar((*string)(&report.Friction), "friction-type", "",
		"bug, undocumented_behavior, missing_capability, confusing_interface, wrong_output or integration_mismatch")
	flags.StringVar((*string)(&report.Fault), "fault-domain", "",
		"tool, agent_misuse, ambiguous_contract, environment_issue, permission_denied, rate_limit or timeout")
	flags.StringVar((*string)(&report.Severity), "severity", "", "blocked, degraded or cosmetic")
	flags.StringVar(&report.PlanStep, "plan-step", "", "where in your plan it happened")
	flags.StringVar(&report.Workaround, "workaround", "", "how you got round it")
	return required(a.sinkFlag(command), "goal", "expectation", "observed", "friction-type", "fault-domain", "severity")
}
