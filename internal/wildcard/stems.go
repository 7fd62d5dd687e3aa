package wildcard

import (
	"iter"
	"maps"
	"slices"
	"strings"
)

// Stems groups values by the stem of a name or pattern: its text before any *.
// Where an Index is asked about a name, Stems can be asked about a pattern too.
// It is not safe for concurrent use. The zero Stems is empty.
type Stems[V any] struct {
	names, patterns stemTable[V]
}

type stemTable[V any] struct {
	values  map[string]*V
	lengths []int
	sorted  []string // made on demand
}

func stemOf(key string, isPattern bool) (stem string, starred bool) {
	if !isPattern {
		return key, false
	}
	stem, _, starred = strings.Cut(key, "*")
	return stem, starred
}

// At returns the value for the stem of key, adding a zero one if needed. Unless
// isPattern, a * in key stands for itself.
func (s *Stems[V]) At(key string, isPattern bool) *V {
	table := &s.names
	stem, starred := stemOf(key, isPattern)
	if starred {
		table = &s.patterns
	}
	if table.values == nil {
		table.values = map[string]*V{}
	}
	if table.values[stem] == nil {
		table.values[stem], table.sorted = new(V), nil
		if starred && !slices.Contains(table.lengths, len(stem)) {
			table.lengths = append(table.lengths, len(stem))
		}
	}
	return table.values[stem]
}

// Near yields, once each, the values of all keys that overlap key, and perhaps of others.
func (s *Stems[V]) Near(key string, isPattern bool) iter.Seq[*V] {
	return func(yield func(*V) bool) {
		stem, starred := stemOf(key, isPattern)
		if starred && (!s.names.under(stem, yield) || !s.patterns.under(stem, yield)) {
			return
		}
		if v := s.names.values[stem]; !starred && v != nil && !yield(v) {
			return
		}
		for _, n := range s.patterns.lengths {
			if n > len(stem) || starred && n == len(stem) {
				continue
			}
			if v := s.patterns.values[stem[:n]]; v != nil && !yield(v) {
				return
			}
		}
	}
}

func (t *stemTable[V]) under(prefix string, yield func(*V) bool) bool {
	if t.sorted == nil && t.values != nil {
		t.sorted = slices.Sorted(maps.Keys(t.values))
	}
	i, _ := slices.BinarySearch(t.sorted, prefix)
	for ; i < len(t.sorted) && strings.HasPrefix(t.sorted[i], prefix); i++ {
		if !yield(t.values[t.sorted[i]]) {
			return false
		}
	}
	return true
}
