package authority

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/shell"
	"github.com/ambit/ambit/internal/strictjson"
)

type commandTest struct {
	prefixes []shell.Prefix
	entries  []string
}

func newCommandTest(entries []string) (test, error) {
	prefixes, err := compileEach(entries, shell.ParsePrefix)
	return &commandTest{prefixes, entries}, err
}

func (t *commandTest) surely(c *call, v value) bool {
	if !c.isString(v) {
		return false
	}
	line := c.readLine(v.text)
	for _, command := range line.Commands {
		if command.Wrapped || slices.ContainsFunc(t.prefixes, func(p shell.Prefix) bool { return p.Grants(command) }) {
			continue
		}
		c.note = command.Risk
		if !slices.ContainsFunc(t.prefixes, func(p shell.Prefix) bool { return p.Starts(command) }) {
			c.note = "it runs " + quote(command.Words[0].Text) + " in a way that is not listed"
		}
		return false
	}
	if c.note = line.Doubt; len(line.Commands) == 0 && line.Doubt == "" {
		c.note = "it has no command"
	}
	return c.note == ""
}

func (t *commandTest) may(c *call, v value) answer {
	if argv := argvOf(v.Value); len(argv) > 0 {
		return t.mayRun(c, shell.ParseArgv(argv))
	}
	if !c.isString(v) {
		return cantTell
	}
	return t.mayRun(c, c.readLine(v.text))
}

// argvOf reads a list as a program and its arguments, which is how some tools take a command.
func argvOf(v strictjson.Value) (argv []string) {
	for item := range v.Items() {
		if argv = append(argv, item.Text()); len(argv) > shell.MaxWords {
			break
		}
	}
	return argv
}

func (t *commandTest) mayRun(c *call, line *shell.Line) answer {
	found := no
	if line.Hidden != "" {
		found = c.doubt(line.Hidden)
	}
	for _, command := range line.Commands {
		for _, p := range t.prefixes {
			if p.Is(command) {
				return yes
			}
			if p.Resembles(command) {
				found = c.doubt("it has that command behind a wrapper, an option or an expansion")
			}
		}
	}
	return found
}

func (t *commandTest) String() string {
	return "a command that starts with " + listed(quoteEach(t.entries), " or ")
}

// keys files a command by its program and, if that is a plain word, what follows it.
func (t *commandTest) keys() (keySpace, []string) {
	var keys []string
	for _, p := range t.prefixes {
		if len(p) > 1 && !strings.HasPrefix(p[1], "-") && !strings.Contains(p[1], "/") {
			keys = append(keys, p.Program()+"-"+p[1])
		} else {
			keys = append(keys, p.Program())
		}
	}
	return keySpace{keyword: "command"}, keys
}

func (t *commandTest) probe(c *call, v value, _ []int) bool {
	if !c.isString(v) {
		return false
	}
	line := c.readLine(v.text)
	plain := line.Hidden == ""
	for _, command := range line.Commands {
		program := command.Words[0].Program()
		c.probes = append(c.probes, program)
		plain = plain && !strings.Contains(program, "-") // git-push resembles more than its name tells
		for _, word := range command.Words[1:] {
			if plain = plain && !word.Dynamic; len(program) <= longestName {
				c.probes = append(c.probes, program+"-"+word.Text)
			}
		}
	}
	return plain
}
