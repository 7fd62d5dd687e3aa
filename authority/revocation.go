package authority

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

// stopSwitch is the one name that Revoke refuses, so no id can be taken for it.
const stopSwitch = ""

// Revocation says when and why something was revoked.
type Revocation struct {
	At     Instant `json:"at"`
	Reason string  `json:"reason,omitempty"`
}

// A revocable is something that a grant rests on.
type revocable struct{ id, what string }

func (g *Grant) restsOn(what string, ids ...string) {
	for _, id := range ids {
		if id != "" {
			g.revocable = append(g.revocable, revocable{id, what})
		}
	}
}

// Revoke ends, for good, a contract (by id or digest), a link, a passport, an
// agent, an issuer or a key (as a DID or in multibase), and all that rests on
// it. Revoking an enrolled passport or a DID revokes its key too. It holds from
// the next call in every process that shares the store.
func (s *State) Revoke(ctx context.Context, id, reason string, now time.Time) error {
	if id == stopSwitch {
		return errors.New("say what to revoke")
	}
	trust, err := s.Trust(ctx, now)
	if err != nil {
		return err
	}
	ids := []string{id}
	if key, err := did.DID(id).FirstKey(); err == nil {
		ids = append(ids, key.String())
	}
	for _, passport := range trust.Agents {
		if passport.PassportID == id {
			ids = append(ids, did.PublicKey(passport.PublicKey).String())
		}
	}
	return s.revoke(ctx, ids, reason, now)
}

func (s *State) revoke(ctx context.Context, ids []string, reason string, now time.Time) error {
	value, err := compactJSON(Revocation{InstantOf(now), reason})
	if err != nil {
		return err
	}
	var ops []store.Op
	for _, id := range ids {
		ops = append(ops, store.Put{Key: s.key(revokedSpace, id), Value: value})
	}
	return s.store.Commit(ctx, now, ops...)
}

// Revocations lists what is revoked, by id.
func (s *State) Revocations(ctx context.Context, now time.Time) (map[string]Revocation, error) {
	all, err := s.listAll[Revocation](ctx, revokedSpace, now)
	delete(all, stopSwitch)
	return all, err
}

// Stop denies every call of every agent until Resume.
func (s *State) Stop(ctx context.Context, reason string, now time.Time) error {
	return s.revoke(ctx, []string{stopSwitch}, reason, now)
}

// Resume undoes Stop. It restores nothing that was revoked.
func (s *State) Resume(ctx context.Context, now time.Time) error {
	return s.store.Commit(ctx, now, store.Delete{Key: s.key(revokedSpace, stopSwitch)})
}

// CheckRevoked is the part of Check that looks for revocations and the stop
// switch. Only a ruling that is Revoked says anything about the call.
func (s *State) CheckRevoked(ctx context.Context, grant *Grant, agentID string, now time.Time) (Ruling, error) {
	watched := grant.revocable
	if agentID != "" && agentID != grant.Holder() {
		watched = append(slices.Clip(watched), revocable{agentID, "The agent"})
	}
	keys := append(make([]store.Key, 0, len(watched)+1), s.key(revokedSpace, stopSwitch))
	for _, r := range watched {
		keys = append(keys, s.key(revokedSpace, r.id))
	}
	found, err := s.store.Get(ctx, now, keys...)
	if err != nil || len(found) == 0 {
		return Ruling{}, err
	}
	for _, r := range watched {
		for _, record := range found {
			if record.Key.Name == r.id {
				return Ruling{Verdict: verdictf(Deny, "%s is revoked (%s).", r.what, excerpt(r.id)), Revoked: true}, nil
			}
		}
	}
	return Ruling{Verdict: verdictf(Deny, "The operator has stopped all agents. Make no more calls until told to go on."), Revoked: true}, nil
}

// RevocableIDs returns what to revoke so as to end a document, which errors call
// name: a passport and its key, a contract, or the last link of a chain.
func RevocableIDs(name string, data []byte) ([]string, error) {
	if passport, err := ParsePassport(data); err == nil {
		return []string{passport.PassportID, did.PublicKey(passport.PublicKey).String()}, nil
	}
	if !IsChain(data) {
		contract, err := ParseContract(name, data)
		if err != nil {
			return nil, err
		}
		return []string{cmp.Or(contract.ContractID, contract.Digest())}, nil
	}
	chain, err := ParseChain(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	terms, err := chain.Terms()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return []string{terms[len(terms)-1].ContractID}, nil
}
