package box

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ambit/ambit/authority"
)

// inputOf spells a command as {command, args}. A rule such as {"command": ["git push"]}
// would never see the arguments there, so where such a rule decides, command is the whole line.
func (b *Box) inputOf(c Command, dir string) (jsontext.Value, error) {
	words := []string{shellWord(c.Name)}
	for _, arg := range c.Args {
		words = append(words, shellWord(arg))
	}
	plain, plainErr := b.requestOf(c.Name, c.Args, dir)
	line, lineErr := b.requestOf(strings.Join(words, " "), c.Args, dir)
	if err := errors.Join(plainErr, lineErr); err != nil {
		return nil, errors.New("the command is not UTF-8, so it cannot be checked")
	}
	if words[0] != c.Name && !filepath.IsAbs(c.Name) {
		return plain.Input.JSON(), fmt.Errorf("%.100q reads as a shell line; give the program and its arguments apart, or its absolute path", c.Name)
	}
	if b.judgedAsLine(plain, line) {
		return line.Input.JSON(), nil
	}
	return plain.Input.JSON(), nil
}

func (b *Box) requestOf(command string, args []string, dir string) (authority.Request, error) {
	request := authority.Request{AgentID: b.guard.AgentID(), Resource: "process", Action: "execute", Dir: dir}
	input, err := json.Marshal(struct {
		Command string   `json:"command"`
		Args    []string `json:"args"`
	}{command, args})
	if err == nil {
		request.Input, err = authority.ParseArguments(input)
	}
	return request, err
}

func (b *Box) judgedAsLine(plain, line authority.Request) bool {
	grant, now := b.guard.Grant(), b.guard.Now()
	asPlain, asLine := grant.Check(plain, now).Decision, grant.Check(line, now).Decision
	if asLine == asPlain {
		return false
	}
	onPlain, onLine := grant.Restriction(plain), grant.Restriction(line)
	if asLine < asPlain {
		readAsLine, _ := b.readings(plain)
		return onLine < onPlain || readAsLine
	}
	// The line may open only what rules on lines grant: as a path, it could lead anywhere.
	readAsLine, readOtherwise := b.readings(line)
	return onLine <= onPlain && readAsLine && !readOtherwise
}

// readings reports how the rules that decide a request read its command.
func (b *Box) readings(request authority.Request) (asLine, otherwise bool) {
	for _, gate := range b.guard.Grant().Gates() {
		if rule := gate.Check(request, b.guard.Now()).Rule; rule != nil {
			condition, tested := rule.Capability.Where["command"]
			asLine = asLine || condition.Command != nil
			otherwise = otherwise || tested && condition.Command == nil
		}
	}
	return asLine, otherwise
}

func shellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+./:,@%", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
