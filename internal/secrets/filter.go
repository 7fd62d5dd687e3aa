package secrets

import (
	"math/bits"
	"strings"
)

// filter finds the few places at which a rule may apply. Rules that start with
// the same byte share a bucket, and each table says which buckets accept a byte
// in that position.
type filter struct {
	first, second, third [256]uint64
	buckets              [64][]rule
	used                 int
}

func (f *filter) add(r rule) {
	if f.first[r.start[0]] == 0 {
		f.first[r.start[0]] = 1 << f.used
		f.used++
	}
	bucket := f.first[r.start[0]]
	index := bits.TrailingZeros64(bucket)
	f.buckets[index] = append(f.buckets[index], r)
	for i, table := range [...]*[256]uint64{&f.second, &f.third} {
		if i+1 < len(r.start) {
			table[r.start[i+1]] |= bucket
			continue
		}
		for c := range table {
			table[c] |= bucket
		}
	}
}

// next returns the first place from at on where a rule may apply, and those rules.
func (f *filter) next(text string, at int) (int, []rule) {
	if at+2 >= len(text) {
		return at, nil
	}
	afterOne, afterTwo := f.first[text[at+1]], f.first[text[at]]&f.second[text[at+1]]
	for i, c := range []byte(text[at+2:]) {
		if bucket := afterTwo & f.third[c]; bucket != 0 {
			return at + i, f.buckets[bits.TrailingZeros64(bucket)]
		}
		afterOne, afterTwo = f.first[c], afterOne&f.second[c]
	}
	return at, nil
}

// apply returns the match of the first rule that has one.
func apply(rules []rule, text string, at int) Match {
	for _, r := range rules {
		if len(r.start) > 1 && (r.start[1] != text[at+1] || !strings.HasPrefix(text[at:], r.start)) {
			continue
		}
		if m := r.match(text, at); m.found() {
			return m
		}
	}
	return Match{}
}
