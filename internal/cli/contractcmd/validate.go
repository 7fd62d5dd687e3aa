package contractcmd

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

type validation struct {
	Valid    bool                `json:"valid"`
	Digest   string              `json:"digest,omitzero"`
	Error    string              `json:"error,omitzero"`
	Line     int                 `json:"line,omitzero"`
	Column   int                 `json:"column,omitzero"`
	Warnings []authority.Warning `json:"warnings"`
}

func newValidate(c *console.Console) *cobra.Command {
	var file string
	var asJSON, strict bool
	validate := &cobra.Command{
		Use:   "validate FILE",
		Short: "Check a contract for faults, and for rules that can never fire",
		Example: `  ambit contract validate contract.json
  ambit contract validate --strict --json contract.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			path, err := contractNamed(file, args)
			if err != nil {
				return err
			}
			result, err := validateFile(c, path)
			if asJSON {
				err = errors.Join(err, c.JSON(result))
			} else if err == nil {
				printWarnings(c, path, result.Warnings)
			}
			if err == nil && strict && len(result.Warnings) > 0 {
				return console.Exit(console.StatusFailure)
			}
			return err
		},
	}
	validate.Flags().StringVar(&file, "contract", "", "the contract `file`, instead of the argument")
	validate.Flags().BoolVar(&strict, "strict", false, "fail on a warning too")
	validate.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return validate
}

func contractNamed(flag string, args []string) (string, error) {
	if flag != "" {
		args = append(args, flag)
	}
	if len(args) != 1 {
		return "", console.Usagef("name one contract file")
	}
	return args[0], nil
}

func validateFile(c *console.Console, path string) (validation, error) {
	contract, err := c.Contract(path)
	if err != nil {
		result := validation{Error: err.Error()}
		if fault, ok := errors.AsType[*authority.ContractError](err); ok {
			result.Line, result.Column = fault.Line, fault.Column
		}
		return result, err
	}
	warnings, err := contract.Warnings(time.Now())
	return validation{Valid: err == nil, Digest: contract.Digest(), Warnings: warnings}, err
}

func printWarnings(c *console.Console, path string, warnings []authority.Warning) {
	for _, w := range warnings {
		c.Printf("%s %s\n", c.Paint(console.Yellow, "warning:"), safetext.Line(w.Message))
	}
	c.Printf("%s is %s\n", safetext.Line(path), c.Paint(console.Green, "valid"))
}
