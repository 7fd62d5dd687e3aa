package shell

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Prefix is the words that a command starts with, such as "git status".
type Prefix []string

// ParsePrefix reads an entry of a contract.
func ParsePrefix(text string) (Prefix, error) {
	errNotWords := errors.New(`want the plain words that a command starts with, such as "git status"; any arguments may follow, so it needs no *`)
	if len(text) > longestValue {
		return nil, errNotWords
	}
	if words := strings.Fields(text); len(words) > 0 && !strings.ContainsAny(text, "\n\r\x00\"'\\$`*?[]{}()<>|&;#=") {
		return words, nil
	}
	var prefix Prefix
	r := newReader()
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, errNotWords
		}
		expanded := r.expand(word)
		if len(expanded) != 1 || expanded[0].Dynamic {
			return nil, errNotWords
		}
		prefix = append(prefix, expanded[0].Text)
	}
	if len(prefix) == 0 || strings.Contains(prefix[0], "=") || strings.Contains(text, "\n") {
		return nil, errNotWords
	}
	return prefix, nil
}

// Program is the base name of the first word, in lower case.
func (p Prefix) Program() string { return Word{Text: p[0]}.Program() }

// Starts reports whether c starts with exactly these words.
func (p Prefix) Starts(c Command) bool {
	words := c.Words
	if len(words) > 1 && isExactly("git", words[0]) && isExactly("--no-pager", words[1]) && !slices.Contains(p, "--no-pager") {
		words = slices.Delete(slices.Clone(words), 1, 2)
	}
	return len(words) >= len(p) && slices.EqualFunc(p, words[:len(p)], isExactly)
}

func isExactly(text string, w Word) bool { return !w.Dynamic && w.Text == text }

// Grants reports whether c starts with the words, and takes no risk that they do not spell out.
func (p Prefix) Grants(c Command) bool {
	return p.Starts(c) && (c.Risk == "" || c.RiskAt < len(p) || len(p) == len(c.Words))
}

// Is reports whether c plainly starts with the words, its program going by its base name.
func (p Prefix) Is(c Command) bool {
	return !c.Wrapped && !c.Words[0].Dynamic && len(c.Words) >= len(p) && c.Words[0].Program() == p.Program() &&
		slices.EqualFunc(p[1:], c.Words[1:len(p)], isExactly)
}

// Resembles reports whether c might do what the words do, with options in
// between, in another order or spelt otherwise, or with an expansion.
func (p Prefix) Resembles(c Command) bool {
	program := c.Words[0].Program()
	if len(p) > 1 && program == p.Program()+"-"+p[1] { // as git-push
		return true
	}
	if program != p.Program() {
		return false
	}
	args, rest := c.Words[1:], c.Words[1:]
	for _, want := range p[1:] {
		var found bool
		if (Word{Text: want}).isOption() {
			found = mayHaveOption(args, want) || mayHaveOption(impliedOptions(program, args), want)
		} else {
			rest, found = mayComeNext(rest, want)
		}
		if !found {
			return false
		}
	}
	return true
}

// impliedOptions are those that git also takes in the spelling of an operand.
func impliedOptions(program string, args []Word) (options []Word) {
	if program != "git" {
		return nil
	}
	operands := positional(args, gitValued+" -b -B")
	for i := 1; i < len(operands); i++ {
		switch verb, text := operands[0].Text, operands[i].Text; {
		case oneOf(verb, "push fetch pull") && strings.HasPrefix(text, "+"):
			options = append(options, Word{Text: "--force"})
		case verb == "push" && strings.HasPrefix(text, ":"):
			options = append(options, Word{Text: "--delete"})
		case verb == "checkout" && (i > 1 || strings.HasPrefix(text, ".")):
			options = append(options, Word{Text: "--"})
		}
	}
	return options
}

// mayComeNext looks for want as the next operand. Any word after an option may be its value.
func mayComeNext(words []Word, want string) (rest []Word, found bool) {
	for i, word := range words {
		switch {
		case word.Dynamic:
			return words[i:], true
		case word.Text == want || strings.Contains(want, "/") && strings.TrimRight(word.Text, "/.") == strings.TrimRight(want, "/."):
			return words[i+1:], true
		case word.isOption() || strings.HasPrefix(word.Text, "+") || strings.ContainsAny(want, "/~"):
		case i == 0 || !words[i-1].isOption() || strings.Contains(words[i-1].Text, "="):
			return nil, false
		}
	}
	return nil, false
}

// mayHaveOption takes a long option and its initial for the same, as they most often are.
func mayHaveOption(words []Word, want string) bool {
	has := func(option string) bool {
		return slices.ContainsFunc(words, func(w Word) bool { return w.mayBeOption() || w.hasOption(option) })
	}
	if has(want) {
		return true
	}
	if strings.HasPrefix(want, "--") {
		return len(want) > 2 && has(want[1:3])
	}
	for _, letter := range strings.ToLower(want[1:]) {
		short := "-" + string(letter)
		long := slices.ContainsFunc(words, func(w Word) bool { return strings.HasPrefix(w.Text, "-"+short) })
		if !long && !has(short) && !has(strings.ToUpper(short)) {
			return false
		}
	}
	return true
}

// Covers reports whether p grants every command that other does.
func (p Prefix) Covers(other Prefix) bool {
	if slices.Equal(p, other) {
		return true
	}
	return p.Grants(ParseArgv(other).Commands[0]) && !other.RunsOthers()
}

// RunsOthers reports whether a command that starts with p may run another one.
func (p Prefix) RunsOthers() bool {
	line := ParseArgv(append(slices.Clone(p), "x"))
	return len(line.Commands) != 1 || line.Hidden != "" || line.Commands[0].Risk != ""
}

// Meets reports whether a command that p grants might resemble other.
func (p Prefix) Meets(other Prefix) bool {
	a, b := p.Program(), other.Program()
	if a != b {
		return strings.HasPrefix(a, b+"-") || p.RunsOthers()
	}
	plain := func(p Prefix) bool {
		return len(p) > 1 && !strings.ContainsAny(p[1][:min(1, len(p[1]))], "-+") && !strings.ContainsAny(p[1], "/~")
	}
	return !plain(p) || !plain(other) || p[1] == other[1] || p.RunsOthers()
}
