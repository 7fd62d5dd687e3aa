package control

import (
	"context"
	"encoding/base64"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/did"
)

const localAudience = "ambit-control-plane"

// MintToken signs a token that a LocalAuthenticator of the signer accepts. Give
// the signer no other job: whoever holds it holds every role in every tenant.
func MintToken(ctx context.Context, signer *did.Signer, principal Principal, expires time.Time) (string, error) {
	if signer == nil {
		return "", did.ErrNoProvider
	}
	if !isName(principal.Tenant) || !isName(principal.Subject) {
		return "", fmt.Errorf("a token needs a tenant and a subject, each of at most %d bytes", longestName)
	}
	roles := []Role{PolicyAdmin, ContractAdmin, SecurityAdmin, Approver, Auditor}
	for _, role := range principal.Roles {
		if !slices.Contains(roles, role) {
			return "", fmt.Errorf("unknown role %q; the roles are %v", role, roles)
		}
	}
	header, headerErr := json.Marshal(tokenHeader{Algorithm: "EdDSA", KeyID: signer.Key().String(), Type: "at+jwt"})
	payload, err := json.Marshal(claims{
		Principal: principal, Issuer: string(signer.DID()), Audience: audience{localAudience}, Expires: new(float64(expires.Unix())),
	})
	if err := errors.Join(headerErr, err); err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode(header) + "." + encode(payload)
	signature, err := signer.Sign(ctx, []byte(signed))
	if err != nil {
		return "", err
	}
	return signed + "." + encode(signature), nil
}

// LocalAuthenticator accepts only the tokens that MintToken made with issuer's key.
func LocalAuthenticator(issuer did.Record) (Authenticator, error) {
	return NewAuthenticator(string(issuer.DID), localAudience, localKey(issuer.Key))
}

type localKey did.PublicKey

// VerifySignature is given only tokens that passed checkHeader.
func (k localKey) VerifySignature(_ context.Context, token string, _ time.Time) ([]byte, error) {
	parts := strings.Split(token, ".")
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	if err := did.PublicKey(k).Verify([]byte(parts[0]+"."+parts[1]), signature); err != nil {
		return nil, err
	}
	return base64.RawURLEncoding.DecodeString(parts[1])
}
