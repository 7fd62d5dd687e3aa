package envelope

import "cmp"

// Status is where a task stands.
type Status string

// A task goes from Pending to Running, and from there to one of the others.
const (
	Pending   Status = "PENDING"
	Running   Status = "RUNNING"
	Complete  Status = "COMPLETE"
	Failed    Status = "FAILED"
	Cancelled Status = "CANCELLED"
)

// Final reports whether nothing can follow the status.
func (s Status) Final() bool { return s == Complete || s == Failed || s == Cancelled }

// Phase is a step of the OPAL cycle, which a running task may go round many times.
type Phase string

// The phases, in order.
const (
	Orient  Phase = "ORIENT"
	Plan    Phase = "PLAN"
	Execute Phase = "EXECUTE"
	Learn   Phase = "LEARN"
)

func (p Phase) next() Phase {
	switch p {
	case Orient:
		return Plan
	case Plan:
		return Execute
	case Execute:
		return Learn
	default:
		return Orient
	}
}

// Workflow is a task's status and phase. The zero value is a pending task. A move
// returns the new value, or the old one with ErrIllegalMove.
type Workflow struct {
	status Status
	phase  Phase
}

// Status is where the task stands.
func (w Workflow) Status() Status { return cmp.Or(w.status, Pending) }

// Phase is the last phase that was entered, if any.
func (w Workflow) Phase() Phase { return w.phase }

// Move changes the status.
func (w Workflow) Move(to Status) (Workflow, error) {
	if from := w.Status(); from == Pending && to == Running || from == Running && to.Final() {
		return Workflow{to, w.phase}, nil
	}
	return w, ErrIllegalMove.Errorf("a task cannot go from %s to %.20q", w.Status(), to)
}

// Enter takes a running task to its next phase.
func (w Workflow) Enter(phase Phase) (Workflow, error) {
	if w.status != Running {
		return w, ErrIllegalMove.Errorf("a task that is %s enters no phase", w.Status())
	}
	if phase != w.phase.next() {
		return w, ErrIllegalMove.Errorf("the next phase is %s, not %.20q", w.phase.next(), phase)
	}
	return Workflow{Running, phase}, nil
}

// Apply makes the moves that a result reports. Any result shows that the task
// has started, and progress may stay in the same phase.
func (w Workflow) Apply(result Result) (Workflow, error) {
	next := w
	if next.Status() == Pending {
		next.status = Running
	}
	var err error
	if result.Status != Running || next.status != Running {
		next, err = next.Move(result.Status)
	}
	if err == nil && result.Phase != "" && result.Phase != next.phase {
		next, err = next.Enter(result.Phase)
	}
	if err != nil {
		return w, err
	}
	return next, nil
}
