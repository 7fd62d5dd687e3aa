package authority

import (
	"fmt"
	"slices"
)

// Decision is the answer to a call. The lower is the stricter, so min combines
// two of them, and the zero value is Deny.
type Decision uint8

// The four decisions, strictest first.
const (
	Deny     Decision = iota
	Simulate          // the tool does not run, and the agent is told so
	Ask               // the tool runs once a person approves
	Allow
)

func decisionNames() []string { return []string{"deny", "simulate", "ask", "allow"} }

func (d Decision) String() string {
	if d > Allow {
		return fmt.Sprintf("Decision(%d)", d)
	}
	return decisionNames()[d]
}

// MarshalText writes "deny", "simulate", "ask" or "allow".
func (d Decision) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText writes. On an error it leaves Deny.
func (d *Decision) UnmarshalText(text []byte) error {
	i := slices.Index(decisionNames(), string(text))
	if *d = Decision(max(i, 0)); i < 0 {
		return unknownWord("decision", string(text), decisionNames())
	}
	return nil
}
