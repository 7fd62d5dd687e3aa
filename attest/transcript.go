package attest

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

type transcriptHeader struct {
	Format  string `json:"format"`
	Circuit string `json:"circuit"`
}

type step struct {
	Step
	Contribution []byte `json:"contribution,omitempty"`
}

// WriteTranscript writes JSON Lines: a header, then each step. A contribution is
// in the encoding of gnark's mpcsetup package. A receipt is
//
//	F("aip-attest-v1/receipt", previous receipt, phase, contributor, beacon, SHA-256(contribution))
//
// with the phase in decimal, receipts in their text form, and what is absent empty.
func (c *Ceremony) WriteTranscript(w io.Writer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := jsontext.NewEncoder(w)
	if err := json.MarshalEncode(lines, transcriptHeader{ceremonyFormat, Circuit}); err != nil {
		return err
	}
	for _, taken := range c.steps {
		if err := json.MarshalEncode(lines, taken); err != nil {
			return err
		}
	}
	return nil
}

// ReadCeremony verifies a transcript from its first step, which takes some
// seconds for each. If starting is not nil, it is told of each step before that
// step is checked.
func ReadCeremony(ctx context.Context, transcript io.Reader, starting func(Step)) (*Ceremony, error) {
	ceremony := NewCeremony()
	if err := ceremony.replay(ctx, transcript, starting); err != nil {
		return nil, err
	}
	return ceremony, nil
}

func (c *Ceremony) replay(ctx context.Context, transcript io.Reader, starting func(Step)) error {
	headed := false
	for line, err := range textfile.Documents(transcript) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if !headed {
			if err := checkHeader(line.Data); err != nil {
				return err
			}
			headed = true
			continue
		}
		var next step
		if err := strictjson.UnmarshalClosed(line.Data, &next); err != nil {
			return malformed("%w", line.Locate(err))
		}
		if starting != nil {
			starting(next.Step)
		}
		if err := c.accept(next); err != nil {
			return fmt.Errorf("%w: line %d, %.100q: %w", ErrTranscript, line.Line, next.Contributor+next.Beacon, err)
		}
	}
	if !headed {
		return malformed("the transcript is empty")
	}
	return nil
}

func checkHeader(line []byte) error {
	var header transcriptHeader
	if err := readDocument(line, ceremonyFormat, &header); err != nil {
		return err
	}
	return checkCircuit(header.Circuit)
}

func (c *Ceremony) accept(next step) error {
	if err := c.checkTurn(next.Step); err != nil {
		return err
	}
	switch {
	case next.Receipt != c.receipt(next):
		return errors.New("the step does not match its receipt")
	case next.Beacon == "":
		if err := c.acceptContribution(next.Contribution); err != nil {
			return err
		}
	case len(next.Contribution) > 0:
		return errors.New("a seal carries no contribution")
	default:
		c.seal(next.Beacon)
	}
	c.record(next)
	return nil
}

func (c *Ceremony) record(next step) Step {
	next.Receipt = c.receipt(next)
	c.steps = append(c.steps, next)
	return next.Step
}

func (c *Ceremony) receipt(next step) string {
	previous := ""
	if len(c.steps) > 0 {
		previous = c.steps[len(c.steps)-1].Receipt
	}
	digest := sha256.Sum256(next.Contribution)
	return hashToField("receipt", previous, strconv.Itoa(next.Phase), next.Contributor, next.Beacon, string(digest[:])).String()
}
