package audit

import (
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const proofFormat = "ambit-proof/1"

// Proof shows, without the log, that an entry is in it, or that it has only grown
// since an earlier checkpoint. It has either Entry or Earlier.
type Proof struct {
	Format     string      `json:"format"`
	Checkpoint string      `json:"checkpoint"`
	Entry      string      `json:"entry,omitempty"` // its line, as a string, so that reformatting the proof does no harm
	Earlier    string      `json:"earlier,omitempty"`
	Path       []tlog.Hash `json:"path"`
}

// ParseProof reads a proof, and checks nothing else.
func ParseProof(data []byte) (p Proof, err error) {
	if err = strictjson.UnmarshalClosed(data, &p); p.Format != proofFormat && (err == nil || p.Format != "") {
		return Proof{}, unknownFormat(p.Format, proofFormat)
	} else if err != nil {
		return Proof{}, fmt.Errorf("not a proof: %w", err)
	}
	return p, nil
}

// Proven is what a Proof shows.
type Proven struct {
	Checkpoint Checkpoint
	Entry      *Entry      // of an inclusion proof
	Earlier    *Checkpoint // of a consistency proof
}

// Check verifies the proof. Any signed checkpoints that the caller holds must be
// ones that it names: a proof says nothing of others.
func (p Proof) Check(trusted did.DID, held ...[]byte) (Proven, error) {
	if p.Format != proofFormat {
		return Proven{}, unknownFormat(p.Format, proofFormat)
	}
	checkpoint, err := OpenCheckpoint([]byte(p.Checkpoint), trusted)
	if err != nil {
		return Proven{}, err
	}
	proven := Proven{Checkpoint: checkpoint}
	switch {
	case (p.Entry == "") == (p.Earlier == ""):
		err = fmt.Errorf("%w: it must have either an entry or an earlier checkpoint", ErrProof)
	case p.Entry != "":
		proven.Entry, err = p.checkInclusion(checkpoint)
	default:
		proven.Earlier, err = p.checkConsistency(checkpoint)
	}
	if err == nil {
		err = proven.names(held)
	}
	if err != nil {
		return Proven{}, err
	}
	return proven, nil
}

func (p Proof) checkInclusion(checkpoint Checkpoint) (*Entry, error) {
	e := candidate{Line: []byte(p.Entry)}
	if e.parse(); e.err != nil {
		return nil, fmt.Errorf("%w: its entry: %w", ErrProof, e.err)
	}
	keys := checkpoint.Signer.Keys()
	if e.Signer != checkpoint.Signer.DID || e.Rotations < 0 || e.Rotations >= len(keys) ||
		keys[e.Rotations].Verify(e.claim.Message, e.claim.Signature) != nil {
		return nil, fmt.Errorf("%w: its entry: %w", ErrProof, errEdited)
	}
	if tlog.CheckRecord(p.Path, checkpoint.Size, checkpoint.Root, e.Sequence-1, leafHash(e.hash)) != nil {
		return nil, fmt.Errorf("%w: its path does not lead from entry %d to the checkpoint", ErrProof, e.Sequence)
	}
	return &e.Entry, nil
}

func (p Proof) checkConsistency(checkpoint Checkpoint) (*Checkpoint, error) {
	earlier, err := OpenCheckpoint([]byte(p.Earlier), checkpoint.Signer.DID)
	if err != nil {
		return nil, err
	}
	if !checkpoint.Signer.Extends(earlier.Signer) {
		return nil, fmt.Errorf("%w: %w: the later checkpoint's key does not succeed the earlier one's", ErrProof, ErrUntrusted)
	}
	return &earlier, bridge{earlier.Size, earlier.Root, p.Path}.leadsTo(checkpoint)
}

func (p Proven) names(held [][]byte) error {
	for _, signed := range held {
		c, err := OpenCheckpoint(signed, p.Checkpoint.Signer.DID)
		if err != nil {
			return err
		}
		if !c.sameTree(p.Checkpoint) && (p.Earlier == nil || !c.sameTree(*p.Earlier)) {
			return fmt.Errorf("%w: it is not about the given checkpoint, of %d entries", ErrProof, c.Size)
		}
	}
	return nil
}

func (c Checkpoint) sameTree(other Checkpoint) bool {
	return c.Size == other.Size && c.Root == other.Root
}

// bridge proves that the tree of some size is the start of a checkpoint's tree.
type bridge struct {
	Size int64       `json:"size"`
	Root tlog.Hash   `json:"root"`
	Path []tlog.Hash `json:"path"`
}

func (b bridge) leadsTo(c Checkpoint) error {
	if b.Size == 0 && b.Root == (frontier{}).root() && len(b.Path) == 0 {
		return nil
	}
	if tlog.CheckTree(b.Path, c.Size, c.Root, b.Size, b.Root) != nil {
		return fmt.Errorf("%w: its path does not lead from the log of %d entries to the log of %d", ErrProof, b.Size, c.Size)
	}
	return nil
}
