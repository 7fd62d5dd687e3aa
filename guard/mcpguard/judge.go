package mcpguard

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
)

// admitLimit turns a log or a store that hangs into a denial.
const admitLimit = time.Minute

// judge takes MCP requests through a guard, for the middleware and the proxy alike.
type judge struct {
	guard   *guard.Guard
	options Options
}

func newJudge(g *guard.Guard, options Options) (*judge, error) {
	if g == nil || options.Resource == "" {
		return nil, errors.New("guarding a server needs a guard and the server's Resource name")
	}
	if options.Warn == nil {
		options.Warn = func(string) {}
	}
	return &judge{g, options}, nil
}

// request is a request that the contract decides.
type request struct {
	method      string
	params      strictjson.Value
	call        guard.Call
	isStateless bool
	// elicit is nil unless the client's prompt counts. It puts a question in the
	// way of the older revisions and returns the action chosen, or "".
	elicit func(ctx context.Context, params string) string
}

// ruling either admits a request or answers it.
type ruling struct {
	admission *guard.Admission
	params    string // if not empty, what the server gets in place of the request's params
	approved  bool   // by a person, with the call's Caution before them

	result string // the client's, if there is no admission
}

func (j *judge) read(method string, params strictjson.Value) (*request, error) {
	action, arguments, err := actionOf(method, params)
	return &request{method: method, params: params, call: guard.Call{
		Resource: j.options.Resource, Action: action, Arguments: arguments, Session: j.options.Session, Principal: j.options.Principal,
	}}, err
}

// decide returns an error for the client if the request can have no result.
func (j *judge) decide(ctx context.Context, r *request) (ruling, error) {
	if state := r.params.Get("requestState"); isSet(state) && state.Raw() != `""` {
		return j.decideRetry(ctx, r, state.Text())
	}
	return j.decideAnew(ctx, r)
}

func (j *judge) decideAnew(ctx context.Context, r *request) (ruling, error) {
	a, err := j.admit(ctx, r, j.guard.Admit)
	if err != nil {
		return ruling{}, err
	}
	if errors.Is(a.Err(), guard.ErrApprovalNeeded) {
		return j.ask(ctx, r, a)
	}
	return r.rule(a)
}

// admit carries on if the request is cancelled meanwhile, so that its decision is logged whole.
func (j *judge) admit(ctx context.Context, r *request, admit func(context.Context, guard.Call) (*guard.Admission, error)) (*guard.Admission, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), admitLimit)
	defer cancel()
	a, err := admit(ctx, r.call)
	if err != nil {
		j.options.Warn("a call is denied because the guard failed: " + err.Error())
	}
	return a, nil
}

func (r *request) rule(a *guard.Admission) (ruling, error) {
	if err := a.Err(); err != nil {
		return r.refuse(err.Error())
	}
	return ruling{admission: a, approved: a.ApprovedBy != ""}, nil
}

// refuse is a tool error where there can be one, since clients show those to the model.
func (r *request) refuse(why string) (ruling, error) {
	if r.method != methodCall || !r.isStateless && isSet(r.params.Get("task")) {
		return ruling{}, mcpwire.Errorf(mcpwire.CodeRefused, "%s", why)
	}
	return ruling{result: r.toolResult(why, true)}, nil
}

func (r *request) toolResult(text string, isError bool) string {
	resultType := ""
	if r.isStateless {
		resultType = `"resultType":"complete",`
	}
	return fmt.Sprintf(`{%s"content":[{"type":"text","text":%s}],"isError":%t}`, resultType, mcpwire.Quote(text), isError)
}

// failed records an admitted request that got no result.
func (j *judge) failed(ctx context.Context, a *guard.Admission, cause error) {
	if errors.Is(cause, errStopping) || errors.Is(cause, errSessionEnded) {
		cause = fmt.Errorf("%w: %w", context.Canceled, cause)
	}
	_ = j.finish(ctx, a, guard.Outcome{Err: cause}) // the client gets an error either way
}

// finished records a result, which must be withheld if that fails. If the server
// asks the client for input, it returns the requestState to put in the result.
func (j *judge) finished(ctx context.Context, r *request, a *guard.Admission, result strictjson.Value) (state string, err error) {
	if !asksForInput(result) {
		return "", j.finish(ctx, a, outcomeOf(result))
	}
	if err := j.finish(ctx, a, guard.Outcome{Output: []byte(mcpwire.Set(result, "", "requestState"))}); err != nil {
		return "", err
	}
	return j.issueState(ctx, r, round{CallID: a.Call.ID, ServerState: result.Get("requestState").Raw()})
}

func (j *judge) finish(ctx context.Context, a *guard.Admission, outcome guard.Outcome) error {
	if err := a.Finish(ctx, outcome); err != nil {
		j.options.Warn("cannot record a call's outcome: " + err.Error())
		return errors.New("the call ran, but its outcome could not be recorded, so it is withheld; tell the user, and do not repeat the call")
	}
	return nil
}

func asksForInput(result strictjson.Value) bool {
	return result.Get("resultType").Text() == "input_required" || isSet(result.Get("inputRequests"))
}

func outcomeOf(result strictjson.Value) guard.Outcome {
	outcome := guard.Outcome{Output: []byte(result.Raw())}
	if result.Get("isError").Kind() != strictjson.True {
		return outcome
	}
	outcome.Err = errors.New("the tool reported an error")
	for content := range result.Get("content").Items() {
		if text := content.Get("text").Text(); text != "" {
			outcome.Err = errors.New(text)
			break
		}
	}
	return outcome
}
