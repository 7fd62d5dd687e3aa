package drift

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/trace"
)

// Detect orders traces by time, ties as given, and returns their alerts.
func Detect(c *card.Card, traces []*trace.Trace, options Options) ([]Alert, error) {
	d, err := NewDetector(c, options)
	if err != nil {
		return nil, err
	}
	order := make([]moment, len(traces))
	for i, t := range traces {
		order[i] = momentOf(t, i)
	}
	return d.replay(order, func(m moment, s *sample) { d.sample(traces[m.index], s) }), nil
}

// moment is a trace's place in time and, for ties, in the input.
type moment struct {
	seconds      int64
	nanos, index uint32
}

func momentOf(t *trace.Trace, index int) moment {
	return moment{t.Timestamp.Unix(), uint32(t.Timestamp.Nanosecond()), uint32(index)}
}

func (d *Detector) replay(order []moment, load func(moment, *sample)) []Alert {
	slices.SortFunc(order, func(a, b moment) int {
		if a.seconds != b.seconds {
			return cmp.Compare(a.seconds, b.seconds)
		}
		return cmp.Compare(uint64(a.nanos)<<32|uint64(a.index), uint64(b.nanos)<<32|uint64(b.index))
	})
	d.total = len(order)
	alerts := []Alert{}
	s := new(sample)
	for _, m := range order {
		load(m, s)
		if alert := d.observe(s); alert != nil {
			alerts = append(alerts, *alert)
		}
	}
	return alerts
}

// Batch is Detect for more traces than fit in memory. It keeps about 50 bytes and
// the id of each, and one copy of each distinct combination of labels.
type Batch struct {
	idle *Detector // has the settings, and observes nothing

	mu      sync.Mutex
	order   []moment
	entries []entry
	shapes  map[string]*sample
	key     []byte
}

// entry is what sets a trace apart from others of its shape.
type entry struct {
	id         string
	confidence float64
	shape      *sample
}

// NewBatch starts an empty batch.
func NewBatch(c *card.Card, options Options) (*Batch, error) {
	d, err := NewDetector(c, options)
	if err != nil {
		return nil, err
	}
	return &Batch{idle: d, shapes: map[string]*sample{}}, nil
}

// Add takes one more trace, in any order, and reports whether it verifies.
func (b *Batch) Add(t *trace.Trace) (verified bool) {
	var s sample
	b.idle.sample(t, &s)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.order = append(b.order, momentOf(t, len(b.entries)))
	b.entries = append(b.entries, entry{strings.Clone(t.ID), s.features.Confidence, b.shape(&s)})
	return s.breach == "" || s.breach == blockedAttempt
}

// shape returns the shared copy of a sample's labels, which holds on to no trace.
func (b *Batch) shape(s *sample) *sample {
	f := &s.features
	b.key = b.key[:0]
	for _, labels := range [][]string{{string(f.Type), string(f.Category), f.Name, string(s.breach)}, f.Values} {
		for _, label := range labels {
			b.key = append(binary.AppendUvarint(b.key, uint64(len(label))), label...)
		}
	}
	b.key = binary.BigEndian.AppendUint64(b.key, uint64(s.applied)<<32|uint64(s.undeclared))
	for _, flag := range []bool{f.Evaluated, f.Required, s.hasConfidence} {
		if b.key = append(b.key, 0); flag {
			b.key[len(b.key)-1] = 1
		}
	}
	if known := b.shapes[string(b.key)]; known != nil {
		return known
	}
	shape := *s
	shape.id, shape.features.Name, shape.features.Values = "", strings.Clone(f.Name), nil
	shape.features.Type, shape.features.Category = trace.ActionType(strings.Clone(string(f.Type))), trace.Category(strings.Clone(string(f.Category)))
	for _, value := range f.Values {
		shape.features.Values = append(shape.features.Values, strings.Clone(value))
	}
	b.shapes[string(b.key)] = &shape
	return &shape
}

// Alerts orders the traces so far by time and returns their alerts.
func (b *Batch) Alerts() []Alert {
	b.mu.Lock()
	defer b.mu.Unlock()
	d := &Detector{verifier: b.idle.verifier, cardID: b.idle.cardID, agentID: b.idle.agentID, threshold: b.idle.threshold, sustained: b.idle.sustained}
	return d.replay(b.order, func(m moment, s *sample) {
		e := &b.entries[m.index]
		*s = *e.shape
		s.id, s.at, s.features.Confidence = e.id, time.Unix(m.seconds, int64(m.nanos)), e.confidence
	})
}
