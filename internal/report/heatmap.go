package report

import (
	"fmt"
	"io"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/textfile"
	"github.com/ambit/ambit/trace"
)

// Heatmap is the self-similarity of calls that are spread evenly over the timeline.
type Heatmap struct {
	Labels []string    `json:"labels"`
	Matrix [][]float64 `json:"matrix"`
}

func compare(log *io.SectionReader, calls []Call) (h Heatmap) {
	var traces []*trace.Trace
	size := min(len(calls), mostCompared)
	for i := range size {
		call := calls[i*len(calls)/size]
		h.Labels = append(h.Labels, fmt.Sprintf("entry %d (%s)", call.Entry, call.Tool))
		traces = append(traces, traceOf(log, call))
	}
	h.Matrix = trace.SelfSimilarity(traces).Matrix
	return h
}

// traceOf is a call's AP-Trace or, if the guard had no card, one that has only
// the tool and the decision.
func traceOf(log *io.SectionReader, call Call) *trace.Trace {
	kind := trace.Deny
	switch call.Decision {
	case "allow":
		kind = trace.Execute
	case "ask":
		kind = trace.Escalate
	}
	found := &trace.Trace{Action: trace.Action{Type: kind, Name: call.Tool}, Escalation: &trace.Escalation{Required: kind == trace.Escalate}}
	line, _ := textfile.NewLines(io.NewSectionReader(log, call.offset, log.Size()-call.offset)).Next()
	if entry, err := audit.ParseEntry(line); err == nil {
		_ = withPayload(entry, func(decided audit.CallDecided) { // it was read once already
			if logged, err := trace.Parse(decided.Trace); err == nil {
				found = logged
			}
		})
	}
	return found
}
