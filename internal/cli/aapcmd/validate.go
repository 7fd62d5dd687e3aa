package aapcmd

import (
	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/safetext"
)

type validity struct {
	File   string   `json:"file"`
	Valid  bool     `json:"valid"`
	Faults []string `json:"faults"`
}

func newValidate(c *console.Console) *cobra.Command {
	var key keyFlag
	var asJSON bool
	command := &cobra.Command{
		Use:   "validate CARD...",
		Short: "Hold cards against every rule of the specification",
		Example: `  ambit aap validate alignment-card.json
  ambit aap validate --key did:aip:AGENT:… their-card.json`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			if err := mustExist(paths...); err != nil {
				return err
			}
			good := true
			for _, path := range paths {
				v := validity{File: path}
				for _, fault := range faultsOf(validate(c, path, &key)) {
					v.Faults, good = append(v.Faults, fault.Error()), false
				}
				v.Valid = len(v.Faults) == 0
				if err := v.print(c, asJSON); err != nil {
					return err
				}
			}
			return exitUnless(good)
		},
	}
	command.Flags().Var(&key, "key", "also require a signature by this DID or public key")
	command.Flags().BoolVar(&asJSON, "json", false, "print one line of JSON for each card")
	return command
}

func validate(c *console.Console, path string, key *keyFlag) error {
	data, err := c.Read(path)
	if err != nil {
		return err
	}
	if err := card.Validate(data); err != nil || key.text == "" {
		return err
	}
	parsed, err := card.Parse(data)
	if err != nil {
		return err
	}
	return parsed.Verify(key.current(c))
}

func (v validity) print(c *console.Console, asJSON bool) error {
	if asJSON {
		return c.JSONLine(v)
	}
	c.Printf("%s %s\n", mark(c, v.Valid), safetext.Line(v.File))
	for _, fault := range v.Faults {
		c.Printf("    %s\n", safetext.Line(fault))
	}
	return nil
}

func newSign(c *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:     "sign CARD",
		Short:   "Print a valid card, signed with this home's agent key",
		Example: "  ambit aap sign alignment-card.json > signed-card.json",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := mustExist(args[0]); err != nil {
				return err
			}
			unsigned, err := readCard(c, args[0])
			if err != nil {
				return err
			}
			if err := unsigned.Validate(); err != nil {
				return eachInFile(args[0], err)
			}
			h, err := c.Home()
			if err != nil {
				return err
			}
			signer, err := h.Signer(command.Context(), home.Agent)
			if err != nil {
				return err
			}
			signed, err := unsigned.Sign(command.Context(), signer)
			if err != nil {
				return err
			}
			c.Notef("signed by %s", signer.DID())
			return c.JSON(signed)
		},
	}
}
