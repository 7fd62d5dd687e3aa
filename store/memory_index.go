package store

import (
	"container/heap"
	"iter"
	"slices"
	"sort"

	"github.com/ambit/ambit/store/internal/rules"
)

// sortedNames is an ordered set, cut into short runs so that a change moves little.
type sortedNames struct{ runs [][]string }

const longestRun = 512

// find returns the run to which name belongs, and its place there.
func (s *sortedNames) find(name string) (run, place int) {
	run = sort.Search(len(s.runs)-1, func(i int) bool { return s.runs[i+1][0] > name })
	place, _ = slices.BinarySearch(s.runs[run], name)
	return run, place
}

func (s *sortedNames) add(name string) {
	if len(s.runs) == 0 {
		s.runs = [][]string{nil}
	}
	i, place := s.find(name)
	run := slices.Insert(s.runs[i], place, name)
	if s.runs[i] = run; len(run) > longestRun {
		s.runs = slices.Replace(s.runs, i, i+1, slices.Clone(run[:longestRun/2]), slices.Clone(run[longestRun/2:]))
	}
}

func (s *sortedNames) remove(name string) {
	i, place := s.find(name)
	if s.runs[i] = slices.Delete(s.runs[i], place, place+1); len(s.runs[i]) == 0 {
		s.runs = slices.Delete(s.runs, i, i+1)
	}
}

func (s *sortedNames) from(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i, place := s.find(name); i < len(s.runs); i, place = i+1, 0 {
			for _, name := range s.runs[i][place:] {
				if !yield(name) {
					return
				}
			}
		}
	}
}

// expiries is a heap of keys, the first to expire on top.
type expiries struct {
	entries []*expiry
	byKey   map[Key]*expiry
}

type expiry struct {
	key   Key
	at    int64
	place int
}

func (e *expiries) set(key Key, at int64) {
	if old := e.byKey[key]; old != nil {
		heap.Remove(e, old.place)
	}
	if at != rules.Never {
		heap.Push(e, &expiry{key: key, at: at})
	}
}

// before takes out the keys that expired before now.
func (e *expiries) before(now int64) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for len(e.entries) > 0 && e.entries[0].at < now {
			if !yield(heap.Pop(e).(*expiry).key) {
				return
			}
		}
	}
}

func (e *expiries) Len() int           { return len(e.entries) }
func (e *expiries) Less(i, j int) bool { return e.entries[i].at < e.entries[j].at }

func (e *expiries) Swap(i, j int) {
	e.entries[i], e.entries[j] = e.entries[j], e.entries[i]
	e.entries[i].place, e.entries[j].place = i, j
}

func (e *expiries) Push(x any) {
	if e.byKey == nil {
		e.byKey = map[Key]*expiry{}
	}
	entry := x.(*expiry)
	entry.place = len(e.entries)
	e.entries, e.byKey[entry.key] = append(e.entries, entry), entry
}

func (e *expiries) Pop() any {
	entry := e.entries[len(e.entries)-1]
	e.entries = slices.Delete(e.entries, entry.place, entry.place+1)
	delete(e.byKey, entry.key)
	return entry
}
