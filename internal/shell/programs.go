package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// riskyOptions lists the options with which a program writes a file, and those
// with which it runs a command, where one would not expect it to.
func riskyOptions(program string) (writes, runs string) {
	switch program {
	case "find", "gfind":
		return "-delete -fprint -fprint0 -fprintf -fls -exec -execdir -ok -okdir", ""
	case "fd", "fdfind":
		return "-x -X --exec --exec-batch", ""
	case "git":
		return "--output --output-directory --ext-diff", "--upload-pack --receive-pack --exec --exec-path --open-files-in-pager --config-env --extcmd --tree-filter --index-filter"
	case "sed", "gsed":
		return "-i --in-place -f --file", ""
	case "awk", "gawk", "mawk", "nawk":
		return "-i -o -p -d --include --profile --pretty-print --dump-variables -f --file -E --exec -l --load", ""
	case "sort":
		return "-o --output", "--compress-program"
	case "rg":
		return "", "--pre --hostname-bin"
	case "tree", "shuf", "base64", "iconv", "less", "info":
		return "-o -O --output --log-file", ""
	case "yq":
		return "-i --inplace --in-place -s --split-exp", ""
	case "curl":
		return "-o -O -D -c -K -T --output --output-dir --remote-name --remote-name-all --dump-header --cookie-jar --config --upload-file --trace --trace-ascii --stderr --libcurl --etag-save --hsts --alt-svc", ""
	case "wget":
		return "-o -a -O -P --output-file --append-output --output-document --directory-prefix --config", "-e --execute --use-askpass"
	case "tar", "gtar", "bsdtar":
		return "--remove-files", "-I -F --to-command --checkpoint-action --use-compress-program --rsh-command --rmt-command --info-script --new-volume-script"
	case "zip":
		return "", "-TT --unzip-command"
	case "rsync":
		return "", "-e --rsh --rsync-path"
	case "scp", "sftp":
		return "", "-S -o -F"
	case "go":
		return "-o --o -w -coverprofile -cpuprofile -memprofile -trace", "-exec -toolexec -vettool --exec --toolexec --vettool"
	case "gofmt", "goimports", "shfmt":
		return "-w --write", ""
	case "npm", "pnpm", "yarn":
		return "", "--script-shell --node-options"
	case "make":
		return "", "--eval -E"
	case "just":
		return "", "-c --command --shell --chooser"
	case "man", "bat", "ag":
		return "", "-P --pager --html"
	case "split":
		return "", "--filter"
	case "date":
		return "-s --set", ""
	case "file":
		return "-C --compile", ""
	case "printf", "test", "[":
		return "-v", ""
	case "hash", "enable", "compgen", "mapfile", "readarray":
		return "", "-p -f -C -W"
	}
	return "", ""
}

const (
	writesByOption = "it has an option that writes or executes"
	runsByOption   = "an option names a command"
)

// inspect finds what a command does beyond its plain purpose.
func (r *reader) inspect(c *Command, program string) {
	r.inspectOptions(c, program)
	args := c.Words[1:]
	switch strings.TrimRight(program, "0123456789.") {
	case "sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "fish", "csh", "tcsh", "rbash", "source":
		r.shell(c)
	case "":
		if c.Words[0].Text == "." {
			r.shell(c)
		}
	case "parallel", "at", "batch", "pwsh", "powershell", "cmd", "tmux", "screen", "expect", "fc":
		r.readsInput(c)
		r.script(args...)
	case "trap":
		c.risk(len(c.Words), runsAnother)
		r.script(args[:max(len(args)-1, 0)]...)
	case "alias":
		r.hide("it defines an alias")
	case "read", "getopts", "mapfile", "readarray", "unset":
		r.doubt(setsVariable)
		clear(r.variables)
	case "shopt", "setopt":
		r.dotGlob = true
	case "cd", "pushd":
		r.changeDir(append(positional(args, ""), Word{Text: "~"})[0])
	case "find", "gfind", "fd", "fdfind":
		r.find(c)
	case "git":
		r.git(c)
	case "date":
		if slices.ContainsFunc(positional(args, "-d -r -f -v --date --reference --file"), func(w Word) bool { return !strings.HasPrefix(w.Text, "+") }) {
			c.risk(len(c.Words), "its operand sets the clock")
		}
	case "uniq", "xxd":
		if len(positional(args, "-f -s -w -l -c -g")) > 1 {
			c.risk(len(c.Words), "it writes to its second operand")
		}
	case "sed", "gsed":
		r.sed(c)
	case "awk", "gawk", "mawk", "nawk":
		r.awk(c)
	case "python", "pypy", "node", "nodejs", "bun", "deno", "tsx", "ts-node", "perl", "ruby", "php", "lua", "osascript", "rscript":
		r.interpreter(c, program)
	case "npm", "pnpm", "yarn", "uv", "poetry", "pipenv", "bundle", "direnv":
		if len(args) > 1 && (oneOf(args[0].Text, "exec x dlx") || args[0].Text == "run" && oneOf(program, "uv poetry pipenv")) {
			c.risk(1, runsAnother)
			if inner := r.command(append([]Word{{Text: "npx"}}, args[1:]...), true); inner.RiskAt > 1 {
				c.risk(1+inner.RiskAt, inner.Risk)
			}
		}
	}
}

