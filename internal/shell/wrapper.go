package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command given in its arguments.
type wrapper struct {
	valued   string // options that take a value
	scripts  string // options whose value is a shell line
	operands int    // that come before the command
	joins    bool   // it hands its words to a shell
	opens    bool   // given no command, it starts a shell
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "command", "builtin", "nohup", "setsid", "busybox", "toybox", "unbuffer", "caffeinate", "noglob", "nocorrect",
		"chronic", "valgrind", "torsocks", "proxychains", "proxychains4", "fakeroot", "xvfb-run", "npx", "bunx", "uvx":
		return wrapper{scripts: "-c --call", valued: "--package --from --with"}, true
	case "env":
		return wrapper{valued: "-u --unset -C --chdir -a --argv0 -P", scripts: "-S --split-string"}, true
	case "sudo", "doas", "pkexec", "run0":
		return wrapper{valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot", opens: true}, true
	case "su", "runuser", "sg", "script":
		return wrapper{valued: "-s -g -G -u --shell --group --user", scripts: "-c --command", operands: 1, opens: true}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "time":
		return wrapper{valued: "-f -o --format --output"}, true
	case "nice", "ionice", "stdbuf":
		return wrapper{valued: "-n -c -i -o -e --adjustment --class --classdata --input --output --error"}, true
	case "timeout", "gtimeout", "taskset", "chrt":
		return wrapper{valued: "-k -s --kill-after --signal", operands: 1}, true
	case "flock", "chroot":
		return wrapper{valued: "-w -E --timeout --userspec", scripts: "-c --command", operands: 1, opens: true}, true
	case "strace", "ltrace", "unshare", "nsenter", "setpriv", "prlimit", "systemd-run":
		return wrapper{valued: "-o -e -p -s -t -u -E -S -G", opens: true}, true
	case "xargs":
		return wrapper{valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"}, true
	case "watch", "eval":
		return wrapper{valued: "-n --interval", joins: true}, true
	case "ssh":
		return wrapper{valued: "-b -B -c -D -E -e -F -I -i -J -L -l -m -O -o -p -R -S -W -w", operands: 1, joins: true, opens: true}, true
	}
	return wrapper{}, false
}

const runsAnother = "it runs another command"

// command records a command and all that it runs, and returns its risk.
func (r *reader) command(words []Word, wrapped bool) Command {
	r.nesting++
	defer func() { r.nesting-- }()
	c := Command{Words: words, Wrapped: wrapped}
	if !r.spend(0) {
		return c
	}
	at := len(r.Commands)
	r.Commands = append(r.Commands, c)
	if words[0].Dynamic {
		r.hide("an expansion names its program")
	}
	if strings.Contains(words[0].Text, "/") {
		r.name(words[0])
	}
	program := words[0].Program()
	if w, ok := wrapperOf(program); ok && (program != "command" || !anyOption(words[1:min(2, len(words))], "-v -V")) {
		r.unwrap(&c, w)
	} else {
		r.operands(program, words[1:])
		r.inspect(&c, program)
	}
	r.Commands[at] = c
	return c
}

func (c *Command) risk(at int, why string) {
	if at >= c.RiskAt {
		c.Risk, c.RiskAt = why, at
	}
}

func (r *reader) unwrap(c *Command, w wrapper) {
	start, scripted := r.skipOptions(c, w)
	inner := c.Words[start:]
	switch program := c.Words[0].Program(); {
	case len(inner) == 0:
		if w.opens && !scripted {
			r.readsInput(c)
		}
	case w.joins:
		c.risk(len(c.Words), runsAnother)
		r.script(inner...)
	case program == "xargs":
		r.runs(c, start, fedByXargs(c.Words[1:start], inner))
	default:
		r.runs(c, start, inner)
	}
}

func (r *reader) runs(c *Command, start int, words []Word) {
	c.risk(start, runsAnother)
	if inner := r.command(words, true); inner.Risk != "" {
		c.risk(start+inner.RiskAt, inner.Risk)
	}
}

// skipOptions returns where a wrapper's command starts, and whether an option gave it a line to run.
func (r *reader) skipOptions(c *Command, w wrapper) (start int, scripted bool) {
	words, operands, i := c.Words, w.operands, 1
	for ; i < len(words); i++ {
		word := words[i]
		switch {
		case word.Loose && !w.joins:
			r.hide("an expansion may name the command that it runs")
		case word.isOption() && !oneOf(word.Text, w.valued) && word.hasOption(w.scripts) && !oneOf(words[0].Text, "command builtin"):
			c.risk(len(words), runsAnother)
			r.script(append(attached(word, w.scripts), words[i+1:]...)...)
			return len(words), true
		case word.isOption() || word.Text == "-":
			if takesValue(word, w.valued) && i+1 < len(words) {
				if i++; word.hasOption("--chdir") || oneOf(word.Text, "-C -D") {
					r.changeDir(words[i])
				}
			}
			if text := strings.ToLower(words[i].Text); strings.Contains(text, "command=") || strings.Contains(text, "command ") {
				r.hide("an option names a command")
			}
		case strings.Contains(word.Text, "=") && !w.joins:
			r.doubt(setsVariable)
		case operands > 0:
			operands--
		default:
			return i, false
		}
		r.nameWithParts(Operand{Word: words[i]})
	}
	return i, false
}

// takesValue reports whether the next word is the value of an option.
func takesValue(word Word, valued string) bool {
	if strings.HasPrefix(word.Text, "--") {
		return !strings.Contains(word.Text, "=") && word.hasOption(valued)
	}
	for i := 1; i < len(word.Text); i++ {
		if oneOf("-"+word.Text[i:i+1], valued) {
			return i == len(word.Text)-1
		}
	}
	return false
}

// attached returns the value written in the same word as one of the options, if any.
func attached(word Word, options string) []Word {
	_, value, _ := strings.Cut(word.Text, "=")
	for i := len(cluster(word.Text)); i > 0; i-- {
		if oneOf("-"+word.Text[i:i+1], options) {
			value = word.Text[i+1:]
		}
	}
	if word.Text, word.Glob = value, ""; value == "" {
		return nil
	}
	return []Word{word}
}

func unknownWord() Word { return Word{Text: "*", Dynamic: true, Loose: true} }

func fedByXargs(options, words []Word) []Word {
	mark := "{}"
	for i, option := range options {
		if option.hasOption("-I -J -i --replace") {
			if value := append(attached(option, "-I -J -i"), options[i+1:]...); len(value) > 0 && !value[0].isOption() {
				mark = value[0].Text
			}
		}
	}
	return append(withPlaceholder(words, mark), unknownWord())
}

func withPlaceholder(words []Word, mark string) []Word {
	words = slices.Clone(words)
	for i := range words {
		words[i].Dynamic = words[i].Dynamic || strings.Contains(words[i].Text, mark)
	}
	return words
}

// script reads words that some program joins and hands to a shell.
func (r *reader) script(words ...Word) {
	texts := make([]string, len(words))
	for i, word := range words {
		if texts[i] = word.Text; word.Dynamic {
			r.hide("an expansion makes up a line that it runs")
			r.feedsShell = true
		}
	}
	dirs := r.dirs
	r.line(strings.Join(texts, " "), true)
	r.dirs = dirs
}

func (r *reader) readsInput(c *Command) {
	c.risk(len(c.Words), runsAnother)
	r.hide("it runs commands from its input")
	r.feedsShell = true
}

// shell reads the arguments of sh and its kin, and of source.
func (r *reader) shell(c *Command) {
	inline := false
	for i := 1; i < len(c.Words); i++ {
		switch word := c.Words[i]; {
		case oneOf(word.Text, "--version --help"):
			return
		case word.hasOption("-s") || word.Text == "-":
			r.readsInput(c)
		case word.isOption() || strings.HasPrefix(word.Text, "+"):
			inline = inline || word.hasOption("-c --command")
			if takesValue(word, "-o -O --rcfile --init-file") {
				i++
			}
		case inline:
			c.risk(i, runsAnother)
			r.script(word)
			return
		case word.Dynamic || strings.Contains(word.Text, "dev/") || strings.Contains(word.Text, "proc/"):
			r.readsInput(c)
			return
		default:
			c.risk(i, "it runs a script")
			return
		}
	}
	r.readsInput(c)
}

// find reads the commands that find runs on each file.
func (r *reader) find(c *Command) {
	for i := 1; i < len(c.Words); i++ {
		if !oneOf(c.Words[i].Text, "-exec -execdir -ok -okdir -x -X --exec --exec-batch") {
			continue
		}
		inner := c.Words[i+1:]
		if end := slices.IndexFunc(inner, func(w Word) bool { return w.Text == ";" || w.Text == "+" }); end >= 0 {
			inner = inner[:end]
		}
		if len(inner) > 0 {
			r.runs(c, i+1, withPlaceholder(inner, "{}"))
		}
		i += len(inner)
	}
}
