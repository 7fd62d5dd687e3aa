package attest

import (
	"sync"

	"github.com/consensys/gnark-crypto/ecc"
	bn254cs "github.com/consensys/gnark/constraint/bn254"
	"github.com/consensys/gnark/frontend"
	"github.com/consensys/gnark/frontend/cs/r1cs"
	"github.com/consensys/gnark/logger"
	"github.com/consensys/gnark/std/permutation/poseidon2"
)

// The circuit and the size of its tree.
const (
	Circuit  = "aip-attest-v1"
	Depth    = 20
	Capacity = 1 << Depth
)

const publicInputs = 4

// gnark's logger is an unguarded global, so this is the one safe moment to set it.
func init() { logger.Disable() }

type circuit struct {
	Root      frontend.Variable `gnark:",public"`
	Nullifier frontend.Variable `gnark:",public"`
	Epoch     frontend.Variable `gnark:",public"`
	Binding   frontend.Variable `gnark:",public"`

	PrincipalID     frontend.Variable
	Nonce           frontend.Variable
	Index           frontend.Variable
	Siblings        [Depth]frontend.Variable
	IntendedBinding frontend.Variable
}

func (c *circuit) Define(api frontend.API) error {
	hash, err := poseidon2.NewPoseidon2FromParameters(api, hashWidth, fullRounds, partialRounds)
	if err != nil {
		return err
	}
	secret := hash.Compress(c.PrincipalID, c.Nonce)
	node := hash.Compress(secret, 0)
	for height, isRight := range api.ToBinary(c.Index, Depth) {
		sibling := c.Siblings[height]
		swap := api.Mul(isRight, api.Sub(sibling, node))
		node = hash.Compress(api.Add(node, swap), api.Sub(sibling, swap))
	}
	api.AssertIsEqual(node, c.Root)
	api.AssertIsEqual(hash.Compress(secret, c.Epoch), c.Nullifier)
	api.AssertIsEqual(c.IntendedBinding, c.Binding)

	// An input that appears only beside private wires could be changed in a
	// finished proof, by adding those wires' points from the proving key.
	for _, input := range []frontend.Variable{c.Root, c.Nullifier, c.Epoch, c.Binding} {
		api.Mul(input, input)
	}
	return nil
}

var constraints = sync.OnceValue(func() *bn254cs.R1CS { return mustCompile(&circuit{}) })

func mustCompile(definition frontend.Circuit) *bn254cs.R1CS {
	system, err := frontend.Compile(ecc.BN254.ScalarField(), r1cs.NewBuilder, definition)
	if err != nil {
		panic(err) // no input reaches the definition
	}
	return system.(*bn254cs.R1CS)
}

func domainSize(system *bn254cs.R1CS) int {
	return int(ecc.NextPowerOfTwo(uint64(system.GetNbConstraints())))
}

func privateWires(system *bn254cs.R1CS) int {
	return system.GetNbSecretVariables() + system.GetNbInternalVariables()
}
