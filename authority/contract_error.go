package authority

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/strictjson"
)

// ErrInvalidContract is what every *ContractError is.
var ErrInvalidContract = errors.New("invalid contract")

// ContractError is a fault in a contract, and its place.
type ContractError struct {
	File         string // the name given to ParseContract
	Line, Column int    // from 1; 0 in a contract built in Go
	Pointer      jsontext.Pointer
	Err          error
}

func (e *ContractError) Error() string {
	place := e.File
	if place == "" {
		place = "contract"
	}
	if e.Line > 0 {
		place += fmt.Sprintf(":%d:%d", e.Line, e.Column)
	}
	if e.Pointer != "" {
		place += ": " + safetext.Shorten(string(e.Pointer), 200)
	}
	return fmt.Sprintf("%s: %v", place, e.Err)
}

func (e *ContractError) Unwrap() []error { return []error{ErrInvalidContract, e.Err} }

// within places an error inside a member or an item. Each caller on the way up
// adds its own step, so valid contracts never pay for pointers.
func within[Step string | int](step Step, err error) error {
	if err == nil {
		return nil
	}
	fault, ok := errors.AsType[*ContractError](err)
	if !ok {
		fault = &ContractError{Err: err}
	}
	fault.Pointer = jsontext.Pointer("").AppendToken(fmt.Sprint(step)) + fault.Pointer
	return fault
}

// locate adds the file, line and column to an error about c.
func (c *Contract) locate(err error) *ContractError {
	if syntax, ok := err.(*strictjson.Error); ok { //nolint:errorlint // a wrapped one is about a value inside
		return &ContractError{c.name, syntax.Line, syntax.Column, syntax.Pointer, syntax.Err}
	}
	fault, ok := errors.AsType[*ContractError](err)
	if !ok {
		fault = &ContractError{Err: err}
	}
	fault.File = c.name
	if root, err := strictjson.Parse(c.source); err == nil {
		at := strictjson.ErrorAt(c.source, offsetOf(c.source, root, fault.Pointer), nil)
		fault.Line, fault.Column = at.Line, at.Column
	}
	return fault
}

// offsetOf finds the name of the member, or the item, that pointer leads to,
// or the nearest one above it that exists.
func offsetOf(source []byte, v strictjson.Value, pointer jsontext.Pointer) int {
	offset := v.Offset()
	for token := range pointer.Tokens() {
		next, start := child(v, token)
		if next.Kind() == strictjson.Absent {
			break
		}
		for source[start] <= ' ' || source[start] == ',' {
			start++
		}
		v, offset = next, start
	}
	return offset
}

// child returns a member or an item, and the end of whatever precedes it.
func child(v strictjson.Value, token string) (strictjson.Value, int) {
	after, i := v.Offset()+1, 0
	for name, m := range v.Members() {
		if name == token {
			return m, after
		}
		after = m.Offset() + len(m.Raw())
	}
	for item := range v.Items() {
		if strconv.Itoa(i) == token {
			return item, item.Offset()
		}
		i++
	}
	return strictjson.Value{}, 0
}

func unknownWord(what, word string, known []string) error {
	if near := nearest(word, known); near != "" {
		return fmt.Errorf("unknown %s %s; did you mean %q?", what, quote(word), near)
	}
	return fmt.Errorf("unknown %s %s; use one of %s", what, quote(word), strings.Join(known, ", "))
}

// nearest returns the known word that word is likely a misspelling of, if any.
func nearest(word string, known []string) string {
	word = strings.ToLower(safetext.Shorten(word, 64))
	best, fewest := "", min(len(word)/3+1, 3)+1
	for _, candidate := range known {
		lower := strings.ToLower(candidate)
		edits := editDistance(word, lower)
		if len(word) >= 3 && (strings.HasPrefix(word, lower) || strings.HasPrefix(lower, word)) {
			edits = min(edits, 2)
		}
		if edits == 2 && len(word) == len(lower) && strings.Trim(lower, word) == "" {
			edits = 1 // two letters swapped
		}
		if edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
