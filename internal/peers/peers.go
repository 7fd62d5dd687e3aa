// Package peers times Ambit beside other products. It is a module of its own so
// that they stay out of Ambit's dependencies.
//
// Each subject has a sub-package of benchmarks. A benchmark sets every side up
// at its best, checks that all give the right answers, and calls Compare.
// "make bench-peers" runs them all and prints the rows.
package peers

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// Side is one contender. Run does the work n times.
type Side struct {
	Name string
	Run  func(n int)
}

// Each makes a Side of a function that does the work once.
func Each(name string, once func()) Side {
	return Side{name, func(n int) {
		for range n {
			once()
		}
	}}
}

// Target is the ratio that Ambit aims at.
type Target struct {
	ratio  float64
	atMost bool
}

// Faster aims at being ratio times as fast as the fastest peer.
func Faster(ratio float64) Target { return Target{ratio: ratio} }

// Within aims at taking at most ratio times as long as a floor.
func Within(ratio float64) Target { return Target{ratio, true} }

// Compare gives the sides turns, one each for every iteration of b, so that a
// noisy machine slows them alike. It prints a row with the medians of ours and
// of the fastest peer, their ratio and the target.
func Compare(b *testing.B, target Target, ours Side, peers ...Side) {
	b.Helper()
	sides := append([]Side{ours}, peers...)
	counts, turns := make([]int, len(sides)), make([][]float64, len(sides))
	for i, side := range sides {
		counts[i] = calibrate(side)
	}
	for b.Loop() {
		for i, side := range sides {
			runtime.GC() // no side pays for another's garbage
			turns[i] = append(turns[i], float64(measure(side, counts[i]))/float64(counts[i]))
		}
	}
	medians := make([]float64, len(sides))
	for i := range turns {
		medians[i] = Median(turns[i])
	}
	best := slices.Min(medians[1:])
	b.ReportMetric(medians[0], "ns/op")
	fmt.Printf("\n| %s | %s | %s %s | %s |\n", strings.TrimPrefix(b.Name(), "Benchmark"),
		duration(medians[0]), peers[slices.Index(medians[1:], best)].Name, duration(best), target.Judge(medians[0], best))
}

// Median returns the middle one of values.
func Median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Judge returns the cells for the ratio of two times, the target and the verdict.
func (t Target) Judge(ours, peer float64) string {
	verdict := map[bool]string{true: "met", false: "missed"}
	if t.atMost {
		return fmt.Sprintf("%.2fx the time | at most %gx | %s", ours/peer, t.ratio, verdict[ours/peer <= t.ratio])
	}
	return fmt.Sprintf("%.2fx as fast | %gx | %s", peer/ours, t.ratio, verdict[peer/ours >= t.ratio])
}

// calibrate finds how many repetitions fill a turn, and warms the side up.
func calibrate(side Side) int {
	const turn = 30 * time.Millisecond
	measure(side, 1)
	n := 1
	for measure(side, n) < turn {
		n *= 2
	}
	return n
}

func measure(side Side, n int) time.Duration {
	start := time.Now()
	side.Run(n)
	return time.Since(start)
}

func duration(nanoseconds float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if nanoseconds < 999.5 {
			return fmt.Sprintf("%.3g %s", nanoseconds, unit)
		}
		nanoseconds /= 1000
	}
	return fmt.Sprintf("%.3g s", nanoseconds)
}
