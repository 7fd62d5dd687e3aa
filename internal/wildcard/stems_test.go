package wildcard_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/internal/wildcard"
)

func near(keys []string, key string) (found []string) {
	var stems wildcard.Stems[[]string]
	for _, k := range keys {
		*stems.At(k, true) = append(*stems.At(k, true), k)
	}
	for group := range stems.Near(key, true) {
		found = append(found, *group...)
	}
	return found
}

func TestStemsMissNoOverlap(t *testing.T) {
	text := rapid.StringMatching(`[ab*]{0,4}`)
	testenv.Check(t, func(t *rapid.T) {
		keys, key := rapid.SliceOfDistinct(text, rapid.ID).Draw(t, "keys"), text.Draw(t, "key")
		apart := func(k string) bool { return !wildcard.Overlap(k, key) }
		require.ElementsMatch(t, slices.DeleteFunc(slices.Clone(keys), apart), slices.DeleteFunc(near(keys, key), apart))
	})
}

func TestStemsLeaveOutOtherStems(t *testing.T) {
	keys := []string{"git", "github", "git*", "gitlab-*", "mail", "mail*", "*"}
	assert.ElementsMatch(t, []string{"github", "git*", "*"}, near(keys, "github"))
	assert.ElementsMatch(t, []string{"gitlab-*", "git*", "*"}, near(keys, "gitl*"))
}
