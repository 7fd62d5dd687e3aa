package card

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// ErrInvalid reports a document that is not a usable card.
var ErrInvalid = errors.New("invalid card")

// members is a Card without its JSON methods.
type members Card

// document has the members of both shapes.
type document struct {
	members
	LegacyAutonomy Autonomy `json:"autonomy_envelope,omitzero"`
	LegacyAudit    Audit    `json:"audit_commitment,omitzero"`
}

// Parse reads a card of either shape, or the one that an A2A Agent Card holds
// under "alignment". It refuses a card whose meaning is in doubt, naming line and
// member, and tolerates the lesser faults that only [Validate] reports.
func Parse(data []byte) (*Card, error) { return parse(data, false) }

// Load is Parse for a file.
func Load(path string) (*Card, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func parse(data []byte, strict bool) (*Card, error) {
	top, err := strictjson.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	check := checker{strict: strict, data: data, top: top}
	if inner := top.Get("alignment"); inner.Kind() == strictjson.Object && top.Get("card_id").Kind() == strictjson.Absent {
		check.top, check.root = inner, "/alignment"
	}
	doc, err := check.decode()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	c := check.unify(doc)
	if check.card(c); len(check.faults) > 0 {
		return nil, errors.Join(check.faults...)
	}
	c.AutonomyMode, c.IntegrityMode = cmp.Or(c.AutonomyMode, Observe), cmp.Or(c.IntegrityMode, Observe)
	c.source = check.top.Raw()
	return c, nil
}

func (k *checker) decode() (*document, error) {
	doc, times := new(document), json.WithUnmarshalers(json.UnmarshalFromFunc(decodeTime))
	if k.root == "" {
		return doc, strictjson.Unmarshal(k.data, doc, times)
	}
	if k.top.Get("$ref").Kind() != strictjson.Absent {
		return nil, strictjson.ErrorAtMember(k.data, "/alignment/$ref", errors.New("the card is elsewhere; fetch it from there"))
	}
	return doc, strictjson.Unmarshal(k.data, &struct {
		Alignment *document `json:"alignment"`
	}{doc}, times)
}

// unify takes each block from its unified name, else from its legacy one.
func (k *checker) unify(doc *document) *Card {
	c := Card(doc.members)
	k.autonomyName = k.chooseBlock("autonomy", &c.Autonomy, "autonomy_envelope", doc.LegacyAutonomy)
	k.auditName = k.chooseBlock("audit", &c.Audit, "audit_commitment", doc.LegacyAudit)
	if c.AAPVersion == "" && c.CardVersion == "" {
		c.CardVersion = Version
	}
	return &c
}

func (k *checker) chooseBlock[T any](name string, block *T, legacyName string, legacy T) string {
	if !given(k.top.Get(legacyName)) {
		return name
	}
	if !given(k.top.Get(name)) {
		*block = legacy
		return legacyName
	}
	unifiedText, _ := json.Marshal(block) // both were just decoded
	legacyText, _ := json.Marshal(legacy)
	if name == "autonomy" && string(unifiedText) != string(legacyText) {
		k.fault("/"+legacyName, "differs from %q, so readers would disagree on the agent's bounds; keep one", name)
	}
	return name
}

func given(v strictjson.Value) bool {
	return v.Kind() != strictjson.Absent && v.Kind() != strictjson.Null
}

func decodeTime(decoder *jsontext.Decoder, t *time.Time) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == strictjson.Null {
		return err
	}
	if *t, err = time.Parse(`"`+time.RFC3339+`"`, strings.ToUpper(string(value))); err != nil {
		return errors.New("want an RFC 3339 time, such as 2026-01-31T12:00:00Z")
	}
	if t.IsZero() { // which would read as no time at all
		*t = t.Add(time.Nanosecond)
	}
	return nil
}

// UnmarshalJSON is Parse.
func (c *Card) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err == nil {
		*c = *parsed
	}
	return err
}

// MarshalJSON writes the card in its own shape.
func (c Card) MarshalJSON() ([]byte, error) {
	if c.source != "" {
		if original, err := Parse([]byte(c.source)); err == nil && reflect.DeepEqual(original, &c) {
			return []byte(c.source), nil
		}
	}
	doc := document{members: members(c)}
	doc.Audit.TraceFormat = cmp.Or(c.Audit.TraceFormat, TraceFormat)
	if doc.Autonomy.BoundedActions == nil {
		doc.Autonomy.BoundedActions = []string{}
	}
	if c.Legacy() {
		doc.LegacyAutonomy, doc.LegacyAudit, doc.Autonomy, doc.Audit = doc.Autonomy, doc.Audit, Autonomy{}, Audit{}
	} else {
		doc.CardVersion = cmp.Or(c.CardVersion, Version)
		doc.AutonomyMode, doc.IntegrityMode = cmp.Or(c.AutonomyMode, Observe), cmp.Or(c.IntegrityMode, Observe)
	}
	return json.Marshal(doc, json.Deterministic(true))
}

// ValueIDs is a list of value ids. In JSON each is a string, or an object with an "id".
type ValueIDs []string

// UnmarshalJSON reads both forms of an id.
func (ids *ValueIDs) UnmarshalJSON(data []byte) error {
	list, err := strictjson.Parse(data)
	if *ids = nil; err != nil || !given(list) {
		return err
	}
	if list.Kind() != strictjson.Array {
		return fmt.Errorf("want a list, got %s", strictjson.Describe(list.Kind()))
	}
	for item := range list.Items() {
		if item.Kind() == strictjson.Object {
			item = item.Get("id")
		}
		if item.Kind() != strictjson.String {
			return fmt.Errorf(`item %d: want a string, or an object with an "id"`, len(*ids))
		}
		*ids = append(*ids, item.Text())
	}
	return nil
}
