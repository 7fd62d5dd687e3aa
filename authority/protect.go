package authority

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/fspath"
	"github.com/ambit/ambit/internal/shell"
	"github.com/ambit/ambit/internal/strictjson"
)

// A sweep looks through a call's arguments for protected paths, and for
// commands that would change the guard's own state.
type sweep struct {
	*call
	argument string
	dir      string
	filters  []string
	budget   fspath.Budget
	verdict  Verdict
}

// mostEntries bounds the look into folders. Past it, the gate asks.
const mostEntries = 100_000

// protection returns Allow if it has no objection.
func (c *call) protection() Verdict {
	guardsPaths := !c.gate.protect.IsEmpty() || !c.gate.own.all.IsEmpty()
	if !guardsPaths && !c.mayHoldShell() {
		return Verdict{Decision: Allow}
	}
	s := sweep{call: c, dir: c.Dir, budget: mostEntries, verdict: Verdict{Decision: Allow}}
	reach := shell.Names
	if guardsPaths {
		if reach = reachOf(c.Action, c.Input); reach == shell.Searches {
			s.filters = filtersOf(c.Action, c.Input)
		}
	}
	for i := 0; i < len(c.Input.members) && s.verdict.Decision != Deny; i++ {
		m := &c.Input.members[i]
		switch s.argument = m.name; {
		case m.Kind() == strictjson.String && s.isShell(m.name):
			s.shellArgument(m)
		case m.Kind() == strictjson.String && guardsPaths:
			s.text(m.name, m.text, reach)
		case isCompound(m.value):
			s.compound(m, reach, guardsPaths)
		}
	}
	if reach == shell.Searches && s.dir != "" && !hasPathName(c.Input) {
		s.path(".", s.dir, shell.Operand{Reach: reach, Filters: s.filters})
	}
	return s.verdict
}

func (s *sweep) compound(m *member, reach shell.Reach, guardsPaths bool) {
	if m.Kind() == strictjson.Array && (s.isShell(m.name) || m.name == "argv") {
		s.line(shell.ParseArgv(argvOf(m.Value)), "")
	}
	for name, text := range m.NamedStrings(m.name) {
		if s.isShell(name) {
			s.line(s.readLine(text), text)
		} else if guardsPaths {
			s.text(name, text, reach)
		}
		if s.verdict.Decision == Deny {
			return
		}
	}
	// Some tools take a map from paths to contents.
	for name := range m.Members() {
		if guardsPaths && strings.ContainsAny(name, "./") {
			s.text("", name, shell.Names)
		}
	}
}

func (s *sweep) shellArgument(m *member) {
	for _, name := range [...]string{"cwd", "workdir", "working_directory", "directory"} {
		if dir := s.Input.get(name); dir.Kind() == strictjson.String {
			s.dir = s.join(s.Dir, dir.text)
		}
	}
	s.line(s.readLine(m.text), m.text)
	if args := argvOf(s.Input.get("args").Value); args != nil {
		s.line(shell.ParseArgv(append([]string{m.text}, args...)), "")
	}
}

// join returns the folder that a change to target leads to. It is relative if dir is unknown.
func (s *sweep) join(dir, target string) string {
	if target = s.gate.disk.ExpandHome(target); path.IsAbs(target) || dir == "" || strings.HasPrefix(target, shell.UnknownDir) {
		return target
	}
	return dir + "/" + target
}

func (s *sweep) object(decision Decision, format string, args ...any) {
	if decision < s.verdict.Decision {
		s.verdict = verdictf(decision, format, args...).about(s.argument)
	}
}

func (s *sweep) line(line *shell.Line, text string) {
	if line.TooBig {
		s.object(Deny, "The shell line in %s passes the limit of %d MiB or %d words, or is nested too deep; split it up.", quote(s.argument), shell.MaxSize>>20, shell.MaxWords)
	}
	if changesAmbit(line, text) {
		s.object(Deny, "The argument %s runs an ambit command that changes the guard's state; only a person may do that.", quote(s.argument))
	}
	if s.gate.protect.IsEmpty() && s.gate.own.all.IsEmpty() {
		return
	}
	for _, o := range line.Operands {
		if strings.HasPrefix(o.Text, shell.AmbitHome) {
			s.object(Deny, "The argument %s names the guard's home, which is always protected.", quote(s.argument))
		}
		for _, dir := range o.Dirs {
			if s.verdict.Decision != Deny {
				s.operand(o, s.join(s.dir, dir))
			}
		}
	}
}

func (s *sweep) operand(o shell.Operand, dir string) {
	if o.Prose && hasSpace(o.Text) && !s.isSpacedPath(o.Text, dir) {
		return
	}
	if o.Glob == "" {
		s.path(o.Text, dir, o)
		return
	}
	glob := o.Glob
	if o.Loose && strings.HasPrefix(glob, "*") {
		if glob, dir = strings.TrimLeft(glob, "*/"), ""; glob == "" {
			return // nothing of it can be seen
		}
	}
	if glob = s.join(dir, glob); s.gate.disk.Local && path.IsAbs(glob) {
		for _, name := range fspath.Expand(glob, &s.budget) {
			s.path(name, "", o)
		}
		if s.budget.Spent() {
			s.object(Ask, "A pattern in %s matches too many files to check for protected ones, so a person must approve it.", quote(s.argument))
		}
		s.path(glob, "", shell.Operand{})
		return
	}
	if s.path(glob, "", o); s.gate.protect.MayExpandTo(glob) || s.gate.own.all.MayExpandTo(glob) {
		s.object(Ask, "The pattern %s in %s may name a protected path, so a person must approve it; name the files instead.", quote(o.Text), quote(s.argument))
	}
}

