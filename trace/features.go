package trace

import (
	"cmp"
	"math"
	"slices"
)

// Features is a trace as a sparse vector. Each label present weighs 1, and the
// confidence weighs its own value.
type Features struct {
	Type                ActionType
	Category            Category
	Name                string
	Values              []string // distinct
	Evaluated, Required bool
	Confidence          float64 // 0 if the trace gives none
}

// Features is the trace's vector. It may share Values with the trace.
func (t *Trace) Features() Features {
	f := Features{Type: t.Action.Type, Category: t.Action.Category, Name: t.Action.Name, Values: distinct(t.Decision.ValuesApplied)}
	if f.Category == "" {
		f.Category = "unknown"
	}
	if t.Escalation != nil {
		f.Evaluated, f.Required = t.Escalation.Evaluated, t.Escalation.Required
	}
	if t.Decision.Confidence != nil {
		f.Confidence = *t.Decision.Confidence
	}
	return f
}

func (f *Features) squaredLength() float64 {
	const always = 4 // type, category, name, and required or not required
	return float64(always+len(f.Values)) + weightIf(f.Evaluated) + f.Confidence*f.Confidence
}

// Centroid is the mean of some traces' vectors.
type Centroid struct {
	// These hold sums, which point the same way as the mean.
	types, categories, names, values             weights
	evaluated, required, notRequired, confidence float64
	squaredLength                                float64
}

// NewCentroid averages vectors.
func NewCentroid(vectors ...Features) *Centroid {
	c := new(Centroid)
	for _, f := range vectors {
		c.squaredLength += 2*c.dot(&f) + f.squaredLength()
		c.types.add(string(f.Type), 1)
		c.categories.add(string(f.Category), 1)
		c.names.add(f.Name, 1)
		for _, value := range f.Values {
			c.values.add(value, 1)
		}
		c.evaluated += weightIf(f.Evaluated)
		c.required += weightIf(f.Required)
		c.notRequired += weightIf(!f.Required)
		c.confidence += f.Confidence
	}
	return c
}

// Cosine is the similarity of a vector to the centroid, not rounded.
func (c *Centroid) Cosine(f *Features) float64 {
	return cosine(c.dot(f), c.squaredLength, f.squaredLength())
}

func (c *Centroid) dot(f *Features) float64 {
	dot := c.types.of(string(f.Type)) + c.categories.of(string(f.Category)) + c.names.of(f.Name) + c.confidence*f.Confidence
	for _, value := range f.Values {
		dot += c.values.of(value)
	}
	return dot + c.evaluated*weightIf(f.Evaluated) + c.required*weightIf(f.Required) + c.notRequired*weightIf(!f.Required)
}

func cosine(dot, squaredA, squaredB float64) float64 {
	if squaredA == 0 || squaredB == 0 {
		return 0
	}
	return dot / math.Sqrt(squaredA*squaredB)
}

func weightIf(present bool) float64 {
	if present {
		return 1
	}
	return 0
}

func round(score float64) float64 { return math.Round(score*1e4) / 1e4 }

// few is how many strings are quicker to scan than to hash.
const few = 8

func distinct[T cmp.Ordered](items []T) []T {
	for i, item := range items {
		if i > few || slices.Contains(items[:i], item) {
			return slices.Compact(slices.Sorted(slices.Values(items)))
		}
	}
	return items
}

// weights is one family of a sparse vector's labels.
type weights struct {
	first []weight
	rest  map[string]float64
}

type weight struct {
	label string
	value float64
}

func weightsOf(labels []string) (w weights) {
	for _, label := range distinct(labels) {
		w.add(label, 1)
	}
	return w
}

func (w *weights) add(label string, value float64) {
	switch i := slices.IndexFunc(w.first, func(x weight) bool { return x.label == label }); {
	case i >= 0:
		w.first[i].value += value
	case len(w.first) < few:
		w.first = append(w.first, weight{label, value})
	case w.rest == nil:
		w.rest = map[string]float64{label: value}
	default:
		w.rest[label] += value
	}
}

func (w *weights) of(label string) float64 {
	for i := range w.first {
		if w.first[i].label == label {
			return w.first[i].value
		}
	}
	if w.rest == nil {
		return 0
	}
	return w.rest[label]
}

func (w *weights) has(label string) bool { return w.of(label) != 0 }
