package evaluate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/textfile"
)

// importer recognises the records of one file by their shape.
type importer struct {
	file    string
	yield   func(Trace, error) bool
	stopped bool
	yielded int

	// Traces that are spread over records, until the file ends.
	groups []*group
	byKey  map[groupKey]*group
	held   int // bytes of log entries in the groups
	// A patch of a LangSmith run does not name its trace again.
	traceOfRun map[string]string

	// The current document, from the record being read onward.
	rest         []byte
	offset, line int
}

type groupKey struct {
	format Format
	id     string
}

// group collects the records of one trace.
type group struct {
	source Source
	id     string
	parts  assembler
}

// assembler makes a trace of the records it was given.
type assembler interface{ trace() Trace }

// gather returns the assembler of a trace, which is new at the first mention.
func gather[T any, P interface {
	*T
	assembler
}](in *importer, format Format, id string) P {
	key := groupKey{format, id}
	g := in.byKey[key]
	if g == nil {
		g = &group{Source{in.file, in.line, format}, id, P(new(T))}
		if in.byKey == nil {
			in.byKey = map[groupKey]*group{}
		}
		in.byKey[key], in.groups = g, append(in.groups, g)
	}
	return g.parts.(P)
}

func (in *importer) document(document textfile.Document) {
	value, err := strictjson.Parse(document.Data)
	if err != nil {
		in.fail(document.Line, document.Locate(err))
		return
	}
	in.rest, in.offset, in.line = document.Data, 0, document.Line
	in.record(value)
}

// record imports a document, or an item of a list of records.
func (in *importer) record(value strictjson.Value) {
	skipped := value.Offset() - in.offset
	in.line += bytes.Count(in.rest[:skipped], []byte("\n"))
	in.rest, in.offset = in.rest[skipped:], value.Offset()

	var err error
	switch value.Kind() {
	case strictjson.Array:
		err = in.list(value)
	case strictjson.Object:
		err = in.object(value, fieldsOf(value))
	default:
		err = ErrUnknownShape
	}
	if err != nil {
		in.fail(in.line, fmt.Errorf("line %d: %w", in.line, err))
	}
}

func (in *importer) list(list strictjson.Value) error {
	head := firstItem(list)
	switch {
	case head.Kind() == strictjson.Absent:
		return ErrNoSteps
	case head.Kind() != strictjson.Object && head.Kind() != strictjson.Array:
		return ErrUnknownShape
	case isMessage(fieldsOf(head)):
		var c conversation
		return in.emit(FormatMessages, &c, c.addAll(list))
	}
	for item := range list.Items() {
		if in.record(item); in.stopped {
			break
		}
	}
	return nil
}

func (in *importer) object(value strictjson.Value, f fields) error {
	switch {
	case f.has("steps"):
		trace, err := nativeTrace(f)
		return in.emit(FormatNative, &trace, err)
	case isLogEntry(f):
		return in.logEntry(value)
	case strings.HasPrefix(f.text("format"), "ambit-slice/"): // the header of an exported part of a log
		return nil
	case isAPTrace(f):
		return in.apTrace(f)
	case isRun(f):
		return in.run(f)
	case isSpan(f):
		return in.span(f)
	case isConversation(f):
		var c conversation
		return in.emit(FormatMessages, &c, c.addDocument(f))
	case isMessage(f) || isTranscriptLine(f):
		return gather[conversation](in, FormatMessages, f.text("sessionId", "session_id")).addLine(f)
	}
	// The wrappers of span exports and of batches.
	switch inner := f.get("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans",
		"instrumentationLibrarySpans", "spans", "runs", "traces", "trace", "data"); inner.Kind() {
	case strictjson.Array, strictjson.Object:
		if inner.Raw() != "[]" || !f.has("scope", "resource") { // an export may have a scope with no spans
			in.record(inner)
		}
		return nil
	}
	return ErrUnknownShape
}

// emit yields a trace that was one record, unless reading it failed.
func (in *importer) emit(format Format, parts assembler, err error) error {
	if err == nil {
		in.deliver(parts.trace(), Source{in.file, in.line, format})
	}
	return err
}

func (in *importer) deliver(trace Trace, source Source) {
	if len(trace.Steps) == 0 {
		in.fail(source.Line, fmt.Errorf("line %d: %w", source.Line, ErrNoSteps))
		return
	}
	for i := range trace.Steps {
		if trace.Steps[i].ID == "" {
			trace.Steps[i].ID = strconv.Itoa(i + 1)
		}
	}
	trace.Source = source
	in.send(trace, nil)
}

func (in *importer) fail(line int, err error) {
	in.send(Trace{Source: Source{File: in.file, Line: line}}, fmt.Errorf("%s: %w", in.file, err))
}

func (in *importer) send(trace Trace, err error) {
	in.yielded++
	in.stopped = in.stopped || !in.yield(trace, err)
}

func (in *importer) deliverGroup(g *group) {
	if trace := g.parts.trace(); len(trace.Steps) > 0 {
		trace.ID = cmp.Or(trace.ID, g.id)
		in.deliver(trace, g.source)
	}
}

// finish yields the gathered traces. Exports and logs also hold groups in which
// no agent acts, such as health checks; those are an error only if there is no other.
func (in *importer) finish() {
	for _, g := range in.groups {
		in.deliverGroup(g)
	}
	switch {
	case in.yielded > 0:
	case in.line == 0:
		in.fail(1, errors.New("line 1: the file is empty"))
	default:
		in.fail(1, fmt.Errorf("line 1: %w", ErrNoSteps))
	}
}
