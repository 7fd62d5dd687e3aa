package coherence

import "slices"

// set holds distinct strings, in the order first given.
type set struct {
	items []string
	has   map[string]bool
}

func newSet(lists ...[]string) set {
	s := set{items: []string{}, has: map[string]bool{}}
	for _, list := range lists {
		for _, item := range list {
			if !s.has[item] {
				s.has[item] = true
				s.items = append(s.items, item)
			}
		}
	}
	return s
}

// count is how many of some distinct items are in the set.
func (s set) count(items []string) (n int) {
	for _, item := range items {
		if s.has[item] {
			n++
		}
	}
	return n
}

func (s set) sorted() []string {
	items := slices.Clone(s.items)
	slices.Sort(items)
	return items
}

func jaccard(a, b set) float64 {
	shared := a.count(b.items)
	return float64(shared) / float64(max(1, len(a.items)+len(b.items)-shared))
}

// meanJaccard averages over all pairs of at least two sets.
func meanJaccard(sets []set) float64 {
	sum := 0.0
	for i, a := range sets {
		for _, b := range sets[i+1:] {
			sum += jaccard(a, b)
		}
	}
	return sum / float64(len(sets)*(len(sets)-1)/2)
}
