package control

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// Role is a right that a token grants within its tenant.
type Role string

// The roles. An agent needs none.
const (
	PolicyAdmin   Role = "policy-admin"   // writes and activates policies
	ContractAdmin Role = "contract-admin" // issues contracts
	SecurityAdmin Role = "security-admin" // revokes contracts, and reads all that an Auditor does
	Approver      Role = "approver"       // lists and decides approvals
	Auditor       Role = "auditor"        // reads events and the log
)

// Principal is who a token speaks for.
type Principal struct {
	Tenant  string `json:"tenant_id"`
	Subject string `json:"sub"`
	Roles   []Role `json:"roles"`
}

func (p Principal) hasAny(roles []Role) bool {
	return slices.ContainsFunc(roles, func(role Role) bool { return slices.Contains(p.Roles, role) })
}

// Authenticator says who a bearer token speaks for. It refuses a token with an
// *Error. Any other error means that it cannot tell, and the caller gets a 503.
type Authenticator interface {
	Authenticate(ctx context.Context, token string, now time.Time) (Principal, error)
}

// KeySet checks the signature of a compact JWS and returns its payload. The
// error is did.ErrSignature if no trusted key signed it.
type KeySet interface {
	VerifySignature(ctx context.Context, token string, now time.Time) (payload []byte, err error)
}

const (
	clockSkew    = time.Minute
	longestToken = 16 << 10
	longestName  = 256 // of a tenant, subject, agent, policy, receipt or correlation id

	// A busy agent sends one token many times, and its signature is checked this often.
	signatureMemory = 30 * time.Second
	tokensKept      = 10_000
)

// NewAuthenticator accepts the JWTs of one issuer, for one audience.
func NewAuthenticator(issuer, audience string, keys KeySet) (Authenticator, error) {
	if issuer == "" || audience == "" || keys == nil {
		return nil, errors.New("an authenticator needs an issuer, an audience and a key set")
	}
	return &jwtAuthenticator{issuer, audience, keys, newCache[[sha256.Size]byte, *claims](tokensKept)}, nil
}

type jwtAuthenticator struct {
	issuer, audience string
	keys             KeySet
	verified         *cache[[sha256.Size]byte, *claims]
}

type claims struct {
	Principal
	Issuer    string   `json:"iss"`
	Audience  audience `json:"aud"`
	Expires   *float64 `json:"exp"`
	NotBefore float64  `json:"nbf,omitzero"`

	verifiedAt time.Time
}

// audience is one string or a list of them.
type audience []string

func (a *audience) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	return strictjson.Unmarshal(data, (*[]string)(a))
}

func (a *jwtAuthenticator) Authenticate(ctx context.Context, token string, now time.Time) (_ Principal, err error) {
	digest := sha256.Sum256([]byte(token))
	c, seen := a.verified.get(digest)
	if !seen || now.Sub(c.verifiedAt).Abs() > signatureMemory {
		if c, err = a.verify(ctx, token, now); err != nil {
			return Principal{}, err
		}
		a.verified.put(digest, c, 1)
	}
	switch {
	case float64(now.Add(-clockSkew).Unix()) >= *c.Expires:
		return Principal{}, unauthorized("jwt_expired")
	case float64(now.Add(clockSkew).Unix()) < c.NotBefore:
		return Principal{}, unauthorized("jwt_not_yet_valid")
	}
	return Principal{c.Tenant, c.Subject, slices.Clone(c.Roles)}, nil
}

func (a *jwtAuthenticator) verify(ctx context.Context, token string, now time.Time) (*claims, error) {
	if err := checkHeader(token); err != nil {
		return nil, err
	}
	payload, err := a.keys.VerifySignature(ctx, token, now)
	if errors.Is(err, did.ErrSignature) {
		return nil, unauthorized("jwt_signature_invalid")
	}
	if err != nil {
		return nil, err
	}
	c := &claims{verifiedAt: now}
	switch {
	case strictjson.Unmarshal(payload, c) != nil:
		return nil, unauthorized("jwt_claims_invalid")
	case c.Issuer != a.issuer:
		return nil, unauthorized("jwt_issuer_invalid")
	case !slices.Contains(c.Audience, a.audience):
		return nil, unauthorized("jwt_audience_invalid")
	case c.Expires == nil:
		return nil, unauthorized("jwt_expiry_required")
	case !isName(c.Subject):
		return nil, unauthorized("jwt_subject_required")
	case !isName(c.Tenant):
		return nil, unauthorized("jwt_tenant_required")
	}
	return c, nil
}

func isName(text string) bool {
	return strings.TrimSpace(text) != "" && len(text) <= longestName && utf8.ValidString(text)
}

// isID reports whether text can also be a segment of a URL's path.
func isID(text string) bool { return isName(text) && text != "." && text != ".." }

type tokenHeader struct {
	Algorithm string   `json:"alg"`
	KeyID     string   `json:"kid"`
	Type      string   `json:"typ"`
	Critical  []string `json:"crit,omitzero"`
}

func checkHeader(token string) error {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 || len(token) > longestToken || strings.ContainsAny(token, "\r\n") { // base64 skips line ends
		return unauthorized("jwt_malformed")
	}
	var decoded [3][]byte
	for i, part := range parts {
		var err error
		if decoded[i], err = base64.RawURLEncoding.Strict().DecodeString(part); err != nil {
			return unauthorized("jwt_malformed")
		}
	}
	var header tokenHeader
	switch {
	case strictjson.Unmarshal(decoded[0], &header) != nil || header.Critical != nil:
		return unauthorized("jwt_malformed")
	case !slices.Contains([]string{"RS256", "RS384", "RS512", "ES256", "ES384", "ES512", "EdDSA"}, header.Algorithm):
		return unauthorized("jwt_algorithm_unsupported")
	case !slices.Contains([]string{"", "jwt", "at+jwt", "application/at+jwt"}, strings.ToLower(header.Type)):
		return unauthorized("jwt_type_invalid")
	case header.KeyID == "":
		return unauthorized("jwt_kid_required")
	}
	return nil
}
