package attest

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/frontend"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheCircuitIsUnsatisfiedWhenAnyOneInputChanges(t *testing.T) {
	claim := sharedClaim()
	witness := must(frontend.NewWitness(claim.assignment(must(claim.statement(noon))), ecc.BN254.ScalarField()))
	require.NoError(t, constraints().IsSolved(witness))

	inputs, one := witness.Vector().(fr.Vector), fr.One()
	require.Len(t, inputs, publicInputs+4+Depth)
	for i, original := range inputs {
		inputs[i].Add(&original, &one)
		assert.Error(t, constraints().IsSolved(witness), "input %d", i)
		inputs[i] = original
	}
}

func TestEachPublicInputHasAConstraintOfItsOwn(t *testing.T) {
	for wire := 1; wire <= publicInputs; wire++ {
		assert.True(t, slices.ContainsFunc(constraints().GetR1Cs(), func(c constraint.R1C) bool {
			return len(c.L) == 1 && c.L[0].WireID() == wire && slices.Equal(c.L, c.R)
		}), "wire %d", wire)
	}
}

// Keys fit one constraint system. If this fails, the circuit or gnark's compiler
// has changed, and the circuit needs a new name.
func TestTheConstraintsAreThoseThatExistingKeysFit(t *testing.T) {
	digest := sha256.New()
	for _, c := range constraints().GetR1Cs() {
		for _, sum := range []constraint.LinearExpression{c.L, c.R, c.O} {
			terms := map[int]fr.Element{} // so that only the matrices count, not how gnark stores them
			for _, term := range sum {
				total := terms[term.WireID()]
				terms[term.WireID()] = *total.Add(&total, &constraints().Coefficients[term.CoeffID()])
			}
			fmt.Fprint(digest, terms)
		}
	}
	assert.Equal(t, "5016 025ded4ef021c8d8c099ae5d8700e1bfe86df82585fd1e63212d82fbf34ea9c3", fmt.Sprintf("%d %x", constraints().GetNbConstraints(), digest.Sum(nil)))
}
