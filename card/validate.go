package card

import (
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// Validate applies every rule of the specification to a card's JSON, and reports
// each fault on a line of its own. Beyond what Parse demands, conditions must
// compile, values must be standard or defined, no action may be both bounded and
// forbidden, and a queryable card needs an endpoint.
func Validate(data []byte) error {
	_, err := parse(data, true)
	return err
}

// Validate is [Validate] for the card as it would be written.
func (c *Card) Validate() error {
	data, err := c.MarshalJSON()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return Validate(data)
}

// maxFaults bounds the work of placing faults, each of which scans the document.
const maxFaults = 20

type checker struct {
	strict                  bool
	data                    []byte
	top                     strictjson.Value // the card, which is at root in data
	root                    string
	autonomyName, auditName string
	faults                  []error
}

func (k *checker) fault(pointer, format string, args ...any) {
	if len(k.faults) < maxFaults {
		located := strictjson.ErrorAtMember(k.data, jsontext.Pointer(k.root+pointer), fmt.Errorf(format, args...))
		k.faults = append(k.faults, fmt.Errorf("%w: %w", ErrInvalid, located))
	}
}

// need reports whether object has all the named members.
func (k *checker) need(object strictjson.Value, pointer string, names ...string) bool {
	complete := true
	for _, name := range names {
		if value := object.Get(name); !given(value) || value.Raw() == `""` {
			k.fault(pointer+"/"+name, "is required")
			complete = false
		}
	}
	return complete
}

func (k *checker) oneOf[T ~string](pointer string, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		k.fault(pointer, "want one of %q", allowed)
	}
}

func (k *checker) card(c *Card) {
	if !k.need(k.top, "", "card_id", "agent_id", "issued_at", "principal", "values", k.autonomyName, k.auditName) {
		return
	}
	if _, err := time.Parse("unified/"+time.DateOnly, c.CardVersion); err != nil && !c.Legacy() {
		k.fault("/card_version", "unknown version %.40q; want unified/YYYY-MM-DD", c.CardVersion)
	}
	k.oneOf("/autonomy_mode", c.AutonomyMode, modes...)
	k.oneOf("/integrity_mode", c.IntegrityMode, modes...)
	if k.strict && !c.Legacy() {
		k.need(k.top, "", "autonomy_mode", "integrity_mode")
	}
	if k.strict && c.Expired(c.IssuedAt) {
		k.fault("/expires_at", "is before issued_at")
	}
	k.principal(c)
	k.values(c.Values)
	k.autonomy(c)
	k.audit(c)
}

func (k *checker) principal(c *Card) {
	k.need(k.top.Get("principal"), "/principal", "type", "relationship")
	k.oneOf("/principal/type", c.Principal.Type, "human", "organization", "agent", "unspecified")
	k.oneOf("/principal/relationship", c.Principal.Relationship, "delegated_authority", "advisory", "autonomous")
	if k.strict && !c.Legacy() && c.Principal.Type != "unspecified" {
		k.need(k.top.Get("principal"), "/principal", "identifier")
	}
}

func (k *checker) values(v Values) {
	k.need(k.top.Get("values"), "/values", "declared")
	k.oneOf("/values/hierarchy", v.Hierarchy, "lexicographic", "weighted", "contextual")
	if !k.strict {
		return
	}
	standard, conflicts := StandardValues(), setOf(v.ConflictsWith)
	for i, id := range v.Declared {
		pointer := fmt.Sprint("/values/declared/", i)
		if _, defined := v.Definitions[id]; !defined && !slices.Contains(standard, id) {
			k.fault(pointer, "%q is not a standard value, so it needs an entry in definitions", id)
		}
		if conflicts[id] {
			k.fault(pointer, "%q is also in conflicts_with", id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(v.Definitions)) {
		if v.Definitions[id].Description == "" {
			k.fault(string(jsontext.Pointer("/values/definitions").AppendToken(id))+"/description", "is required")
		}
	}
}

func (k *checker) autonomy(c *Card) {
	block, pointer := k.top.Get(k.autonomyName), "/"+k.autonomyName
	k.need(block, pointer, "bounded_actions")
	i := 0
	for written := range block.Get("escalation_triggers").Items() {
		k.trigger(written, fmt.Sprint(pointer, "/escalation_triggers/", i), c.Autonomy.EscalationTriggers[i])
		i++
	}
	if c.Autonomy.MaxAutonomousValue != nil {
		k.need(block.Get("max_autonomous_value"), pointer+"/max_autonomous_value", "amount")
	}
	if k.strict && c.Legacy() {
		k.need(block, pointer, "escalation_triggers")
	} else if k.strict {
		forbidden := forbiddenNames(c.Autonomy.ForbiddenActions)
		for i, entry := range c.Autonomy.BoundedActions {
			if forbidden[entry] || forbidden[describedName(entry)] {
				k.fault(fmt.Sprint(pointer, "/bounded_actions/", i), "%q is also forbidden", entry)
			}
		}
	}
}

func (k *checker) trigger(written strictjson.Value, pointer string, t Trigger) {
	k.need(written, pointer, "action")
	k.oneOf(pointer+"/action", t.Action, Escalate, Deny, Log)
	if !k.strict {
		return
	}
	k.need(written, pointer, "reason")
	if _, err := ParseCondition(t.Condition); err != nil {
		k.fault(pointer+"/condition", "%w", err)
	}
}

func (k *checker) audit(c *Card) {
	block, pointer := k.top.Get(k.auditName), "/"+k.auditName
	k.need(block, pointer, "retention_days", "queryable")
	if c.Audit.RetentionDays < 0 {
		k.fault(pointer+"/retention_days", "is negative")
	}
	k.oneOf(pointer+"/tamper_evidence", c.Audit.TamperEvidence, AppendOnly, Signed, Merkle)
	if !k.strict {
		return
	}
	if c.Audit.Queryable && strings.TrimSpace(c.Audit.QueryEndpoint) == "" {
		k.fault(pointer+"/query_endpoint", "is required of a queryable card")
	}
	if c.Legacy() {
		k.need(block, pointer, "trace_format")
	}
	if c.Audit.Storage != nil {
		k.need(block.Get("storage"), pointer+"/storage", "type")
		k.oneOf(pointer+"/storage/type", c.Audit.Storage.Type, "local", "remote", "distributed")
	}
}
