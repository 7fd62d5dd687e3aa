package authority

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// ErrInvalidPassport reports a passport that is malformed or not in force.
var ErrInvalidPassport = errors.New("invalid passport")

// Passport ties an agent's id to its key. The agent signs it itself, so it
// proves nothing until an operator enrols it.
type Passport struct {
	Version    string         `json:"version"`
	PassportID string         `json:"passportId"`
	AgentID    string         `json:"agentId"`
	Issuer     string         `json:"issuer"`
	Subject    string         `json:"subject"`
	CreatedAt  Instant        `json:"createdAt"`
	ExpiresAt  Instant        `json:"expiresAt,omitzero"`
	PublicKey  JWK            `json:"publicKeyJwk"`
	Metadata   jsontext.Value `json:"metadata,omitzero"`
}

func (Passport) optionalMembers() []string { return []string{"expiresAt", "metadata"} }

// IssuePassport has agent sign a passport for its own key. In draft, AgentID
// defaults to the agent's DID, Issuer to "local" and Subject to Issuer.
func IssuePassport(ctx context.Context, draft Passport, agent *did.Signer, now time.Time) (Signed[Passport], error) {
	if agent == nil {
		return Signed[Passport]{}, did.ErrNoProvider
	}
	draft.Version, draft.PassportID, draft.CreatedAt = Version01, NewID("passport"), InstantOf(now)
	draft.PublicKey = JWK(agent.Key())
	draft.AgentID = cmp.Or(draft.AgentID, string(agent.DID()))
	draft.Issuer = cmp.Or(draft.Issuer, "local")
	draft.Subject = cmp.Or(draft.Subject, draft.Issuer)
	if err := draft.Validate(now); err != nil {
		return Signed[Passport]{}, err
	}
	return Sign(ctx, draft, agent, draft.AgentID)
}

// ParsePassport reads a passport that an operator vouches for: bare, in its
// envelope, or under "passport" as the reference command writes it.
func ParsePassport(data []byte) (Passport, error) {
	var p Passport
	document, err := strictjson.Parse(data)
	if err == nil {
		inner := cmp.Or(document.Get("payload").Raw(), document.Get("passport").Raw(), document.Raw())
		err = strictjson.UnmarshalClosed([]byte(inner), &p)
	}
	if err != nil {
		return Passport{}, fmt.Errorf("%w: %w", ErrInvalidPassport, err)
	}
	return p, p.Validate(p.CreatedAt.Time)
}

// Validate checks that the passport is whole and in force at a time.
func (p Passport) Validate(now time.Time) error {
	switch {
	case p.Version != Version01:
		return fmt.Errorf("%w: its version is %s, not %q", ErrInvalidPassport, quote(p.Version), Version01)
	case p.PassportID == "" || p.AgentID == "" || p.Issuer == "" || p.Subject == "" || p.CreatedAt.IsZero() || p.PublicKey == JWK{}:
		return fmt.Errorf("%w: it needs passportId, agentId, issuer, subject, createdAt and publicKeyJwk", ErrInvalidPassport)
	case p.Metadata != nil && p.Metadata.Kind() != strictjson.Object:
		return fmt.Errorf("%w: its metadata is not an object", ErrInvalidPassport)
	case now.Before(p.CreatedAt.Time):
		return fmt.Errorf("%w: it is not in force until %s", ErrInvalidPassport, p.CreatedAt)
	case !p.ExpiresAt.IsZero() && now.After(p.ExpiresAt.Time):
		return fmt.Errorf("%w: it expired at %s", ErrInvalidPassport, p.ExpiresAt)
	}
	return nil
}

// JWK is a public key whose JSON is an RFC 8037 key.
type JWK did.PublicKey

type jwkMembers struct {
	KeyType string `json:"kty"`
	Curve   string `json:"crv"`
	X       string `json:"x"`
}

// MarshalJSON writes {"kty":"OKP","crv":"Ed25519","x":…}.
func (k JWK) MarshalJSON() ([]byte, error) {
	return compactJSON(jwkMembers{"OKP", signatureAlgorithm, base64.RawURLEncoding.EncodeToString(k[:])})
}

// UnmarshalJSON reads an Ed25519 key and no other.
func (k *JWK) UnmarshalJSON(data []byte) error {
	var members jwkMembers
	if err := strictjson.Unmarshal(data, &members); err != nil {
		return err
	}
	raw, err := base64.RawURLEncoding.Strict().DecodeString(members.X)
	if err != nil || len(raw) != len(k) || members.KeyType != "OKP" || members.Curve != signatureAlgorithm {
		return errors.New(`want "kty": "OKP", "crv": "Ed25519", and 32 bytes of unpadded base64url in "x"`)
	}
	*k = JWK(raw)
	return nil
}
