package attest

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	groth16 "github.com/consensys/gnark/backend/groth16/bn254"
)

// Pin is the SHA-256 of a verifying key's file.
type Pin [sha256.Size]byte

func (p Pin) String() string { return hex.EncodeToString(p[:]) }

// MarshalText writes the pin in hexadecimal.
func (p Pin) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads 64 lowercase hexadecimal digits.
func (p *Pin) UnmarshalText(text []byte) error { return decodeHex(p[:], text) }

// VerifyingKey checks proofs.
type VerifyingKey struct {
	key groth16.VerifyingKey
	pin Pin
}

// ProvingKey makes proofs. It is no secret: every member gets the same one.
type ProvingKey struct {
	key       groth16.ProvingKey
	verifying *VerifyingKey
}

// Setup makes keys on this machine. Whoever runs it could forge proofs under
// them, so it suits a verifier that makes keys for its own use. Keys for several
// verifiers come from a Ceremony.
func Setup(ctx context.Context) (*ProvingKey, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var proving groth16.ProvingKey
	var verifying groth16.VerifyingKey
	if err := groth16.Setup(constraints(), &proving, &verifying); err != nil {
		return nil, err
	}
	return newProvingKey(&proving, &verifying), nil
}

func newProvingKey(proving *groth16.ProvingKey, verifying *groth16.VerifyingKey) *ProvingKey {
	pinned := &VerifyingKey{key: *verifying}
	pinned.pin = sha256.Sum256(pinned.Bytes())
	return &ProvingKey{*proving, pinned}
}

// Pin identifies the key.
func (k *VerifyingKey) Pin() Pin { return k.pin }

// Bytes is the key's file.
func (k *VerifyingKey) Bytes() []byte {
	g1, g2 := &k.key.G1, &k.key.G2
	out := appendG1([]byte(verifyingKeyFormat+"\n"), g1.Alpha, g1.Beta, g1.Delta)
	return appendG1(appendG2(out, g2.Beta, g2.Gamma, g2.Delta), g1.K...)
}

const verifyingKeySize = len(verifyingKeyFormat) + 1 + (3+1+publicInputs)*g1Size + 3*g2Size

// ParseVerifyingKey reads a key's file, which must have the pin that the caller
// got from the set-up or the ceremony.
func ParseVerifyingKey(data []byte, pin Pin) (*VerifyingKey, error) {
	points, err := cutFormatLine(data, verifyingKeyFormat)
	if err != nil {
		return nil, err
	}
	if got := Pin(sha256.Sum256(data)); got != pin {
		return nil, fmt.Errorf("%w: its SHA-256 is %s, and the pin is %s", ErrKeyMismatch, got, pin)
	}
	parsed := &VerifyingKey{pin: pin}
	r, g1, g2 := pointReader{data: points}, &parsed.key.G1, &parsed.key.G2
	g1.Alpha, g1.Beta, g1.Delta = r.finiteG1(), r.finiteG1(), r.finiteG1()
	g2.Beta, g2.Gamma, g2.Delta = r.finiteG2(), r.finiteG2(), r.finiteG2()
	for range 1 + publicInputs {
		g1.K = append(g1.K, r.finiteG1())
	}
	r.require(g2.Beta.IsInSubGroup() && g2.Gamma.IsInSubGroup() && g2.Delta.IsInSubGroup(), "a point is outside its group")
	r.require(g2.Gamma.X != g2.Delta.X, "γ equals ±δ, so anyone could forge proofs")
	if err := r.finish(); err != nil {
		return nil, err
	}
	if err := parsed.key.Precompute(); err != nil {
		return nil, err
	}
	return parsed, nil
}

// VerifyingKey is the key under which this one's proofs verify.
func (k *ProvingKey) VerifyingKey() *VerifyingKey { return k.verifying }

// Bytes is the key's file.
func (k *ProvingKey) Bytes() []byte {
	out := append([]byte(provingKeyFormat+"\n"), k.verifying.Bytes()...)
	out = appendFlags(appendFlags(out, k.key.InfinityA), k.key.InfinityB)
	g1 := &k.key.G1
	out = appendG1(appendG1(out, g1.A...), g1.B...)
	out = appendG1(appendG1(out, g1.Z...), g1.K...)
	return appendG2(out, k.key.G2.B...)
}

// ParseProvingKey reads a key's file. It may come from the verifier: Prove
// releases only proofs that verify, whose points say nothing about the member.
func ParseProvingKey(data []byte) (*ProvingKey, error) {
	rest, err := cutFormatLine(data, provingKeyFormat)
	if err != nil {
		return nil, err
	}
	embedded := rest[:min(len(rest), verifyingKeySize)]
	verifying, err := ParseVerifyingKey(embedded, sha256.Sum256(embedded))
	if err != nil {
		return nil, err
	}
	parsed, system := &ProvingKey{verifying: verifying}, constraints()
	r, key, shared := pointReader{data: rest[len(embedded):]}, &parsed.key, &verifying.key
	key.Domain = *fft.NewDomain(uint64(domainSize(system)))
	key.G1.Alpha, key.G1.Beta, key.G1.Delta = shared.G1.Alpha, shared.G1.Beta, shared.G1.Delta
	key.G2.Beta, key.G2.Delta = shared.G2.Beta, shared.G2.Delta

	wires := system.GetNbPublicVariables() + privateWires(system)
	key.InfinityA, key.NbInfinityA = readFlags(&r, wires)
	key.InfinityB, key.NbInfinityB = readFlags(&r, wires)
	key.G1.A = r.g1List(wires - int(key.NbInfinityA))
	key.G1.B = r.g1List(wires - int(key.NbInfinityB))
	key.G1.Z = r.g1List(domainSize(system) - 1)
	key.G1.K = r.g1List(privateWires(system))
	key.G2.B = r.g2List(len(key.G1.B))
	if err := r.finish(); err != nil {
		return nil, err
	}
	return parsed, nil
}

func appendFlags(out []byte, flags []bool) []byte {
	for _, flag := range flags {
		out = append(out, 0)
		if flag {
			out[len(out)-1] = 1
		}
	}
	return out
}

func readFlags(r *pointReader, n int) (flags []bool, set uint64) {
	flags = make([]bool, n)
	for i, flag := range r.take(n) {
		r.require(flag <= 1, "a flag is neither 0 nor 1")
		if flags[i] = flag == 1; flags[i] {
			set++
		}
	}
	return flags, set
}
