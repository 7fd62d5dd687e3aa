package authority

import (
	"encoding/json/jsontext"
	"path/filepath"
	"time"

	"github.com/ambit/ambit/internal/textfile"
)

// The versions of a contract.
const (
	Version01 = "0.1"     // Agent Authority's: exact names, and constraints
	Version1  = "ambit/1" // adds patterns, where, otherwise, protect, limits and flows
)

// MaxCapabilities is the stated limit on a contract.
const MaxCapabilities = 100_000

// Contract lists what an agent may do. Version01 requires all of the first
// eight fields; Version1 only Version and Capabilities.
type Contract struct {
	Version        string
	ContractID     string
	SubjectAgentID string // if set, the only agent served
	Issuer         string
	Purpose        string
	CreatedAt      time.Time // if set, the first instant at which it holds
	ExpiresAt      time.Time // if set, the last
	Capabilities   []Capability

	Otherwise Decision // for a call that nothing grants: Deny or Ask
	Protect   []string // patterns of paths that no call may name; "!" excepts
	Limits    []Limit
	Flows     []Flow

	RequiredFor     []string // "resource:action" that need approval even when granted
	Evidence        []string // the contract's provenance; it decides nothing
	DelegationChain []string // ids of the contracts above; it decides nothing

	// Path is the contract's file, if it has one. Relative paths in the
	// contract start at its folder, and the gate protects it.
	Path string

	name   string
	source []byte
}

// Capability grants or restricts some actions on a resource.
type Capability struct {
	Resource string
	Actions  []string

	// Decision is Allow when JSON leaves it out. In Go, say so: the zero value is Deny.
	Decision Decision

	// Where has a condition for each argument: "a.b" reaches into objects, and
	// "*" stands for the rest. Nil matches any arguments; empty matches none.
	Where map[string]Condition

	// Constraints is the object of literal values that version 0.1 has instead.
	Constraints jsontext.Value

	line int
}

// Condition is what an argument must be. All that is set must hold, and the
// zero Condition holds for anything.
type Condition struct {
	Equals    jsontext.Value   `json:"equals,omitzero"`
	OneOf     []jsontext.Value `json:"oneOf,omitzero"`
	Min       Number           `json:"min,omitzero"`
	Above     Number           `json:"above,omitzero"`
	Max       Number           `json:"max,omitzero"`
	Below     Number           `json:"below,omitzero"`
	Under     []string         `json:"under,omitzero"`
	Glob      []string         `json:"glob,omitzero"`
	URL       []string         `json:"url,omitzero"`
	Email     []string         `json:"email,omitzero"`
	Command   []string         `json:"command,omitzero"`
	Regex     string           `json:"regex,omitzero"`
	MaxLength *int             `json:"maxLength,omitzero"`
	Optional  bool             `json:"optional,omitzero"`
}

// Number is the text of a JSON number, such as "49.99". It is never rounded.
type Number string

// MarshalJSON writes the number without quotes.
func (n Number) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// Limit caps, over a sliding window, either the number of calls or the sum of an argument.
type Limit struct {
	For   string        `json:"for"` // a "resource:action" pattern
	Calls int           `json:"calls,omitzero"`
	Sum   string        `json:"sum,omitzero"` // the argument to add up
	Max   Number        `json:"max,omitzero"` // the cap on Sum
	By    string        `json:"by,omitzero"`  // an argument, each value of which has a budget of its own
	Per   time.Duration `json:"-"`
}

// Flow restricts a To call that carries an identifier first seen in the output of a From call.
type Flow struct {
	From     string   `json:"from"` // a "resource:action" pattern, like To
	To       string   `json:"to"`
	Decision Decision `json:"decision"`
}

// LoadContract reads and validates a contract file.
func LoadContract(path string) (*Contract, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	c, err := ParseContract(path, data)
	if err != nil {
		return nil, err
	}
	if c.Path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	return c, nil
}

// Validate reports the first fault of a contract, as a *ContractError. It
// touches no file.
func (c *Contract) Validate() error {
	_, err := compileDetached(c)
	return err
}
