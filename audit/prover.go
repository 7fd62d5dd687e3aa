package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/textfile"
)

// Prover makes proofs and slices of a log as it stood at one checkpoint. It keeps
// the Merkle tree in a temporary file, at 64 bytes an entry, and not in memory.
type Prover struct {
	checkpoint Checkpoint
	end        position
	signer     *did.Signer
	folder     checkpointFolder
	log        io.ReaderAt
	nodes      *os.File
}

// Checkpoint verifies the whole log and signs a checkpoint of it, to be kept
// somewhere else. It refuses a log that contradicts the checkpoints before.
func (l *Log) Checkpoint(ctx context.Context) (Checkpoint, error) {
	p, err := l.verifyAndSign(ctx, nil)
	if err != nil {
		return Checkpoint{}, err
	}
	return p.checkpoint, nil
}

// Prover signs a checkpoint as Checkpoint does, and returns a Prover for it, which
// works for as long as the log is open.
func (l *Log) Prover(ctx context.Context) (*Prover, error) {
	nodes, err := os.CreateTemp("", "ambit-tree-*")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(nodes.Name()) // so that not even a kill leaves it; on Windows, Close removes it
	buffered := bufio.NewWriterSize(nodes, 64<<10)
	p, err := l.verifyAndSign(ctx, func(node tlog.Hash) {
		_, _ = buffered.Write(append(buffered.AvailableBuffer(), node[:]...)) // Flush reports any error
	})
	if err := errors.Join(err, buffered.Flush()); err != nil {
		return nil, errors.Join(err, (&Prover{nodes: nodes}).Close())
	}
	p.nodes = nodes
	return p, nil
}

func (l *Log) verifyAndSign(ctx context.Context, keepNode func(tlog.Hash)) (*Prover, error) {
	p := &Prover{folder: l.file.folder}
	var last [][]byte
	err := await(ctx, func() error {
		l.turn.Lock()
		defer l.turn.Unlock()
		return l.file.locked(ctx, func() (err error) {
			if err = l.file.saveCheckpoint(ctx); err == nil {
				p.end, p.signer, p.log = l.file.at.clone(), l.file.signer, l.file.disk
				last, err = p.folder.last()
			}
			return err
		})
	})
	if err == nil {
		err = p.sign(ctx, last, keepNode)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.file.path, err)
	}
	return p, nil
}

func (p *Prover) sign(ctx context.Context, last [][]byte, keepNode func(tlog.Hash)) error {
	v, err := newVerification(p.signer.DID(), last)
	if err != nil {
		return err
	}
	v.keepNode = keepNode
	if err := v.run(ctx, textfile.NewLines(io.NewSectionReader(p.log, 0, p.end.Offset))); err != nil {
		return err
	}
	if p.checkpoint, err = signCheckpoint(ctx, p.signer, string(p.signer.DID()), v.position, extension{}); err != nil {
		return err
	}
	return p.folder.issue(p.checkpoint)
}

// Close removes the temporary file.
func (p *Prover) Close() error {
	defer os.Remove(p.nodes.Name())
	return p.nodes.Close()
}

// Checkpoint is the checkpoint to which all of p's proofs lead.
func (p *Prover) Checkpoint() Checkpoint { return p.checkpoint }

// Signer is the identity that signed the checkpoint, with the key that it used.
func (p *Prover) Signer() *did.Signer { return p.signer }

// Entries yields the entries that the checkpoint covers.
func (p *Prover) Entries() iter.Seq2[Entry, error] {
	return Entries(io.NewSectionReader(p.log, 0, p.end.Offset))
}

// Inclusion proves that an entry is in the log.
func (p *Prover) Inclusion(entry Entry) (Proof, error) {
	hash, _, err := splitSignature(entry.Line)
	if err != nil {
		return Proof{}, err
	}
	size, index := p.checkpoint.Size, entry.Sequence-1
	path, err := tlog.ProveRecord(size, index, p.tree())
	if err == nil {
		err = tlog.CheckRecord(path, size, p.checkpoint.Root, index, leafHash(hash))
	}
	if err != nil {
		return Proof{}, fmt.Errorf("%w: entry %d is not one of the log's %d: %w", ErrProof, entry.Sequence, size, err)
	}
	return Proof{Format: proofFormat, Checkpoint: string(p.checkpoint.Note), Entry: string(entry.Line), Path: path}, nil
}

// Consistency proves that the log has only grown since an earlier signed checkpoint.
func (p *Prover) Consistency(earlier []byte) (Proof, error) {
	from, err := OpenCheckpoint(earlier, p.signer.DID())
	if err != nil {
		return Proof{}, err
	}
	b, err := p.bridge(from.Size)
	if err != nil {
		return Proof{}, err
	}
	if b.Root != from.Root {
		return Proof{}, errRewritten(from.Size)
	}
	return Proof{Format: proofFormat, Checkpoint: string(p.checkpoint.Note), Earlier: string(from.Note), Path: b.Path}, nil
}

func (p *Prover) bridge(size int64) (b bridge, err error) {
	if size > p.checkpoint.Size {
		return b, fmt.Errorf("%w: the log has %d entries, and a checkpoint has %d", ErrTruncated, p.checkpoint.Size, size)
	}
	if size == 0 {
		return bridge{Root: frontier{}.root()}, nil
	}
	b.Size = size
	if b.Root, err = tlog.TreeHash(size, p.tree()); err != nil {
		return b, err
	}
	b.Path, err = tlog.ProveTree(p.checkpoint.Size, size, p.tree())
	return b, err
}

func (p *Prover) tree() tlog.HashReaderFunc {
	return func(indexes []int64) ([]tlog.Hash, error) {
		nodes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			if _, err := p.nodes.ReadAt(nodes[i][:], index*tlog.HashSize); err != nil {
				return nil, err
			}
		}
		return nodes, nil
	}
}
