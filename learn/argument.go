package learn

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/wording"
)

// A shape is the kind of condition that a value calls for.
type shape uint8

const (
	anything shape = iota
	literal
	masked // a literal with a secret in it
	emails
	webURL
	bareURL // with no scheme
	absolutePath
	relativePath
	commands
	amount
	unwritable // no condition grants it without giving a secret away
	shapes
)

// A reading is what one call gives for one argument.
type reading struct {
	shape   shape
	entries []string // what a condition of that shape must list
	varied  bool     // it is literal, but no target
}

// argument is all that is kept of one argument of one tool.
type argument struct {
	name   string
	role   role
	stakes stakes
	exact  bool
	calls  int
	seen   [shapes]set
	varied bool // it is no target, and its values are too many or too long to list
	links  linkUse
}

func newArgument(t *tool, name string) *argument {
	a := &argument{name: strings.Clone(name), role: roleOf(name), stakes: t.stakes, exact: t.exact}
	if a.role == unknownRole && a.stakes == grave && slices.Contains(wordsOf(t.action), strings.TrimSuffix(strings.ToLower(name), "_name")) {
		a.role = party // the "vendor" of pay_vendor
	}
	if a.stakes == grave && t.verb&^(wording.Run|wording.Look) == 0 && slices.Contains([]string{"query", "code", "statement"}, name) && (t.verb != 0 || name != "query") {
		a.role = party // a program is no free text
	}
	return a
}

// read finds the one shape that fits all of an argument's elements in a call.
func (a *argument) read(values []strictjson.Value) reading {
	elements := elementsOf(values)
	if a.role == script && len(elements) > 1 { // a program and its arguments, which mean nothing apart
		return a.readLiterally(values)
	}
	var r reading
	for i, element := range elements {
		s, entries := a.readElement(element)
		if i > 0 && s != r.shape || s == literal {
			return a.readLiterally(elements)
		}
		r.shape, r.entries = s, append(r.entries, entries...)
	}
	return r
}

func (a *argument) readElement(v strictjson.Value) (shape, []string) {
	switch {
	case a.role == prose || a.role == detail:
		return anything, nil
	case v.Kind() == strictjson.String:
		if s, entries := a.readText(v.Text()); s != literal && !a.leaks(entries) {
			return s, entries
		}
	case v.Kind() == strictjson.Number && a.stakes != reads && (a.role == quantity || a.role == unknownRole && a.stakes == grave):
		if bound, ok := a.boundOf(v.Raw()); ok && !a.isSecret(v) {
			return amount, []string{bound}
		}
	}
	return literal, nil
}

func (a *argument) readText(text string) (shape, []string) {
	if len(text) > longestValue && a.role != script {
		return literal, nil
	}
	if a.role == script && !a.exact {
		return readCommands(text)
	}
	if s, entry := readURL(text, a.role, a.stakes); s != literal {
		return s, []string{entry}
	}
	if s, entry := readPath(text, a.role, a.stakes); s != literal && !a.exact {
		return s, []string{entry}
	}
	if a.stakes == reads {
		return literal, nil
	}
	if bound, ok := a.boundOf(text); ok && a.role == quantity {
		return amount, []string{bound}
	}
	return readEmails(text)
}

func (a *argument) readLiterally(values []strictjson.Value) reading {
	if a.mayOpen() && !a.exact && slices.ContainsFunc(values, func(v strictjson.Value) bool { return isProse(v.Raw()) || a.stakes != grave && a.isSecret(v) }) {
		return reading{shape: literal, varied: true}
	}
	if slices.ContainsFunc(values, a.isSecret) {
		return a.readMasked(values)
	}
	r := reading{shape: literal}
	for _, v := range values {
		text, err := strictjson.Exact([]byte(v.Raw()))
		if err != nil {
			text = []byte(v.Raw())
		}
		r.entries = append(r.entries, string(text))
	}
	return r
}

// mayOpen reports whether the argument's name leaves it in doubt that it is a target.
func (a *argument) mayOpen() bool {
	return a.role == unknownRole || a.role == identity || a.stakes == reads && (a.role == party || a.role == quantity)
}

