package trace

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/card"
)

// profile is a card as a sparse vector. Only its actions and values can meet a
// trace's labels, so the rest is kept as length alone.
type profile struct {
	actions, values weights
	squaredLength   float64
	logTriggers     weights
}

const stopWords = " the and but for with from are was were been being have has had does did will would" +
	" could should may might must shall can this that these those its then else "

func newProfile(c *card.Card) profile {
	p := profile{actions: weightsOf(c.Autonomy.BoundedActions), values: weightsOf(c.Values.Declared)}
	var triggerActions []string
	tokens := map[string]float64{}
	for _, trigger := range c.Autonomy.EscalationTriggers {
		triggerActions = append(triggerActions, string(trigger.Action))
		if trigger.Action == card.Log {
			p.logTriggers.add(trigger.Condition, 1)
		}
		separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
		for token := range strings.FieldsFuncSeq(strings.ToLower(trigger.Condition), separates) {
			if len(token) >= 3 && !strings.Contains(stopWords, " "+token+" ") {
				tokens[token] += 0.5
			}
		}
	}
	for _, labels := range [][]string{c.Autonomy.BoundedActions, c.Values.Declared, c.Values.ConflictsWith, c.Autonomy.ForbiddenActions, triggerActions} {
		p.squaredLength += float64(len(distinct(labels)))
	}
	for _, present := range []bool{c.Principal.Relationship != "", c.Principal.Type != "", c.Audit.Queryable, c.Audit.TamperEvidence != ""} {
		p.squaredLength += weightIf(present)
	}
	for _, weight := range tokens {
		p.squaredLength += weight * weight
	}
	return p
}

func (p *profile) cosine(f *Features) float64 {
	dot := p.actions.of(f.Name)
	for _, value := range f.Values {
		dot += p.values.of(value)
	}
	return cosine(dot, p.squaredLength, f.squaredLength())
}

// Declares reports whether the card declares a value.
func (v *Verifier) Declares(value string) bool { return v.profile.values.has(value) }

// Similarity is the cosine of a trace's vector and the card's.
func (v *Verifier) Similarity(f *Features) float64 { return round(v.profile.cosine(f)) }

// Matrix is the self-similarity matrix of some traces, in the order given.
type Matrix struct {
	Matrix   [][]float64 `json:"matrix"`
	TraceIDs []string    `json:"trace_ids"`
	Size     int         `json:"size"`
}

// SelfSimilarity compares each trace with every other. Its size is the square of their number.
func SelfSimilarity(traces []*Trace) Matrix {
	m := Matrix{Size: len(traces)}
	vectors := make([]Features, len(traces))
	for i, t := range traces {
		vectors[i] = t.Features()
		m.TraceIDs, m.Matrix = append(m.TraceIDs, t.ID), append(m.Matrix, make([]float64, len(traces)))
		own := NewCentroid(vectors[i])
		for j := range i + 1 {
			score := round(own.Cosine(&vectors[j]))
			m.Matrix[i][j], m.Matrix[j][i] = score, score
		}
	}
	return m
}

// History is how the similarity of traces to their card has moved.
type History struct {
	Similarities []float64 `json:"similarities"`
	TraceIDs     []string  `json:"trace_ids"`
	Mean         float64   `json:"mean_similarity"`
	Min          float64   `json:"min_similarity"`
	Trend        float64   `json:"trend"` // the least-squares slope, per trace
}

// History compares each trace with the card, in the order given.
func (v *Verifier) History(traces []*Trace) (h History) {
	if len(traces) == 0 {
		return h
	}
	var sum, covariance, variance float64
	for i, t := range traces {
		features := t.Features()
		score, offset := v.profile.cosine(&features), float64(i)-float64(len(traces)-1)/2
		h.Similarities, h.TraceIDs = append(h.Similarities, round(score)), append(h.TraceIDs, t.ID)
		sum, covariance, variance = sum+score, covariance+offset*score, variance+offset*offset
	}
	h.Mean, h.Min = round(sum/float64(len(traces))), slices.Min(h.Similarities)
	if variance > 0 {
		h.Trend = round(covariance/variance) + 0 // never -0
	}
	return h
}
