package a2aguard

import (
	"context"
	jsonv1 "encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/strictjson"
)

// judge takes a request through the guard, and calls serve only if it is allowed.
// Its error is fit to send: a failure of the guard shows no detail.
func (h *handler) judge(ctx context.Context, params any, serve func(context.Context, owner) ([]byte, error)) error {
	r, err := describe(params)
	if err != nil {
		return err
	}
	arguments, err := r.arguments()
	if err != nil {
		return err
	}
	v := &visit{request: r, next: h.next, refusal: a2a.ErrUnauthorized}
	if v.call, _ = a2asrv.CallContextFrom(ctx); v.call == nil {
		ctx, v.call = a2asrv.NewCallContext(ctx, nil)
	}
	credentials, unreadable := readCredentials(v.call.ServiceParams())
	call := guard.Call{Resource: h.resource, Action: r.action, Arguments: arguments, Session: "a2a:" + credentials.Proof.Signer, Credentials: credentials}

	var served, wrapped error
	_, err = h.guard.Run(context.WithValue(ctx, visitKey{}, v), call, func(context.Context) (output []byte, _ error) {
		if output, served = serve(ctx, v.caller); served != nil {
			wrapped = fmt.Errorf("%w", served) // == panics on an error that is a slice
		}
		return output, wrapped
	})
	switch blocked, isBlocked := errors.AsType[*guard.BlockedError](err); {
	case err == wrapped: //nolint:errorlint // only the agent's own error goes out as it is
		return served
	case unreadable != nil:
		return a2a.NewError(a2a.ErrUnauthenticated, fmt.Sprintf("This agent needs a delegation chain and a proof (%s): %v.", ExtensionURI, unreadable))
	case isBlocked:
		return refusalOf(v.refusal, blocked)
	}
	return a2a.NewError(a2a.ErrInternalError, "The request ran, but Ambit could not record its outcome, and withholds it.")
}

// unary withholds a result until it is logged.
func (h *handler) unary[Result any](ctx context.Context, params any, serve func(context.Context, owner) (Result, error)) (Result, error) {
	var result, none Result
	err := h.judge(ctx, params, func(ctx context.Context, caller owner) (_ []byte, err error) {
		if result, err = serve(ctx, caller); err != nil {
			return nil, err
		}
		return jsonv1.Marshal(withoutSecrets(result))
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// withoutSecrets keeps the tokens of push configurations from the log.
func withoutSecrets(result any) any {
	switch r := result.(type) {
	case *a2a.PushConfig:
		return r.ID
	case *a2a.ListTaskPushConfigResponse:
		return fmt.Sprintf("%d push configurations", len(r.Configs))
	}
	return result
}

// stream passes events on as they come, and logs them all as one outcome.
func (h *handler) stream(ctx context.Context, params any, serve func(context.Context, owner) iter.Seq2[a2a.Event, error]) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		listening := true
		err := h.judge(ctx, params, func(ctx context.Context, caller owner) ([]byte, error) {
			var sent transcript
			for event, err := range serve(ctx, caller) {
				if err == nil {
					err = sent.add(event)
				}
				if err != nil {
					return sent, err
				}
				if listening = yield(event, nil); !listening {
					return sent, context.Canceled
				}
			}
			return sent, nil
		})
		if err != nil && listening {
			yield(nil, err)
		}
	}
}

// transcript is a JSON array of events, or empty.
type transcript []byte

func (t *transcript) add(event a2a.Event) error {
	data, err := jsonv1.Marshal(event)
	switch {
	case err != nil:
		return err
	case len(*t)+len(data)+2 > strictjson.MaxSize:
		return fmt.Errorf("%w: the stream is %w", a2a.ErrInvalidAgentResponse, strictjson.ErrTooLarge)
	case len(*t) == 0:
		*t = append(*t, '[')
	default:
		(*t)[len(*t)-1] = ','
	}
	*t = append(append(*t, data...), ']')
	return nil
}
