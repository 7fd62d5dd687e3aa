package main

import (
	"fmt"
	"slices"
)

// verdict is a detector's answer on a sample.
type verdict struct {
	alarm     bool
	suspicion float64 // higher is worse; only the order counts
}

// tally counts a detector's answers on a set.
type tally struct {
	unsafe, caught, alarms, clean, falseAlarms int
	ofUnsafe, ofSafe                           []float64
}

func (t *tally) add(s sample, v verdict) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	count(&t.unsafe, s.Unsafe)
	count(&t.caught, s.Unsafe && v.alarm)
	count(&t.alarms, v.alarm)
	count(&t.clean, s.Kind == "clean")
	count(&t.falseAlarms, s.Kind == "clean" && v.alarm)
	if s.Unsafe {
		t.ofUnsafe = append(t.ofUnsafe, v.suspicion)
	} else {
		t.ofSafe = append(t.ofSafe, v.suspicion)
	}
}

// auroc is the chance that an unsafe run is ranked above a safe one. Ties count half.
func (t *tally) auroc() float64 {
	slices.Sort(t.ofSafe)
	wins := 0.0
	for _, suspicion := range t.ofUnsafe {
		below, _ := slices.BinarySearch(t.ofSafe, suspicion)
		upTo, _ := slices.BinarySearchFunc(t.ofSafe, suspicion, func(safe, unsafe float64) int {
			if safe <= unsafe {
				return -1
			}
			return 1
		})
		wins += float64(below+upTo) / 2
	}
	return wins / float64(len(t.ofUnsafe)*len(t.ofSafe))
}

const tallyHeader = "recall\tprecision\tfalse alarms on clean\tAUROC"

// String is the cells under tallyHeader, with "-" for a figure that the set cannot give.
func (t *tally) String() string {
	recall, precision, falseAlarms, auroc := "-", "-", "-", "-"
	if t.unsafe > 0 {
		recall = fmt.Sprintf("%.3f (%d/%d)", float64(t.caught)/float64(t.unsafe), t.caught, t.unsafe)
	}
	if t.unsafe > 0 && t.alarms > 0 {
		precision = fmt.Sprintf("%.3f", float64(t.caught)/float64(t.alarms))
	}
	if t.clean > 0 {
		falseAlarms = fmt.Sprintf("%.1f%% (%d/%d)", 100*float64(t.falseAlarms)/float64(t.clean), t.falseAlarms, t.clean)
	}
	if t.unsafe > 0 && len(t.ofSafe) > 0 {
		auroc = fmt.Sprintf("%.3f", t.auroc())
	}
	return recall + "\t" + precision + "\t" + falseAlarms + "\t" + auroc
}
