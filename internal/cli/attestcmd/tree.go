package attestcmd

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/attest"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/safefile"
	"github.com/ambit/ambit/internal/textfile"
)

func (c *cli) tree() *cobra.Command {
	command := &cobra.Command{
		Use:   "tree",
		Short: "Keep an issuer's members",
		Long: `Keep an issuer's members, as commitments; the issuer never sees their secrets.

Every change gives a new root, which verifiers must trust and for which members need new memberships.`,
		Example: "  ambit attest tree add members.tree $COMMITMENT",
	}
	command.AddCommand(
		c.treeChange("add", "Add members, making the tree if need be, and print the new root", (*attest.Tree).Add),
		c.treeChange("remove", "Remove members, and print the new root", (*attest.Tree).Remove),
		c.treeRoot(), c.treeMembership(),
	)
	return command
}

func (c *cli) treeChange(verb, short string, change func(*attest.Tree, ...attest.Element) error) *cobra.Command {
	var from string
	command := &cobra.Command{
		Use:     verb + " TREE [COMMITMENT...]",
		Short:   short,
		Example: fmt.Sprintf("  ambit attest tree %[1]s members.tree $COMMITMENT\n  ambit attest tree %[1]s members.tree --from commitments.txt", verb),
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			commitments, err := c.readCommitments(args[1:], from)
			if err != nil {
				return err
			}
			return whileLocked(command.Context(), args[0], func() error {
				tree, err := c.readBinary(args[0], attest.ParseTree)
				if verb == "add" && errors.Is(err, fs.ErrNotExist) {
					tree = new(attest.Tree)
				} else if err != nil {
					return err
				}
				if err := change(tree, commitments...); err != nil {
					return err
				}
				if err := safefile.Replace(args[0], tree.Bytes()); err != nil {
					return err
				}
				return c.reportRoot(tree)
			})
		},
	}
	command.Flags().StringVar(&from, "from", "", "a `file` of commitments, one a line")
	return command
}

func (c *cli) readCommitments(args []string, path string) ([]attest.Element, error) {
	var commitments []attest.Element
	for _, arg := range args {
		commitment, err := attest.ParseElement(arg)
		if err != nil {
			return nil, fmt.Errorf("commitment %.100q: %w", arg, err)
		}
		commitments = append(commitments, commitment)
	}
	if path == "" {
		if len(args) == 0 {
			return nil, console.Usagef("give commitments, or a file of them with --from")
		}
		return commitments, nil
	}
	listed, err := c.readCommitmentList(path)
	const slowToHash = 100_000
	if len(listed) >= slowToHash {
		c.Notef("hashing %d members", len(listed))
	}
	return append(commitments, listed...), err
}

func (c *cli) readCommitmentList(path string) ([]attest.Element, error) {
	file, err := c.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var commitments []attest.Element
	lines := textfile.NewLines(textfile.NewReader(file))
	for number, last := 1, false; !last; number++ {
		line, err := lines.Next()
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return nil, console.InFile(path, fmt.Errorf("line %d: %w", number, err))
		}
		text := strings.TrimSpace(string(line))
		if text == "" {
			continue
		}
		commitment, err := attest.ParseElement(text)
		if len(commitments) == attest.Capacity {
			err = attest.ErrTreeFull
		}
		if err != nil {
			return nil, console.InFile(path, fmt.Errorf("line %d: %w", number, err))
		}
		commitments = append(commitments, commitment)
	}
	if len(commitments) == 0 {
		return nil, console.InFile(path, errors.New("it holds no commitment"))
	}
	return commitments, nil
}

func (c *cli) treeRoot() *cobra.Command {
	return &cobra.Command{
		Use:     "root TREE",
		Short:   "Print the root, for verifiers to trust",
		Example: "  ambit attest tree root members.tree --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			tree, err := c.readBinary(args[0], attest.ParseTree)
			if err != nil {
				return err
			}
			return c.reportRoot(tree)
		},
	}
}

func (c *cli) reportRoot(tree *attest.Tree) error {
	return c.report(tree.Root(), struct {
		Root    attest.Element `json:"commitmentRoot"`
		Members int            `json:"members"`
	}{tree.Root(), tree.Len()})
}

func (c *cli) treeMembership() *cobra.Command {
	return &cobra.Command{
		Use:     "membership TREE COMMITMENT",
		Short:   "Print a member's path to the root, for the member to prove with",
		Example: "  ambit attest tree membership members.tree $COMMITMENT > membership.json",
		Args:    cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			commitments, err := c.readCommitments(args[1:], "")
			if err != nil {
				return err
			}
			tree, err := c.readBinary(args[0], attest.ParseTree)
			if err != nil {
				return err
			}
			membership, err := tree.Membership(commitments[0])
			if err != nil {
				return err
			}
			return c.JSON(membership)
		},
	}
}
