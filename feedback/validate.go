package feedback

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
)

// ErrInvalid matches every [*InvalidError].
var ErrInvalid = errors.New("invalid")

// InvalidError lists all that is wrong with a report or a manifest. It repeats
// none of the document's values, since one may be a secret.
type InvalidError struct {
	Document string // "report" or "manifest"
	Problems []Problem
}

// Problem is one field at fault.
type Problem struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

func (e *InvalidError) Error() string {
	parts := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		parts[i] = p.Field + ": " + p.Reason
	}
	return "invalid " + e.Document + ":\n  " + strings.Join(parts, "\n  ")
}

func (e *InvalidError) Unwrap() error { return ErrInvalid }

func invalid(document string, problems []Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return &InvalidError{document, problems}
}

// field is the rule for one member of an object.
type field struct {
	name     string
	kind     jsontext.Kind
	required bool
	check    func(text string) error
}

func reportFields(complete bool) []field {
	const text = strictjson.String
	return []field{
		{"schema_version", text, complete, checkSchemaVersion},
		{"report_id", text, complete, notEmpty},
		{"subject_uri", text, true, ValidateSubject},
		{"goal", text, true, notEmpty},
		{"expectation", text, true, notEmpty},
		{"observed", text, true, notEmpty},
		{"friction_type", text, true, oneOf(Bug, UndocumentedBehavior, MissingCapability, ConfusingInterface, WrongOutput, IntegrationMismatch)},
		{"fault_domain", text, true, oneOf(FaultTool, FaultAgentMisuse, FaultAmbiguousContract, FaultEnvironment, FaultPermissionDenied, FaultRateLimit, FaultTimeout)},
		{"severity", text, true, oneOf(Blocked, Degraded, Cosmetic)},
		{"timestamp", text, complete, func(text string) error { _, err := parseTimestamp(text); return err }},
		{name: "confidence", kind: text, check: oneOf("high", "medium", "low")},
		{name: "reproducibility", kind: text, check: oneOf("deterministic", "intermittent", "once")},
		{name: "inputs_redacted", kind: strictjson.Object},
		{name: "evidence", kind: strictjson.Array},
		{name: "tool_version", kind: text}, {name: "plan_step", kind: text}, {name: "workaround", kind: text},
		{name: "harness", kind: text}, {name: "harness_version", kind: text}, {name: "agent_model", kind: text},
		{name: "tool_call_name", kind: text}, {name: "tool_call_id", kind: text}, {name: "trace_id", kind: text},
		{name: "contract_ref", kind: text}, {name: "dedupe_key", kind: text},
	}
}

func parseObject(data []byte, what string) (strictjson.Value, error) {
	document, err := strictjson.Parse(data)
	if located, ok := errors.AsType[*strictjson.Error](err); ok {
		located.Pointer = jsontext.Pointer(safeName(string(located.Pointer)))
	}
	if err == nil && document.Kind() != strictjson.Object {
		err = invalid(what, []Problem{{"the document", "want an object, got " + strictjson.Describe(document.Kind())}})
	}
	return document, err
}

// safeName makes a member's name fit to appear in an error.
func safeName(name string) string {
	return safetext.Line(safetext.Shorten(RedactEmails(secrets.Redact(name)), 80))
}

func checkMembers(object strictjson.Value, prefix string, fields []field) (problems []Problem) {
	values := make([]strictjson.Value, len(fields))
	for name, value := range object.Members() {
		if i := indexOf(fields, name); i >= 0 {
			values[i] = value
		}
	}
	for i, f := range fields {
		if err := f.judge(values[i]); err != nil {
			problems = append(problems, Problem{prefix + f.name, err.Error()})
		}
	}
	return problems
}

func indexOf(fields []field, name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.name == name })
}

func (f field) judge(value strictjson.Value) error {
	switch kind := value.Kind(); {
	case kind == strictjson.Absent && f.required:
		return errors.New("is required")
	case kind == strictjson.Absent:
		return nil
	case strictjson.Describe(kind) != strictjson.Describe(f.kind):
		return fmt.Errorf("want %s, got %s", strictjson.Describe(f.kind), strictjson.Describe(kind))
	case f.check != nil:
		return f.check(value.Text())
	}
	return nil
}

func notEmpty(text string) error {
	if text == "" {
		return errors.New("must not be empty")
	}
	return nil
}

func oneOf[T ~string](choices ...T) func(string) error {
	return func(text string) error {
		if slices.Contains(choices, T(text)) {
			return nil
		}
		names := make([]string, len(choices))
		for i, choice := range choices {
			names[i] = string(choice)
		}
		return fmt.Errorf("want one of %s", strings.Join(names, ", "))
	}
}

func checkSchemaVersion(text string) error {
	version, ours := strings.CutPrefix(text, "afp/")
	major, minor, _ := strings.Cut(version, ".")
	switch {
	case !ours || !isNumber(major) || !isNumber(minor):
		return fmt.Errorf("want a version such as %s", SchemaVersion)
	case major != "0":
		return fmt.Errorf("%s is not supported; this version of Ambit reads afp/0.N", safetext.Shorten(text, 16))
	}
	return nil
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// parseTimestamp mends the ways in which time.Parse departs from RFC 3339.
func parseTimestamp(text string) (time.Time, error) {
	const seconds = len("2006-01-02T15:04:")
	text = strings.ToUpper(text)
	if len(text) > seconds+2 && text[seconds-1] == ':' && text[seconds+2] != ',' {
		if text[seconds-3:seconds+2] == "59:60" { // a leap second
			text = text[:seconds] + "59" + text[seconds+2:]
		}
		offsetFits := strings.HasSuffix(text, "Z") || text[len(text)-5:len(text)-3] < "24" && text[len(text)-2:] < "60"
		if at, err := time.Parse(time.RFC3339, text); err == nil && offsetFits {
			return at, nil
		}
	}
	return time.Time{}, errors.New("want an RFC 3339 time with an offset, such as 2026-05-30T18:00:00Z")
}
