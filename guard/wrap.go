package guard

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"

	"github.com/ambit/ambit/authority"
)

// Wrap returns tool with the guard in front of it. The JSON of In, which must be
// an object, is the call's arguments. A call that does not run returns a
// *BlockedError.
func (g *Guard) Wrap[In, Out any](resource, action string, tool func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		var out, none Out
		arguments, err := json.Marshal(in)
		if err != nil {
			return none, fmt.Errorf("%w: the arguments have no JSON form: %w", ErrDenied, err)
		}
		caller := CallerOf(ctx)
		call := Call{Resource: resource, Action: action, Arguments: arguments, Session: caller.Session, Principal: caller.Principal}
		outcome, err := g.run(ctx, call, func(ctx context.Context) (_ []byte, err error) {
			out, err = tool(ctx, in)
			return outputOf(out, err), err
		})
		if err != nil {
			return none, err
		}
		return out, outcome.Err
	}
}

func outputOf[Out any](out Out, err error) []byte {
	if err != nil && reflect.ValueOf(&out).Elem().IsZero() {
		return nil
	}
	if text, ok := any(out).(string); ok {
		return []byte(text)
	}
	output, err := json.Marshal(out, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return fmt.Append(nil, out)
	}
	return output
}

// Caller is who a wrapped tool is called for.
type Caller struct{ Session, Principal string }

type callerKey struct{}

// WithCaller gives the session and principal to wrapped tools called with ctx.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns what WithCaller gave.
func CallerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Run takes one call through the whole pipeline: it admits the call, prompts for
// an approval if it can, runs tool and logs the outcome, even of a panic.
func (g *Guard) Run(ctx context.Context, call Call, tool func(context.Context) ([]byte, error)) ([]byte, error) {
	outcome, err := g.run(ctx, call, tool)
	if err != nil {
		return nil, err
	}
	return outcome.Output, outcome.Err
}

// run fails if the agent may not see the outcome, or there is none.
func (g *Guard) run(ctx context.Context, call Call, tool func(context.Context) ([]byte, error)) (outcome Outcome, err error) {
	admission, err := g.admitWithPrompts(ctx, call)
	if err := errors.Join(admission.Err(), err); err != nil {
		return Outcome{}, err
	}
	outcome.Err = errors.New("the tool panicked")
	defer func() {
		if err = admission.Finish(ctx, outcome); err != nil {
			err = fmt.Errorf("the tool ran, but its outcome could not be recorded: %w", err)
		}
	}()
	outcome.Output, outcome.Err = tool(ctx)
	return outcome, nil
}

// admitWithPrompts may prompt more than once, since identical calls wait for
// the same approval and only one of them gets to use it.
func (g *Guard) admitWithPrompts(ctx context.Context, call Call) (*Admission, error) {
	for {
		admission, err := g.Admit(ctx, call)
		if err != nil || admission.Decision != authority.Ask || admission.ApprovalID == "" || g.config.Prompt == nil {
			return admission, err
		}
		if err := g.prompt(ctx, admission.ApprovalID); err != nil {
			admission.deny("It needs a person's approval, and got none.")
			return admission, err
		}
	}
}

func (g *Guard) prompt(ctx context.Context, id string) error {
	operator := g.Operator()
	approval, err := operator.Approval(ctx, id)
	if err != nil || approval.Status != authority.Pending {
		return err
	}
	answer, err := g.config.Prompt(ctx, approval)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return errors.Join(err, operator.Withdraw(context.WithoutCancel(ctx), id))
	}
	err = operator.Answer(ctx, id, answer, "prompt")
	if answer.Approve && errors.Is(err, authority.ErrAnswered) {
		return nil // the earlier answer stands
	}
	return err
}
