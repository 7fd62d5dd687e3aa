package authority

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// An approval is three records that expire together: itself, its arguments,
// which are erased sooner, and a pointer from the call that it is about.

// Ask returns the unused approval of a call, whatever its status, and stores
// approval as its pending one if there is none. call is any text that stands
// for exactly this call.
func (s *State) Ask(ctx context.Context, approval Approval, call string, now time.Time) (Approval, error) {
	approval.ID, approval.Status, approval.Receipt = approval.Request.ApprovalID, Pending, nil
	write, err := s.swap(approval)
	if err != nil {
		return Approval{}, err
	}
	pointer := store.Swap{Key: s.key(approvalCallSpace, call), Value: []byte(approval.ID), Expires: write.Expires}
	ops := []store.Op{pointer, write}
	if len(approval.Arguments) > 0 {
		ops = append(ops, store.Put{Key: s.key(approvalInputSpace, approval.ID), Value: approval.Arguments, Expires: write.Expires})
	}
	for {
		var current Approval
		if current, pointer.Old, err = s.find(ctx, call, now); !errors.Is(err, ErrNoApproval) {
			return current, err
		}
		ops[0] = pointer
		err = s.store.Commit(ctx, now, ops...)
		if refusal, ok := errors.AsType[*store.Refusal](err); !ok || refusal.Op != 0 {
			approval.stored = write.Value
			return approval, err
		}
	}
}

// find returns the unused approval of a call, and the call's pointer.
func (s *State) find(ctx context.Context, call string, now time.Time) (Approval, []byte, error) {
	id, err := s.value(ctx, s.key(approvalCallSpace, call), now)
	if err != nil {
		return Approval{}, nil, err
	}
	approval, err := s.load(ctx, string(id), now)
	// One from before the clock was set back can be neither answered nor used,
	// and would hold up its call until the clock had caught up.
	premature := approval.Status != Rejected && approval.Request.CreatedAt.After(now.Add(time.Minute))
	if err == nil && (approval.Status == Consumed || premature) {
		err = ErrNoApproval
	}
	return approval, id, err
}

func (s *State) load(ctx context.Context, id string, now time.Time) (approval Approval, err error) {
	if approval.stored, err = s.value(ctx, s.key(approvalSpace, id), now); err != nil {
		return approval, err
	}
	if approval.stored == nil {
		return approval, fmt.Errorf("%s: %w", excerpt(id), ErrNoApproval)
	}
	err = strictjson.Unmarshal(approval.stored, &approval)
	return approval, err
}

// swap writes an approval over the version of it that was loaded.
func (s *State) swap(approval Approval) (store.Swap, error) {
	approval.Arguments = nil
	value, err := compactJSON(approval)
	record := store.Record{Key: s.key(approvalSpace, approval.ID), Value: value, Expires: approval.Request.ExpiresAt.Time}
	return store.Swap{Record: record, Old: approval.stored}, err
}

// Approval returns an approval that has not expired, with its arguments.
func (s *State) Approval(ctx context.Context, id string, now time.Time) (Approval, error) {
	approval, err := s.load(ctx, id, now)
	if err == nil {
		approval.Arguments, err = s.value(ctx, s.key(approvalInputSpace, id), now)
	}
	return approval, err
}

// Pending returns the approvals that wait for an answer, oldest first, and
// erases those that have expired.
func (s *State) Pending(ctx context.Context, now time.Time) ([]Approval, error) {
	if err := s.store.Commit(ctx, now); err != nil {
		return nil, err
	}
	all, err := s.listAll[Approval](ctx, approvalSpace, now)
	if err != nil {
		return nil, err
	}
	var pending []Approval
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if approval := all[id]; approval.Status == Pending {
			if approval.Arguments, err = s.value(ctx, s.key(approvalInputSpace, id), now); err != nil {
				return nil, err
			}
			pending = append(pending, approval)
		}
	}
	slices.SortStableFunc(pending, func(a, b Approval) int { return a.Request.CreatedAt.Compare(b.Request.CreatedAt.Time) })
	return pending, nil
}

