package evaluate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/strictjson"
)

func isLogEntry(f fields) bool { return f.has("eventType") && f.has("entryId") }

// session is the calls of one session of an audit log. Signatures are not
// checked here: that is audit.Verify's job.
type session struct {
	Trace
	open map[string]int // steps by call, until the call ends or its approval is decided

	size, lastLine int // of its entries
}

// mostHeld is how many bytes of a log's entries may wait for their sessions to end.
const mostHeld = 64 << 20

// releaseSessions delivers the sessions that have been quiet for longest, until
// half of mostHeld is free. If one goes on, the rest of it is another trace.
func (in *importer) releaseSessions() {
	sessions := slices.DeleteFunc(slices.Clone(in.groups), func(g *group) bool { return g.source.Format != FormatAuditLog })
	slices.SortStableFunc(sessions, func(a, b *group) int { return a.parts.(*session).lastLine - b.parts.(*session).lastLine })
	for _, g := range sessions {
		if in.held <= mostHeld/2 {
			break
		}
		in.held -= g.parts.(*session).size
		delete(in.byKey, groupKey{FormatAuditLog, g.id})
		in.deliverGroup(g)
	}
	in.groups = slices.DeleteFunc(in.groups, func(g *group) bool { return in.byKey[groupKey{g.source.Format, g.id}] == nil })
}

func (in *importer) logEntry(value strictjson.Value) error {
	entry, err := audit.ParseEntry([]byte(value.Raw()))
	if err != nil {
		return err
	}
	if in.held > mostHeld && entry.Type == audit.EventCallDecided { // not between a call and its outcome
		in.releaseSessions()
	}
	s := gather[session](in, FormatAuditLog, entry.Session)
	in.held, s.size, s.lastLine = in.held+len(value.Raw()), s.size+len(value.Raw()), in.line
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
