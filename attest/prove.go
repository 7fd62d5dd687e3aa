package attest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/consensys/gnark-crypto/ecc"
	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
	"github.com/consensys/gnark/frontend"
)

// Claim is what a member proves, and on which occasion.
type Claim struct {
	Secret     *Secret
	Membership Membership
	Binding    Binding
	Window     time.Duration // the verifier's; zero for DefaultWindow
}

// Prove attests a claim for the time window around now.
func (k *ProvingKey) Prove(ctx context.Context, claim Claim, now time.Time) (Attestation, error) {
	if err := ctx.Err(); err != nil {
		return Attestation{}, err
	}
	if claim.Secret == nil || claim.Secret.Commitment() != claim.Membership.Commitment || !claim.Membership.leadsToRoot() {
		return Attestation{}, fmt.Errorf("%w: the membership is not this secret's", ErrNotMember)
	}
	attestation, err := claim.statement(now)
	if err != nil {
		return Attestation{}, err
	}
	attestation.Key = k.verifying.pin
	if attestation.Proof, err = k.prove(claim.assignment(attestation)); err != nil {
		return Attestation{}, err
	}
	// A proof that verifies is uniformly random among such proofs. One that does
	// not could carry the member's secrets to whoever crafted the key.
	if k.verifying.checkProof(&attestation) != nil {
		return Attestation{}, malformed("the proving key is damaged, or was made with another release of gnark: its proof does not verify")
	}
	return attestation, nil
}

func (k *ProvingKey) prove(assignment *circuit) (Proof, error) {
	witness, err := frontend.NewWitness(assignment, ecc.BN254.ScalarField())
	if err != nil {
		return Proof{}, err
	}
	points, err := groth16.Prove(constraints(), &k.key, witness)
	if err != nil { // gnark's text would show the values of private wires
		return Proof{}, errors.New("the claim does not satisfy the circuit")
	}
	return Proof(appendG1(appendG2(appendG1(nil, points.Ar), points.Bs), points.Krs)), nil
}

// statement computes the public inputs.
func (c Claim) statement(now time.Time) (Attestation, error) {
	binding, err := bindingElement(c.Binding)
	if err != nil {
		return Attestation{}, err
	}
	window, err := windowOrDefault(c.Window)
	if err != nil {
		return Attestation{}, err
	}
	epoch, _ := epochAt(c.Binding.Verifier, window, now)
	return Attestation{Root: c.Membership.Root, Nullifier: c.Secret.derive(epoch), Epoch: epoch, Binding: binding}, nil
}

func (c Claim) assignment(public Attestation) *circuit {
	assignment := &circuit{
		Root: public.Root.value, Nullifier: public.Nullifier.value, Epoch: public.Epoch.value, Binding: public.Binding.value,
		PrincipalID: c.Secret.principalID().value, Nonce: c.Secret.nonce.value,
		Index: c.Membership.Index, IntendedBinding: public.Binding.value,
	}
	for height, sibling := range c.Membership.Siblings {
		assignment.Siblings[height] = sibling.value
	}
	return assignment
}
