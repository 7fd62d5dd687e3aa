package contractcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

type scoreFlags struct {
	contract, passport, at string
	json                   bool
}

func newScore(c *console.Console) *cobra.Command {
	var f scoreFlags
	score := &cobra.Command{
		Use:   "score [PASSPORT] FILE",
		Short: "Rate how much a contract hands over, and say how to mend it",
		Example: `  ambit contract score contract.json
  ambit contract score --passport passport.json --json contract.json`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if len(args) == 2 && f.passport == "" {
				f.passport, args = args[0], args[1:]
			}
			if f.contract, err = contractNamed(f.contract, args); err != nil {
				return err
			}
			return f.run(c)
		},
	}
	score.Flags().StringVar(&f.contract, "contract", "", "the contract `file`, instead of the argument")
	score.Flags().StringVar(&f.passport, "passport", "", "the agent's passport `file`")
	score.Flags().StringVar(&f.at, "at", "", "score at this RFC 3339 `time` (default now)")
	score.Flags().BoolVar(&f.json, "json", false, "print JSON")
	return score
}

func (f *scoreFlags) run(c *console.Console) error {
	now, err := console.TimeFlag("at", f.at)
	if err != nil {
		return err
	}
	contract, err := c.Contract(f.contract)
	if err != nil {
		return err
	}
	passport, err := f.readPassport(c)
	if err != nil {
		return err
	}
	score, err := contract.Score(passport, now)
	if err != nil {
		return err
	}
	warnings, err := contract.Warnings(now)
	if err != nil {
		return err
	}
	for _, w := range warnings {
		c.Notef("warning: %s", w.Message)
	}
	if f.json {
		return c.JSON(score)
	}
	c.Printf("%s\n", c.Paint(console.Bold, fmt.Sprintf("Authority Score: %d/100 (%s)", score.Points, score.Grade)))
	for _, finding := range score.Findings {
		c.Printf("\n%+4d  %s (%s, %s)\n      %s\n", finding.Points, finding.Title, finding.Severity, finding.ID, safetext.Line(finding.Rationale))
	}
	return nil
}

func (f *scoreFlags) readPassport(c *console.Console) (*authority.Passport, error) {
	if f.passport == "" {
		return nil, nil
	}
	data, err := c.Read(f.passport)
	if err != nil {
		return nil, err
	}
	passport, err := authority.ParsePassport(data)
	return &passport, console.InFile(f.passport, err)
}
