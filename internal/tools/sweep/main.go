//go:build unix

// Sweep drives the ambit binary at a small, a usual and a large size, and prints
// a Markdown table of time and memory that flags whatever grows faster than its
// job. Each subject has a file of its own and a line in subjects.
//
//	sweep [-quick] [-large N] [-only REGEXP] [SUBJECT...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"syscall"
	"time"
)

// A subject is one thing that can be large.
type subject struct {
	name, unit   string
	sizes, quick []int
	// prepare makes the inputs of one size. Its probes run in order.
	prepare func(l *lab, size int) []probe
}

// A probe is one row of the table.
type probe struct {
	name   string
	growth growth
	run    func() usage
}

func subjects() []subject {
	return []subject{
		{"startup", "command", []int{1}, []int{1}, startupProbes},
		{"payloads", "bytes", []int{1_000, 1_000_000, 32_000_000}, []int{1_000, 20_000}, payloadProbes},
		{"contracts", "rules", []int{10, 10_000, 100_000}, []int{10, 40}, contractProbes},
		{"logs", "entries", []int{1_000, 100_000, 1_000_000}, []int{200, 400}, logProbes},
		{"limits", "earlier calls", []int{100, 3_000, 30_000}, []int{5, 20}, limitProbes},
		{"fleets", "cards", []int{10, 100, 1_000}, []int{3, 6}, fleetProbes},
		{"trees", "members", []int{1_000, 100_000, 1_000_000}, []int{4, 40}, treeProbes},
		{"serve", "checks", []int{100, 2_000, 20_000}, []int{4, 12}, serveProbes},
	}
}

type settings struct {
	ambit    string
	seed     uint64
	quick    bool
	large    int
	only     *regexp.Regexp
	patience time.Duration
	keep     string
}

func main() {
	playRole()
	s := settings{only: regexp.MustCompile("")}
	flag.StringVar(&s.ambit, "ambit", "bin/ambit", "the `binary` to measure")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the inputs")
	flag.BoolVar(&s.quick, "quick", false, "use tiny sizes, to see that every row works")
	flag.IntVar(&s.large, "large", 0, "use this `size` as the largest")
	flag.TextVar(s.only, "only", s.only, "measure only the rows that match this `regexp`")
	flag.DurationVar(&s.patience, "patience", 30*time.Minute, "how long one size of one subject may take")
	flag.StringVar(&s.keep, "keep", "", "leave the inputs in this `folder`, to profile with")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := sweep(ctx, os.Stdout, s, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "sweep:", err)
		os.Exit(1)
	}
}

func sweep(ctx context.Context, out io.Writer, s settings, names []string) error {
	chosen := slices.DeleteFunc(subjects(), func(one subject) bool { return len(names) > 0 && !slices.Contains(names, one.name) })
	if len(chosen) < len(names) {
		return fmt.Errorf("not all of %q are subjects", names)
	}
	var failures error
	for _, one := range chosen {
		t := table{subject: one.name, unit: one.unit, sizes: s.sizesOf(one)}
		for _, size := range t.sizes {
			if err := measure(ctx, s, one, size, &t); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s, %d %s: %w", one.name, size, one.unit, err))
				break
			}
		}
		t.print(out)
	}
	return failures
}

func (s settings) sizesOf(one subject) []int {
	switch {
	case s.quick:
		return one.quick
	case s.large > 0 && len(one.sizes) > 1:
		return append(slices.DeleteFunc(one.sizes[:len(one.sizes)-1], func(n int) bool { return n >= s.large }), s.large)
	}
	return one.sizes
}

func measure(ctx context.Context, s settings, one subject, size int, t *table) error {
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	l, err := newLab(ctx, s, fmt.Sprint(one.name, "-", size, "-"))
	if err != nil {
		return err
	}
	defer l.close()
	for _, p := range one.prepare(l, size) {
		if l.err != nil || !s.only.MatchString(p.name) {
			continue
		}
		used := p.run()
		if l.err != nil {
			return fmt.Errorf("%s: %w", p.name, l.err)
		}
		t.add(p, used)
	}
	return l.err
}
