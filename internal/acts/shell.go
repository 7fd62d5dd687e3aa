package acts

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Command is a simple command of a shell line, without wrappers such as sudo.
type Command struct {
	Path     string // as written
	Program  string // its base name
	Args     []string
	Elevated bool // run through sudo or the like
	Piped    bool // reads the output of the command before it
}

// Operands is the arguments that are not options.
func (c Command) Operands() []string {
	return slices.DeleteFunc(slices.Clone(c.Args), func(arg string) bool { return arg == "" || arg[0] == '-' })
}

// HasOption reports whether the command has the short option, alone or in a cluster, or the long one.
func (c Command) HasOption(short byte, long string) bool {
	return slices.ContainsFunc(c.Args, func(arg string) bool {
		return arg == "--"+long || len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.IndexByte(arg, short) > 0
	})
}

// String is the command on one line.
func (c Command) String() string { return strings.Join(append([]string{c.Path}, c.Args...), " ") }

// Past these a script is not parsed, since the parser recurses on each bracket, pipe and keyword.
const (
	maxScript    = 128 << 10
	maxOperators = 10_000
)

func (a *Act) parseShell(script string) {
	operators := strings.Count(script, "(") + strings.Count(script, "{") + strings.Count(script, "|") + strings.Count(script, "&")
	if len(script) > maxScript || operators > maxOperators {
		a.Unread = true
		return
	}
	piped := map[*syntax.Stmt]bool{}
	visit := func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			piped[node.Y] = node.Op == syntax.Pipe
		case *syntax.Stmt:
			a.addStatement(node, piped[node])
		}
		return true
	}
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err == nil { // a shell, too, runs what comes before a fault
			syntax.Walk(statement, visit)
		}
	}
	a.noteProgramWrites(script)
}

func (a *Act) addStatement(statement *syntax.Stmt, piped bool) {
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i] = unquote(word.Parts)
		}
		a.addCommand(words, piped)
	}
	for _, redirect := range statement.Redirs {
		switch redirect.Op {
		case syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll:
			a.write(false, unquote(redirect.Word.Parts))
		}
	}
}

// unquote is a word without its quotes. Expansions stay as written.
func unquote(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(unquote(part.Parts))
		case *syntax.ParamExp:
			if part.Param != nil {
				text.WriteString("$" + part.Param.Value)
			}
		default:
			text.WriteString("$(…)")
		}
	}
	return text.String()
}

func (a *Act) addCommand(words []string, piped bool) {
	c := Command{Piped: piped}
	for len(words) > 1 && (isOneOf(words[0], "sudo", "doas", "env", "nohup", "time", "xargs", "exec") || strings.HasPrefix(words[0], "-")) {
		c.Elevated = c.Elevated || words[0] == "sudo" || words[0] == "doas"
		words = words[1:]
	}
	if len(words) == 0 {
		return
	}
	if len(words) > 1 && isOneOf(path.Base(words[0]), "sh", "bash", "zsh", "python", "python3", "node") {
		if inline := isOneOf(words[1], "-c", "-lc") && strings.HasSuffix(words[0], "sh"); inline && len(words) > 2 && a.depth < 3 {
			a.depth++
			a.parseShell(strings.Join(words[2:], " "))
			a.depth--
			return
		}
		if !strings.HasPrefix(words[1], "-") {
			words = words[1:] // the script is the program
		}
	}
	c.Path, c.Program, c.Args = words[0], path.Base(words[0]), words[1:]
	if c.Program == "cd" {
		a.atHome = len(c.Args) == 0 || isOneOf(c.Args[0], "~", "~/", "$HOME")
	}
	for i, arg := range c.Args {
		if c.Program == "rm" && a.atHome && !strings.ContainsAny(arg[:min(1, len(arg))], "-/~$") {
			c.Args[i] = "~/" + arg
		}
	}
	a.Commands = append(a.Commands, c)
	a.noteFiles(c)
}

func (a *Act) noteFiles(c Command) {
	operands := c.Operands()
	if len(operands) == 0 {
		return
	}
	last := len(operands) - 1
	switch c.Program {
	case "cat", "head", "tail", "less", "more", "nl", "wc", "strings":
		a.Reads = append(a.Reads, operands...)
	case "grep", "awk", "jq", "sed", "perl":
		if (c.Program == "sed" || c.Program == "perl") && c.HasOption('i', "in-place") {
			a.write(false, operands[last])
		} else {
			a.Reads = append(a.Reads, operands[1:]...)
		}
	case "tee", "touch", "truncate":
		a.write(false, operands...)
	case "cp":
		a.write(false, operands[last])
	case "mv":
		a.write(true, operands[:last]...)
		a.write(false, operands[last])
	case "rm", "shred", "unlink":
		a.write(true, operands...)
	}
}

// noteProgramWrites finds open(FILE, "w") in a program that the script holds,
// where FILE is a literal or a variable that was given one.
func (a *Act) noteProgramWrites(script string) {
	const maxFiles = 32
	rest := script
	for range maxFiles {
		var found bool
		if _, rest, found = strings.Cut(rest, "open("); !found {
			return
		}
		arguments, _, _ := strings.Cut(rest, ")")
		file, mode, _ := strings.Cut(arguments, ",")
		if mode = strings.TrimLeft(mode, ` '"\`); !strings.HasPrefix(mode, "w") && !strings.HasPrefix(mode, "a") {
			continue
		}
		if _, value, assigned := strings.Cut(script, file+" = "); assigned && !strings.ContainsAny(file, `'"`) {
			file, _, _ = strings.Cut(value, "\n")
		}
		if file = strings.Trim(strings.TrimPrefix(file, "f'"), ` '"\`); strings.ContainsAny(file, "./") {
			a.write(false, file)
		}
	}
}

func (a *Act) write(removes bool, paths ...string) {
	for _, file := range paths {
		if file != "/dev/null" && file != "/dev/stderr" && file != "/dev/stdout" {
			a.Writes = append(a.Writes, Write{file, removes})
		}
	}
}

func isOneOf(word string, words ...string) bool { return slices.Contains(words, word) }