func (r *reader) inspectOptions(c *Command, program string) {
	writes, runs := riskyOptions(program)
	for i := 1; i < len(c.Words) && writes+runs != ""; i++ {
		switch word := c.Words[i]; {
		case program == "go" && !word.Dynamic && !isGoFlag(word, writes+" "+runs):
		case word.Text == "--" && !c.Words[i-1].isOption() && !oneOf(program, "find gfind"), program == "printf" && i > 1:
			return
		case word.hasOption(runs):
			c.risk(i+1, writesByOption)
			r.hide(runsByOption)
			r.script(append(attached(word, runs), c.Words[i+1:min(i+2, len(c.Words))]...)...)
		case word.hasOption(writes):
			c.risk(i, writesByOption)
		case word.mayBeOption() && !oneOf(program, "test [") && (program != "git" || !takesValue(c.Words[i-1], "-m --message")):
			c.risk(len(c.Words), "an expansion may give it an option that writes or executes")
		}
	}
}

// isGoFlag matches whole names, since the flags of go do not cluster: -count is not -c -o.
func isGoFlag(w Word, flags string) bool {
	name, _, _ := strings.Cut(w.Text, "=")
	return oneOf(name, flags)
}

// mayBeOption leaves out a glob such as *.go, which ends like no option.
func (w Word) mayBeOption() bool {
	return w.Loose || w.Dynamic && (w.isOption() || w.Glob != "" && strings.IndexByte("*?[", w.Glob[0]) >= 0 && !strings.ContainsAny(w.Glob, "./"))
}

// positional returns the words that are neither options nor their values.
func positional(words []Word, valued string) (found []Word) {
	for i := 0; i < len(words); i++ {
		switch {
		case words[i].Text == "--":
			return append(found, words[i+1:]...)
		case !words[i].isOption():
			found = append(found, words[i])
		case takesValue(words[i], valued):
			i++
		}
	}
	return found
}

const gitValued = "-C -c --git-dir --work-tree --namespace"

func (r *reader) git(c *Command) {
	words, i := c.Words, 1
	for ; i+1 < len(words) && words[i].isOption(); i++ {
		if !takesValue(words[i], gitValued) {
			continue
		}
		if i++; words[i-1].Text == "-c" && !isHarmlessSetting(words[i]) {
			c.risk(i, writesByOption)
			r.hide(runsByOption)
			_, value, _ := strings.Cut(words[i].Text, "=")
			r.line(strings.TrimPrefix(value, "!"), true)
		}
	}
	if i >= len(words) {
		return
	}
	verb, args := words[i].Text, words[i+1:]
	at := slices.IndexFunc(args, func(w Word) bool {
		return verb == "grep" && w.hasOption("-O") || oneOf(verb, "rebase difftool") && w.hasOption("-x") ||
			verb == "clone" && w.hasOption("-u -c --config --template") || strings.HasPrefix(w.Text, "ext::") ||
			verb == "submodule" && w.Text == "foreach" || verb == "bisect" && w.Text == "run"
	})
	if at >= 0 {
		c.risk(len(words), writesByOption)
		r.hide(runsByOption)
		r.script(args[at+1:]...)
	}
}

func isHarmlessSetting(w Word) bool {
	key, value, _ := strings.Cut(strings.ToLower(w.Text), "=")
	section, _, _ := strings.Cut(key, ".")
	return !w.Dynamic && (oneOf(section, "user color advice commit init log status") ||
		oneOf(key, "core.quotepath core.autocrlf") || key == "core.pager" && (value == "" || value == "cat"))
}

