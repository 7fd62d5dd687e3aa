package box

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

// Kind is what sort of thing an action touches.
type Kind string

// The kinds of action.
const (
	Process    Kind = "process"
	Filesystem Kind = "filesystem"
	Network    Kind = "network"
	Browser    Kind = "browser"
)

// Action is something that the agent asks to do.
type Action struct {
	Kind             Kind
	Resource, Action string
	Input            jsontext.Value // a JSON object, or empty
}

// Result is how an action ended.
type Result struct {
	// Status is one of the Run constants of package authority.
	Status     string             `json:"status"`
	Decision   authority.Decision `json:"decision"`
	Reasons    []string           `json:"reasons"`
	ApprovalID string             `json:"approvalId,omitempty"`

	// Value is what the callback of Execute returned.
	Value []byte `json:"-"`
	// Output is set if Run started a process.
	Output *Output `json:"value,omitempty"`
	// Ledger is the receipt, with its event signed by the guard. It leaves out the input.
	Ledger *authority.LedgerBundle `json:"ledger"`
}

// Request decides and records an action that the caller carries out itself if the error
// is nil. Like any call, it spends its limits and its approval.
func (b *Box) Request(ctx context.Context, action Action) (Result, error) {
	return b.perform(ctx, task{Action: action})
}

// Execute calls do if the guard allows the action. The error is nil only if the
// Result's status is completed. At the time-out, do's context ends and Execute
// returns; Go cannot stop a callback that ignores this.
func (b *Box) Execute(ctx context.Context, action Action, do func(context.Context) ([]byte, error)) (Result, error) {
	return b.perform(ctx, task{Action: action, run: func(ctx context.Context, result *Result) guard.Outcome {
		done := make(chan guard.Outcome, 1)
		go func() {
			outcome := guard.Outcome{Err: errors.New("the callback did not return")}
			defer func() {
				if fault := recover(); fault != nil {
					outcome.Err = fmt.Errorf("the callback panicked: %v", fault)
				}
				done <- outcome
			}()
			outcome.Output, outcome.Err = do(ctx)
		}()
		select {
		case outcome := <-done:
			result.Value = outcome.Output
			return outcome
		case <-ctx.Done():
			return guard.Outcome{Err: ctx.Err()}
		}
	}})
}

type task struct {
	Action
	dir     string
	refusal error // the box's own reason to block it
	run     func(context.Context, *Result) guard.Outcome
}

func (b *Box) perform(ctx context.Context, t task) (Result, error) {
	result := Result{Status: authority.RunBlocked}
	if err := b.enter(); err != nil {
		return result, err
	}
	defer b.running.Done()

	admission, err := b.admit(ctx, t)
	result.Decision, result.Reasons, result.ApprovalID = admission.Decision, admission.Reasons, admission.ApprovalID
	receipt := b.receipt(t.Action, admission)
	if err == nil && t.run != nil {
		err = b.carryOut(ctx, t, admission, &result)
		receipt.Finish(b.guard.Now(), failureOf(err))
	}
	result.Status = receipt.Run.Status
	b.count(receipt)

	var sealErr error
	result.Ledger, sealErr = b.seal(context.WithoutCancel(ctx), receipt, admission.At)
	return result, errors.Join(err, sealErr)
}

// admit returns a nil error only if the task may run.
func (b *Box) admit(ctx context.Context, t task) (*guard.Admission, error) {
	caller := guard.CallerOf(ctx)
	call := guard.Call{Resource: t.Resource, Action: t.Action.Action, Arguments: t.Input, Dir: t.dir, Session: caller.Session, Principal: caller.Principal}
	switch {
	case !slices.Contains([]Kind{Process, Filesystem, Network, Browser}, t.Kind):
		t.refusal = fmt.Errorf("%.40q is no kind of action", t.Kind)
	case b.config.Offline && (t.Kind == Network || t.Kind == Browser):
		t.refusal = errors.New("the box is offline")
	}
	if t.refusal == nil {
		admission, err := b.guard.AdmitAsking(ctx, call)
		return admission, errors.Join(admission.Err(), err)
	}
	admission, err := b.guard.Refuse(ctx, call, fmt.Sprintf("Box refuses it: %v.", t.refusal))
	return admission, errors.Join(refusedError{admission.Err(), t.refusal}, err)
}

// refusedError is a denial, and the cause that its words already give.
type refusedError struct{ denial, cause error }

func (e refusedError) Error() string   { return e.denial.Error() }
func (e refusedError) Unwrap() []error { return []error{e.denial, e.cause} }

func (b *Box) carryOut(ctx context.Context, t task, admission *guard.Admission, result *Result) error {
	timed, cancel := context.WithTimeout(ctx, b.config.Timeout)
	defer cancel()
	outcome := t.run(timed, result)
	if errors.Is(outcome.Err, context.DeadlineExceeded) && ctx.Err() == nil && timed.Err() != nil {
		outcome.Err = fmt.Errorf("timed out after %v: %w", b.config.Timeout, outcome.Err)
	}
	if err := admission.Finish(ctx, outcome); err != nil {
		result.Value, result.Output = nil, nil
		return fmt.Errorf("the action ran, but its outcome could not be recorded: %w", err)
	}
	return outcome.Err
}
