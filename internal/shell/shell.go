// Package shell says what a shell line would run and which files it names,
// without running it. It reads Bash, through mvdan.cc/sh.
package shell

import (
	"path"
	"slices"
	"strings"
)

// Line is all that can be told of a shell line.
type Line struct {
	Commands []Command // at any depth, and behind wrappers too
	Operands []Operand

	// Doubt says why the line does more than its commands show: it sets a
	// variable, say, or redirects to a file.
	Doubt string
	// Hidden says why the line may run commands that are not listed.
	Hidden string
	// TooBig is set if the line passes a limit, and so was not read to its end.
	TooBig bool
}

// Command is a program and its arguments.
type Command struct {
	Words   []Word
	Wrapped bool // another command runs it, as sudo does

	// Risk says how the command writes or executes beyond its plain purpose,
	// and RiskAt is the last word that makes it so.
	Risk   string
	RiskAt int
}

// Word is one word of a command, with its quotes removed.
type Word struct {
	Text    string // with * for each expansion whose value is unknown
	Glob    string // the pattern, if the word is one or has such an expansion
	Dynamic bool   // the shell may put something else, or several words, in its place
	Loose   bool   // it starts with an unknown expansion, and so may be an option or in any folder
}

// Reach is what a command does with a path that turns out to be a folder.
type Reach uint8

// The ways to reach into a folder.
const (
	Names    Reach = iota // nothing
	Lands                 // puts something there
	Searches              // reads the files in it
	Moves                 // moves, copies, packs or removes them
)

// Operand is a word that may be a path.
type Operand struct {
	Word
	Dirs    []string // where the shell may be by then, from where it started; see UnknownDir
	Reach   Reach
	Filters []string // a search reads only the files whose names match one
	Prose   bool     // it is more likely a message
}

// UnknownDir starts an entry of Operand.Dirs that cannot be told.
const UnknownDir = "$"

// The limits on a line.
const (
	MaxSize     = 4 << 20
	MaxWords    = 200_000
	mostNesting = 16 // of wrappers, and of lines inside lines
	mostDirs    = 8
)

// Parse reads a line. What cannot be parsed is read roughly, and is Hidden.
func Parse(text string) *Line {
	r := newReader()
	r.line(text, false)
	r.finish()
	return &r.Line
}

// ParseArgv reads a program and arguments that no shell has seen.
func ParseArgv(argv []string) *Line {
	r := newReader()
	if r.spend(len(argv)) && len(argv) > 0 {
		r.command(literals(argv), false)
	}
	r.finish()
	return &r.Line
}

func literals(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i].Text = text
	}
	return words
}

// Program is the base name of a word, in lower case.
func (w Word) Program() string {
	return strings.TrimSuffix(strings.ToLower(path.Base(w.Text)), ".exe")
}

func (w Word) isOption() bool { return len(w.Text) > 1 && w.Text[0] == '-' }

func oneOf(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// hasOption reports whether w is one of the options, written in any way that
// getopt takes: in a cluster, with its value attached, or cut short.
func (w Word) hasOption(options string) bool {
	if !w.isOption() {
		return false
	}
	name, _, _ := strings.Cut(w.Text, "=")
	for option := range strings.FieldsSeq(options) {
		switch {
		case name == option:
			return true
		case option[1] == '-':
			if len(name) > 2 && strings.HasPrefix(option, name) {
				return true
			}
		case len(option) == 2 && name != "-" && name[1] != '-':
			if strings.Contains(cluster(name), option[1:]) {
				return true
			}
		}
	}
	return false
}

// cluster is the letters and digits that follow a dash.
func cluster(option string) string {
	end := 1
	for end < len(option) && ((option[end]|0x20)-'a' < 26 || option[end]-'0' <= 9) {
		end++
	}
	return option[min(1, len(option)):min(end, len(option))]
}

func anyOption(words []Word, options string) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return w.hasOption(options) })
}
