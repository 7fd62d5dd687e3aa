package aapcmd

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/cli/console"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/tracefile"
)

// keyFlag is a DID or a public key.
type keyFlag struct {
	text string
	id   did.DID
	key  did.PublicKey
}

func (k *keyFlag) Type() string   { return "DID" }
func (k *keyFlag) String() string { return k.text }

func (k *keyFlag) Set(text string) (err error) {
	if k.text = text; k.key.UnmarshalText([]byte(text)) == nil {
		k.id, err = did.New(home.Guard, k.key)
		return err
	}
	k.id = did.DID(text)
	k.key, err = k.id.FirstKey()
	return err
}

// current is the key that signs for the DID now, as far as this home knows.
func (k *keyFlag) current(c *console.Console) did.PublicKey {
	if h, err := c.Home(); err == nil && k.text == string(k.id) {
		if own, err := h.Keys.Lookup(k.id.AgentType()); err == nil && own.DID == k.id {
			return own.Key
		}
	}
	return k.key
}

// input is a card and the traces to hold against it.
type input struct {
	*console.Console
	cardPath      string
	files, others []string
	key           keyFlag
	asJSON        bool

	card   *card.Card
	paths  []string
	reader tracefile.Reader
}

const inputHelp = `Traces come from files with one trace or a list, JSON Lines, audit logs, or folders of those; by default, from this
home's log. Bad input is reported with file, line and field, the rest is still checked, and the exit status is 1.`

func (in *input) addTo(command *cobra.Command) {
	command.Flags().StringVarP(&in.cardPath, "card", "c", "", "the alignment card's `file`")
	command.Flags().Var(&in.key, "key", "trust this DID or public key to sign logs and traces (default: this home's guard, for logs)")
	require(command, "card")
}

func (in *input) open(args []string) (err error) {
	in.paths = slices.Concat(in.files, in.others, args)
	if err := mustExist(append([]string{in.cardPath}, in.paths...)...); err != nil {
		return err
	}
	in.reader = tracefile.Reader{Stdin: in.In, Trusted: in.key.id, MustVerify: in.key.text != "", Skipped: in.noteSkipped}
	h, homeErr := in.Home()
	if homeErr == nil && in.key.text == "" {
		if guard, err := h.Keys.Lookup(home.Guard); err == nil {
			in.reader.Trusted = guard.DID
		}
	}
	if len(in.paths) == 0 {
		if homeErr != nil {
			return homeErr
		}
		if _, err := os.Stat(h.Log()); errors.Is(err, fs.ErrNotExist) {
			return console.Usagef("no traces were named, and there is no log at %s; give --traces", h.Log())
		}
		in.paths, in.reader.MustVerify = []string{h.Log()}, true
	}
	in.card, err = readCard(in.Console, in.cardPath)
	return err
}

func (in *input) noteSkipped(folder string, names []string) {
	in.Notef("%s: did not read %d more, such as %s; name them to have them checked",
		safetext.Line(folder), len(names), safetext.Line(strings.Join(names[:min(len(names), 3)], ", ")))
}

// items leaves out, with a note, what a shared log holds of other agents and their cards.
func (in *input) items(ctx context.Context) iter.Seq[tracefile.Item] {
	return func(yield func(tracefile.Item) bool) {
		own, others, unsealed := 0, 0, 0
		for item := range in.reader.Read(ctx, in.paths...) {
			if item.InLog && item.Err == nil && item.Trace.CardID != in.card.ID && item.Trace.AgentID != in.card.AgentID {
				others++
				continue
			}
			if own++; item.InLog && !item.Sealed {
				unsealed++
			}
			if !yield(item) {
				return
			}
		}
		if unsealed > 0 {
			in.Notef("%s came from a log that was not verified under a trusted key (--key)", count(unsealed, "trace"))
		}
		if others > 0 {
			in.Notef("left out %s of other agents", count(others, "trace"))
		}
		if own == 0 {
			yield(tracefile.Item{File: in.paths[0], Err: errors.New("card_mismatch: no trace in it is of card " + in.card.ID)})
		}
	}
}
