package aapcmd

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safetext"
)

// comparison is what the pair check and the fleet check share.
type comparison struct {
	*console.Console
	taskValues string
	at         timeFlag
	asJSON     bool
}

func (p *comparison) addTo(command *cobra.Command) {
	command.Flags().StringVar(&p.taskValues, "task-values", "", "score only the values that the task needs, as `a,b`")
	command.Flags().Var(&p.at, "at", "judge the cards' expiry at this time (default now)")
	command.Flags().BoolVar(&p.asJSON, "json", false, "print the result as JSON")
}

func newCheckCoherence(c *console.Console) *cobra.Command {
	p := &comparison{Console: c}
	var mine, theirs string
	command := &cobra.Command{
		Use:     "check-coherence --my-card FILE --their-card FILE",
		Short:   "Tell whether two agents' declared values let them work together",
		Long:    "Tell whether two agents' declared values let them work together. If they may not proceed, the exit status is 1.",
		Example: "  ambit aap check-coherence -m shopper.json -t vendor.json --task-values transparency",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return p.checkPair(mine, theirs) },
	}
	command.Flags().StringVarP(&mine, "my-card", "m", "", "the initiator's card, or A2A Agent Card, as a `file`")
	command.Flags().StringVarP(&theirs, "their-card", "t", "", "the responder's card, or A2A Agent Card, as a `file`")
	require(command, "my-card", "their-card")
	p.addTo(command)
	return command
}

func (p *comparison) checkPair(myPath, theirPath string) error {
	if err := mustExist(myPath, theirPath); err != nil {
		return err
	}
	mine, myErr := readCard(p.Console, myPath)
	theirs, theirErr := readCard(p.Console, theirPath)
	if err := errors.Join(myErr, theirErr); err != nil {
		return err
	}
	result := coherence.Check(mine, theirs, splitList(p.taskValues), p.at.orNow())
	if !p.asJSON {
		p.printPair(result)
	} else if err := p.JSON(result); err != nil {
		return err
	}
	return exitUnless(result.Proceed)
}

func (p *comparison) printPair(result coherence.Result) {
	answer := map[bool]string{true: "yes", false: "no"}
	p.Printf("Compatible: %s\nScore: %.4f\n", answer[result.Compatible], result.Score)
	p.Printf("Matched: %s\nUnmatched: %s\n", list(result.Values.Matched), list(result.Values.Unmatched))
	p.Printf("Conflicts: %d\n", len(result.Values.Conflicts))
	for _, conflict := range result.Values.Conflicts {
		p.Printf("    %s\n", safetext.Line(conflict.Description))
	}
	p.Printf("%s Proceed: %s\n", mark(p.Console, result.Proceed), answer[result.Proceed])
	if result.Resolution != nil {
		p.Printf("    %s: %s\n", result.Resolution.Type, safetext.Line(result.Resolution.Reason))
	}
}
