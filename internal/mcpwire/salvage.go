package mcpwire

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
	"sync"

	"github.com/ambit/ambit/internal/strictjson"
)

// Remains is what can be told of a message that was refused, so that whoever
// waits on it gets an error instead of silence.
type Remains struct {
	ID        strictjson.Value // absent if unknown
	HasMethod bool
	HasAnswer bool // a result or an error
}

// The TypeScript SDK writes the id last, after whatever made the message unreadable.
var trailingID = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`,\s*"id"\s*:\s*(-?\d+|"[^"\\]*")\s*(,\s*"jsonrpc"\s*:\s*"2\.0"\s*)?}\s*$`)
})

// Salvage reads a refused message from its start and, if that has no id, its end.
func Salvage(head, tail []byte) Remains {
	var remains Remains
	ids := remains.scan(head)
	if len(ids) == 0 && (remains.HasMethod || remains.HasAnswer) {
		if match := trailingID().FindSubmatch(tail[max(0, len(tail)-tailSize):]); match != nil {
			ids = append(ids, match[1])
		}
	}
	if len(ids) == 1 {
		if id, err := strictjson.Parse(ids[0]); err == nil && Key(id) != "" {
			remains.ID = id
		}
	}
	return remains
}

func (r *Remains) scan(head []byte) (ids [][]byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(head), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return nil
	}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() != '"' {
			return ids
		}
		name := token.String()
		r.HasMethod = r.HasMethod || name == "method"
		r.HasAnswer = r.HasAnswer || name == "result" || name == "error"
		value, err := decoder.ReadValue()
		if err != nil {
			return ids
		}
		if name == "id" {
			ids = append(ids, bytes.Clone(value))
		}
	}
}

// Refusal is the response to a client's message that Parse refused. It never
// carries the id of a response, which belongs to the other direction.
func Refusal(head, tail []byte, err error) []byte {
	remains := Salvage(head, tail)
	if remains.HasAnswer && !remains.HasMethod {
		remains.ID = strictjson.Value{}
	}
	return Failure(remains.ID, err)
}
