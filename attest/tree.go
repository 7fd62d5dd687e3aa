package attest

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
)

// Tree is an issuer's set of members. The zero Tree is empty and ready to use.
//
// A change rehashes only the paths that it touches, on all cores. It gives a new
// root, under which every member needs a new Membership.
type Tree struct {
	mu      sync.RWMutex
	levels  [Depth + 1][]Element // leaves first; what lies past a level's end is vacant
	indexOf map[Element]uint32

	vacated       []uint32 // leaves of removed members, reused from the lowest
	vacatedSorted bool
}

// vacantNodes holds, for each height, the root of a subtree with no members.
var vacantNodes = sync.OnceValue(func() *[Depth + 1]Element {
	var nodes [Depth + 1]Element
	for height := range Depth {
		nodes[height+1] = compress(nodes[height], nodes[height])
	}
	return &nodes
})

// Root is what verifiers trust.
func (t *Tree) Root() Element {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.node(Depth, 0)
}

// Len is the number of members.
func (t *Tree) Len() int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return len(t.indexOf)
}

// Add enrols all of the commitments, or none.
func (t *Tree) Add(commitments ...Element) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.indexOf)+len(commitments) > Capacity {
		return ErrTreeFull
	}
	if slices.Contains(commitments, Element{}) {
		return errors.New("zero marks a vacant leaf, and is no commitment")
	}
	if t.indexOf == nil {
		t.indexOf = make(map[Element]uint32, len(commitments))
	}
	for i, commitment := range commitments {
		if _, taken := t.indexOf[commitment]; taken {
			for _, added := range commitments[:i] {
				delete(t.indexOf, added)
			}
			return fmt.Errorf("%s: %w", commitment, ErrAlreadyMember)
		}
		t.indexOf[commitment] = 0
	}
	changed := make([]uint32, len(commitments))
	for i, commitment := range commitments {
		changed[i] = t.claimLeaf()
		t.levels[0][changed[i]], t.indexOf[commitment] = commitment, changed[i]
	}
	t.rehash(changed)
	return nil
}

func (t *Tree) claimLeaf() uint32 {
	if !t.vacatedSorted {
		slices.Sort(t.vacated)
		t.vacatedSorted = true
	}
	if len(t.vacated) > 0 {
		index := t.vacated[0]
		t.vacated = t.vacated[1:]
		return index
	}
	t.levels[0] = append(t.levels[0], Element{})
	return uint32(len(t.levels[0]) - 1)
}

// Remove expels all of the members, or none. They can still attest to a verifier
// that trusts an earlier root.
func (t *Tree) Remove(commitments ...Element) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	changed := make([]uint32, len(commitments))
	for i, commitment := range commitments {
		var found bool
		if changed[i], found = t.indexOf[commitment]; !found {
			return fmt.Errorf("%s: %w", commitment, ErrNotMember)
		}
	}
	slices.Sort(changed)
	changed = slices.Compact(changed)
	for _, index := range changed {
		delete(t.indexOf, t.levels[0][index])
		t.levels[0][index] = Element{}
	}
	t.vacated = append(t.vacated, changed...)
	t.vacatedSorted = false
	t.rehash(changed)
	return nil
}

// Membership is a member's path to the present root.
func (t *Tree) Membership(commitment Element) (Membership, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	index, found := t.indexOf[commitment]
	if !found {
		return Membership{}, fmt.Errorf("%s: %w", commitment, ErrNotMember)
	}
	membership := Membership{Commitment: commitment, Root: t.node(Depth, 0), Index: index}
	for height := range Depth {
		membership.Siblings[height] = t.node(height, index>>height^1)
	}
	if !membership.leadsToRoot() {
		return Membership{}, malformed("the tree's stored nodes do not lead to its root")
	}
	return membership, nil
}

func (t *Tree) node(height int, index uint32) Element {
	if level := t.levels[height]; int(index) < len(level) {
		return level[index]
	}
	return vacantNodes()[height]
}

// rehash recomputes the ancestors of changed leaves, given in rising order.
func (t *Tree) rehash(changed []uint32) {
	for height := 1; height <= Depth; height++ {
		for i := range changed {
			changed[i] /= 2
		}
		changed = slices.Compact(changed)
		missing := levelLength(len(t.levels[0]), height) - len(t.levels[height])
		t.levels[height] = append(t.levels[height], make([]Element, missing)...)
		onAllCores(changed, func(index uint32) {
			t.levels[height][index] = compress(t.node(height-1, 2*index), t.node(height-1, 2*index+1))
		})
	}
}

func levelLength(leaves, height int) int { return (leaves + 1<<height - 1) >> height }

func onAllCores(indexes []uint32, work func(uint32)) {
	const smallestShare = 64
	var workers sync.WaitGroup
	for share := range slices.Chunk(indexes, max(smallestShare, len(indexes)/runtime.GOMAXPROCS(0)+1)) {
		workers.Go(func() {
			for _, index := range share {
				work(index)
			}
		})
	}
	workers.Wait()
}
