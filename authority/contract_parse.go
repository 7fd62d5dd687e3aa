package authority

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/timespan"
)

// ParseContract reads and validates a contract. Errors and decisions cite name
// as its file. An error is a *ContractError.
func ParseContract(name string, data []byte) (*Contract, error) {
	c, err := decodeContract(name, data)
	if err != nil {
		return nil, err
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	return c, nil
}

func decodeContract(name string, data []byte) (*Contract, error) {
	c := &Contract{name: name, source: bytes.Clone(bytes.TrimPrefix(data, []byte("\ufeff")))}
	root, err := strictjson.Parse(c.source)
	if err == nil {
		err = c.decode(root)
	}
	if err != nil {
		return nil, c.locate(err)
	}
	return c, nil
}

func (c *Contract) decode(v strictjson.Value) error {
	// A newer version is named before its members can be called unknown.
	if version := v.Get("version"); version.Kind() == strictjson.String {
		if err := checkVersion(version.Text()); err != nil {
			return within("version", err)
		}
	}
	line, counted := 1, 0
	capabilityOnItsLine := func(v strictjson.Value) (Capability, error) {
		capability, err := capabilityOf(v)
		line += bytes.Count(c.source[counted:v.Offset()], []byte("\n"))
		capability.line, counted = line, v.Offset()
		return capability, err
	}
	err := decodeObject(v, []string{"version", "capabilities"},
		field("version", &c.Version, stringOf),
		field("contractId", &c.ContractID, wordsOf),
		field("subjectAgentId", &c.SubjectAgentID, wordsOf),
		field("issuer", &c.Issuer, wordsOf),
		field("purpose", &c.Purpose, wordsOf),
		field("createdAt", &c.CreatedAt, timeOf),
		field("expiresAt", &c.ExpiresAt, timeOf),
		field("capabilities", &c.Capabilities, listOf(capabilityOnItsLine)),
		field("otherwise", &c.Otherwise, decisionOf),
		field("protect", &c.Protect, stringsOf),
		field("limits", &c.Limits, listOf(limitOf)),
		field("flows", &c.Flows, listOf(flowOf)),
		field("approvals", &c.RequiredFor, stringsIn("requiredFor")),
		field("provenance", &c.Evidence, stringsIn("evidence")),
		field("delegationChain", &c.DelegationChain, stringsOf),
	)
	if err == nil && c.Version == Version01 && v.Get("otherwise").Kind() != strictjson.Absent {
		return needsVersion1("otherwise")
	}
	return err
}

func capabilityOf(v strictjson.Value) (Capability, error) {
	c := Capability{Decision: Allow}
	err := decodeObject(v, []string{"resource", "actions"},
		field("resource", &c.Resource, stringOf),
		field("actions", &c.Actions, stringsOf),
		field("decision", &c.Decision, decisionOf),
		field("where", &c.Where, whereOf),
		field("constraints", &c.Constraints, rawOf),
	)
	return c, err
}

func whereOf(v strictjson.Value) (map[string]Condition, error) {
	where := map[string]Condition{}
	for name, m := range v.Members() {
		condition, err := conditionOf(m)
		if err != nil {
			return nil, within(name, err)
		}
		where[name] = condition
	}
	return where, wantKind(v, strictjson.Object)
}

func conditionOf(v strictjson.Value) (c Condition, err error) {
	if err := wantKind(v, strictjson.Object); err != nil {
		return c, fmt.Errorf(`%w; write a condition, such as {"equals": …} or {"oneOf": […]}`, err)
	}
	err = decodeObject(v, nil,
		field("equals", &c.Equals, rawOf),
		field("oneOf", &c.OneOf, listOf(rawOf)),
		field("min", &c.Min, numberOf),
		field("max", &c.Max, numberOf),
		field("above", &c.Above, numberOf),
		field("below", &c.Below, numberOf),
		field("under", &c.Under, stringsOf),
		field("glob", &c.Glob, stringsOf),
		field("url", &c.URL, stringsOf),
		field("email", &c.Email, stringsOf),
		field("command", &c.Command, stringsOf),
		field("regex", &c.Regex, wordsOf),
		field("maxLength", &c.MaxLength, func(v strictjson.Value) (*int, error) { n, err := countOf(v); return &n, err }),
		field("optional", &c.Optional, boolOf),
	)
	return c, err
}

func limitOf(v strictjson.Value) (l Limit, err error) {
	err = decodeObject(v, []string{"for", "per"},
		field("for", &l.For, stringOf),
		field("calls", &l.Calls, countOf),
		field("sum", &l.Sum, wordsOf),
		field("max", &l.Max, numberOf),
		field("by", &l.By, wordsOf),
		field("per", &l.Per, windowOf),
	)
	if err == nil && l.Calls == 0 && v.Get("calls").Kind() != strictjson.Absent {
		err = within("calls", errors.New("want at least 1; to permit no calls, write a deny capability"))
	}
	return l, err
}

func flowOf(v strictjson.Value) (f Flow, err error) {
	err = decodeObject(v, []string{"from", "to", "decision"},
		field("from", &f.From, stringOf),
		field("to", &f.To, stringOf),
		field("decision", &f.Decision, decisionOf),
	)
	return f, err
}

type fieldDecoder struct {
	name   string
	decode func(strictjson.Value) error
}

func field[T any](name string, into *T, read func(strictjson.Value) (T, error)) fieldDecoder {
	return fieldDecoder{name, func(v strictjson.Value) (err error) {
		*into, err = read(v)
		return err
	}}
}

func decodeObject(v strictjson.Value, required []string, fields ...fieldDecoder) error {
	if err := wantKind(v, strictjson.Object); err != nil {
		return err
	}
	for name, m := range v.Members() {
		i := slices.IndexFunc(fields, func(f fieldDecoder) bool { return f.name == name })
		if i < 0 {
			var known []string
			for _, f := range fields {
				known = append(known, f.name)
			}
			return within(name, unknownWord("member", name, known))
		}
		if err := fields[i].decode(m); err != nil {
			return within(name, err)
		}
		required = slices.DeleteFunc(required, func(r string) bool { return r == name })
	}
	if len(required) > 0 {
		return fmt.Errorf("the member %q is missing", required[0])
	}
	return nil
}

func wantKind(v strictjson.Value, kind jsontext.Kind) error {
	if v.Kind() == kind {
		return nil
	}
	hint := ""
	if kind == strictjson.Array && v.Kind() == strictjson.String {
		hint = "; put it in brackets"
	}
	return fmt.Errorf("want %s, got %s%s", strictjson.Describe(kind), strictjson.Describe(v.Kind()), hint)
}

func listOf[T any](read func(strictjson.Value) (T, error)) func(strictjson.Value) ([]T, error) {
	return func(v strictjson.Value) ([]T, error) {
		list := []T{}
		for item := range v.Items() {
			if len(list) == MaxCapabilities {
				return nil, errTooMany
			}
			decoded, err := read(item)
			if err != nil {
				return nil, within(len(list), err)
			}
			list = append(list, decoded)
		}
		return list, wantKind(v, strictjson.Array)
	}
}

func stringsIn(name string) func(strictjson.Value) ([]string, error) {
	return func(v strictjson.Value) (list []string, err error) {
		err = decodeObject(v, []string{name}, field(name, &list, stringsOf))
		return list, err
	}
}

func stringOf(v strictjson.Value) (string, error) { return v.Text(), wantKind(v, strictjson.String) }

func stringsOf(v strictjson.Value) ([]string, error) { return listOf(stringOf)(v) }

func rawOf(v strictjson.Value) (jsontext.Value, error) { return jsontext.Value(v.Raw()), nil }

// wordsOf reads a string that, if empty, would pass for one left out.
func wordsOf(v strictjson.Value) (string, error) {
	if v.Raw() == `""` {
		return "", errors.New("must not be empty")
	}
	return stringOf(v)
}

func boolOf(v strictjson.Value) (bool, error) {
	if v.Kind() == strictjson.False {
		return false, nil
	}
	return true, wantKind(v, strictjson.True)
}

func numberOf(v strictjson.Value) (Number, error) {
	if _, plain := number.ParsePlain(v.Text()); plain {
		return Number(v.Text()), nil
	}
	return Number(v.Raw()), wantKind(v, strictjson.Number)
}

func countOf(v strictjson.Value) (int, error) {
	n, err := strconv.Atoi(v.Raw())
	if err != nil || n < 0 {
		return 0, errors.New("want a whole number that is not negative")
	}
	return n, nil
}

func decisionOf(v strictjson.Value) (d Decision, err error) {
	if err = wantKind(v, strictjson.String); err == nil {
		err = d.UnmarshalText([]byte(v.Text()))
	}
	return d, err
}

func timeOf(v strictjson.Value) (time.Time, error) {
	text := v.Text()
	t, err := time.Parse(time.RFC3339, text)
	// Go also takes a one-digit hour and a decimal comma; the zero time would mean no bound.
	if err != nil || text[len("2006-01-02T15")] != ':' || strings.Contains(text, ",") || t.IsZero() {
		return time.Time{}, errors.New(`want an RFC 3339 time, such as "2026-09-15T12:00:00Z"`)
	}
	return t, nil
}

func windowOf(v strictjson.Value) (time.Duration, error) { return timespan.Parse(v.Text()) }
