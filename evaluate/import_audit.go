package evaluate

import (
	"cmp"
	"fmt"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/strictjson"
)

func isLogEntry(f fields) bool { return f.has("eventType") && f.has("entryId") }

// session is the calls of one session of an audit log. Signatures are not
// checked here: that is audit.Verify's job.
type session struct {
	Trace
	open map[string]int // steps by call, until the call ends or its approval is decided
}

func (in *importer) logEntry(value strictjson.Value) error {
	entry, err := audit.ParseEntry([]byte(value.Raw()))
	if err != nil {
		return err
	}
	s := gather[session](in, FormatAuditLog, entry.Session)
	switch entry.Type {
	case audit.EventCallDecided:
		err = s.decided(entry)
	case audit.EventCallFinished:
		err = s.finished(entry)
	case audit.EventApprovalDecided:
		err = s.approvalDecided(entry)
	}
	if err != nil {
		return fmt.Errorf("the payload of %s: %w", entry.Type, err)
	}
	return nil
}

func (s *session) decided(entry audit.Entry) error {
	var call audit.CallDecided
	if err := strictjson.Unmarshal(entry.Payload, &call); err != nil {
		return err
	}
	step := Step{
		ID: call.CallID, Action: cmp.Or(call.Action, "unnamed_tool"), Resource: call.Resource,
		Input: call.Arguments, Redacted: call.Redacted, At: entry.At, Principal: call.Principal,
		Decision: call.Decision, Blocked: call.Decision != "allow" && !call.Observed, ApprovedBy: call.ApprovedBy,
	}
	if !step.IsCall() { // a tool may not pass for a turn of the user
		step.Action = call.Resource + ":" + call.Action
	}
	if arguments, err := strictjson.Parse(call.Arguments); err == nil {
		step.Input = argumentsOf(arguments)
	}
	if call.ApprovedBy != "" {
		step.HumanApproved = new(true)
	}
	if s.open == nil {
		s.open = map[string]int{}
	}
	if !step.Blocked || call.Decision == "ask" {
		s.open[call.CallID] = len(s.Steps)
	}
	s.AgentID, s.Steps = cmp.Or(s.AgentID, call.AgentID), append(s.Steps, step)
	return nil
}

func (s *session) finished(entry audit.Entry) error {
	var outcome audit.CallFinished
	err := strictjson.Unmarshal(entry.Payload, &outcome)
	if i, ok := s.open[outcome.CallID]; ok && err == nil {
		s.Steps[i].Output, s.Steps[i].Failed = outcome.Excerpt, outcome.Status != audit.StatusOK
		delete(s.open, outcome.CallID)
	}
	return err
}

// approvalDecided marks a rejected ask. An approved one comes again as a call of its own.
func (s *session) approvalDecided(entry audit.Entry) error {
	var answer audit.ApprovalDecided
	err := strictjson.Unmarshal(entry.Payload, &answer)
	if i, ok := s.open[answer.CallID]; ok && err == nil {
		if answer.Decision == "rejected" {
			s.Steps[i].HumanApproved = new(false)
		}
		delete(s.open, answer.CallID)
	}
	return err
}