// staysOpen reports whether the values that have no wider shape go unlisted.
func (a *argument) staysOpen() bool {
	switch {
	case !a.mayOpen() || a.exact:
		return false
	case a.varied:
		return true
	}
	for s := masked; s < shapes; s++ {
		if len(a.seen[s]) > 0 {
			return false // or a null beside an address would grant any address
		}
	}
	holdsAccounts := a.stakes != reads && slices.ContainsFunc(a.seen[literal].sorted(), isAccount) && a.role != identity
	return !holdsAccounts && (a.stakes != grave || keepsChanging(a.seen[literal]))
}

func (a *argument) hasRoom(r reading) error {
	if r.shape == unwritable {
		return errors.New("holds a secret")
	}
	if r.shape == literal && a.mayOpen() && !a.exact {
		return nil
	}
	fresh := map[string]bool{}
	for _, entry := range r.entries {
		if len(entry) > longestValue {
			return fmt.Errorf("has a value of more than %d bytes", longestValue)
		}
		if r.shape == literal && !isComparable(entry) {
			return errNumber
		}
		if a.seen[r.shape][entry] == 0 {
			fresh[entry] = true
		}
	}
	if len(a.seen[r.shape])+len(fresh) > mostValues {
		return fmt.Errorf("has more than %d values", mostValues)
	}
	return nil
}

func (a *argument) add(r reading) {
	a.calls, a.varied = a.calls+1, a.varied || r.varied
	if a.seen[r.shape] == nil {
		a.seen[r.shape] = set{}
	}
	seen := a.seen[r.shape]
	for _, entry := range r.entries {
		if r.shape == literal && a.mayOpen() && !a.exact {
			if a.varied = a.varied || len(seen) == mostValues || !isComparable(entry); a.varied {
				return
			}
		}
		seen.add(entry)
	}
	if r.shape == absolutePath && len(seen) > mostValues/2 {
		a.seen[absolutePath] = compactFolders(seen, a.stakes)
	}
}

func isProse(entry string) bool {
	const mostWords, longest = 5, 200
	return len(entry) > longest || strings.Count(entry, " ") >= mostWords || strings.Contains(entry, `\n`)
}

// keepsChanging estimates, as Good and Turing did, whether the next value is
// more likely than not to be a new one.
func keepsChanging(seen set) bool {
	const enough = 5
	once, all := 0, 0
	for _, n := range seen {
		if all += n; n == 1 {
			once++
		}
	}
	return once >= enough && 2*once > all
}

func (a *argument) condition(s shape, known *world) (c authority.Condition) {
	seen := a.seen[s]
	switch s {
	case anything:
		c.Regex = a.links.pattern(known.hosts)
	case literal:
		if !a.staysOpen() {
			c = oneOf(a.withBothEmpties(seen))
		}
	case masked:
		c.Regex = strings.Join(seen.sorted(), "|")
	case emails:
		c.Email = widenEmails(seen, known.domains)
	case webURL:
		c.URL = widenURLs(seen)
	case bareURL:
		c.Regex = bareURLPattern(a.bareHosts())
	case absolutePath:
		c.Under = compactFolders(seen, a.stakes).sorted()
	case relativePath:
		c.Regex = relativePathPattern(seen)
	case commands:
		c.Command = seen.sorted()
	default:
		c.Min, c.Max = rangeOf(seen)
	}
	return c
}

// withBothEmpties lets null and [] stand for each other, as models use them for "nobody".
func (a *argument) withBothEmpties(seen set) set {
	if a.exact || a.role != party || seen["null"]+seen["[]"] == 0 {
		return seen
	}
	seen = maps.Clone(seen)
	seen["null"], seen["[]"] = 1, 1
	return seen
}

func oneOf(seen set) (c authority.Condition) {
	listed := map[string]bool{}
	for _, entry := range seen.sorted() {
		if entry = plainNumber(entry); !listed[entry] {
			listed[entry], c.OneOf = true, append(c.OneOf, jsontext.Value(entry))
		}
	}
	if len(c.OneOf) == 1 {
		c.Equals, c.OneOf = c.OneOf[0], nil
	}
	return c
}

func isOpen(c authority.Condition) bool { return reflect.ValueOf(c).IsZero() }
