package attest

import (
	"encoding/hex"
	"encoding/json/v2"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
)

// Attestation is a proof with its public inputs. Until a Verifier has accepted
// it, each field is only a claim.
type Attestation struct {
	Key       Pin     `json:"verifyingKey"`
	Root      Element `json:"commitmentRoot"`
	Nullifier Element `json:"nullifier"`
	Epoch     Element `json:"epoch"`
	Binding   Element `json:"binding"`
	Proof     Proof   `json:"proof"`
}

type attestationFields Attestation // without the methods

type attestationFile struct {
	Format  string `json:"format"`
	Circuit string `json:"circuit"`
	attestationFields
}

// ParseAttestation reads an attestation's JSON.
func ParseAttestation(data []byte) (Attestation, error) {
	var file attestationFile
	err := readDocument(data, attestationFormat, &file, "verifyingKey", "commitmentRoot", "nullifier", "epoch", "binding", "proof")
	if err != nil {
		return Attestation{}, err
	}
	if err := checkCircuit(file.Circuit); err != nil {
		return Attestation{}, err
	}
	return Attestation(file.attestationFields), nil
}

func checkCircuit(name string) error {
	if name != Circuit {
		return malformed("the circuit is %.60q, and this release has %q", name, Circuit)
	}
	return nil
}

// MarshalJSON writes what ParseAttestation reads.
func (a Attestation) MarshalJSON() ([]byte, error) {
	return json.Marshal(attestationFile{attestationFormat, Circuit, attestationFields(a)})
}

// UnmarshalJSON is ParseAttestation.
func (a *Attestation) UnmarshalJSON(data []byte) (err error) {
	*a, err = ParseAttestation(data)
	return err
}

func (k *VerifyingKey) checkProof(a *Attestation) error {
	proof, err := a.Proof.points()
	if err != nil {
		return err
	}
	if groth16.Verify(proof, &k.key, fr.Vector{a.Root.value, a.Nullifier.value, a.Epoch.value, a.Binding.value}) != nil {
		return ErrInvalidProof
	}
	return nil
}

// Proof is the three points of a Groth16 proof.
type Proof [2*g1Size + g2Size]byte

// MarshalText writes the proof in hexadecimal.
func (p Proof) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, p[:]), nil }

// UnmarshalText reads lowercase hexadecimal.
func (p *Proof) UnmarshalText(text []byte) error { return decodeHex(p[:], text) }

func (p *Proof) points() (*groth16.Proof, error) {
	r := pointReader{data: p[:]}
	proof := &groth16.Proof{Ar: r.finiteG1(), Bs: r.finiteG2(), Krs: r.finiteG1()}
	return proof, r.finish()
}
