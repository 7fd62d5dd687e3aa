// Package attest proves that an issuer vouches for the principal behind an
// agent, without saying which principal it is. Proofs are Groth16 on BN254.
//
// A member makes a [Secret] and gives the issuer only its commitment. The issuer
// keeps commitments in a [Tree], publishes the root, and hands each member a
// [Membership]. The member calls [ProvingKey.Prove]; a [Verifier] checks the
// [Attestation] against the roots it trusts and a pinned key, and spends its
// nullifier. Keys come from [Setup] or a [Ceremony]; none ships with the package,
// since whoever made it could forge proofs.
//
// Importing the package turns off gnark's logger, which otherwise writes to
// standard output. A program that wants it can set it again.
//
// # Hashes
//
// Values are elements of BN254's scalar field, of order r. In JSON an element is
// 64 lowercase hexadecimal digits, big-endian and below r.
//
// H(a, b) is P(a, b)[1] + b, where P is the Poseidon2 permutation of width 2 and
// degree 5, with 8 full and 56 partial rounds and gnark-crypto's round constants.
//
// F(s1, s2, ...) is SHA-256 over the strings, each preceded by its length in
// bytes as a big-endian uint64, read as a big-endian number modulo r.
//
//	principalId = F("aip-attest-v1/principal", the principal's name)
//	secret      = H(principalId, nonce)
//	commitment  = H(secret, 0)
//	epoch       = F("aip-attest-v1/epoch", verifier, window start, window length)
//	nullifier   = H(secret, epoch)
//	binding     = F("aip-attest-v1/binding", verifier, presenter, session)
//
// A window's length and start are decimal seconds. The start counts from 1970
// and is a multiple of the length.
//
// # The circuit
//
// The tree has depth 20. A leaf is a commitment, or 0 if vacant, and a node is
// H(left, right). Bit i of a leaf's index says that its ancestor at height i is a
// right child.
//
// The public inputs are, in order, commitmentRoot, nullifier, epoch and binding.
// The private inputs are principalId, nonce, the index, the 20 siblings, and the
// binding that the prover intends. The circuit recomputes root and nullifier and
// compares both bindings. It also squares each public input in a constraint of
// its own, without which Groth16 would let a proof be moved to other inputs.
//
// # Bytes
//
// A point is uncompressed and big-endian: X, Y in G1, and X.A1, X.A0, Y.A1, Y.A0
// in G2, each coordinate 32 bytes and below the base field's order. Zeros stand
// for infinity, which only the lists of a proving key may hold. Subscripts below
// give the group.
//
//	proof          A₁ B₂ C₁
//	verifying key  "ambit-attest-verifying-key/1\n" α₁ β₁ δ₁ β₂ γ₂ δ₂ and five K₁
//	proving key    "ambit-attest-proving-key/1\n", the verifying key's file, a byte
//	               for each wire that is 1 if its A is infinity and left out, the
//	               same for B, then the lists A₁ B₁ Z₁ K₁ B₂ in gnark's order
//	tree           "ambit-attest-tree/1\n", the number of leaves as a big-endian
//	               uint32, each level from the leaves up, and SHA-256 of all that
//
// The circuit fixes the length of every list in a key. A verifying key's pin is
// the SHA-256 of its file. A proof (A, B, C) of inputs x1..x4 is valid if
//
//	e(A, B) = e(α, β) · e(K0 + x1·K1 + ... + x4·K4, γ) · e(C, δ)
//
// The JSON documents have schemas in schemas/aip.
package attest
