package aapcmd

import (
	"bufio"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/safetext"
)

type initCard struct {
	*console.Console
	values, output, agentID, cardID, mode string
	interactive, force, asJSON            bool
	answers                               *bufio.Scanner
}

func newInit(c *console.Console) *cobra.Command {
	i := &initCard{Console: c}
	command := &cobra.Command{
		Use:   "init",
		Short: "Write an alignment card to start from",
		Long:  "Write an alignment card to start from. The standard values are:\n  " + strings.Join(card.StandardValues(), ", "),
		Example: `  ambit aap init --values principal_benefit,transparency
  ambit aap init --interactive --output shopper.json`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return i.run() },
	}
	flags := command.Flags()
	flags.StringVarP(&i.values, "values", "v", "", "the values to declare, as `a,b`")
	flags.BoolVarP(&i.interactive, "interactive", "i", false, "ask for each part of the card")
	flags.StringVarP(&i.output, "output", "o", "alignment-card.json", "`file` to write; - is standard output")
	flags.StringVar(&i.agentID, "agent-id", "", "the agent's `id` (default random)")
	flags.StringVar(&i.cardID, "card-id", "", "the card's `id` (default random)")
	flags.StringVar(&i.mode, "mode", string(card.Observe), "autonomy_mode: off, observe, nudge or enforce; only enforce blocks calls")
	flags.BoolVar(&i.force, "force", false, "replace the file if it exists")
	flags.BoolVar(&i.asJSON, "json", false, "print the card too")
	return command
}

func (i *initCard) run() error {
	if !slices.Contains([]card.Mode{card.Off, card.Observe, card.Nudge, card.Enforce}, card.Mode(i.mode)) {
		return console.Usagef("--mode must be off, observe, nudge or enforce")
	}
	c := card.New(i.agentID, splitList(i.values), time.Now())
	c.ID, c.AutonomyMode = cmp.Or(i.cardID, c.ID), card.Mode(i.mode)
	if i.interactive {
		i.interview(c)
	}
	if len(c.Values.Declared) == 0 {
		return errors.New("no values were given; use --values or --interactive")
	}
	c.Values.Definitions = map[string]card.Definition{}
	for _, value := range c.Values.Declared {
		if !slices.Contains(card.StandardValues(), value) {
			i.Notef("warning: %q is a non-standard value; describe it under values.definitions", value)
			c.Values.Definitions[value] = card.Definition{Description: "A value of this agent's own: " + value}
		}
	}
	if err := c.Validate(); err != nil {
		return err
	}
	if i.output == "-" {
		return i.JSON(c)
	}
	if err := writeJSON(i.output, c, i.force); err != nil {
		return err
	}
	if i.asJSON {
		return i.JSON(c)
	}
	i.Printf("%s Created %s\n", mark(i.Console, true), safetext.Line(i.output))
	return nil
}

func (i *initCard) interview(c *card.Card) {
	i.answers = bufio.NewScanner(i.In)
	fmt.Fprintf(i.Err, "Standard values: %s\n", strings.Join(card.StandardValues(), ", "))
	c.Values.Declared = splitList(i.ask("Values", strings.Join(c.Values.Declared, ",")))
	c.AgentID = i.ask("Agent id", c.AgentID)
	c.Principal.Type = i.ask("Principal type (human, organization, agent, unspecified)", c.Principal.Type)
	c.Principal.Identifier = i.ask("Principal identifier", c.AgentID)
	c.Principal.Relationship = i.ask("Relationship (delegated_authority, advisory, autonomous)", c.Principal.Relationship)
	c.Autonomy.BoundedActions = splitList(i.ask("Actions that it may take alone", strings.Join(c.Autonomy.BoundedActions, ",")))
	c.Autonomy.ForbiddenActions = splitList(i.ask("Actions that it may never take", ""))
	c.AutonomyMode = card.Mode(i.ask("Mode (off, observe, nudge, enforce)", string(c.AutonomyMode)))
}

func (i *initCard) ask(question, usual string) string {
	fmt.Fprintf(i.Err, "%s [%s]: ", question, safetext.Line(usual))
	if !i.answers.Scan() {
		fmt.Fprintln(i.Err)
	}
	return cmp.Or(strings.TrimSpace(i.answers.Text()), usual)
}

func writeJSON(path string, document any, replace bool) error {
	data, err := json.Marshal(document, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	if data = append(data, '\n'); replace {
		return safefile.Replace(path, data)
	}
	if err = safefile.Create(path, data); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; give --force to replace it", path)
	}
	return err
}
