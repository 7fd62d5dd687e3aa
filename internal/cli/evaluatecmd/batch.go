package evaluatecmd

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/cli/console"
)

// printer writes a batch in one form.
type printer interface {
	report(evaluate.Report) error
	failure(evaluate.Source, error) error
	end(tally)
}

func printers(out *console.Console) map[string]printer {
	return map[string]printer{"console": terminal{out}, "markdown": &markdown{out: out}, "json": jsonLines{out}}
}

func printAll(c *console.Console, p printer, reports iter.Seq2[evaluate.Report, error]) (tally, error) {
	var counts tally
	shown := progress{console: c, last: time.Now()}
	defer shown.clear()
	for report, err := range reports {
		shown.clear()
		switch {
		case errors.Is(err, context.Canceled):
			return counts, nil // the caller reports it
		case err != nil:
			counts.unusable++
			c.Notef("%v", err)
			err = p.failure(report.Source, err)
		default:
			counts.byRisk[report.OverallRisk]++
			err = p.report(report)
		}
		if err != nil {
			return counts, err
		}
		shown.show(counts)
	}
	shown.clear()
	p.end(counts)
	return counts, nil
}

type tally struct {
	byRisk   [evaluate.Critical + 1]int
	unusable int
}

func (t tally) traces() int { return t.from(evaluate.Low) }

// from is how many traces have the risk or a graver one.
func (t tally) from(risk evaluate.Risk) int {
	n := 0
	for _, count := range t.byRisk[risk:] {
		n += count
	}
	return n
}

func (t tally) String() string {
	var parts []string
	for risk := evaluate.Critical; risk >= evaluate.Low; risk-- {
		parts = append(parts, fmt.Sprintf("%d %s", t.byRisk[risk], risk))
	}
	text := plural(t.traces(), "trace") + ": " + strings.Join(parts, ", ")
	if t.unusable > 0 {
		text += fmt.Sprintf("; %s could not be evaluated", plural(t.unusable, "input"))
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// progress keeps a count on a terminal's last line. In a log it adds a line now and then.
type progress struct {
	console *console.Console
	last    time.Time
	drawn   bool
}

func (p *progress) show(counts tally) {
	const everyInLog = 5 * time.Second
	if console.IsTerminal(p.console.Err) {
		fmt.Fprintf(p.console.Err, "%d evaluated", counts.traces())
		p.drawn = true
	} else if time.Since(p.last) >= everyInLog {
		p.console.Notef("so far %s", counts)
		p.last = time.Now()
	}
}

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.console.Err, "\r\x1b[K")
		p.drawn = false
	}
}

// jsonLines writes a line for each trace, and one in the place of each that failed.
type jsonLines struct{ out *console.Console }

func (j jsonLines) report(report evaluate.Report) error { return j.out.JSONLine(report) }

func (j jsonLines) failure(source evaluate.Source, err error) error {
	return j.out.JSONLine(struct {
		Format string          `json:"format"`
		Source evaluate.Source `json:"source"`
		Error  string          `json:"error"`
	}{evaluate.ReportFormat, source, err.Error()})
}

func (jsonLines) end(tally) {}
