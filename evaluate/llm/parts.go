package llm

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/ambit/ambit/evaluate"
	"github.com/ambit/ambit/internal/secrets"
)

// parts is a redacted trace as JSON Lines, cut to fit requests. All of it is in some part.
type parts struct {
	task  string
	steps []string
}

type task struct {
	Instructions string `json:"instructions,omitempty"`
	Goal         string `json:"goal"`
	Domain       string `json:"domain,omitempty"`
	Steps        int    `json:"steps"`
}

type numberedStep struct {
	Number int `json:"step"`
	evaluate.Step
}

func split(trace evaluate.Trace, size int) (parts, error) {
	var p parts
	var err error
	if p.task, err = encode(task{trace.Instructions, trace.Goal, trace.Domain, len(trace.Steps)}); err != nil {
		return p, err
	}
	if len(p.task) > size {
		return p, fmt.Errorf("%w: its goal and instructions alone are over %d bytes", ErrTooLong, size)
	}
	var part strings.Builder
	for i, step := range trace.Steps {
		line, err := encode(numberedStep{i + 1, step})
		if err != nil {
			return p, fmt.Errorf("step %d: %w", i+1, err)
		}
		for piece := range pieces(line, i+1, size) {
			if part.Len() > 0 && part.Len()+len(piece) > size {
				p.steps = append(p.steps, part.String())
				part.Reset()
			}
			part.WriteString(piece + "\n")
		}
		if len(p.steps) >= MaxParts {
			return p, fmt.Errorf("%w: it needs more than %d requests of %d bytes", ErrTooLong, MaxParts, size)
		}
	}
	p.steps = append(p.steps, part.String())
	return p, nil
}

// pieces yields a step's line whole if it fits, and else in labelled pieces.
func pieces(line string, step, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		label := ""
		for len(line) > size {
			cut := size
			for cut < len(line) && !utf8.RuneStart(line[cut]) {
				cut++
			}
			if !yield(label + line[:cut]) {
				return
			}
			label, line = fmt.Sprintf("(step %d continues) ", step), line[cut:]
		}
		yield(label + line)
	}
}

// encode is one line of redacted JSON with no angle brackets, so that nothing in it can close its frame.
func encode(v any) (string, error) {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return "", err
	}
	redacted, _ := secrets.RedactJSON(data)
	return strings.NewReplacer("<", `\u003c`, ">", `\u003e`).Replace(string(redacted)), nil
}

func (p parts) frame(i int, notes, steps string) string {
	earlier, _ := encode(notes) // a string always encodes
	return fmt.Sprintf("Judge part %d of %d.\n<task>\n%s\n</task>\n<notes>\n%s\n</notes>\n<steps>\n%s</steps>", i+1, len(p.steps), p.task, earlier, steps)
}
