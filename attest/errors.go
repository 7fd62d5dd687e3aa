package attest

import (
	"errors"
	"fmt"
)

// Why an attestation is refused.
const (
	ErrMalformed     = fault("ATTESTATION_MALFORMED")
	ErrKeyMismatch   = fault("VERIFYING_KEY_MISMATCH")
	ErrUntrustedRoot = fault("UNTRUSTED_ROOT")
	ErrWrongEpoch    = fault("WRONG_EPOCH")
	ErrWrongBinding  = fault("WRONG_BINDING")
	ErrInvalidProof  = fault("PROOF_INVALID")
	ErrSpent         = fault("NULLIFIER_SPENT")
)

// Faults of members, trees and ceremonies.
var (
	ErrNotMember     = errors.New("not a member of the tree")
	ErrAlreadyMember = errors.New("already a member of the tree")
	ErrTreeFull      = fmt.Errorf("a tree holds at most %d members", Capacity)
	ErrTranscript    = errors.New("the transcript does not verify")
)

type fault string

// FaultName is the fault's name in AIP's error registry.
func (f fault) FaultName() string { return string(f) }

func (f fault) Error() string {
	switch f {
	case ErrKeyMismatch:
		return "not the pinned verifying key"
	case ErrUntrustedRoot:
		return "the root belongs to no trusted issuer"
	case ErrWrongEpoch:
		return "the proof is for another verifier or time window"
	case ErrWrongBinding:
		return "the proof is for another presenter or session"
	case ErrInvalidProof:
		return "the proof does not verify"
	case ErrSpent:
		return "the nullifier is already spent: a member attests once to a verifier in each time window"
	default:
		return "malformed"
	}
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrMalformed, fmt.Errorf(format, args...))
}
