package authority

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// State is what decisions depend on besides the grant: revocations, spending,
// approvals, and who is trusted. All of it lives in a store, so every process
// that shares the store shares it.
type State struct {
	store store.DataStore
	scope string
}

// NewState keeps state in s. States with different scopes, such as tenants,
// share nothing; a guard's scope is "".
func NewState(s store.DataStore, scope string) *State { return &State{s, scope} }

// The kinds of stored record. The number is the version of the value's format.
const (
	revokedSpace       = "revoked/1"
	limitSpace         = "limit/1"
	proofSpace         = "proof/1"
	approvalSpace      = "approval/1"
	approvalInputSpace = "approval-input/1"
	approvalCallSpace  = "approval-call/1"
	approverSpace      = "approver/1"
	issuerSpace        = "issuer/1"
	identitySpace      = "identity/1"
	passportSpace      = "passport/1"
)

func (s *State) key(space, name string) store.Key {
	if s.scope != "" {
		space += "/" + s.scope
	}
	return store.Key{Space: space, Name: name}
}

// value returns a record's value, or nil if there is none.
func (s *State) value(ctx context.Context, key store.Key, now time.Time) ([]byte, error) {
	records, err := s.store.Get(ctx, now, key)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return records[0].Value, nil
}

func (s *State) put(ctx context.Context, key store.Key, v any, now time.Time) error {
	value, err := compactJSON(v)
	if err != nil {
		return err
	}
	return s.store.Commit(ctx, now, store.Put{Key: key, Value: value})
}

// listAll decodes every record of a space, by name.
func (s *State) listAll[T any](ctx context.Context, space string, now time.Time) (map[string]T, error) {
	records, err := s.store.List(ctx, now, store.Query{Space: s.key(space, "").Space})
	if err != nil {
		return nil, err
	}
	all := make(map[string]T, len(records))
	for _, record := range records {
		var v T
		if err := strictjson.Unmarshal(record.Value, &v); err != nil {
			return nil, fmt.Errorf("stored %s %s: %w", space, quote(record.Key.Name), err)
		}
		all[record.Key.Name] = v
	}
	return all, nil
}

// Ruling is a verdict together with what the call must spend before it runs.
type Ruling struct {
	Verdict
	// Revoked marks a denial by a revocation or the stop switch.
	Revoked bool

	costs []cost
}

// Denial is a ruling that denies, for a reason that lies outside any contract.
func Denial(reason string) Ruling { return Ruling{Verdict: verdictf(Deny, "%s", reason)} }

// A cost is one op of the commit that lets a call run, and what its refusal means.
type cost struct {
	op      store.Op
	refused func(*store.Refusal) Verdict
}

// Check decides a request under a grant, unless something that the grant rests
// on is revoked. It changes nothing: an allowed call may run only after Spend.
func (s *State) Check(ctx context.Context, grant *Grant, request Request, now time.Time) (Ruling, error) {
	if ruling, err := s.CheckRevoked(ctx, grant, request.AgentID, now); err != nil || ruling.Revoked {
		return ruling, err
	}
	ruling := Ruling{Verdict: grant.Check(request, now)}
	if ruling.Decision < Ask {
		return ruling, nil
	}
	return s.addCharges(ruling, grant, request)
}

// Restrict makes the ruling at least as strict as decision, for a reason that
// lies outside the contract.
func (r *Ruling) Restrict(decision Decision, reasons ...string) {
	switch {
	case decision < r.Decision:
		r.Verdict = Verdict{Decision: decision, reasons: reasons}
	case decision == r.Decision && decision != Allow:
		r.reasons = slices.Concat(r.Reasons(), reasons)
	}
}

// And combines the rulings of two grants on one call. The stricter holds, and
// the call pays the costs of both.
func (r Ruling) And(other Ruling) Ruling {
	costs := mergeCosts(r.costs, other.costs)
	if other.Decision < r.Decision || other.Revoked {
		r = other
	}
	r.costs = costs
	return r
}

// Ops is what Spend commits, for a caller that commits them along with its own.
func (r Ruling) Ops() []store.Op {
	ops := make([]store.Op, len(r.costs))
	for i, c := range r.costs {
		ops[i] = c.op
	}
	return ops
}

// Refused is the denial that follows when the store refuses Ops()[refusal.Op].
func (r Ruling) Refused(refusal *store.Refusal) Ruling {
	return Ruling{Verdict: r.costs[refusal.Op].refused(refusal)}
}

// Spend pays all of a ruling's costs or none: limits, an approval, a proof's
// nonce. It returns the ruling, or a denial if one could not be paid.
func (s *State) Spend(ctx context.Context, ruling Ruling, now time.Time) (Ruling, error) {
	if len(ruling.costs) == 0 {
		return ruling, nil
	}
	err := s.store.Commit(ctx, now, ruling.Ops()...)
	if refusal, ok := errors.AsType[*store.Refusal](err); ok {
		return ruling.Refused(refusal), nil
	}
	if err != nil {
		return Ruling{}, err
	}
	return Ruling{Verdict: ruling.Verdict}, nil
}

// Afford returns what Spend would, were it called now, and pays nothing.
func (s *State) Afford(ctx context.Context, ruling Ruling, now time.Time) (Ruling, error) {
	if len(ruling.costs) == 0 {
		return ruling, nil
	}
	// A commit is all or nothing, and nothing ever meets this expectation.
	never := store.Expect{Key: s.key(limitSpace, ""), Value: []byte("never")}
	err := s.store.Commit(ctx, now, append(ruling.Ops(), never)...)
	switch refusal, ok := errors.AsType[*store.Refusal](err); {
	case !ok:
		return Ruling{}, err
	case refusal.Op < len(ruling.costs):
		return ruling.Refused(refusal), nil
	}
	return ruling, nil
}

func deniedWith(reason string) func(*store.Refusal) Verdict {
	return func(*store.Refusal) Verdict { return Denial(reason).Verdict }
}
