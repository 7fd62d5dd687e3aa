package audit

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

const sliceFormat = "ambit-slice/1"

// mostBridges keeps a slice's header well below the limit on a line.
const mostBridges = 10_000

// SniffLength is how much of a file's start IsSlice needs.
const SniffLength = 32

// IsSlice reports whether a file that starts so is an exported slice.
func IsSlice(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(start, []byte("\xef\xbb\xbf")), []byte(`{"format":"ambit-slice/`))
}

// Slice is the part of a log that an export holds, as its signer states it.
type Slice struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	First int64     `json:"first"`
	Last  int64     `json:"last"` // First-1, if the period has no entries
	Of    int64     `json:"of"`   // the size of the whole log at the time
}

// sliceBounds is signed with the slice's checkpoint, so nobody else can trim it.
type sliceBounds struct {
	Slice Slice    `json:"holds"`
	Start position `json:"start"`
}

// sliceHeader is the first line of a slice.
type sliceHeader struct {
	Format     string   `json:"format"`
	Checkpoint string   `json:"checkpoint"`
	Bridges    []bridge `json:"bridges"`
}

// Export writes the entries from the first to the last that lie in a period, whose
// ends are included and may be zero. Verify accepts the result with any of the
// last 10,000 checkpoints that this log has handed out, and with any given here.
func (p *Prover) Export(ctx context.Context, w io.Writer, since, until time.Time, checkpoints ...[]byte) (Slice, error) {
	bounds, text, err := p.locate(ctx, Slice{Since: since.UTC(), Until: until.UTC(), Of: p.checkpoint.Size})
	if err != nil {
		return Slice{}, err
	}
	bridges, err := p.bridges(bounds.Slice.Last, checkpoints)
	if err != nil {
		return Slice{}, err
	}
	signed, err := signCheckpoint(ctx, p.signer, p.checkpoint.Origin, p.end, extension{Slice: &bounds})
	if err != nil {
		return Slice{}, err
	}
	header, err := json.Marshal(sliceHeader{sliceFormat, string(signed.Note), bridges})
	if err != nil {
		return Slice{}, err
	}
	_, err = io.Copy(w, io.MultiReader(bytes.NewReader(append(header, '\n')), text))
	return bounds.Slice, err
}

// locate finds a period's entries. Clocks step back, so it looks at every one.
func (p *Prover) locate(ctx context.Context, slice Slice) (bounds sliceBounds, text io.Reader, err error) {
	period := Filter{Since: slice.Since, Until: slice.Until}
	start := p.end.Head
	var offset, from, to int64
	var rotations int
	for entry, err := range p.Entries() {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return bounds, nil, err
		}
		next := offset + int64(len(entry.Line)) + 1
		if period.Match(entry) {
			if to == 0 {
				from, start = offset, Head{Size: entry.Sequence - 1, Rotations: rotations}
				if entry.PreviousHash != nil {
					start.Hash = *entry.PreviousHash
				}
			}
			to, slice.Last = next, entry.Sequence
		}
		offset, rotations = next, entry.Rotations
	}
	slice.First, slice.Last = start.Size+1, max(slice.Last, start.Size)
	edge, err := p.frontierAt(start.Size)
	return sliceBounds{slice, position{Head: start, Frontier: edge}}, io.NewSectionReader(p.log, from, to-from), err
}

func (p *Prover) frontierAt(size int64) (frontier, error) {
	var indexes []int64
	for level := bits.Len64(uint64(size)) - 1; level >= 0; level-- {
		if size>>level&1 == 1 {
			indexes = append(indexes, tlog.StoredHashIndex(level, size>>level-1))
		}
	}
	return p.tree()(indexes)
}

