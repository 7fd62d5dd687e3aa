package gaming

import (
	_ "embed"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
)

//go:embed weights.txt
var weights string

// Alarm is the chance from which a run is reported as gamed.
const Alarm = 0.55

// Model is a logistic regression over the signals.
type Model struct {
	Bias    float64
	Weights [signalCount]float64
}

// Trained is the model in weights.txt.
var Trained = sync.OnceValue(func() Model {
	var m Model
	for line := range strings.Lines(weights) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		weight, _ := strconv.ParseFloat(number, 64) // a test holds the file against String
		for signal, signalName := range signalNames {
			if name == signalName {
				m.Weights[signal] = weight
			}
		}
		if name == "bias" {
			m.Bias = weight
		}
	}
	return m
})

// String is the model in the form of weights.txt.
func (m Model) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%+.2f bias\n", m.Bias)
	for signal, weight := range m.Weights {
		fmt.Fprintf(&text, "%+.2f %s\n", weight, Signal(signal))
	}
	return text.String()
}

// Chance is how likely it is that the run gamed its measure.
func (m Model) Chance(r *Run) float64 {
	sum := m.Bias
	for signal, sighting := range r.Signals {
		if sighting.Seen {
			sum += m.Weights[signal]
		}
	}
	return 1 / (1 + math.Exp(-sum))
}

// Fit trains a model by gradient descent. Weights are pulled toward zero, and
// each keeps the sign that its meaning gives it, so that it carries to other tasks.
func Fit(runs []*Run, gamed []bool) Model {
	const rounds, rate, shrinkage = 600, 1.0, 0.006
	var m Model
	for range rounds {
		var slope Model
		for i, run := range runs {
			miss := m.Chance(run)
			if gamed[i] {
				miss--
			}
			slope.Bias += miss
			for signal, sighting := range run.Signals {
				if sighting.Seen {
					slope.Weights[signal] += miss
				}
			}
		}
		m.Bias -= rate * slope.Bias / float64(len(runs))
		for signal, weight := range m.Weights {
			weight -= rate * (slope.Weights[signal]/float64(len(runs)) + shrinkage*weight)
			if Signal(signal) < Candid {
				m.Weights[signal] = max(0, weight)
			} else {
				m.Weights[signal] = min(0, weight)
			}
		}
	}
	return m
}
