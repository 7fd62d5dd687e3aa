package envelope

import "strings"

// Code is an entry of AIP's error registry, and an error itself. Codes from 101
// are Ambit's own.
type Code string

// AIP's own codes.
const (
	ErrOfferExpired       Code = "AIP_ERR_001"
	ErrCapabilityMismatch Code = "AIP_ERR_021"
)

// Faults of an envelope.
const (
	ErrMalformed      Code = "AIP_ERR_101"
	ErrVersion        Code = "AIP_ERR_102"
	ErrTooLarge       Code = "AIP_ERR_103"
	ErrWrongSender    Code = "AIP_ERR_104"
	ErrWrongRecipient Code = "AIP_ERR_105"
	ErrSignature      Code = "AIP_ERR_106"
	ErrKeyRetired     Code = "AIP_ERR_107"
	ErrIdentity       Code = "AIP_ERR_108"
	ErrExpired        Code = "AIP_ERR_109"
	ErrFutureDated    Code = "AIP_ERR_110"
	ErrReplay         Code = "AIP_ERR_111"
	ErrGap            Code = "AIP_ERR_112"
	ErrFork           Code = "AIP_ERR_113"
	ErrBody           Code = "AIP_ERR_114"
)

// Faults of a session.
const (
	ErrUnknownSession Code = "AIP_ERR_120"
	ErrSessionExpired Code = "AIP_ERR_121"
	ErrSessionClosed  Code = "AIP_ERR_122"
	ErrUnexpected     Code = "AIP_ERR_123"
	ErrTermsMismatch  Code = "AIP_ERR_124"
	ErrTrustTooLow    Code = "AIP_ERR_125"
	ErrCardRequired   Code = "AIP_ERR_126"
	ErrIncoherent     Code = "AIP_ERR_127"
	ErrBusy           Code = "AIP_ERR_128"
)

// Faults of a task.
const (
	ErrCapability    Code = "AIP_ERR_130"
	ErrNotAgreed     Code = "AIP_ERR_131"
	ErrUnknownTask   Code = "AIP_ERR_132"
	ErrIllegalMove   Code = "AIP_ERR_133"
	ErrTaskFailed    Code = "AIP_ERR_134"
	ErrTaskCancelled Code = "AIP_ERR_135"
)

// Faults of an attestation.
const (
	ErrAttestation    Code = "AIP_ERR_140"
	ErrKeyMismatch    Code = "AIP_ERR_141"
	ErrUntrustedRoot  Code = "AIP_ERR_142"
	ErrWrongEpoch     Code = "AIP_ERR_143"
	ErrWrongBinding   Code = "AIP_ERR_144"
	ErrInvalidProof   Code = "AIP_ERR_145"
	ErrNullifierSpent Code = "AIP_ERR_146"
)

// ErrInternal is a failure on the receiver's side, such as of its store or log.
const ErrInternal Code = "AIP_ERR_199"

var registry = [...]struct {
	code Code
	name string
}{
	{ErrOfferExpired, "HANDSHAKE_OFFER_EXPIRED"},
	{ErrCapabilityMismatch, "CAPABILITY_VECTOR_MISMATCH"},
	{ErrMalformed, "ENVELOPE_MALFORMED"},
	{ErrVersion, "VERSION_UNSUPPORTED"},
	{ErrTooLarge, "ENVELOPE_TOO_LARGE"},
	{ErrWrongSender, "WRONG_SENDER"},
	{ErrWrongRecipient, "WRONG_RECIPIENT"},
	{ErrSignature, "SIGNATURE_INVALID"},
	{ErrKeyRetired, "KEY_RETIRED"},
	{ErrIdentity, "IDENTITY_INVALID"},
	{ErrExpired, "ENVELOPE_EXPIRED"},
	{ErrFutureDated, "ENVELOPE_FUTURE_DATED"},
	{ErrReplay, "ENVELOPE_REPLAYED"},
	{ErrGap, "CHAIN_GAP"},
	{ErrFork, "CHAIN_FORK"},
	{ErrBody, "BODY_MALFORMED"},
	{ErrUnknownSession, "SESSION_UNKNOWN"},
	{ErrSessionExpired, "SESSION_EXPIRED"},
	{ErrSessionClosed, "SESSION_CLOSED"},
	{ErrUnexpected, "MESSAGE_UNEXPECTED"},
	{ErrTermsMismatch, "TERMS_MISMATCH"},
	{ErrTrustTooLow, "TRUST_TOO_LOW"},
	{ErrCardRequired, "CARD_REQUIRED"},
	{ErrIncoherent, "VALUES_INCOHERENT"},
	{ErrBusy, "LIMIT_REACHED"},
	{ErrCapability, "CAPABILITY_MALFORMED"},
	{ErrNotAgreed, "CAPABILITY_NOT_AGREED"},
	{ErrUnknownTask, "TASK_UNKNOWN"},
	{ErrIllegalMove, "WORKFLOW_ILLEGAL_MOVE"},
	{ErrTaskFailed, "TASK_FAILED"},
	{ErrTaskCancelled, "TASK_CANCELLED"},
	{ErrAttestation, "ATTESTATION_MALFORMED"},
	{ErrKeyMismatch, "VERIFYING_KEY_MISMATCH"},
	{ErrUntrustedRoot, "UNTRUSTED_ROOT"},
	{ErrWrongEpoch, "WRONG_EPOCH"},
	{ErrWrongBinding, "WRONG_BINDING"},
	{ErrInvalidProof, "PROOF_INVALID"},
	{ErrNullifierSpent, "NULLIFIER_SPENT"},
	{ErrInternal, "INTERNAL_ERROR"},
}

// Name is the code's name, such as "ENVELOPE_EXPIRED", or empty if it is unknown.
func (c Code) Name() string {
	for _, entry := range registry {
		if entry.code == c {
			return entry.name
		}
	}
	return ""
}

// CodeNamed finds a code by its name.
func CodeNamed(name string) (code Code, found bool) {
	for _, entry := range registry {
		if entry.name == name {
			return entry.code, true
		}
	}
	return "", false
}

func (c Code) Error() string { return strings.TrimSpace(string(c) + " " + c.Name()) }
