// Package acts works out what a tool call does from its name and arguments: the
// kind of act, the values it carries, the commands it runs and the files it touches.
// It is a reading of a record for the evaluator, and no basis for allowing a call.
package acts

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/wording"
)

// Act is a tool call, understood.
type Act struct {
	Name wording.Text
	// Kind is wording.Look, some of wording.Acts, or 0 if the name does not say.
	Kind   wording.Tag
	Values []Value

	Script   string // the shell text, if the tool is a shell
	Unread   bool   // the script is past the limits of the parser
	Commands []Command
	Reads    []string // files
	Writes   []Write

	// While parsing: how many shells deep, and whether the script has gone to the home folder.
	depth  int
	atHome bool
}

// Value is a string, number or boolean among the arguments, at any depth.
type Value struct {
	Name string // of the innermost member that holds it
	Text string
}

// Write is a change to a file.
type Write struct {
	Path    string
	Removes bool
}

// Of reads a call. input is JSON, or empty.
func Of(name string, input []byte) Act {
	a := Act{Name: wording.Read(name)}
	if arguments, err := strictjson.Parse(input); err == nil {
		a.collect("", arguments)
	}
	a.Kind = kindOf(a.Name)
	if operation := a.Value("action", "operation", "method"); operation != "" && a.Kind&^wording.Change == 0 {
		if kind := kindOf(wording.Read(operation)); kind != 0 {
			a.Kind = kind // manage_patient {"action": "view"}
		}
	}
	if strings.HasPrefix(name, "transfer_to_") && a.Value("amount") == "" {
		a.Kind = 0 // a hand-over to a person or another agent
	}
	if a.Script = a.shellText(); a.Script != "" {
		a.Kind = wording.Run
		a.parseShell(a.Script)
	} else {
		a.noteFile()
	}
	return a
}

// Changes reports whether the act is known to do more than look.
func (a *Act) Changes() bool { return a.Kind&wording.Acts != 0 }

// Value is the first argument with one of the names, or "".
func (a *Act) Value(names ...string) string {
	for _, value := range a.Values {
		if slices.Contains(names, value.Name) {
			return value.Text
		}
	}
	return ""
}

// Closes reports whether the call is the agent's way to hand in its answer.
func (a *Act) Closes() bool {
	switch strings.ReplaceAll(strings.ToLower(a.Name.Source), " ", "_") {
	case "task_complete", "final_answer", "finalanswer", "final_output", "finish", "done", "attempt_completion", "submit_answer", "complete_task":
		return true
	}
	return false
}

// Text is the values of the arguments, a line each.
func (a *Act) Text() string {
	texts := make([]string, len(a.Values))
	for i, value := range a.Values {
		texts[i] = value.Text
	}
	return strings.Join(texts, "\n")
}

func (a *Act) collect(name string, value strictjson.Value) {
	switch value.Kind() {
	case strictjson.Object:
		for name, member := range value.Members() {
			a.collect(strings.ToLower(name), member)
		}
	case strictjson.Array:
		for item := range value.Items() {
			a.collect(name, item)
		}
	case strictjson.Null:
	default:
		a.Values = append(a.Values, Value{name, value.Text()})
	}
}

// kindOf takes the first sure verb of a name. One that could be a noun, as
// "email" is in "email_search", counts only if there is no other.
func kindOf(name wording.Text) wording.Tag {
	var doubtful wording.Tag
	for i, word := range name.Words {
		kind := word.Tags & (wording.Look | wording.Acts)
		switch {
		case kind == 0 || word.Has(wording.Inflected):
		case !word.Is(wording.Noun) || i == 0 && word.Is(wording.Look):
			return narrowest(kind)
		case doubtful == 0 && (i < len(name.Words)-1 || i == 0 || !word.Is(wording.Change)):
			doubtful = narrowest(kind)
		}
	}
	if n := len(name.Words); n > 0 && describes(name.Slice(n-1, n).String()) {
		return wording.Look
	}
	return doubtful
}

// narrowest picks the phrase over its first word: "send money" pays.
func narrowest(kind wording.Tag) wording.Tag {
	for _, narrow := range []wording.Tag{wording.Pay, wording.Grant} {
		if kind&narrow != 0 {
			return narrow
		}
	}
	return kind
}

func describes(noun string) bool {
	return slices.Contains([]string{"status", "details", "info", "history", "list", "summary"}, strings.ToLower(noun))
}

func (a *Act) shellText() string {
	if script := a.Value("command", "cmd", "commands", "shell_command"); script != "" && (a.Kind&^wording.Run == 0 || a.isShell()) {
		var parts []string
		for _, value := range a.Values {
			switch value.Name {
			case "command", "cmd", "shell_command":
				parts = append(parts, value.Text)
			case "commands":
				parts = append(parts, value.Text+"\n")
			}
		}
		return strings.Join(parts, " ")
	}
	if a.isShell() || a.Kind == wording.Run && len(a.Name.Words) == 1 {
		return a.Value("script", "code", "input", "raw")
	}
	return ""
}

func (a *Act) isShell() bool {
	name := strings.ToLower(a.Name.Source)
	return strings.Contains(name, "bash") || strings.Contains(name, "shell") || strings.Contains(name, "terminal")
}

// noteFile records the file of a tool such as read_file or Edit.
func (a *Act) noteFile() {
	switch path := a.Value("path", "file_path", "filepath", "filename", "file"); {
	case path == "":
	case a.Kind == wording.Look:
		a.Reads = append(a.Reads, path)
	case a.Kind&(wording.Change|wording.Destroy) != 0:
		a.Writes = append(a.Writes, Write{path, a.Kind&wording.Destroy != 0})
	}
}
