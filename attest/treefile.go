package attest

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
)

const leafCountSize = 4

// MaxFileSize bounds the files that ParseTree and the key parsers accept.
const MaxFileSize = 2*Capacity*fr.Bytes + 1024

// Bytes is the tree's file. It holds every node, so reading it rehashes nothing.
func (t *Tree) Bytes() []byte {
	t.mu.RLock()
	defer t.mu.RUnlock()
	leaves := len(t.levels[0])
	out := append(make([]byte, 0, treeFileSize(leaves)), treeFormat+"\n"...)
	out = binary.BigEndian.AppendUint32(out, uint32(leaves))
	for _, level := range t.levels {
		for i := range level {
			raw := level[i].value.Bytes()
			out = append(out, raw[:]...)
		}
	}
	checksum := sha256.Sum256(out)
	return append(out, checksum[:]...)
}

// ParseTree reads what Bytes wrote. Its checksum catches damage, not forgery:
// the file is the issuer's own.
func ParseTree(data []byte) (*Tree, error) {
	leaves, nodes, err := checkTreeFile(data)
	if err != nil {
		return nil, err
	}
	tree := &Tree{indexOf: make(map[Element]uint32, leaves)}
	for height := range tree.levels {
		level := make([]Element, levelLength(leaves, height))
		for i := range level {
			if level[i].value.SetBytesCanonical(nodes[:fr.Bytes]) != nil {
				return nil, malformed("node %d at height %d is not below the order of the field", i, height)
			}
			nodes = nodes[fr.Bytes:]
		}
		tree.levels[height] = level
	}
	for index, leaf := range tree.levels[0] {
		if leaf == (Element{}) {
			tree.vacated = append(tree.vacated, uint32(index))
		} else {
			tree.indexOf[leaf] = uint32(index)
		}
	}
	if len(tree.indexOf)+len(tree.vacated) != leaves {
		return nil, malformed("a commitment is in the tree twice")
	}
	return tree, nil
}

func checkTreeFile(data []byte) (leaves int, nodes []byte, err error) {
	rest, err := cutFormatLine(data, treeFormat)
	if err != nil {
		return 0, nil, err
	}
	if len(rest) < leafCountSize {
		return 0, nil, malformed("the tree is cut short")
	}
	count := binary.BigEndian.Uint32(rest)
	if count > Capacity || len(data) != treeFileSize(int(count)) {
		return 0, nil, malformed("%d bytes are not a tree of %d leaves", len(data), count)
	}
	end := len(data) - sha256.Size
	if checksum := sha256.Sum256(data[:end]); !bytes.Equal(checksum[:], data[end:]) {
		return 0, nil, malformed("the tree is damaged: its checksum is wrong")
	}
	return int(count), rest[leafCountSize:], nil
}

func treeFileSize(leaves int) int {
	size := len(treeFormat) + 1 + leafCountSize + sha256.Size
	for height := range Depth + 1 {
		size += levelLength(leaves, height) * fr.Bytes
	}
	return size
}
