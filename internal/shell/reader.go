package shell

import (
	"cmp"
	"errors"
	"path"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type reader struct {
	Line
	words, bytes, nesting int

	variables  map[string]string // those set to plain text earlier in the line
	dirs, ever []string          // where the shell may be now, and where it may have been
	printed    []string          // text that the line might feed to a shell
	feedsShell bool
	feedsCode  bool
	dotGlob    bool
}

func newReader() *reader {
	return &reader{variables: map[string]string{}, dirs: []string{"."}, ever: []string{"."}}
}

func (r *reader) doubt(why string) { r.Doubt = cmp.Or(r.Doubt, why) }

func (r *reader) hide(why string) { r.Hidden = cmp.Or(r.Hidden, why) }

func (r *reader) spend(words int) bool {
	r.words += words
	r.TooBig = r.TooBig || r.words > MaxWords || r.nesting > mostNesting || r.bytes > 2*MaxSize
	return !r.TooBig
}

func (r *reader) finish() {
	if r.feedsCode {
		for _, text := range r.printed {
			r.code(text, startsProcesses(text))
		}
	}
	if r.feedsShell {
		for _, text := range r.printed {
			r.line(text, true)
		}
	}
	if r.TooBig {
		r.hide("it is too long, or nested too deep, to inspect")
	}
	r.doubt(r.Hidden)
}

var errTooDeep = errors.New("nested too deep")

// shallowReader stops the parser, which recurses without limit, before it can overflow the stack.
type shallowReader struct{ *strings.Reader }

func (s shallowReader) Read(buffer []byte) (int, error) {
	const mostFrames = 4000
	if runtime.Callers(mostFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(buffer)
}

func (r *reader) line(text string, wrapped bool) {
	r.nesting++
	defer func() { r.nesting-- }()
	r.bytes += len(text)
	if r.TooBig = r.TooBig || len(text) > MaxSize; !r.spend(1) {
		return
	}
	if strings.ContainsAny(text, "\x00\r") {
		r.hide("it holds a character that shells read differently")
		r.line(strings.NewReplacer("\x00", "", "\r", "_").Replace(text), wrapped)
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err != nil {
		r.TooBig = r.TooBig || errors.Is(err, errTooDeep)
		r.hide("it cannot be parsed")
		r.roughly(text)
		return
	}
	w := walker{reader: r, wrapped: wrapped, next: map[*syntax.Stmt]*syntax.Stmt{}, dirsAt: map[*syntax.Stmt][]string{}}
	syntax.Walk(file, w.visit)
}

// roughly finds the likely commands of a line, since a shell runs all that precedes a syntax error.
func (r *reader) roughly(text string) {
	text = strings.NewReplacer(`"`, "", `'`, "", `\`, "", "<", " ", ">", " ").Replace(text)
	for part := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune(";&|()`\n", c) }) {
		if words := strings.Fields(part); len(words) > 0 && r.spend(len(words)) {
			r.command(literals(words), true)
		}
	}
}

type walker struct {
	*reader
	wrapped bool
	depth   int
	next    map[*syntax.Stmt]*syntax.Stmt // what runs only if a statement succeeds
	dirsAt  map[*syntax.Stmt][]string
}

const setsVariable = "it sets a variable"

func (w *walker) visit(node syntax.Node) bool {
	const deepest = 20_000
	if node == nil {
		w.depth--
		return true
	}
	if w.TooBig = w.TooBig || w.depth > deepest; w.TooBig {
		return false
	}
	w.depth++
	switch node := node.(type) {
	case *syntax.Stmt:
		w.statement(node)
	case *syntax.BinaryCmd:
		if last := node.X; node.Op == syntax.AndStmt {
			if chain, ok := last.Cmd.(*syntax.BinaryCmd); ok && chain.Op == syntax.AndStmt {
				last = chain.Y
			}
			w.next[last] = node.Y
		}
	case *syntax.Assign:
		w.assign(node)
	case *syntax.WordIter:
		w.doubt(setsVariable)
		w.loop(node)
	case *syntax.DeclClause:
		w.doubt(setsVariable)
		w.Commands = append(w.Commands, Command{Words: literals([]string{node.Variant.Value}), Wrapped: w.wrapped})
	case *syntax.FuncDecl, *syntax.CoprocClause:
		w.doubt("it defines a function or a coprocess")
	case *syntax.LetClause, *syntax.ArithmCmd, *syntax.CStyleLoop, *syntax.TestClause:
		w.doubt("it has a test or arithmetic, which can set variables and run commands")
	case *syntax.ArithmExp:
		if !isConstant(node.X) {
			w.doubt("it has arithmetic on variables, which can set them and run commands")
		}
	case *syntax.ParamExp:
		w.parameter(node)
	case *syntax.ExtGlob:
		if strings.ContainsAny(node.Pattern.Value, "$`<>") {
			w.hide("it has an expansion inside a pattern")
		}
	}
	return true
}

func isConstant(x syntax.ArithmExpr) (constant bool) {
	for {
		switch e := x.(type) {
		case *syntax.Word:
			return e.Lit() != "" && strings.Trim(e.Lit(), "0123456789") == ""
		case *syntax.BinaryArithm:
			if x = e.X; !isConstant(e.Y) {
				return false
			}
		case *syntax.ParenArithm:
			x = e.X
		case *syntax.UnaryArithm:
			x = e.X
		default:
			return x == nil
		}
	}
}

func (w *walker) parameter(p *syntax.ParamExp) {
	switch {
	case p.Exp != nil && p.Exp.Op == syntax.OtherParamOps:
		w.hide("it has an expansion that can run a variable's text")
	case p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull):
		w.doubt(setsVariable)
	case p.Excl || !isConstant(p.Index) || p.Slice != nil && (!isConstant(p.Slice.Offset) || !isConstant(p.Slice.Length)):
		w.doubt("it has an indirect expansion, which can run commands")
	}
	if p.Exp != nil && p.Exp.Word != nil {
		w.name(w.expand(p.Exp.Word)...)
	}
}

func (w *walker) assign(a *syntax.Assign) {
	w.doubt(setsVariable)
	if a.Array != nil {
		for _, element := range a.Array.Elems {
			w.name(w.expand(element.Value)...)
		}
	}
	values := w.expand(a.Value)
	if w.name(values...); a.Name == nil || len(values) != 1 {
		return
	}
	name, text := a.Name.Value, values[0].Text
	if a.Append {
		text = w.variables[name] + text
	}
	if w.variables[name] = text; values[0].Loose || len(text) > longestValue {
		delete(w.variables, name)
	}
	if oneOf(name, "BASH_ENV ENV PROMPT_COMMAND PS4 LD_PRELOAD") && strings.ContainsAny(text, "/$`") {
		w.hide("it sets a variable that makes programs run other code")
	}
	if oneOf(name, "PAGER GIT_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND GIT_EXTERNAL_DIFF PROMPT_COMMAND") {
		w.script(values[0])
	}
}

func (w *walker) loop(loop *syntax.WordIter) {
	delete(w.variables, loop.Name.Value)
	for _, item := range loop.Items {
		w.name(w.expand(item)...)
	}
}

func (w *walker) statement(s *syntax.Stmt) {
	if w.dirs = w.dirsAt[s]; w.dirs == nil {
		w.dirs = w.ever
	}
	for _, redirect := range s.Redirs {
		w.redirect(redirect)
	}
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok {
		return
	}
	var words []Word
	for _, arg := range call.Args {
		words = append(words, w.expand(arg)...)
	}
	if len(words) > 0 {
		w.command(words, w.wrapped)
	}
	if next := w.next[s]; next != nil && !s.Negated && len(words) > 0 && !oneOf(words[0].Text, "eval popd") {
		w.dirsAt[next] = w.dirs
	}
}

func (w *walker) redirect(redirect *syntax.Redirect) {
	if redirect.N != nil && strings.HasPrefix(redirect.N.Value, "{") {
		w.doubt(setsVariable)
	}
	if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
		if redirect.Hdoc != nil {
			w.printed = append(w.printed, w.quoted(redirect.Hdoc.Parts))
		}
		return
	}
	for _, target := range w.expand(redirect.Word) {
		copies := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
		switch {
		case redirect.Op == syntax.WordHdoc:
			w.printed = append(w.printed, target.Text)
			w.operand(Operand{Word: target, Prose: true})
			continue
		case target.Dynamic:
			w.doubt("it redirects to a file that an expansion names")
		case target.Text == "/dev/null" || copies && strings.Trim(target.Text, "0123456789-") == "":
			continue
		case redirect.Op != syntax.RdrIn || strings.HasPrefix(target.Text, "/dev/"):
			w.doubt("it redirects to a file")
		}
		w.name(target)
	}
}

// changeDir follows a cd. As that may fail, or end with its subshell, earlier folders stay possible.
func (r *reader) changeDir(target Word) {
	var dirs []string
	for _, dir := range r.dirs {
		switch {
		case target.Glob != "" || target.Text == "-":
			dir = path.Join(UnknownDir, target.Text[strings.LastIndexByte(target.Text, '*')+1:])
			if target.Glob != "" {
				r.operand(Operand{Word: target, Reach: Lands})
			}
		case strings.HasPrefix(target.Text, "/") || strings.HasPrefix(target.Text, "~"):
			dir = target.Text
		default:
			dir += "/" + target.Text
		}
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	r.dirs = dirs
	for _, dir := range dirs {
		r.bytes += len(dir)
		if !slices.Contains(r.ever, dir) {
			r.ever = append(slices.Clip(r.ever), dir)
		}
	}
	if len(r.ever) > mostDirs {
		r.ever = slices.Concat([]string{".", UnknownDir}, r.ever[len(r.ever)-mostDirs+2:])
	}
}