// Answer stores a trusted approver's receipt for the pending approval id.
func (s *State) Answer(ctx context.Context, id string, signed Signed[ApprovalReceipt], now time.Time) error {
	approval, err := s.load(ctx, id, now)
	if err != nil {
		return err
	}
	if approval.Status != Pending {
		return fmt.Errorf("%w: it is %s", ErrAnswered, approval.Status)
	}
	approval.Receipt = &signed
	receipt, err := s.openReceipt(ctx, approval, now)
	if err != nil {
		return err
	}
	approval.Status = receipt.Decision
	err = s.settle(ctx, approval, now)
	if errors.Is(err, store.ErrConflict) {
		return ErrAnswered
	}
	return err
}

// Withdraw ends an approval that is no longer wanted, whatever its answer.
func (s *State) Withdraw(ctx context.Context, id string, now time.Time) error {
	return s.store.Commit(ctx, now, store.Delete{Key: s.key(approvalSpace, id)}, store.Delete{Key: s.key(approvalInputSpace, id)})
}

func (s *State) settle(ctx context.Context, approval Approval, now time.Time) error {
	ops, err := s.settlement(approval)
	if err != nil {
		return err
	}
	return s.store.Commit(ctx, now, ops...)
}

// settlement writes a new status, and erases the arguments if no call can follow.
func (s *State) settlement(approval Approval) ([]store.Op, error) {
	write, err := s.swap(approval)
	if approval.Status == Approved {
		return []store.Op{write}, err
	}
	return []store.Op{write, store.Delete{Key: s.key(approvalInputSpace, approval.ID)}}, err
}

func (s *State) openReceipt(ctx context.Context, approval Approval, now time.Time) (ApprovalReceipt, error) {
	key, err := s.approverKey(ctx, approval.Receipt.Signer, now)
	if err != nil {
		return ApprovalReceipt{}, err
	}
	receipt, err := approval.Receipt.Open(key, approval.Receipt.Signer)
	if err == nil && receipt.ApprovedBy != approval.Receipt.Signer {
		err = fmt.Errorf("%w: %s signed for %s", ErrUntrusted, quote(approval.Receipt.Signer), quote(receipt.ApprovedBy))
	}
	if err != nil {
		return ApprovalReceipt{}, err
	}
	return receipt, approval.admits(receipt, key)
}

// Redeem turns an ask into an allow if the stored approval id covers the agent's
// call, and into a denial if not. Spend then uses the approval up. Any other
// ruling is returned as it is.
func (s *State) Redeem(ctx context.Context, ruling Ruling, id string, grant *Grant, agentID, actionDigest string, now time.Time) (Ruling, error) {
	if ruling.Decision != Ask {
		return ruling, nil
	}
	const used = "The approval has been used; each covers one call."
	approval, err := s.load(ctx, id, now)
	asked := approval.Request
	switch {
	case err != nil:
	case approval.Status == Consumed:
		return Ruling{Verdict: verdictf(Deny, used)}, nil
	case approval.Status == Rejected:
		return Ruling{Verdict: verdictf(Deny, "A person rejected this call%s. Do not try it again.", approval.rejection())}, nil
	case approval.Status != Approved || approval.Receipt == nil || !asked.covers(now):
		err = ErrNotApproved
	case asked.ContractID != grant.ID() || asked.RequestedBy != agentID || asked.ActionDigest != actionDigest:
		err = ErrNotApproved
	default:
		_, err = s.openReceipt(ctx, approval, now)
	}
	if isApprovalFault(err) {
		return Ruling{Verdict: verdictf(Deny, "%s.", capitalised(err.Error()))}, nil
	} else if err != nil {
		return Ruling{}, err
	}
	approval.Status = Consumed
	ops, err := s.settlement(approval)
	if err != nil {
		return Ruling{}, err
	}
	ruling.Decision, ruling.reasons = Allow, []string{fmt.Sprintf("Approved by %s (%s).", approval.Receipt.Signer, id)}
	for _, op := range ops {
		ruling.costs = mergeCosts(ruling.costs, []cost{{op, deniedWith(used)}})
	}
	return ruling, nil
}

func (a Approval) rejection() string {
	var receipt ApprovalReceipt
	if a.Receipt == nil || strictjson.Unmarshal(a.Receipt.Payload, &receipt) != nil || receipt.Reason == "" {
		return ""
	}
	return fmt.Sprintf(": %q", receipt.Reason)
}

func isApprovalFault(err error) bool {
	return errors.Is(err, ErrNoApproval) || errors.Is(err, ErrNotApproved) || errors.Is(err, ErrSelfApproval) || errors.Is(err, ErrUntrusted)
}
