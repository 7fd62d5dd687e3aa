package guard

import (
	"context"
	"encoding/json/v2"
	"fmt"
	"strings"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/secrets"
)

// Operator is the person's side of a guard: it answers approvals, revokes, and
// says who is trusted. Each act is logged, and holds from the next call in every
// guard that shares the store.
type Operator struct{ base *base }

// OpenOperator opens a home without a contract. Of config it uses only Keys,
// Store, Log and Now.
func OpenOperator(ctx context.Context, dir string, config Config) (*Operator, error) {
	b, err := openBase(ctx, dir, config)
	if err != nil {
		return nil, err
	}
	return &Operator{b}, nil
}

// Close releases what OpenOperator opened. For Guard.Operator, close the guard instead.
func (o *Operator) Close() error { return o.base.close() }

// Pending returns the calls that wait for an answer, oldest first, with their
// arguments exactly as they would run.
func (o *Operator) Pending(ctx context.Context) ([]authority.Approval, error) {
	return o.base.state.Pending(ctx, o.base.now())
}

// Approval returns one approval that has not expired.
func (o *Operator) Approval(ctx context.Context, id string) (authority.Approval, error) {
	return o.base.state.Approval(ctx, id, o.base.now())
}

// Answer signs a person's answer with the operator's key, and logs it with via,
// the place where it was given. If it approves, the same call may then run once.
func (o *Operator) Answer(ctx context.Context, id string, answer authority.Answer, via string) error {
	b, now := o.base, o.base.now()
	approval, err := o.Approval(ctx, id)
	if err != nil {
		return err
	}
	if approval.Status != authority.Pending {
		return fmt.Errorf("%w: it is %s", authority.ErrAnswered, approval.Status)
	}
	signer, err := did.NewSigner(ctx, b.keys, OperatorKey)
	if err != nil {
		return err
	}
	answer.Reason, approval.Request.Purpose = secrets.Redact(answer.Reason), secrets.Redact(approval.Request.Purpose)
	receipt, err := approval.Sign(ctx, answer, signer, now)
	if err != nil {
		return err
	}
	if err := b.state.TrustApprover(ctx, receipt.Signer, signer.Key(), now); err != nil {
		return err
	}
	// The log comes first, so that no call runs on an answer that it lacks.
	if err := o.logAnswer(ctx, approval, answer, receipt, via); err != nil {
		return err
	}
	return b.state.Answer(ctx, id, receipt, now)
}

func (o *Operator) logAnswer(ctx context.Context, approval authority.Approval, answer authority.Answer, receipt authority.Signed[authority.ApprovalReceipt], via string) (err error) {
	record := audit.ApprovalDecided{ApprovalID: approval.ID, CallID: loggable(approval.Request.EventID), Decision: string(authority.Rejected), By: receipt.Signer, Via: via}
	if answer.Approve {
		record.Decision = string(authority.Approved)
	}
	if record.Request, err = json.Marshal(approval.Request); err != nil {
		return err
	}
	if record.Receipt, err = json.Marshal(receipt); err != nil {
		return err
	}
	summary := record.Decision + " " + loggable(approval.Resource) + ":" + loggable(approval.Action)
	event, err := newEvent(audit.EventApprovalDecided, loggable(approval.Session), summary, o.base.now(), record)
	if err != nil {
		return err
	}
	return o.base.log.Append(ctx, event)
}

// Withdraw ends an approval whose call was cancelled, and erases its arguments.
func (o *Operator) Withdraw(ctx context.Context, id string) error {
	return o.base.state.Withdraw(ctx, id, o.base.now())
}

// Revoke is authority.State.Revoke.
func (o *Operator) Revoke(ctx context.Context, id, reason string) error {
	return o.logged(ctx, "revoke", id, reason, o.base.state.Revoke(ctx, id, reason, o.base.now()))
}

// Revocations lists what is revoked, by id.
func (o *Operator) Revocations(ctx context.Context) (map[string]authority.Revocation, error) {
	return o.base.state.Revocations(ctx, o.base.now())
}

// Stop denies every call of every agent until Resume.
func (o *Operator) Stop(ctx context.Context, reason string) error {
	return o.logged(ctx, "stop", "", reason, o.base.state.Stop(ctx, reason, o.base.now()))
}

// Resume undoes Stop.
func (o *Operator) Resume(ctx context.Context) error {
	return o.logged(ctx, "resume", "", "", o.base.state.Resume(ctx, o.base.now()))
}

// TrustIssuer accepts the contracts that key signs under a name.
func (o *Operator) TrustIssuer(ctx context.Context, name string, key did.PublicKey) error {
	return o.logged(ctx, "trust", name, "", o.base.state.TrustIssuer(ctx, name, key, o.base.now()))
}

// Enrol pins an agent to the key in its passport.
func (o *Operator) Enrol(ctx context.Context, passport authority.Passport) error {
	return o.logged(ctx, "enrol", passport.AgentID, passport.PassportID, o.base.state.Enrol(ctx, passport, o.base.now()))
}

// Learn remembers the rotations of an identity, and makes nobody trusted.
func (o *Operator) Learn(ctx context.Context, record did.Record) error {
	return o.logged(ctx, "learn", string(record.DID), "", o.base.state.Learn(ctx, record, o.base.now()))
}

// logged records a change that has been made. The change comes first, so that a
// broken log cannot prevent a stop.
func (o *Operator) logged(ctx context.Context, change, subject, reason string, failure error) error {
	if failure != nil {
		return failure
	}
	record := audit.AuthorityChanged{Change: change, Subject: loggable(subject), Reason: loggable(reason)}
	event, err := newEvent(audit.EventAuthorityChanged, "", strings.TrimSpace(change+" "+record.Subject), o.base.now(), record)
	if err == nil {
		err = o.base.log.Append(ctx, event)
	}
	if err != nil {
		return fmt.Errorf("the change is in force, but could not be logged: %w", err)
	}
	return nil
}
