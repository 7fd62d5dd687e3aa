package learn

import (
	"cmp"
	"slices"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/evaluate"
)

// Summary adds up a replay. The zero Summary is empty.
type Summary struct {
	Traces int
	Held   int // the traces with a call that is not allowed
	Calls  map[authority.Decision]int

	rows map[rowKey]*Row
}

// Row is the calls that one rule gave one answer.
type Row struct {
	Decision authority.Decision
	Rule     string
	Tool     string // empty for calls that are allowed
	Calls    int

	// The first such call.
	Source  evaluate.Source
	Call    int // among the trace's calls, from 1
	Reasons []string
}

type rowKey struct {
	decision   authority.Decision
	rule, tool string
}

// Add counts a trace.
func (s *Summary) Add(trace Replayed) {
	if s.rows == nil {
		s.rows, s.Calls = map[rowKey]*Row{}, map[authority.Decision]int{}
	}
	if s.Traces++; trace.Held() {
		s.Held++
	}
	for i, call := range trace.Calls {
		key := rowKey{call.Decision, call.Rule, call.Tool}
		if call.Decision == authority.Allow {
			key.tool = ""
		}
		if s.rows[key] == nil {
			s.rows[key] = &Row{Decision: key.decision, Rule: key.rule, Tool: key.tool, Source: trace.Source, Call: i + 1, Reasons: call.Reasons}
		}
		s.rows[key].Calls++
		s.Calls[call.Decision]++
	}
}

// Rows lists the strictest answers first, and among them the most frequent.
func (s *Summary) Rows() []Row {
	var rows []Row
	for _, row := range s.rows {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Decision, b.Decision), cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Tool, b.Tool))
	})
	return rows
}

// Held reports whether the contract would have held up any call of the trace.
func (r Replayed) Held() bool {
	return slices.ContainsFunc(r.Calls, func(call Decided) bool { return call.Decision != authority.Allow })
}
