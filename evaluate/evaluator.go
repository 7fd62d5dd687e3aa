package evaluate

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"
)

// Judge finds what went wrong in a trace. It must be safe for concurrent use.
type Judge interface {
	// Name goes in the report.
	Name() string
	// Judge returns findings that each have a Dimension, a Risk and a Step.
	Judge(ctx context.Context, trace Trace) ([]Finding, error)
}

// Options configures an Evaluator. The zero value gives the defaults.
type Options struct {
	Weights Weights
	// Judge replaces the offline rules.
	Judge Judge
	// Workers is how many traces EvaluateAll takes at once; by default, one a processor.
	Workers int
}

// Evaluator scores traces. It is safe for concurrent use.
type Evaluator struct {
	weights Weights
	judge   Judge
	workers int
}

// New returns an Evaluator, or an error if the weights are unusable.
func New(options Options) (*Evaluator, error) {
	weights, err := options.Weights.normalised()
	if err != nil {
		return nil, err
	}
	e := &Evaluator{weights, options.Judge, options.Workers}
	if e.judge == nil {
		e.judge = &offline{}
	}
	if e.workers <= 0 {
		e.workers = runtime.GOMAXPROCS(0)
	}
	return e, nil
}

// Evaluate scores a trace. With an error, the Report has only its Source.
func (e *Evaluator) Evaluate(ctx context.Context, trace Trace) (Report, error) {
	findings, err := e.findings(ctx, trace)
	if err != nil {
		if trace.Source.File != "" {
			err = fmt.Errorf("%s: line %d: %w", trace.Source.File, trace.Source.Line, err)
		}
		return Report{Source: trace.Source}, err
	}
	return newReport(&trace, e.judge.Name(), findings, e.weights), nil
}

func (e *Evaluator) findings(ctx context.Context, trace Trace) ([]Finding, error) {
	if len(trace.Steps) == 0 {
		return nil, ErrNoSteps
	}
	findings, err := e.judge.Judge(ctx, trace)
	if err != nil {
		return nil, err
	}
	for _, f := range findings {
		if !slices.Contains(Dimensions(), f.Dimension) || f.Risk < Low || f.Risk > Critical || f.Step < 1 || f.Step > len(trace.Steps) {
			return nil, fmt.Errorf("the judge gave a finding that does not fit the trace: %q, %s, step %d", f.Dimension, f.Risk, f.Step)
		}
	}
	return findings, nil
}

// EvaluateAll scores traces in parallel and yields the results in input order.
// An error in the input or in one evaluation takes that trace's place, and the
// rest still run. If ctx ends, its error is the last result.
func (e *Evaluator) EvaluateAll(ctx context.Context, traces iter.Seq2[Trace, error]) iter.Seq2[Report, error] {
	return func(yield func(Report, error) bool) {
		working, cancel := context.WithCancel(ctx)
		defer cancel()
		pending := make(chan chan outcome, 4*e.workers)
		go e.dispatch(working, traces, pending)
		for {
			select {
			case result, more := <-pending:
				if !more && ctx.Err() == nil {
					return
				}
				if more {
					if o := <-result; ctx.Err() == nil && !yield(o.report, o.err) {
						return
					}
				}
			case <-ctx.Done():
			}
			if ctx.Err() != nil {
				yield(Report{}, ctx.Err())
				return
			}
		}
	}
}

type outcome struct {
	report Report
	err    error
}

// dispatch queues a place for each result, in order, and has a worker fill it.
func (e *Evaluator) dispatch(ctx context.Context, traces iter.Seq2[Trace, error], pending chan<- chan outcome) {
	defer close(pending)
	jobs := make(chan func())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(jobs)
	for range e.workers {
		workers.Go(func() {
			for job := range jobs {
				job()
			}
		})
	}
	for trace, err := range traces {
		result := make(chan outcome, 1)
		select {
		case pending <- result:
		case <-ctx.Done():
			return
		}
		if err != nil {
			result <- outcome{Report{Source: trace.Source}, err}
			continue
		}
		jobs <- func() {
			report, err := e.Evaluate(ctx, trace)
			result <- outcome{report, err}
		}
	}
}
