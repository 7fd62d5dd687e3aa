package mcpguard

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	roundSpace    = "mcp-round/1"
	roundLifetime = 30 * time.Minute
)

var errUnknownState = invalidParams("requestState is unknown, used, expired or another call's; repeat the call without it")

// round is what a requestState stands for. A stateless client answers a
// question by repeating its request, and all it carries across is a random
// string, good once and for that very call.
type round struct {
	ApprovalID  string `json:"approvalId,omitzero"`  // if the question was Ambit's
	CallID      string `json:"callId,omitzero"`      // if it was the server's
	ServerState string `json:"serverState,omitzero"` // the JSON of the server's own requestState
}

func (r *request) roundKey(state string) store.Key {
	arguments, _ := strictjson.Exact(r.call.Arguments) // valid, as part of params
	digest := sha256.Sum256(fmt.Appendf(nil, "%q%s", []string{state, r.call.Resource, r.call.Action, r.call.Session, r.call.Principal}, arguments))
	return store.Key{Space: roundSpace, Name: hex.EncodeToString(digest[:])}
}

func (j *judge) issueState(ctx context.Context, r *request, next round) (string, error) {
	state, now := rand.Text(), j.guard.Now()
	value, err := json.Marshal(next)
	if err != nil {
		return "", err
	}
	return state, j.guard.Store().Commit(ctx, now, store.Put{Key: r.roundKey(state), Value: value, Expires: now.Add(roundLifetime)})
}

func (j *judge) redeemState(ctx context.Context, r *request, state string) (last round, err error) {
	key, now := r.roundKey(state), j.guard.Now()
	records, err := j.guard.Store().Get(ctx, now, key)
	if err != nil {
		return last, err
	}
	if len(records) == 0 {
		return last, errUnknownState
	}
	err = j.guard.Store().Commit(ctx, now, store.Delete{Key: key, Old: records[0].Value})
	if errors.Is(err, store.ErrConflict) {
		return last, errUnknownState
	}
	if err != nil {
		return last, err
	}
	return last, strictjson.Unmarshal(records[0].Value, &last)
}

func (j *judge) decideRetry(ctx context.Context, r *request, state string) (ruling, error) {
	last, err := j.redeemState(ctx, r, state)
	if err != nil {
		return ruling{}, err
	}
	if last.ApprovalID == "" {
		return j.resume(ctx, r, last)
	}
	var action string
	if r.elicit != nil { // another proxy of this home may have asked, under other rules
		action = r.params.Get("inputResponses").Get(inputName).Get("action").Text()
	}
	decided, err := j.answer(ctx, r, last.ApprovalID, action)
	if err != nil {
		return decided, err
	}
	// To the server this is the call's first round.
	first, err := strictjson.Parse([]byte(mcpwire.Set(r.params, "", "requestState")))
	decided.params = mcpwire.Set(first, "", "inputResponses")
	return decided, err
}

// resume goes on with a call that the server interrupted, and asks and charges nothing.
func (j *judge) resume(ctx context.Context, r *request, last round) (ruling, error) {
	r.call.ID = last.CallID
	a, err := j.admit(ctx, r, j.guard.Resume)
	if err != nil {
		return ruling{}, err
	}
	decided, err := r.rule(a)
	decided.params = mcpwire.Set(r.params, last.ServerState, "requestState")
	return decided, err
}
