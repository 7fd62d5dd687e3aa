package mcpguard

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/mcpwire"
	"github.com/ambit/ambit/internal/safetext"
)

const (
	// longestPrompt is what a client can be trusted to show whole. A longer call
	// is approved at the command line.
	longestPrompt = 16 << 10
	inputName     = "ambit-approval"
)

// ask puts a held call before a person, through the client if it can.
func (j *judge) ask(ctx context.Context, r *request, held *guard.Admission) (ruling, error) {
	if ctx.Err() != nil {
		return j.withdraw(ctx, held.ApprovalID)
	}
	if r.elicit == nil || r.method == methodListen {
		return r.rule(held)
	}
	message := promptFor(held)
	if len(message) > longestPrompt {
		return r.rule(held)
	}
	question := fmt.Sprintf(`{"mode":"form","message":%s,"requestedSchema":{"type":"object","properties":{}}}`, mcpwire.Quote(message))
	if !r.isStateless {
		return j.askAndWait(ctx, r, held, question)
	}
	state, err := j.issueState(ctx, r, round{ApprovalID: held.ApprovalID})
	if err != nil {
		return r.rule(held)
	}
	return ruling{result: fmt.Sprintf(`{"resultType":"input_required","inputRequests":{%q:{"method":"elicitation/create","params":%s}},"requestState":%q}`,
		inputName, question, state)}, nil
}

func (j *judge) askAndWait(ctx context.Context, r *request, held *guard.Admission, question string) (ruling, error) {
	approval, err := j.guard.Operator().Approval(ctx, held.ApprovalID)
	if err != nil && ctx.Err() == nil {
		return r.rule(held)
	}
	waiting, cancel := context.WithTimeout(ctx, approval.Request.ExpiresAt.Sub(j.guard.Now()))
	defer cancel()
	action := r.elicit(waiting, question)
	switch {
	case ctx.Err() != nil:
		return j.withdraw(ctx, held.ApprovalID)
	case waiting.Err() != nil:
		return r.refuse("Ambit asked the user about this call and got no answer in time: nothing was run. Repeat the call to ask again.")
	}
	return j.answer(ctx, r, held.ApprovalID, action)
}

// answer acts on the action chosen at a prompt. A prompt that was dismissed, as
// a client with no person at it does, leaves the call waiting for the command line.
func (j *judge) answer(ctx context.Context, r *request, approvalID, action string) (ruling, error) {
	if action == "accept" || action == "decline" {
		answer := authority.Answer{Approve: action == "accept"}
		if !answer.Approve {
			answer.Reason = "declined at the client's prompt"
		}
		err := j.guard.Operator().Answer(context.WithoutCancel(ctx), approvalID, answer, "mcp-prompt")
		if err != nil && !errors.Is(err, authority.ErrAnswered) && !errors.Is(err, authority.ErrNoApproval) {
			j.options.Warn("cannot record an answer: " + err.Error())
		}
		if err != nil && !answer.Approve {
			_ = j.guard.Operator().Withdraw(context.WithoutCancel(ctx), approvalID) // a no outweighs an earlier yes
			return r.refuse("Ambit denied this call: the user declined it.")
		}
	}
	a, err := j.admit(ctx, r, j.guard.Admit)
	if err != nil {
		return j.withdraw(ctx, approvalID)
	}
	return r.rule(a)
}

// withdraw makes sure that a cancelled call cannot be approved afterwards.
func (j *judge) withdraw(ctx context.Context, approvalID string) (ruling, error) {
	err := j.guard.Operator().Withdraw(context.WithoutCancel(ctx), approvalID)
	if err != nil && !errors.Is(err, authority.ErrNoApproval) {
		j.options.Warn("cannot withdraw the approval of a cancelled call: " + err.Error())
	}
	return ruling{}, context.Cause(ctx)
}

// promptFor shows exactly what would run, with nothing that a terminal would act on.
func promptFor(held *guard.Admission) string {
	arguments := held.Call.Arguments
	if len(arguments) <= longestPrompt {
		arguments, _ = jsontext.AppendFormat(nil, arguments, jsontext.WithIndent("  ")) // valid, since it was decided
	}
	return fmt.Sprintf("Ambit: allow this call, once?\n\n%s\n%s\n\n%s",
		safetext.Line(held.Call.Resource+": "+held.Call.Action), safetext.Lines(string(arguments)), safetext.Line(strings.Join(held.Reasons, " ")))
}