// text judges a string that is no shell line.
func (s *sweep) text(name, text string, reach shell.Reach) {
	isPath := isPathName(name)
	switch {
	case text == "" || reach == shell.Searches && (name == "pattern" || name == "query" || name == "regex"):
		return
	case !isPath && (len(text) > fspath.Longest && text[0] != '/' || hasSpace(text) && !s.isSpacedPath(text, s.dir) || isWebURL(text)):
		return
	case isFileContent(name) && !strings.ContainsAny(text[:1], "/~") && hasPathName(s.Input):
		return // such as ".env", written into a .gitignore
	case !isPath && (reach == shell.Searches || !strings.ContainsAny(text[:1], "/~.")):
		reach = shell.Names
	case reach == shell.Moves && isDestinationName(name):
		reach = shell.Lands
	}
	s.path(text, s.dir, shell.Operand{Reach: reach, Prose: !isPath, Filters: s.filters})
}

func hasSpace(text string) bool { return strings.ContainsAny(text, " \t\r\n") }

// isSpacedPath tells a path with a space in it from a sentence that mentions one.
func (s *sweep) isSpacedPath(text, dir string) bool {
	if len(text) > fspath.Longest || strings.Contains(text, "\n") {
		return false
	}
	text = strings.TrimSpace(text)
	rooted := strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~/") || strings.HasPrefix(text, "./") || fspath.IsFileURL(text)
	if !hasSpace(text) || rooted && !hasSpace(path.Base(text)) {
		return true
	}
	if text = s.join(dir, text); !s.gate.disk.Local || !path.IsAbs(text) {
		return false
	}
	_, err := os.Lstat(text)
	return err == nil
}

func (s *sweep) path(text, dir string, o shell.Operand) {
	if dir != "" && !path.IsAbs(dir) {
		text, dir = s.join(dir, text), ""
	}
	p := s.readPath(text, dir)
	if s.names(p) {
		return
	}
	for _, form := range p.Written {
		if !path.IsAbs(form) && (!o.Prose || strings.ContainsAny(form, "./") && !strings.Contains(form, "@")) {
			s.relative(form)
		}
	}
	if o.Reach != shell.Names {
		for _, form := range slices.Concat(p.Real, p.Written) {
			s.folder(form, o)
		}
	}
}

func (s *sweep) names(p *fspath.Path) bool {
	switch {
	case s.gate.own.all.May(p):
		s.object(Deny, "The argument %s names %s, one of the guard's own files, which are always protected.", quote(s.argument), quote(s.pathText))
	case s.gate.protect.May(p):
		s.object(Deny, `The argument %s names %s, which is protected by %s.`, quote(s.argument), quote(s.pathText), s.gate.contract.placeOf("protect"))
	}
	return s.verdict.Decision == Deny
}

// relative judges a path whose folder is unknown by how it ends, and as if it started beside the contract.
func (s *sweep) relative(name string) {
	if base := s.gate.disk.base; base != "" {
		var beside fspath.Path
		if s.gate.disk.Read(&beside, name, base); s.names(&beside) {
			return
		}
	}
	switch likeness := max(s.gate.protect.Resembles(name), s.gate.own.all.Resembles(name)); {
	case likeness > 1:
		s.object(Deny, "The argument %s names %s, which ends like a protected path; if it is another, give it in full.", quote(s.argument), quote(name))
	case likeness == 1:
		s.object(Ask, "The argument %s names %s, which may be a protected path, so a person must approve it; or give it in full.", quote(s.argument), quote(name))
	}
}

// folder asks about a call that reaches a protected path through a folder above it.
func (s *sweep) folder(name string, o shell.Operand) {
	protect, own := &s.gate.protect, &s.gate.own.all
	visible := s.gate.disk.Local && path.IsAbs(name)
	var reaches bool
	switch o.Reach {
	case shell.Lands:
		// What is moved to ".git" brings its own "config" along.
		reaches = protect.LiesIn(path.Base(name)) || own.LiesIn(path.Base(name))
	case shell.Searches:
		own = &s.gate.own.private
		fallthrough
	default:
		reaches = own.LiesIn(name) && (o.Filters == nil || !visible || own.Find(name, o.Filters, &s.budget) != "")
		if visible {
			reaches = reaches || protect.MayLieIn(name) && (protect.Find(name, o.Filters, &s.budget) != "" || s.budget.Spent())
		} else {
			reaches = reaches || protect.LiesIn(name) || protect.MayLieIn(name) && !looksLikeFile(name)
		}
	}
	if reaches {
		s.object(Ask, "The folder %s may hold a protected path, so a person must approve this call; or name a narrower folder.", quote(name))
	}
}

func looksLikeFile(name string) bool {
	base := path.Base(name)
	return strings.LastIndexByte(base, '.') > 0 && base != ".." && !strings.HasSuffix(base, ".d")
}
