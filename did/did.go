// Package did holds identities: Ed25519 keys, did:aip identifiers, their
// documents, and the DIDProvider through which a host supplies keys.
//
// A DID is "did:aip:TYPE:KEY". TYPE is capital letters, digits and underscores.
// KEY is the first public key in unpadded lowercase base32 (RFC 4648), so a DID
// is checked without a registry.
//
// A [Rotation] hands the DID to a new key. The outgoing and the incoming key both
// sign "ambit-rotation/1\n" followed by the RFC 8785 form of
//
//	{"did", "number", "outgoing", "key", "at", "revokes"}
//
// where number counts from 1, keys are publicKeyMultibase, at is RFC 3339 in UTC
// with no trailing zeros in its fraction, and revokes is a list, perhaps empty. A
// [Record] is a DID with its rotations, whose signatures are in padded base64.
// The outgoing key verifies as of any time before the end of [Grace], and a
// revoked key as of no time.
//
// Nothing in Ambit signs without a provider, and no private key leaves one.
package did

import (
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
)

const prefix = "did:aip:"

// ErrMalformed reports text that is not a DID, a key or an agent type.
var ErrMalformed = errors.New("malformed identity")

// DID is a did:aip identifier.
type DID string

// New returns the DID of an agent type whose first key is key.
func New(agentType string, key PublicKey) (DID, error) {
	if err := checkAgentType(agentType); err != nil {
		return "", err
	}
	encoded := strings.TrimRight(base32.StdEncoding.EncodeToString(key[:]), "=")
	return DID(prefix + agentType + ":" + strings.ToLower(encoded)), nil
}

// Parse checks that text is a DID in its one accepted spelling.
func Parse(text string) (DID, error) {
	if _, err := DID(text).FirstKey(); err != nil {
		return "", err
	}
	return DID(text), nil
}

// AgentType is the role that the DID names, such as "BUILDER".
func (d DID) AgentType() string {
	agentType, _, _ := strings.Cut(strings.TrimPrefix(string(d), prefix), ":")
	return agentType
}

// FirstKey is the key from which the DID was made.
func (d DID) FirstKey() (PublicKey, error) {
	encoded := string(d[strings.LastIndexByte(string(d), ':')+1:])
	raw, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(strings.ToUpper(encoded))
	if err == nil && len(raw) == len(PublicKey{}) {
		if respelt, _ := New(d.AgentType(), PublicKey(raw)); respelt == d {
			return PublicKey(raw), nil
		}
	}
	return PublicKey{}, fmt.Errorf("%w: %.100q is not did:aip:TYPE:KEY, with a key of 52 lowercase base32 characters", ErrMalformed, d)
}

func checkAgentType(agentType string) error {
	const longest = 64
	if agentType == "" || len(agentType) > longest || strings.Trim(agentType, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return fmt.Errorf("%w: agent type %.100q is not 1 to %d capital letters, digits or underscores", ErrMalformed, agentType, longest)
	}
	return nil
}
