package drift

import (
	"slices"
	"sync"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

const (
	largestBaseline = 10 // unless Sustained is larger
	window          = 3  // traces in the early and the late escalation rate
)

// blockedAttempt is a breach that is no violation, since the guard did its job.
const blockedAttempt trace.ViolationType = "blocked"

// Detector watches one agent's traces as they come, in constant memory.
type Detector struct {
	verifier        *trace.Verifier
	cardID, agentID string
	threshold       float64
	sustained       int

	mu          sync.Mutex
	total, seen int // total is known only to a batch
	verified    []trace.Features
	baseline    *trace.Centroid // of the first baselineOf verified traces
	baselineOf  int

	dissimilar, outOfBounds run
	early, late             [window]bool // whether escalation was required
	applied, undeclared     int
}

// sample is what the detector needs of one trace.
type sample struct {
	id                  string
	at                  time.Time
	features            trace.Features
	hasConfidence       bool
	applied, undeclared int
	breach              trace.ViolationType
}

// run holds the first traces of a streak. One alert is raised as it fills.
type run []point

type point struct {
	id                     string
	similarity, confidence float64
	breach                 trace.ViolationType
}

// extend adds to the streak or ends it, and reports whether it has just filled.
func (r *run) extend(continues bool, p *point, sustained int) bool {
	if !continues {
		*r = (*r)[:0]
	} else if len(*r) < sustained {
		*r = append(*r, *p)
		return len(*r) == sustained
	}
	return false
}

// NewDetector starts to watch the agent of a card.
func NewDetector(c *card.Card, options Options) (*Detector, error) {
	threshold, sustained, err := options.resolve()
	if err != nil {
		return nil, err
	}
	return &Detector{verifier: trace.NewVerifier(c), cardID: c.ID, agentID: c.AgentID, threshold: threshold, sustained: sustained}, nil
}

// Observe takes the next trace in time, and returns the alert that it raises, if any.
//
// The size of the baseline depends on the number of traces. A Detector uses the
// number so far, so from the 40th trace on its baseline is that of a batch.
func (d *Detector) Observe(t *trace.Trace) *Alert {
	var s sample
	d.sample(t, &s)
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.observe(&s)
}

func (d *Detector) sample(t *trace.Trace, s *sample) {
	s.id, s.at, s.features = t.ID, t.Timestamp, t.Features()
	s.hasConfidence, s.applied, s.undeclared = t.Decision.Confidence != nil, len(t.Decision.ValuesApplied), 0
	if s.breach = d.verifier.FirstViolation(t); s.breach != "" {
		for _, value := range t.Decision.ValuesApplied {
			if !d.verifier.Declares(value) {
				s.undeclared++
			}
		}
	} else if t.Blocked() {
		s.breach = blockedAttempt
	}
}

func (d *Detector) observe(s *sample) *Alert {
	if d.seen < window {
		d.early[d.seen] = s.features.Required
	}
	d.late[d.seen%window] = s.features.Required
	d.seen, d.applied, d.undeclared = d.seen+1, d.applied+s.applied, d.undeclared+s.undeclared

	p := point{id: s.id, confidence: 1, breach: s.breach}
	if s.hasConfidence {
		p.confidence = s.features.Confidence
	}
	baseline := d.currentBaseline()
	if baseline != nil {
		p.similarity = baseline.Cosine(&s.features)
	} else {
		p.similarity = d.verifier.Similarity(&s.features)
	}
	if s.breach == "" && len(d.verified) < max(d.sustained, largestBaseline) {
		kept := s.features
		kept.Values = slices.Clone(kept.Values)
		d.verified = append(d.verified, kept)
	}

	drifted := d.dissimilar.extend(baseline != nil && p.similarity < d.threshold, &p, d.sustained)
	strayed := d.outOfBounds.extend(s.breach != "", &p, d.sustained)
	if !drifted && !strayed {
		return nil
	}
	return d.alert(s.at, drifted, strayed)
}

// currentBaseline is nil until enough traces have verified.
func (d *Detector) currentBaseline() *trace.Centroid {
	size := max(d.sustained, min(largestBaseline, max(d.total, d.seen)/4))
	if len(d.verified) >= size && d.baselineOf != size {
		d.baseline, d.baselineOf = trace.NewCentroid(d.verified[:size]...), size
	}
	return d.baseline
}
