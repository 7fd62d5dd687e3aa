package attest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/testenv"
)

func rootFromScratch(leaves []Element) Element {
	level, vacant := append(slices.Clone(leaves), Element{}), Element{}
	for range Depth {
		var parents []Element
		for pair := range slices.Chunk(level, 2) {
			parents = append(parents, compress(pair[0], append(pair, vacant)[1]))
		}
		level, vacant = parents, compress(vacant, vacant)
	}
	return level[0]
}

func TestChangesAgreeWithATreeBuiltFromScratch(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		tree, leaves := new(Tree), make([]Element, 12)
		for range rapid.IntRange(0, 8).Draw(t, "changes") {
			batch := rapid.SliceOfN(rapid.Map(rapid.IntRange(1, len(leaves)), number), 1, 3).Draw(t, "batch")
			if !slices.Contains(leaves, batch[0]) {
				if tree.Add(batch...) == nil {
					for _, added := range batch {
						require.NotContains(t, leaves, added)
						leaves[slices.Index(leaves, Element{})] = added
					}
				}
			} else if tree.Remove(batch...) == nil {
				for i, leaf := range leaves {
					if slices.Contains(batch, leaf) {
						leaves[i] = Element{}
					}
				}
			}
			if rapid.Bool().Draw(t, "stored") {
				tree = must(ParseTree(tree.Bytes()))
			}
		}
		require.Equal(t, rootFromScratch(leaves), tree.Root())
		for n := range leaves {
			membership, err := tree.Membership(number(n + 1))
			if index := slices.Index(leaves, number(n+1)); index < 0 {
				require.ErrorIs(t, err, ErrNotMember)
			} else {
				require.NoError(t, err)
				require.EqualValues(t, index, membership.Index)
			}
		}
	})
}

func numbers(count int) []Element {
	elements := make([]Element, count)
	for i := range elements {
		elements[i] = number(i + 1)
	}
	return elements
}

func TestALargeBatchIsSharedAmongCores(t *testing.T) {
	var tree Tree
	require.NoError(t, tree.Add(numbers(777)...))
	assert.Equal(t, rootFromScratch(numbers(777)), tree.Root())
	assert.Equal(t, 777, tree.Len())
}

func TestATreeRefusesZeroAndOverflow(t *testing.T) {
	var tree Tree
	require.ErrorContains(t, tree.Add(number(1), Element{}), "vacant")
	require.ErrorIs(t, tree.Add(make([]Element, Capacity+1)...), ErrTreeFull)
	assert.Zero(t, tree.Len())
	assert.LessOrEqual(t, treeFileSize(Capacity), MaxFileSize)
}

func BenchmarkFullTree(b *testing.B) {
	var tree *Tree
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			tree = new(Tree)
			require.NoError(b, tree.Add(numbers(Capacity)...))
		}
	})
	b.Run("replace one", func(b *testing.B) {
		for b.Loop() {
			require.NoError(b, tree.Remove(number(9)))
			require.NoError(b, tree.Add(number(9)))
		}
	})
	b.Run("read and give a path", func(b *testing.B) {
		file := tree.Bytes()
		for b.Loop() {
			must(must(ParseTree(file)).Membership(number(9)))
		}
	})
}