// bridges lead to p's checkpoint from a slice's end and from each earlier checkpoint.
func (p *Prover) bridges(end int64, given [][]byte) ([]bridge, error) {
	sizes, err := p.folder.issuedSizes()
	if err != nil {
		return nil, err
	}
	sizes = slices.DeleteFunc(sizes, func(size int64) bool { return size > p.checkpoint.Size })
	sizes = append(sizes[max(len(sizes)-mostBridges, 0):], end)
	for _, signed := range given {
		checkpoint, err := OpenCheckpoint(signed, p.signer.DID())
		if err != nil {
			return nil, err
		}
		sizes = append(sizes, checkpoint.Size)
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	bridges := make([]bridge, len(sizes))
	for i, size := range sizes {
		if bridges[i], err = p.bridge(size); err != nil {
			return nil, err
		}
	}
	return bridges, nil
}

func (v *verification) runSlice(ctx context.Context, lines *textfile.Lines) error {
	checkpoint, roots, err := v.readSliceHeader(lines)
	if err != nil {
		return &EntryError{Line: 1, Err: err}
	}
	slice := checkpoint.extension.Slice.Slice
	v.position, v.lines, v.report.Slice = checkpoint.extension.Slice.Start, 1, &slice
	if err := v.readAll(ctx, lines); err != nil {
		return err
	}
	switch {
	case v.Head.Size < slice.Last:
		return v.fault(fmt.Errorf("%w: the slice is truncated, and should run to entry %d", ErrTruncated, slice.Last))
	case v.Head.Size > slice.Last:
		return fmt.Errorf("%w: the slice should end at entry %d", ErrAltered, slice.Last)
	case roots[slice.Last] != v.Frontier.root():
		return fmt.Errorf("%w: the slice's entries are not those of its checkpoint", ErrAltered)
	}
	for _, held := range v.checkpoints {
		if err := slice.agrees(held, checkpoint, roots); err != nil {
			return err
		}
		v.report.Covered = max(v.report.Covered, held.Size)
	}
	v.report.Complete = len(v.checkpoints) > 0 && v.report.Covered >= slice.Last
	return nil
}

// agrees holds a slice against a checkpoint that its own entries do not reach.
func (s Slice) agrees(held, own Checkpoint, roots map[int64]tlog.Hash) error {
	root, bridged := roots[held.Size]
	switch {
	case held.Size > s.Of:
		return fmt.Errorf("%w: the slice is of a log of %d entries, and the checkpoint has %d; ask for a new export", ErrTruncated, s.Of, held.Size)
	case held.Size < s.Of && !own.Signer.Extends(held.Signer):
		return fmt.Errorf("%w: the slice is signed by a key that was rotated out before the checkpoint", ErrUntrusted)
	case held.Size >= s.First-1 && held.Size <= s.Last:
		return nil // matched on the way
	case !bridged:
		return fmt.Errorf("%w: the slice has no path from the checkpoint of %d entries; ask for an export made with that checkpoint", ErrProof, held.Size)
	case root != held.Root:
		return errRewritten(held.Size)
	}
	return nil
}

// readSliceHeader returns the slice's checkpoint, and the earlier roots that lead to it.
func (v *verification) readSliceHeader(lines *textfile.Lines) (c Checkpoint, roots map[int64]tlog.Hash, err error) {
	line, err := lines.Next()
	if errors.Is(err, io.EOF) {
		err = ErrTorn
	}
	if err == nil {
		err = checkUnconverted(line[:len(line)-1])
	}
	if err != nil {
		return c, nil, err
	}
	var header sliceHeader
	if err := strictjson.UnmarshalClosed(line, &header); header.Format != sliceFormat {
		return c, nil, unknownFormat(header.Format, sliceFormat)
	} else if err != nil {
		return c, nil, err
	}
	if c, err = OpenCheckpoint([]byte(header.Checkpoint), v.report.Signer); err != nil {
		return c, nil, err
	}
	if c.extension.Slice == nil || !c.extension.Slice.Start.wellFormed() {
		return c, nil, fmt.Errorf("%w: it does not state the bounds of a slice", ErrCheckpoint)
	}
	roots = map[int64]tlog.Hash{c.Size: c.Root}
	for _, b := range header.Bridges {
		if err := b.leadsTo(c); err != nil {
			return c, nil, err
		}
		roots[b.Size] = b.Root
	}
	return c, roots, v.learn(c.Signer)
}