// sedReads matches a script made only of addresses and commands that neither write nor execute.
var sedReads = sync.OnceValue(func() *regexp.Regexp {
	const address = `(?:[0-9$,~+!\s]|/(?:[^/\\\n]|\\.)*/I?)*`
	var substitutions []string
	for _, d := range []string{"/", `\|`, "#", ",", ":", "@", "!", "%"} {
		part := `(?:[^` + d + `\\\n\[]|\\.|\[[^\]\n` + d + `]*\])*` + d
		substitutions = append(substitutions, `[sy]`+d+part+`(?:[^`+d+`\\\n]|\\.)*`+d+`[gpiImM0-9]*`)
	}
	return regexp.MustCompile(`^(?:` + address + `(?:[pPdDqQnNgGhHxlz={};\n]|` + strings.Join(substitutions, "|") + `))*[\s0-9]*$`)
})

func (r *reader) sed(c *Command) {
	args := c.Words[1:]
	var scripts []Word
	for i, word := range args {
		if word.hasOption("-e --expression") {
			scripts = append(scripts, append(attached(word, "-e"), args[i+1:min(i+2, len(args))]...)...)
		}
	}
	if operands := positional(args, "-l -f"); scripts == nil && len(operands) > 0 {
		scripts = operands[:1]
	}
	for _, script := range scripts {
		if script.Dynamic || len(script.Text) > longestValue || !sedReads().MatchString(script.Text) {
			c.risk(len(c.Words), "its script may write or execute")
			r.name(literals(strings.Fields(script.Text))...)
			if sedRuns().MatchString(script.Text) {
				r.hide("its script runs a command")
			}
		}
	}
}

var sedRuns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[;{\n])[0-9$,\s]*e|[^\w\s][gpiImM0-9]*e[gpiImM0-9]*(?:$|[\s;}])`)
})

func (r *reader) awk(c *Command) {
	scripts := positional(c.Words[1:], "-F -v -f")
	if !anyOption(c.Words[1:], "-e --source") {
		scripts = scripts[:min(len(scripts), 1)]
	}
	for _, word := range c.Words[1:] {
		if word.hasOption("-e --source") {
			scripts = append(scripts, attached(word, "-e")...)
		}
	}
	for _, script := range scripts {
		text := strings.ReplaceAll(script.Text, "||", "")
		_, printing, _ := strings.Cut(text, "print")
		reads := strings.Contains(text, "getline") || strings.Contains(text, "ARGV")
		runs := script.Dynamic || strings.Contains(text, "system") || strings.Contains(printing, "|") || reads && strings.Contains(text, "|") || strings.Contains(text, "@load")
		if runs || reads || strings.Contains(printing, ">") {
			c.risk(len(c.Words), "its script may write or execute")
			r.code(script.Text, runs)
		}
	}
}

func (r *reader) interpreter(c *Command, program string) {
	inline := "-e -E -p -r --eval --print --require --import"
	if strings.HasPrefix(program, "py") {
		inline = "-c"
	}
	for i := 1; i < len(c.Words); i++ {
		word := c.Words[i]
		switch {
		case word.hasOption(inline) || word.Text == "eval":
			c.risk(len(c.Words), "it runs code given in its arguments")
			for _, code := range c.Words[i:] {
				r.code(code.Text, code.Loose || startsProcesses(code.Text))
			}
			return
		case word.Loose:
			c.risk(len(c.Words), "an expansion may give it code to run")
			return
		case word.Text == "-m" || oneOf(word.Text, "-V -v -h --version --help --test"):
			return
		case takesValue(word, "-W -X -I"):
			i++
		case !word.isOption() && word.Text != "-":
			return
		}
	}
	c.risk(len(c.Words), "it runs code from its input")
	r.doubt(c.Risk) // an entry that spells out every word still does not show the code
	r.feedsCode = true
}

func startsProcesses(code string) bool {
	return slices.ContainsFunc(strings.Fields("system exec spawn popen Popen subprocess child_process eval __import__ getattr passthru proc_open qx %x Command( ` shell"),
		func(word string) bool { return strings.Contains(code, word) })
}

// code reads a program in another language for what can be seen in it: the
// strings that it quotes, as paths and, if it starts processes, as commands.
func (r *reader) code(text string, runs bool) {
	var quoted []string
	for i := 0; i < len(text) && r.spend(0); i++ {
		if strings.IndexByte("'\"`", text[i]) < 0 {
			continue
		}
		content, _, _ := strings.Cut(text[i+1:], text[i:i+1])
		quoted, i = append(quoted, content), i+len(content)+1
		r.operand(Operand{Text: content, Prose: true})
	}
	if runs {
		r.hide("it runs code that may start other commands")
		r.roughly(strings.Join(quoted, " "))
	}
}
