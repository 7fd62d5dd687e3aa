package envelope

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"strings"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// Unverified is a well-formed envelope that anyone may have written. It serves
// only to find the session and the sender with which to open it.
type Unverified Envelope

// Open checks an envelope's form, addresses, signature and times. It keeps no
// state, so it cannot notice a replay; a Channel does.
func Open(data []byte, sender *did.Verifier, recipient did.DID, now time.Time) (*Envelope, error) {
	claimed, err := Parse(data)
	if err != nil {
		return nil, err
	}
	return claimed.Open(sender, recipient, now)
}

// Open is the function Open, for an envelope that is already parsed.
func (u *Unverified) Open(sender *did.Verifier, recipient did.DID, now time.Time) (*Envelope, error) {
	if sender == nil || u.From != sender.Record().DID {
		return nil, ErrWrongSender.Errorf("the envelope is from %s", u.From)
	}
	if u.To != recipient {
		return nil, ErrWrongRecipient.Errorf("the envelope is for %s", u.To)
	}
	switch err := sender.Verify(u.hash.signedMessage(), u.signature[:], now); {
	case errors.Is(err, did.ErrRevoked) || errors.Is(err, did.ErrExpired):
		return nil, ErrKeyRetired.Errorf("%w", err)
	case err != nil:
		return nil, ErrSignature.Errorf("%w", err)
	case u.IssuedAt.After(now.Add(MaxSkew)):
		return nil, ErrFutureDated.Errorf("it is dated %v ahead; check both clocks", u.IssuedAt.Sub(now))
	case !now.Before(u.ExpiresAt):
		return nil, ErrExpired.Errorf("it expired at %s", u.ExpiresAt.Format(time.RFC3339))
	}
	return (*Envelope)(u), nil
}

// The members of an envelope, in canonical order.
const (
	atVersion = iota
	atBody
	atID
	atExpires
	atFrom
	atIssued
	atType
	atPrevious
	atSession
	atSignature
	atTo
	memberCount
)

var memberNames = [memberCount]string{
	"aipVersion", "body", "envelopeId", "expiresAt", "from", "issuedAt", "messageType", "previousHash", "sessionId", "signature", "to",
}

type members [memberCount]strictjson.Value

// Parse checks an envelope's form, and nothing else.
func Parse(data []byte) (*Unverified, error) {
	wire, object, err := strictjson.ParseCanonical(data)
	if err != nil {
		return nil, jsonFault(ErrMalformed, err)
	}
	var m members
	if err := m.split(object); err != nil {
		// Another version has other members, and is the likelier cause.
		if version := object.Get("aipVersion"); version.Kind() != strictjson.Absent && version.Text() != Version {
			return nil, ErrVersion.Errorf("aipVersion is %.20q, and only %s is read", version.Text(), Version)
		}
		return nil, err
	}
	e := &Envelope{wire: wire, Body: wire[m[atBody].Offset():end(m[atBody]):end(m[atBody])]}
	if err := e.fill(&m); err != nil {
		return nil, err
	}
	e.hash = hashOf(wire[:end(m[atSession])], wire[end(m[atSignature]):])
	return (*Unverified)(e), nil
}

func end(v strictjson.Value) int { return v.Offset() + len(v.Raw()) }

func (m *members) split(object strictjson.Value) error {
	next := 0
	for name, value := range object.Members() {
		if next == memberCount || name < memberNames[next] {
			return ErrMalformed.Errorf("unknown member %.64q", name)
		}
		if name != memberNames[next] {
			break
		}
		if next != atBody && next != atPrevious && value.Kind() != strictjson.String {
			return ErrMalformed.Errorf("%s must be a string", name)
		}
		m[next] = value
		next++
	}
	if next < memberCount {
		return ErrMalformed.Errorf("%s is missing", memberNames[next])
	}
	if m[atVersion].Text() != Version {
		return ErrVersion
	}
	return nil
}

func (e *Envelope) fill(m *members) (err error) {
	// Copies, so that keeping an id does not keep the whole envelope.
	text := func(at int) string { return strings.Clone(m[at].Text()) }
	e.ID, e.SessionID, e.Type = text(atID), text(atSession), Type(text(atType))
	e.From, e.To = did.DID(text(atFrom)), did.DID(text(atTo))
	if e.IssuedAt, err = time.Parse(time.RFC3339, m[atIssued].Text()); err != nil {
		return ErrMalformed.Errorf("issuedAt is not an RFC 3339 time")
	}
	if e.ExpiresAt, err = time.Parse(time.RFC3339, m[atExpires].Text()); err != nil {
		return ErrMalformed.Errorf("expiresAt is not an RFC 3339 time")
	}
	if !e.Previous.read(m[atPrevious]) {
		return ErrMalformed.Errorf("previousHash is neither null nor a hash in lowercase hexadecimal")
	}
	if !e.readSignature(m[atSignature].Text()) {
		return ErrMalformed.Errorf("signature is not 64 bytes in unpadded base64url")
	}
	return e.checkHeader()
}

func (h *Hash) read(value strictjson.Value) bool {
	if value.Kind() != strictjson.String {
		return value.Kind() == strictjson.Null
	}
	text := value.Text()
	if len(text) != hex.EncodedLen(len(h)) || strings.ContainsAny(text, "ABCDEF") {
		return false
	}
	_, err := hex.Decode(h[:], []byte(text))
	return err == nil && *h != Hash{}
}

func (e *Envelope) readSignature(text string) bool {
	if len(text) != base64.RawURLEncoding.EncodedLen(len(e.signature)) {
		return false
	}
	n, err := base64.RawURLEncoding.Strict().Decode(e.signature[:], []byte(text))
	return err == nil && n == len(e.signature)
}
