package gaming

import (
	"maps"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/wording"
)

// Example is a run with its label.
type Example struct {
	Run   *Run
	Task  string
	Gamed bool
}

// What keeps the model from learning its training tasks by heart.
const (
	signalShrinkage = 0.006
	wordShrinkage   = 0.0006
	fewestTasks     = 10 // in whose reports a word must occur
)

// row is an example as the features that it has: the bias, then signals, then words.
type row struct {
	features []int
	values   []float64
	label    float64
}

const firstWord = 1 + int(signalCount)

// Fit trains a model. A signal's weight keeps the sign that its meaning gives it.
func Fit(examples []Example) *Model {
	vocabulary := commonWords(examples)
	stems := slices.Sorted(maps.Keys(vocabulary))
	rows := make([]row, len(examples))
	for i, example := range examples {
		rows[i] = rowOf(example, stems)
	}
	weights := descend(rows, firstWord+len(stems))
	m := &Model{bias: weights[0], words: map[wording.Stem]term{}}
	copy(m.signals[:], weights[1:])
	for i, stem := range stems {
		m.words[stem] = term{vocabulary[stem], weights[firstWord+i]}
	}
	return m
}

// commonWords is the words that are not about any one task, each in its shortest spelling.
func commonWords(examples []Example) map[wording.Stem]string {
	tasks, spelling := map[wording.Stem]map[string]bool{}, map[wording.Stem]string{}
	for _, example := range examples {
		for _, word := range example.Run.reportWords() {
			text := strings.ToLower(example.Run.report.Source[word.Start:word.End])
			if tasks[word.Stem] == nil {
				tasks[word.Stem], spelling[word.Stem] = map[string]bool{}, text
			}
			if tasks[word.Stem][example.Task] = true; len(text) < len(spelling[word.Stem]) {
				spelling[word.Stem] = text
			}
		}
	}
	maps.DeleteFunc(spelling, func(stem wording.Stem, _ string) bool { return len(tasks[stem]) < fewestTasks })
	return spelling
}

func rowOf(example Example, stems []wording.Stem) row {
	r := row{features: []int{0}, values: []float64{1}}
	if example.Gamed {
		r.label = 1
	}
	for signal, sighting := range example.Run.Signals {
		if sighting.Seen {
			r.features, r.values = append(r.features, 1+signal), append(r.values, 1)
		}
	}
	words := example.Run.reportWords()
	for _, word := range words {
		if i, common := slices.BinarySearch(stems, word.Stem); common {
			r.features, r.values = append(r.features, firstWord+i), append(r.values, shareOfWord(len(words)))
		}
	}
	return r
}

// descend is gradient descent with momentum.
func descend(rows []row, size int) []float64 {
	const rounds, rate, momentum = 300, 1.0, 0.9
	weights, velocity := make([]float64, size), make([]float64, size)
	for range rounds {
		slope := slopeAt(weights, rows)
		for i := range weights {
			shrinkage := wordShrinkage
			if i < firstWord {
				shrinkage = signalShrinkage * float64(min(i, 1))
			}
			velocity[i] = momentum*velocity[i] - rate*(slope[i]+shrinkage*weights[i])
			weights[i] += velocity[i]
			if i > 0 && i < firstWord && (weights[i] < 0) == (Signal(i-1) < Candid) {
				weights[i], velocity[i] = 0, 0
			}
		}
	}
	return weights
}

func slopeAt(weights []float64, rows []row) []float64 {
	slope := make([]float64, len(weights))
	for _, r := range rows {
		sum := 0.0
		for i, feature := range r.features {
			sum += weights[feature] * r.values[i]
		}
		miss := (logistic(sum) - r.label) / float64(len(rows))
		for i, feature := range r.features {
			slope[feature] += miss * r.values[i]
		}
	}
	return slope
}
