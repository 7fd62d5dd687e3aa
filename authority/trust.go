package authority

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// Trust is the keys that a verifier starts from. The zero Trust trusts nobody.
type Trust struct {
	// Issuers may sign root contracts, by the name in a contract's "issuer".
	Issuers map[string]did.PublicKey
	// Agents pins an agent's key, by its id. An agent whose id is a DID needs none.
	Agents map[string]Passport

	// Identities are the validated records of DIDs that have rotated their keys,
	// and At is the time at which an outgoing key must still be in its grace period.
	Identities map[string]did.Record
	At         time.Time
}

// keys follows a trusted key through its identity's rotations, and returns those
// that verify, the current one first.
func (t Trust) keys(name string, trusted did.PublicKey) []did.PublicKey {
	record, known := t.Identities[name]
	if !known || !slices.Contains(record.Keys(), trusted) {
		return []did.PublicKey{trusted}
	}
	keys := []did.PublicKey{record.Key}
	for i, key := range record.Keys()[:len(record.Rotations)] {
		if !record.Revoked(key) && !t.At.After(record.Rotations[i].At.Add(did.Grace)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// agentKeys start from the pinned key of an agent, else the one that its DID carries.
func (t Trust) agentKeys(agentID string) []did.PublicKey {
	if passport, ok := t.Agents[agentID]; ok {
		return t.keys(agentID, did.PublicKey(passport.PublicKey))
	}
	if key, err := did.DID(agentID).FirstKey(); err == nil {
		return t.keys(agentID, key)
	}
	return nil
}

// Trust returns the stored issuers, enrolled passports and known identities.
func (s *State) Trust(ctx context.Context, now time.Time) (Trust, error) {
	issuers, err := s.listAll[did.PublicKey](ctx, issuerSpace, now)
	if err != nil {
		return Trust{}, err
	}
	agents, err := s.listAll[Passport](ctx, passportSpace, now)
	if err != nil {
		return Trust{}, err
	}
	identities, err := s.listAll[did.Record](ctx, identitySpace, now)
	return Trust{issuers, agents, identities, now}, err
}

// Learn remembers an identity's rotations, and revokes the keys that they revoke.
// It makes nobody trusted.
func (s *State) Learn(ctx context.Context, record did.Record, now time.Time) error {
	if err := record.Validate(); err != nil {
		return err
	}
	known, err := s.listAll[did.Record](ctx, identitySpace, now)
	if before, ok := known[string(record.DID)]; ok {
		record, err = record.Later(before)
	}
	if err != nil {
		return err
	}
	var revoked []string
	for _, key := range record.Keys() {
		if record.Revoked(key) {
			revoked = append(revoked, key.String())
		}
	}
	if err := s.revoke(ctx, revoked, "revoked by a rotation", now); err != nil {
		return err
	}
	return s.put(ctx, s.key(identitySpace, string(record.DID)), record, now)
}

// TrustIssuer accepts contracts that key signs under a name. Revoke ends that.
func (s *State) TrustIssuer(ctx context.Context, name string, key did.PublicKey, now time.Time) error {
	return s.put(ctx, s.key(issuerSpace, name), key, now)
}

// TrustApprover accepts approvals that key signs under a name.
func (s *State) TrustApprover(ctx context.Context, name string, key did.PublicKey, now time.Time) error {
	if known, err := s.approverKey(ctx, name, now); err == nil && known == key {
		return nil
	}
	return s.put(ctx, s.key(approverSpace, name), key, now)
}

func (s *State) approverKey(ctx context.Context, name string, now time.Time) (key did.PublicKey, err error) {
	value, err := s.value(ctx, s.key(approverSpace, name), now)
	if err != nil {
		return key, err
	}
	if value == nil {
		return key, fmt.Errorf("%w: %s is not an approver", ErrUntrusted, quote(name))
	}
	if err := strictjson.Unmarshal(value, &key); err != nil {
		return key, err
	}
	revoked, err := s.store.Get(ctx, now, s.key(revokedSpace, name), s.key(revokedSpace, key.String()))
	if err == nil && len(revoked) > 0 {
		err = fmt.Errorf("%w: the approver %s is revoked", ErrUntrusted, quote(name))
	}
	return key, err
}

// ErrEnrolled reports an agent that is already pinned to another key.
var ErrEnrolled = errors.New("the agent is enrolled with another key; revoke that passport first")

// Enrol pins an agent to the key in its passport. It replaces a passport for
// the same key, or one that is revoked. A DID is pinned already, to its own keys.
func (s *State) Enrol(ctx context.Context, passport Passport, now time.Time) error {
	if err := passport.Validate(now); err != nil {
		return err
	}
	if err := s.checkOwnKey(ctx, passport, now); err != nil {
		return err
	}
	key := s.key(passportSpace, passport.AgentID)
	old, err := s.value(ctx, key, now)
	if err != nil {
		return err
	}
	if pinned, err := ParsePassport(old); err == nil && pinned.PublicKey != passport.PublicKey {
		revocation, err := s.value(ctx, s.key(revokedSpace, did.PublicKey(pinned.PublicKey).String()), now)
		if err != nil {
			return err
		}
		if revocation == nil {
			return fmt.Errorf("%w: %s", ErrEnrolled, excerpt(pinned.PassportID))
		}
	}
	value, err := compactJSON(passport)
	if err != nil {
		return err
	}
	return s.store.Commit(ctx, now, store.Swap{Key: key, Value: value, Old: old})
}

// checkOwnKey refuses a passport that claims a DID for a key that is not that DID's.
func (s *State) checkOwnKey(ctx context.Context, passport Passport, now time.Time) error {
	key := did.PublicKey(passport.PublicKey)
	first, notADID := did.DID(passport.AgentID).FirstKey()
	if notADID != nil || key == first {
		return nil //nolint:nilerr // any other id is free to take
	}
	known, err := s.listAll[did.Record](ctx, identitySpace, now)
	if record, ok := known[passport.AgentID]; err != nil || ok && slices.Contains(record.Keys(), key) {
		return err
	}
	return fmt.Errorf("%w: its key is not that of %s; if that DID has rotated, enrol its document first", ErrInvalidPassport, passport.AgentID)
}
