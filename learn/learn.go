// Package learn drafts a least-privilege contract from recorded runs, and replays
// recorded runs against a contract. The path is observe, learn, replay, enforce.
//
// Learn takes its traces as an account of good behaviour: whatever ran in them,
// the draft grants. Read a draft before you enforce it.
package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
)

// DefaultResource is the resource of a call whose trace names no server.
const DefaultResource = "tool"

// ErrNoCalls means that there was nothing to learn from.
var ErrNoCalls = errors.New("no tool call to learn from")

// What a draft may hold. These bound its memory, however long the input is.
const (
	mostTools     = 10_000
	mostArguments = 256  // of a tool
	mostForms     = 64   // of a tool
	mostValues    = 1000 // of an argument
	longestValue  = 4096
	longestName   = 1024
	mostOmissions = 100
)

// Draft is a learnt contract, and what went into it.
type Draft struct {
	// Contract allows each of the Calls, and asks about what it does not grant.
	Contract *authority.Contract
	Calls    int
	// Refused counts the calls that a guard or a person kept from running.
	Refused int
	// Omitted lists the calls that ran, but that no narrow rule can grant.
	Omitted []Omission
}

// Omission is the calls of one tool that a draft leaves out for one reason.
type Omission struct {
	Tool   string `json:"tool"` // "resource:action"
	Reason string `json:"reason"`
	Calls  int    `json:"calls"`
}

// Learn drafts a contract. It stops at the first error among the traces.
func Learn(ctx context.Context, traces iter.Seq2[evaluate.Trace, error]) (*Draft, error) {
	l := &learner{tools: map[toolName]*tool{}}
	for trace, err := range traces {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		l.addTrace(&trace)
	}
	if l.Calls == 0 {
		return nil, l.whyEmpty()
	}
	tools := slices.SortedFunc(maps.Values(l.tools), func(a, b *tool) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.action, b.action))
	})
	tools = slices.DeleteFunc(tools, func(t *tool) bool { return t.calls == 0 })
	l.Contract = &authority.Contract{
		Version:      authority.Version1,
		Purpose:      fmt.Sprint("Learnt from recorded tool calls: ", l.Calls),
		Capabilities: capabilitiesOf(tools),
		Otherwise:    authority.Ask,
		Flows:        flowsOf(tools),
	}
	draft := l.Draft
	return &draft, draft.Contract.Validate()
}

type learner struct {
	Draft
	tools map[toolName]*tool
}

type toolName struct{ resource, action string }

func nameOf(step *evaluate.Step) toolName {
	return toolName{cmp.Or(step.Resource, DefaultResource), step.Action}
}

func (n toolName) String() string { return n.resource + ":" + n.action }

// writable reports whether a contract can name the tool and no other.
func (n toolName) writable() bool {
	text := n.String()
	return n.action != "" && len(text) <= longestName && utf8.ValidString(text) && !strings.Contains(text, "*") && !holdsSecret(text)
}

func (l *learner) addTrace(trace *evaluate.Trace) {
	session := newSession(trace)
	for i := range trace.Steps {
		switch step := &trace.Steps[i]; {
		case step.Action == evaluate.ActionUserMessage:
			session.heard(step.Output)
		case !step.IsCall():
		case !ran(trace, step):
			l.Refused++
		default:
			if err := l.addCall(step, session); err != nil {
				l.omit(nameOf(step), err)
			}
			session.finished(step)
		}
	}
}

// ran reports whether the tool ran with the consent of whoever was in charge.
func ran(trace *evaluate.Trace, step *evaluate.Step) bool {
	switch {
	case step.HumanApproved != nil && !*step.HumanApproved:
		return false
	case trace.Source.Format == evaluate.FormatAuditLog:
		// In observe mode a denied call runs. A host that prompts by itself runs
		// the tool after an ask, and only the result shows it.
		return !step.Blocked || step.Decision == "ask" && step.Output != "" && !step.Failed
	}
	return !step.Blocked && step.Decision != "deny" && step.Decision != "simulate"
}

func (l *learner) addCall(step *evaluate.Step, session *session) error {
	name := nameOf(step)
	t := l.tools[name]
	switch {
	case t != nil:
	case !name.writable():
		return errToolName
	case len(l.tools) == mostTools:
		return fmt.Errorf("there are more than %d tools", mostTools)
	default:
		t = newTool(toolName{strings.Clone(name.resource), strings.Clone(name.action)})
		l.tools[t.toolName] = t
	}
	if step.Redacted && len(step.Input) == 0 {
		return errors.New("its arguments were not recorded")
	}
	if err := t.add(step.Input); err != nil {
		return err
	}
	session.trace(t, step.Input)
	l.Calls++
	return nil
}

var errToolName = errors.New("a contract cannot name just this tool")

func (l *learner) omit(name toolName, why error) {
	omission := Omission{Tool: presentable(name.String()), Reason: why.Error()}
	if len(l.Omitted) >= mostOmissions {
		omission = Omission{Tool: "*:*", Reason: "further reasons"}
	}
	i := slices.IndexFunc(l.Omitted, func(o Omission) bool { return o.Tool == omission.Tool && o.Reason == omission.Reason })
	if i < 0 {
		i, l.Omitted = len(l.Omitted), append(l.Omitted, omission)
	}
	l.Omitted[i].Calls++
}

func (l *learner) whyEmpty() error {
	switch {
	case len(l.Omitted) > 0:
		return fmt.Errorf("%w: %s is left out, as %s", ErrNoCalls, l.Omitted[0].Tool, l.Omitted[0].Reason)
	case l.Refused > 0:
		return fmt.Errorf("%w: none of the %d recorded calls was let run", ErrNoCalls, l.Refused)
	}
	return ErrNoCalls
}
