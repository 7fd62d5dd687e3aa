// Package authoritycmd is the commands that grant authority and take it away:
// "contract sign", "delegate", "trust", "enrol" and "revoke", "id passport",
// "stop" and "resume".
package authoritycmd

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/timespan"
)

// ContractCommands are those that belong under "ambit contract".
func ContractCommands(c *console.Console) []*cobra.Command {
	return []*cobra.Command{newSign(c), newDelegate(c), newTrust(c), newEnrol(c), newRevoke(c)}
}

// issuing is what the commands that sign a document share.
type issuing struct {
	*console.Console
	agent    string
	lifetime time.Duration
	output   string
}

func addIssuing(command *cobra.Command, c *console.Console, lifetime string) *issuing {
	i := &issuing{Console: c}
	command.Flags().Func("for", "the `time` that it lasts, such as 8h or 7d (default "+lifetime+")", func(text string) (err error) {
		i.lifetime, err = timespan.Parse(text)
		return err
	})
	command.Flags().StringVarP(&i.output, "output", "o", "", "write to this new `file` (default standard output)")
	command.Flags().Bool("json", true, "print JSON, as it always does")
	return i
}

func (i *issuing) signer(command *cobra.Command, agentType string) (*did.Signer, error) {
	h, err := i.Home()
	if err != nil {
		return nil, err
	}
	return h.Signer(command.Context(), agentType)
}

// terms reads a contract and applies the flags to it.
func (i *issuing) terms(path string, now time.Time) (*authority.Contract, error) {
	terms, err := i.Terms(path)
	if err != nil {
		return nil, err
	}
	if terms.Chain != nil { // a link's terms leave out what the links above impose
		return nil, console.InFile(path, errors.New("already signed; give the plain contract"))
	}
	contract := terms.Contract
	contract.SubjectAgentID = cmp.Or(i.agent, contract.SubjectAgentID)
	if i.lifetime > 0 {
		contract.ExpiresAt = authority.InstantOf(now.Add(i.lifetime)).Time
	}
	return contract, nil
}

func (i *issuing) write(document any) error {
	if i.output == "" || i.output == "-" {
		return i.JSON(document)
	}
	data, err := json.Marshal(document, jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	err = safefile.Create(i.output, append(data, '\n'))
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w; remove it or name another", err)
	}
	return err
}

func (i *issuing) writeChain(chain authority.Chain) error {
	terms, err := chain.Terms()
	if err == nil {
		err = i.write(chain)
	}
	if err == nil {
		last := terms[len(terms)-1]
		i.Notef("signed %s for %s, until %s", last.ContractID, last.SubjectAgentID, last.ExpiresAt.Format(time.RFC3339))
	}
	return err
}

func newSign(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:   "sign CONTRACT",
		Short: "Sign a contract with this home's operator key",
		Long: `Sign a contract with this home's operator key, so that it can be delegated, or used in a home that trusts that key.

Signing fills in the id, the issuer, the agent and the dates, and makes relative paths absolute.`,
		Example: "  ambit contract sign contract.json --for 24h -o signed.json",
		Args:    cobra.ExactArgs(1),
	}
	i := addIssuing(command, c, "its own expiresAt, else 1h")
	command.Flags().StringVar(&i.agent, "agent", "", "the agent's `id` (default its own subjectAgentId, else this home's AGENT)")
	command.RunE = func(command *cobra.Command, args []string) error {
		now := time.Now()
		contract, err := i.terms(args[0], now)
		if err != nil {
			return err
		}
		operator, err := i.signer(command, home.Operator)
		if err != nil {
			return err
		}
		agent, err := i.signer(command, home.Agent)
		if err != nil {
			return err
		}
		contract.SubjectAgentID = cmp.Or(contract.SubjectAgentID, string(agent.DID()))
		chain, err := authority.SignContract(command.Context(), contract, operator, now)
		if err != nil {
			return err
		}
		if signer := chain.Contract.Signer; signer != string(operator.DID()) {
			c.Notef("its issuer is %q; a home accepts it after: ambit contract trust %q --key %s", signer, signer, operator.Key())
		}
		return i.writeChain(chain)
	}
	return command
}

func newDelegate(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:   "delegate PARENT CHILD",
		Short: "Hand part of a signed contract to another agent",
		Long: `Hand part of a signed contract, or of a chain, to another agent, and print the longer chain.

PARENT must be held by this home's AGENT, whose key signs the link. CHILD is a plain contract. It is refused if it is
wider than PARENT, and whatever it leaves out, such as limits, still binds.`,
		Example: `  ambit contract delegate signed.json reader.json --to "$(ambit --home helper id --type AGENT)" -o chain.json`,
		Args:    cobra.ExactArgs(2),
	}
	i := addIssuing(command, c, "1h, or until the parent ends")
	command.Flags().StringVar(&i.agent, "to", "", "the receiving agent's `DID` or enrolled id (default the child's subjectAgentId)")
	command.RunE = func(command *cobra.Command, args []string) error {
		now := time.Now()
		parent, err := readChain(c, args[0])
		if err != nil {
			return err
		}
		child, err := i.terms(args[1], now)
		if err != nil {
			return err
		}
		if child.SubjectAgentID == "" {
			return console.Usagef("name the receiving agent with --to")
		}
		holder, err := i.signer(command, home.Agent)
		if err != nil {
			return err
		}
		chain, err := parent.Delegate(command.Context(), child, holder, now)
		if err != nil {
			return err
		}
		return i.writeChain(chain)
	}
	return command
}

func readChain(c *console.Console, path string) (authority.Chain, error) {
	terms, err := c.Terms(path)
	if err != nil {
		return authority.Chain{}, err
	}
	if terms.Chain == nil {
		return authority.Chain{}, console.InFile(path, errors.New("not signed; run 'ambit contract sign' on it first"))
	}
	chain, err := authority.ParseChain(terms.Chain)
	return chain, console.InFile(path, err)
}

// NewPassport returns the command that belongs under "ambit id".
func NewPassport(c *console.Console) *cobra.Command {
	command := &cobra.Command{
		Use:     "passport",
		Short:   "Print a signed passport for this home's agent",
		Example: "  ambit id passport --agent billing-bot --for 720h -o passport.json",
		Args:    cobra.NoArgs,
	}
	i := addIssuing(command, c, "for ever")
	var draft authority.Passport
	command.Flags().StringVar(&draft.AgentID, "agent", "", "the agent's `id` (default its DID)")
	command.Flags().StringVar(&draft.Issuer, "issuer", "", "`who` runs the agent (default local)")
	command.RunE = func(command *cobra.Command, _ []string) error {
		agent, err := i.signer(command, home.Agent)
		if err != nil {
			return err
		}
		now := time.Now()
		if i.lifetime > 0 {
			draft.ExpiresAt = authority.InstantOf(now.Add(i.lifetime))
		}
		passport, err := authority.IssuePassport(command.Context(), draft, agent, now)
		if err != nil {
			return err
		}
		return i.write(passport)
	}
	return command
}
