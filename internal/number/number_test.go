package number_test

import (
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/testenv"
)

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	texts := rapid.StringMatching(`-?(0|[12][01]{0,2})(\.[01]{1,3})?([eE][+-]?[0-5]{1,2})?`)
	testenv.Check(t, func(t *rapid.T) {
		a, b := texts.Draw(t, "a"), texts.Draw(t, "b")
		x, _ := number.Parse(a)
		y, _ := number.Parse(b)
		exactA, _ := new(big.Rat).SetString(a)
		exactB, _ := new(big.Rat).SetString(b)
		require.Equal(t, exactA.Cmp(exactB), x.Compare(y))
		spelling, _ := number.Canonical(a)
		require.Equal(t, x.String(), spelling)
		again, _ := new(big.Rat).SetString(spelling)
		require.Zero(t, exactA.Cmp(again))
	})
}
