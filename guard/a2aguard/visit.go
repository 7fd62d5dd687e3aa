package a2aguard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
)

// mostReferences bounds the look-ups that one request costs.
const mostReferences = 100

// A visit is one incoming request on its way through the guard.
type visit struct {
	request request
	next    a2asrv.RequestHandler
	call    *a2asrv.CallContext

	caller  owner // set once the proof holds
	refusal error // what a denial is in A2A's terms
}

type visitKey struct{}

// restrict adds the adapter's checks to the guard's, so that they are logged as
// denials, and come before any approval or spending.
func restrict(ctx context.Context, a *guard.Admission) (authority.Decision, []string, error) {
	v, incoming := ctx.Value(visitKey{}).(*visit)
	if !incoming || a.Decision == authority.Deny {
		return authority.Allow, nil, nil
	}
	if err := checkNarrowing(a.Call.Credentials.Chain); err != nil {
		return authority.Deny, []string{fmt.Sprintf("The caller's chain is refused at %v.", err)}, nil
	}
	v.caller, v.call.User = ownerOf(a.Request.AgentID), a2asrv.NewAuthenticatedUser(a.Request.AgentID, nil)
	reason, err := v.trespass(context.WithValue(ctx, visitKey{}, nil))
	if err != nil || reason != "" {
		return authority.Deny, []string{reason}, err
	}
	return authority.Allow, nil, nil
}

// trespass says which of the request's tasks or contexts is not the caller's.
// Another's task and one that does not exist get the same answer.
func (v *visit) trespass(ctx context.Context) (reason string, err error) {
	if id := v.request.ContextID; id != "" && !v.caller.owns(id) {
		v.refusal = a2a.ErrInvalidParams
		return fmt.Sprintf("The context %.100q is not the caller's: send none, or one that starts with %q.", id, v.caller), nil
	}
	if len(v.request.ReferenceTasks) > mostReferences {
		v.refusal = a2a.ErrInvalidParams
		return fmt.Sprintf("The message is past the limit of %d referenced tasks.", mostReferences), nil
	}
	for _, id := range v.request.tasks() {
		task, err := v.next.GetTask(ctx, &a2a.GetTaskRequest{Tenant: v.request.Tenant, ID: id, HistoryLength: new(0)})
		if err != nil && !errors.Is(err, a2a.ErrTaskNotFound) {
			v.refusal = a2a.ErrInternalError
			return "", err
		}
		if err != nil || !v.caller.owns(task.ContextID) {
			v.refusal = a2a.ErrTaskNotFound
			return fmt.Sprintf("The caller has no task %.100q.", id), nil
		}
	}
	return "", nil
}

// An owner is the prefix of one caller's context ids. Every task has a context,
// so ownership needs no record, and holds in any task store and any replica.
type owner string

func ownerOf(agentID string) owner {
	sum := sha256.Sum256([]byte(agentID))
	return owner(fmt.Sprintf("%x-", sum[:16]))
}

func (o owner) owns(contextID string) bool { return o != "" && strings.HasPrefix(contextID, string(o)) }

// inContext starts a context of the owner's for a message that continues none.
func (o owner) inContext(params *a2a.SendMessageRequest) *a2a.SendMessageRequest {
	if params.Message.ContextID != "" || params.Message.TaskID != "" {
		return params
	}
	placed, message := *params, *params.Message
	placed.Message, message.ContextID = &message, string(o)+rand.Text()
	return &placed
}
