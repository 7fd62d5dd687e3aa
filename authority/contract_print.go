package authority

import (
	"bytes"
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// Source returns the JSON that c was parsed from, whatever has been done to c
// since, or nil if it was built in Go. Do not change it.
func (c *Contract) Source() jsontext.Value { return c.source }

// MarshalJSON writes the contract. One that is unchanged since it was parsed
// keeps its own spelling, so that a signature over it still holds.
func (c Contract) MarshalJSON() ([]byte, error) {
	if c.source == nil {
		return c.encode()
	}
	original, err := decodeContract(c.name, c.source)
	if err != nil {
		return nil, err
	}
	// DeepEqual spares writing both, unless something was changed, perhaps to its like.
	if original.Path = c.Path; !reflect.DeepEqual(original, &c) {
		data, err := c.encode()
		if before, _ := original.encode(); err != nil || !bytes.Equal(before, data) {
			return data, err
		}
	}
	return jsontext.AppendFormat(nil, c.source)
}

// UnmarshalJSON is ParseContract for a contract inside another document.
func (c *Contract) UnmarshalJSON(data []byte) error {
	parsed, err := ParseContract("", data)
	if err == nil {
		*c = *parsed
	}
	return err
}

// Digest is the SHA-256, in hex, of the contract's JSON with members sorted and
// no white space. It is empty for a contract that cannot be written as JSON.
func (c *Contract) Digest() string {
	data, err := c.MarshalJSON()
	if err != nil {
		return ""
	}
	return digestOfContract(data)
}

func digestOfContract(data []byte) string {
	exact, err := strictjson.Exact(data)
	if err != nil {
		return ""
	}
	return sha256Hex(exact)
}

// Format writes the contract for people, with one capability, limit or flow a line.
func (c *Contract) Format() ([]byte, error) {
	data, err := c.MarshalJSON()
	if err != nil {
		return nil, err
	}
	root, err := strictjson.Parse(data)
	if err != nil {
		return nil, err
	}
	var lines []string
	for name, v := range root.Members() {
		text := spaced(v.Raw())
		if strings.HasPrefix(v.Raw(), "[{") {
			var items []string
			for item := range v.Items() {
				items = append(items, spaced(item.Raw()))
			}
			text = "[\n    " + strings.Join(items, ",\n    ") + "\n  ]"
		}
		lines = append(lines, `  "`+name+`": `+text)
	}
	return []byte("{\n" + strings.Join(lines, ",\n") + "\n}\n"), nil
}

func spaced(validJSON string) string {
	out, _ := jsontext.AppendFormat(nil, []byte(validJSON), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
	return string(out)
}

func (c *Contract) encode() ([]byte, error) {
	type approvals struct {
		RequiredFor []string `json:"requiredFor,omitzero"`
	}
	type provenance struct {
		Evidence []string `json:"evidence,omitzero"`
	}
	return compactJSON(struct {
		Version         string       `json:"version"`
		ContractID      string       `json:"contractId,omitzero"`
		SubjectAgentID  string       `json:"subjectAgentId,omitzero"`
		Issuer          string       `json:"issuer,omitzero"`
		Purpose         string       `json:"purpose,omitzero"`
		CreatedAt       string       `json:"createdAt,omitzero"`
		ExpiresAt       string       `json:"expiresAt,omitzero"`
		Capabilities    []Capability `json:"capabilities"`
		Otherwise       Decision     `json:"otherwise,omitzero"`
		Protect         []string     `json:"protect,omitzero"`
		Limits          []Limit      `json:"limits,omitzero"`
		Flows           []Flow       `json:"flows,omitzero"`
		Approvals       approvals    `json:"approvals,omitzero"`
		Provenance      provenance   `json:"provenance,omitzero"`
		DelegationChain []string     `json:"delegationChain,omitzero"`
	}{
		c.Version, c.ContractID, c.SubjectAgentID, c.Issuer, c.Purpose, instantText(c.CreatedAt), instantText(c.ExpiresAt),
		c.Capabilities, c.Otherwise, c.Protect, c.Limits, c.Flows, approvals{c.RequiredFor}, provenance{c.Evidence}, c.DelegationChain,
	})
}

// instantText writes the protocol's milliseconds, or more digits if t has them.
func instantText(t time.Time) string {
	switch {
	case t.IsZero():
		return ""
	case t.Nanosecond()%int(time.Millisecond) != 0:
		return t.UTC().Format(time.RFC3339Nano)
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// MarshalJSON leaves out the decision if it is allow.
func (c Capability) MarshalJSON() ([]byte, error) {
	decision := &c.Decision
	if c.Decision == Allow {
		decision = nil
	}
	return compactJSON(struct {
		Resource    string               `json:"resource"`
		Actions     []string             `json:"actions"`
		Decision    *Decision            `json:"decision,omitzero"`
		Where       map[string]Condition `json:"where,omitzero"`
		Constraints jsontext.Value       `json:"constraints,omitzero"`
	}{c.Resource, c.Actions, decision, c.Where, c.Constraints})
}

// UnmarshalJSON refuses unknown members. Contract.Validate checks the rest.
func (c *Capability) UnmarshalJSON(data []byte) error { return decodeInto(c, data, capabilityOf) }

// UnmarshalJSON refuses unknown members. Contract.Validate checks the rest.
func (c *Condition) UnmarshalJSON(data []byte) error { return decodeInto(c, data, conditionOf) }

// UnmarshalJSON refuses unknown members. Contract.Validate checks the rest.
func (l *Limit) UnmarshalJSON(data []byte) error { return decodeInto(l, data, limitOf) }

func decodeInto[T any](into *T, data []byte, read func(strictjson.Value) (T, error)) error {
	v, err := strictjson.Parse(data)
	if err != nil {
		return err
	}
	decoded, err := read(v)
	if err == nil {
		*into = decoded
	}
	return err
}

// MarshalJSON writes the window as in "24h".
func (l Limit) MarshalJSON() ([]byte, error) {
	type Members Limit
	return compactJSON(struct {
		Members
		Per string `json:"per"`
	}{Members(l), windowText(l.Per)})
}

func windowText(window time.Duration) string {
	text := window.String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
