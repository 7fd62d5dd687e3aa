package envelope

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"time"

	"github.com/ambit/ambit/did"
)

// Version is the one version of AIP that is read and written.
const Version = "1.1.0"

// The limits on an envelope's times.
const (
	DefaultLifetime = 5 * time.Minute
	MaxLifetime     = 24 * time.Hour
	MaxSkew         = 30 * time.Second // how far ahead the sender's clock may be
)

const (
	hashDomain      = "aip/" + Version + " envelope\n"
	signatureDomain = "aip/" + Version + " envelope signature\n"
	signatureMember = `,"signature":"`
)

// Type is an envelope's messageType.
type Type string

// The kinds of envelope in an established session.
const (
	TypeTask   Type = "TASK"
	TypeResult Type = "RESULT"
	TypeError  Type = "ERROR"
)

// Hash identifies an envelope. The zero Hash stands for none.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// Envelope is a message that was sealed here, or whose signature has verified.
// Treat it as read-only.
type Envelope struct {
	ID        string
	From, To  did.DID
	SessionID string
	Type      Type
	IssuedAt  time.Time
	ExpiresAt time.Time
	Body      jsontext.Value // in RFC 8785 form
	Previous  Hash

	hash      Hash
	signature [64]byte
	wire      []byte
}

// Bytes is the envelope's JSON, in RFC 8785 form, to send or to keep as evidence.
func (e *Envelope) Bytes() []byte { return e.wire }

// MarshalJSON is Bytes.
func (e *Envelope) MarshalJSON() ([]byte, error) { return e.wire, nil }

// Hash covers everything but the signature.
func (e *Envelope) Hash() Hash { return e.hash }

// hashOf hashes the text on either side of the signature member.
func hashOf(before, after []byte) (hash Hash) {
	digest := sha256.New()
	digest.Write([]byte(hashDomain))
	digest.Write(before)
	digest.Write(after)
	digest.Sum(hash[:0])
	return hash
}

func (h Hash) signedMessage() []byte {
	return append(append(make([]byte, 0, len(signatureDomain)+len(h)), signatureDomain...), h[:]...)
}

// checkHeader also ensures that no text in the header needs escaping in JSON.
func (e *Envelope) checkHeader() error {
	lifetime := e.ExpiresAt.Sub(e.IssuedAt)
	switch {
	case !isID(e.ID) || !isID(e.SessionID):
		return ErrMalformed.Errorf("envelopeId and sessionId are 1 to 128 letters, digits and ._:-")
	case !isWord(string(e.Type), 64, func(c byte) bool { return isUpper(c) || isDigit(c) || c == '_' }):
		return ErrMalformed.Errorf("messageType is 1 to 64 capital letters, digits and underscores")
	case !isID(string(e.From)) || !isID(string(e.To)):
		return ErrMalformed.Errorf("from and to are DIDs")
	case lifetime <= 0 || lifetime > MaxLifetime:
		return ErrMalformed.Errorf("expiresAt must follow issuedAt, by at most %v", MaxLifetime)
	case e.Body.Kind() != '{':
		return ErrMalformed.Errorf("body must be an object")
	}
	return nil
}

func isID(text string) bool {
	return isWord(text, 128, func(c byte) bool {
		return isLower(c) || isDigit(c) || isUpper(c) || c == '-' || c == ':' || c == '_' || c == '.'
	})
}

func isWord(text string, longest int, allowed func(byte) bool) bool {
	for i := range len(text) {
		if !allowed(text[i]) {
			return false
		}
	}
	return text != "" && len(text) <= longest
}

func isLower(c byte) bool { return c >= 'a' && c <= 'z' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }
func isDigit(c byte) bool { return c >= '0' && c <= '9' }
