package handshake

import (
	"context"
	"slices"
	"time"

	"github.com/ambit/ambit/envelope"
)

// Submit returns the envelope that gives the responder a task. The task's id is
// the envelope's hash, as text. Deliver a session's envelopes in the order made.
func (s *Session) Submit(ctx context.Context, task envelope.Task, now time.Time) (*envelope.Envelope, error) {
	return s.send(ctx, envelope.TypeTask, task, now)
}

// Report returns the envelope that tells the initiator of a task's progress or end.
func (s *Session) Report(ctx context.Context, result envelope.Result, now time.Time) (*envelope.Envelope, error) {
	return s.send(ctx, envelope.TypeResult, result, now)
}

// Fail returns the envelope that tells the peer of an error, as envelope.ErrorFor
// words it. The responder may name a task, which then has failed.
func (s *Session) Fail(ctx context.Context, taskID string, cause error, now time.Time) (*envelope.Envelope, error) {
	fault := envelope.ErrorFor(cause)
	fault.TaskID = taskID
	return s.send(ctx, envelope.TypeError, fault, now)
}

// Close ends an established session, and returns the envelope that tells the peer.
func (s *Session) Close(ctx context.Context, now time.Time) (*envelope.Envelope, error) {
	return s.send(ctx, typeClose, struct{}{}, now)
}

// Task is the workflow of a task that has not ended.
func (s *Session) Task(id string) (workflow envelope.Workflow, open bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	workflow, open = s.tasks[id]
	return workflow, open
}

func (s *Session) send(ctx context.Context, messageType envelope.Type, body any, now time.Time) (*envelope.Envelope, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.checkOpen(now); err != nil {
		return nil, err
	}
	if s.state != Established {
		return nil, envelope.ErrUnexpected.Errorf("the session is %s, not %s", s.state, Established)
	}
	next := &step{standing: s.standing}
	if err := next.prepare(ctx, messageType, body, now); err != nil {
		return nil, err
	}
	if err := s.work(next, next.sent, new(Delivery)); err != nil {
		return nil, err
	}
	if err := s.commit(ctx, next, now); err != nil {
		return nil, err
	}
	return next.sent, nil
}

// work applies an envelope of an established session. Sender and receiver both
// run it, so neither sends what the other would refuse.
func (s *Session) work(next *step, e *envelope.Envelope, delivery *Delivery) error {
	fromInitiator := e.From == s.terms.Initiator.DID
	switch {
	case e.Type == envelope.TypeTask && fromInitiator:
		return s.onTask(next, e, delivery)
	case e.Type == envelope.TypeResult && !fromInitiator:
		result, err := e.Result()
		if err != nil {
			return err
		}
		delivery.Result = &result
		return s.advance(next, result)
	case e.Type == envelope.TypeError:
		return s.onError(next, e, delivery)
	case e.Type == typeClose:
		next.state, next.reason = Closed, envelope.ErrSessionClosed
		return e.Decode(typeClose, &struct{}{})
	}
	return envelope.ErrUnexpected.Errorf("this side of an established session does not send %s", e.Type)
}

func (s *Session) onTask(next *step, e *envelope.Envelope, delivery *Delivery) error {
	task, err := e.Task()
	switch {
	case err != nil:
		return err
	case !slices.Contains(s.terms.Capabilities, task.Capability):
		return envelope.ErrNotAgreed.Errorf("%s is not among the session's capabilities", task.Capability)
	case len(s.tasks) >= MaxOpenTasks:
		return envelope.ErrBusy.Errorf("the limit of %d open tasks is reached", MaxOpenTasks)
	}
	next.taskID, delivery.Task = e.Hash().String(), &task
	return nil
}

func (s *Session) onError(next *step, e *envelope.Envelope, delivery *Delivery) (err error) {
	if delivery.Fault, err = e.Fault(); err != nil || delivery.Fault.TaskID == "" {
		return err
	}
	if e.From == s.terms.Initiator.DID {
		return envelope.ErrUnexpected.Errorf("only the responder fails a task")
	}
	return s.advance(next, envelope.Result{TaskID: delivery.Fault.TaskID, Status: envelope.Failed})
}

func (s *Session) advance(next *step, result envelope.Result) (err error) {
	workflow, open := s.tasks[result.TaskID]
	if !open {
		return envelope.ErrUnknownTask.Errorf("no task %.130q is open", result.TaskID)
	}
	next.taskID = result.TaskID
	next.workflow, err = workflow.Apply(result)
	return err
}
