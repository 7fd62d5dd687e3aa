//go:build unix

package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
)

// growth is how a job's cost may depend on the size.
type growth int

const (
	constant  growth = iota // neither time nor memory grows
	streaming               // time grows in step, memory does not
	linear                  // both grow in step
	pairwise                // the answer itself has a part for each pair
)

func (g growth) String() string {
	return [...]string{"constant", "streaming", "linear", "pairwise"}[g]
}

// What noise, caches and the garbage collector can explain.
const (
	leeway     = 2
	timeSlack  = 50 * time.Millisecond
	spaceSlack = 16 << 20
)

// flags compares the costs of two jobs, the second of which is ratio times as large.
func (g growth) flags(usual, large usage, ratio float64) (flags []string) {
	inTime := [...]float64{1, ratio, ratio, ratio * ratio}[g]
	inSpace := [...]float64{1, 1, ratio, ratio * ratio}[g]
	if float64(large.CPU-timeSlack) > leeway*inTime*float64(usual.CPU) {
		flags = append(flags, "**time grows**")
	}
	if float64(large.Peak-spaceSlack) > leeway*inSpace*float64(usual.Peak) {
		flags = append(flags, "**memory grows**")
	}
	return flags
}

type table struct {
	subject, unit string
	sizes         []int
	rows          []row
}

type row struct {
	name   string
	growth growth
	cells  []usage
}

func (t *table) add(p probe, used usage) {
	i := slices.IndexFunc(t.rows, func(r row) bool { return r.name == p.name })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, row{name: p.name, growth: p.growth})
	}
	t.rows[i].cells = append(t.rows[i].cells, used)
}

func (t *table) print(out io.Writer) {
	fmt.Fprintf(out, "| %s |", t.subject)
	for _, size := range t.sizes {
		fmt.Fprintf(out, " %s %s |", grouped(size), t.unit)
	}
	fmt.Fprintf(out, " should be |\n|%s\n", strings.Repeat("---|", len(t.sizes)+2))
	for _, r := range t.rows {
		cells := make([]string, len(t.sizes))
		for i, used := range r.cells {
			cells[i] = used.String()
		}
		verdict := []string{r.growth.String()}
		if last := len(r.cells) - 1; last > 0 {
			verdict = append(verdict, r.growth.flags(r.cells[last-1], r.cells[last], float64(t.sizes[last])/float64(t.sizes[last-1]))...)
		}
		fmt.Fprintf(out, "| %s | %s | %s |\n", r.name, strings.Join(cells, " | "), strings.Join(verdict, ", "))
	}
	fmt.Fprintln(out)
}

// String is "CPU time (wall time), peak memory".
func (u usage) String() string {
	text := fmt.Sprintf("%s (%s)", rounded(u.CPU), rounded(u.Wall))
	if u.Peak > 0 {
		text += fmt.Sprintf(", %d MB", u.Peak/1e6)
	}
	return text
}

func rounded(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
