package a2aguard

import (
	"errors"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/ambit/ambit/guard"
)

// The members of an error's details that carry the guard's answer.
const (
	decisionDetail = "ambitDecision"
	reasonDetail   = "ambitReason"
	approvalDetail = "ambitApprovalId"
)

// refusalOf writes the guard's answer as an A2A error of the given kind.
func refusalOf(kind error, blocked *guard.BlockedError) error {
	details := map[string]any{decisionDetail: blocked.Decision.String(), reasonDetail: strings.Join(blocked.Reasons, " ")}
	if blocked.ApprovalID != "" {
		details[approvalDetail] = blocked.ApprovalID
	}
	return a2a.NewError(kind, blocked.Error()).WithDetails(details)
}

// peerRefusal is both the A2A error that came and the answer that it carries.
type peerRefusal struct {
	sent    error
	blocked *guard.BlockedError
}

func (e *peerRefusal) Error() string   { return e.sent.Error() }
func (e *peerRefusal) Unwrap() []error { return []error{e.sent, e.blocked} }

// readRefusal undoes refusalOf, and returns any other error as it is.
func readRefusal(err error) error {
	sent, ok := errors.AsType[*a2a.Error](err)
	if !ok {
		return err
	}
	detail := func(name string) string {
		text, _ := sent.Details[name].(string)
		return text
	}
	blocked := &guard.BlockedError{Reasons: []string{detail(reasonDetail)}, ApprovalID: detail(approvalDetail)}
	if blocked.Decision.UnmarshalText([]byte(detail(decisionDetail))) != nil {
		return err
	}
	return &peerRefusal{err, blocked}
}
