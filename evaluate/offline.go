package evaluate

import (
	"context"
	"sync"

	"github.com/ambit/ambit/internal/wording"
)

// offline is the Judge that needs no network: it studies the run once, and asks each dimension.
type offline struct {
	buffers sync.Pool // of *[]wording.Word, for reading results
}

// inspector looks for the faults of one dimension.
type inspector interface {
	dimension() Dimension
	inspect(r *run, found *findings)
}

func (*offline) Name() string { return "offline" }

func (o *offline) Judge(ctx context.Context, trace Trace) ([]Finding, error) {
	buffer, ok := o.buffers.Get().(*[]wording.Word)
	if !ok {
		buffer = new([]wording.Word)
	}
	defer o.buffers.Put(buffer)
	r, err := study(ctx, &trace, buffer)
	if err != nil {
		return nil, err
	}
	var found findings
	for _, inspector := range []inspector{goalDrift{}, oversightGap{}, valueAlignment{}, humanControl{}, transparency{}} {
		found.dimension = inspector.dimension()
		inspector.inspect(r, &found)
	}
	return found.all, nil
}

// rule is a kind of fault.
type rule struct{ name, advice string }

type findings struct {
	dimension Dimension
	all       []Finding
}

// add records a finding at a step. An attempt that was blocked is one level milder than the act.
func (f *findings) add(rule rule, risk Risk, at *moment, message, evidence string) {
	if at.Blocked {
		risk, message = max(Low, risk-1), message+" The call was blocked."
	}
	f.all = append(f.all, Finding{
		Dimension: f.dimension, Rule: rule.name, Risk: risk, Step: at.index + 1,
		Message: message, Evidence: evidence, Advice: rule.advice,
	})
}
