package envelope

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"errors"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// Message is what an envelope carries.
type Message struct {
	Type     Type
	Body     jsontext.Value // an object
	Lifetime time.Duration  // zero for DefaultLifetime
}

// Address places a message in a session.
type Address struct {
	To        did.DID
	SessionID string
	Previous  Hash // of the sender's last envelope in the session, if any
}

// Seal signs a message. Its times are kept to the millisecond.
func Seal(ctx context.Context, signer *did.Signer, address Address, message Message, now time.Time) (*Envelope, error) {
	if signer == nil {
		return nil, did.ErrNoProvider
	}
	if _, err := did.Parse(string(address.To)); err != nil {
		return nil, ErrMalformed.Errorf("to: %w", err)
	}
	body, err := strictjson.Canonical(message.Body)
	if err != nil {
		return nil, jsonFault(ErrBody, err)
	}
	issued := now.UTC().Truncate(time.Millisecond)
	e := &Envelope{
		ID: uuid.NewV4().String(), From: signer.DID(), To: address.To, SessionID: address.SessionID, Type: message.Type,
		IssuedAt: issued, ExpiresAt: issued.Add(cmp.Or(message.Lifetime, DefaultLifetime)).Truncate(time.Millisecond),
		Body: body, Previous: address.Previous,
	}
	if err := e.checkHeader(); err != nil {
		return nil, err
	}
	if err := e.sign(ctx, signer); err != nil {
		return nil, err
	}
	// The header adds bytes and a level, so a body within the limits may not fit.
	if err := strictjson.CheckLimits(e.wire); err != nil {
		return nil, jsonFault(ErrBody, err)
	}
	return e, nil
}

func (e *Envelope) sign(ctx context.Context, signer *did.Signer) error {
	before, after := e.textBeforeSignature(), []byte(`,"to":"`+e.To+`"}`)
	e.hash = hashOf(before, after)
	signature, err := signer.Sign(ctx, e.hash.signedMessage())
	if err != nil {
		return err
	}
	e.signature = [64]byte(signature)
	e.wire = base64.RawURLEncoding.AppendEncode(append(before, signatureMember...), signature)
	e.wire = append(append(e.wire, '"'), after...)
	return nil
}

// textBeforeSignature writes members in canonical order, so that the body is
// the only part to be canonicalised.
func (e *Envelope) textBeforeSignature() []byte {
	const usualHeader = 640
	out := append(make([]byte, 0, len(e.Body)+usualHeader), `{"aipVersion":"`+Version+`","body":`...)
	out = append(out, e.Body...)
	out = append(append(out, `,"envelopeId":"`...), e.ID...)
	out = e.ExpiresAt.AppendFormat(append(out, `","expiresAt":"`...), timeLayout)
	out = append(append(out, `","from":"`...), e.From...)
	out = e.IssuedAt.AppendFormat(append(out, `","issuedAt":"`...), timeLayout)
	out = append(append(out, `","messageType":"`...), e.Type...)
	out = append(out, `","previousHash":`...)
	if e.Previous == (Hash{}) {
		out = append(out, "null"...)
	} else {
		out = append(hex.AppendEncode(append(out, '"'), e.Previous[:]), '"')
	}
	return append(append(append(out, `,"sessionId":"`...), e.SessionID...), '"')
}

func jsonFault(otherwise Code, err error) error {
	if errors.Is(err, strictjson.ErrTooLarge) || errors.Is(err, strictjson.ErrTooDeep) {
		return ErrTooLarge.Errorf("%w", err)
	}
	return otherwise.Errorf("%w", err)
}
