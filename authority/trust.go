package authority

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// Trust is the keys that a verifier starts from. The zero Trust trusts nobody.
type Trust struct {
	// Issuers may sign root contracts, by the name in a contract's "issuer".
	Issuers map[string]did.PublicKey
	// Agents pins an agent's key, by its id. An agent whose id is a DID needs no
	// passport, unless it has rotated its key.
	Agents map[string]Passport
}

// agentKey is the pinned key of an agent, else the one that its DID carries.
func (t Trust) agentKey(agentID string) (did.PublicKey, bool) {
	if passport, ok := t.Agents[agentID]; ok {
		return did.PublicKey(passport.PublicKey), true
	}
	key, err := did.DID(agentID).FirstKey()
	return key, err == nil
}

// Trust returns the stored issuers and enrolled passports.
func (s *State) Trust(ctx context.Context, now time.Time) (Trust, error) {
	issuers, err := listAll[did.PublicKey](ctx, s, issuerSpace, now)
	if err != nil {
		return Trust{}, err
	}
	agents, err := listAll[Passport](ctx, s, passportSpace, now)
	return Trust{issuers, agents}, err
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
// the same key, or one that is revoked.
func (s *State) Enrol(ctx context.Context, passport Passport, now time.Time) error {
	if err := passport.Validate(now); err != nil {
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
	return s.store.Commit(ctx, now, store.Swap{Record: store.Record{Key: key, Value: value}, Old: old})
}
