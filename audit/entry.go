package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
)

// Format is the version of the entries that this release writes and reads.
const Format = "ambit-log/1"

const (
	aipVersion      = "1.1.0"
	hashDomain      = Format + " entry\n"
	signatureDomain = Format + " signature\n"

	// A line ends with signatureStart, the encoded signature and signatureEnd.
	signatureStart   = `,"signature":"`
	encodedSignature = 86
	signatureEnd     = `"}`
	signatureLength  = len(signatureStart) + encodedSignature + len(signatureEnd)
)

// The event types that the log writes itself, and that no caller may.
const (
	EventKeyRotated   = "KEY_ROTATED" // its payload is the did.Record after the rotation
	EventLogRecovered = "LOG_RECOVERED"
)

// Event is something to record.
type Event struct {
	Type, Session, Summary string
	At                     time.Time      // the present, if zero
	Payload                jsontext.Value // {}, if empty
}

// Entry is an event as the log holds it.
type Entry struct {
	Format       string         `json:"format"`
	AIPVersion   string         `json:"aipVersion"`
	ID           string         `json:"entryId"`
	Sequence     int64          `json:"sequence"` // from 1, and so its line in a whole log
	Type         string         `json:"eventType"`
	Session      string         `json:"sessionId"`
	Summary      string         `json:"summary"`
	At           time.Time      `json:"issuedAt"`
	Payload      jsontext.Value `json:"payload"`
	AgentType    string         `json:"actorAgentType"`
	Signer       did.DID        `json:"signer"`
	Rotations    int            `json:"rotations"` // how many came before the key that signed
	PreviousHash *Hash          `json:"previousHash"`
	Signature    string         `json:"signature"`

	Line []byte `json:"-"` // as written, without its newline
}

// Hash identifies an entry. Its text form is lowercase hexadecimal.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(h)) {
		return errors.New("want a hash of 64 hexadecimal digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// Head is the end of a chain. The zero Head is that of an empty one.
type Head struct {
	Size      int64 `json:"size"`
	Hash      Hash  `json:"hash"` // of the last entry
	Rotations int   `json:"rotations"`
}

// hashEntry hashes an entry's text up to its signature, given in parts.
func hashEntry(parts ...[]byte) (hash Hash) {
	digest := sha256.New()
	digest.Write([]byte(hashDomain))
	for _, part := range parts {
		digest.Write(part)
	}
	digest.Write([]byte("}"))
	digest.Sum(hash[:0])
	return hash
}

func signedMessage(hash Hash) []byte {
	return append(append(make([]byte, 0, len(signatureDomain)+len(hash)), signatureDomain...), hash[:]...)
}

// splitSignature returns the hash of a line and the signature that it ends with.
func splitSignature(line []byte) (Hash, []byte, error) {
	cut := max(len(line)-signatureLength, 0)
	encoded, starts := bytes.CutPrefix(line[cut:], []byte(signatureStart))
	encoded, ends := bytes.CutSuffix(encoded, []byte(signatureEnd))
	signature, err := base64.RawURLEncoding.Strict().AppendDecode(nil, encoded)
	if !starts || !ends || err != nil {
		return Hash{}, nil, fmt.Errorf("%w: it does not end with its signature, so that was removed or the line was reformatted", ErrAltered)
	}
	return hashEntry(line[:cut]), signature, nil
}
