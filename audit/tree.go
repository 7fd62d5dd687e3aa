package audit

import (
	"crypto/sha256"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
)

// frontier is the right edge of a Merkle tree: the roots of its largest whole
// subtrees, from the left. It is all that is needed to grow the tree.
type frontier []tlog.Hash

func leafHash(entry Hash) tlog.Hash { return tlog.RecordHash(entry[:]) }

// grow adds the leaf that brings the tree to size. It shows each new node to keep,
// if that is set, in the order in which tlog stores them.
func (f *frontier) grow(size int64, entry Hash, keep func(tlog.Hash)) {
	edge, node := *f, leafHash(entry)
	for merges := bits.TrailingZeros64(uint64(size)); ; merges-- {
		if keep != nil {
			keep(node)
		}
		if merges == 0 {
			break
		}
		edge, node = edge[:len(edge)-1], tlog.NodeHash(edge[len(edge)-1], node)
	}
	edge = append(edge, node)
	*f = edge
}

func (f frontier) root() tlog.Hash {
	if len(f) == 0 {
		return sha256.Sum256(nil)
	}
	root := f[len(f)-1]
	for _, left := range slices.Backward(f[:len(f)-1]) {
		root = tlog.NodeHash(left, root)
	}
	return root
}

// position is a point in a log from which it can be verified or written onward.
type position struct {
	Head     Head     `json:"head"`
	Frontier frontier `json:"frontier"`
	Offset   int64    `json:"offset,omitzero"` // in the file
	Ending   string   `json:"ending,omitzero"` // the signature of the entry that ends at Offset
}

func (p position) clone() position {
	p.Frontier = slices.Clone(p.Frontier)
	return p
}

func (p position) wellFormed() bool {
	return p.Head.Size >= 0 && p.Head.Rotations >= 0 && p.Offset >= 0 && len(p.Frontier) == bits.OnesCount64(uint64(p.Head.Size))
}
