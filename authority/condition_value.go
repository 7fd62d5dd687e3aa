package authority

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/number"
	"github.com/ambit/ambit/internal/strictjson"
)

// kindSet is a set of JSON types, in which true and false are one.
type kindSet uint8

func kindBit(kind jsontext.Kind) kindSet {
	if kind == strictjson.False {
		kind = strictjson.True
	}
	return 1 << (strings.IndexByte(`nt"0[{`, byte(kind)) + 1)
}

func (s kindSet) has(kind jsontext.Kind) bool { return s&kindBit(kind) != 0 }

// spelling is one text for each JSON value. It does not tell 1 from "1".
func spelling(v value) (text string, ok bool) {
	switch v.Kind() {
	case strictjson.Absent:
		return "", false
	case strictjson.Number:
		return number.Canonical(v.text)
	case strictjson.Array, strictjson.Object:
		return compoundSpelling(v.Value), true
	}
	return v.text, true
}

func compoundSpelling(v strictjson.Value) string {
	var parts []string
	switch v.Kind() {
	case strictjson.Array:
		for item := range v.Items() {
			parts = append(parts, compoundSpelling(item))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case strictjson.Object:
		for name, m := range v.Members() {
			parts = append(parts, fmt.Sprintf("%q:%s", name, compoundSpelling(m)))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, ",") + "}"
	case strictjson.String:
		return fmt.Sprintf("%q", v.Text())
	}
	if text, ok := number.Canonical(v.Raw()); ok {
		return text
	}
	return v.Raw()
}

// A valueSet is equals or oneOf.
type valueSet struct {
	values     []value
	bySpelling map[string]kindSet
	kinds      kindSet
	mostMarks  int // of any listed value; see marks
}

func newValueSet(entries ...jsontext.Value) (test, error) {
	if len(entries) == 0 {
		return nil, errEmptyList
	}
	set := &valueSet{}
	for _, entry := range entries {
		v, err := strictjson.Parse(entry)
		if err == nil {
			err = set.add(valueOf(v))
		}
		if err != nil {
			return nil, fmt.Errorf("want a JSON value: %w", err)
		}
	}
	return set, nil
}

func (s *valueSet) add(v value) error {
	text, ok := spelling(v)
	if !ok {
		return errors.New("the exponent is too large")
	}
	if s.bySpelling == nil {
		s.bySpelling = map[string]kindSet{}
	}
	s.values = append(s.values, v)
	s.bySpelling[text] |= kindBit(v.Kind())
	s.kinds |= kindBit(v.Kind())
	s.mostMarks = max(s.mostMarks, marks(v.Raw()))
	return nil
}

// marks bounds the parts of a JSON text, escaped commas and brackets included.
func marks(raw string) int {
	return strings.Count(raw, ",") + strings.Count(raw, "[") + strings.Count(raw, "{") + strings.Count(raw, `\u`)
}

func isCompound(v value) bool { return v.Kind() == strictjson.Array || v.Kind() == strictjson.Object }

func (s *valueSet) surely(c *call, v value) bool { return s.may(c, v) == yes }

func (s *valueSet) may(c *call, v value) answer {
	if !s.kinds.has(v.Kind()) {
		return c.wrongKind(v)
	}
	// Spelling out a huge list only to find that it differs would be slow.
	if isCompound(v) && marks(v.text)-strings.Count(v.text, `\u`) > s.mostMarks {
		return no
	}
	text, ok := spelling(v)
	switch kinds := s.bySpelling[text]; {
	case !ok:
		return c.doubt("its exponent is too large")
	case kinds.has(v.Kind()):
		return yes
	case kinds != 0:
		return c.wrongKind(v)
	}
	return no
}

func (s *valueSet) String() string {
	texts := make([]string, 0, mostListed+1)
	for _, v := range s.values[:min(len(s.values), mostListed+1)] {
		texts = append(texts, v.Raw())
	}
	return listed(texts, " or ")
}

// A bound is one end of a range.
type bound struct {
	number.Number
	set, open bool
}

// admits reports whether n is inside a lower bound (side 1) or an upper one (side -1).
func (b *bound) admits(n number.Number, side int) bool {
	if !b.set {
		return true
	}
	order := side * n.Compare(b.Number)
	return order > 0 || order == 0 && !b.open
}

// includes reports whether b admits all that other, on the same side, does.
func (b *bound) includes(other bound, side int) bool {
	return !b.set || other.set && (b.admits(other.Number, side) || other.open && other.Compare(b.Number) == 0)
}

// A rangeTest is min, above, max and below together.
type rangeTest struct{ lower, upper bound }

func newRangeTest(spec Condition) (*rangeTest, error) {
	t := &rangeTest{}
	tighten := func(b *bound, side int, keyword string, text Number, open bool) error {
		if text == "" {
			return nil
		}
		n, ok := number.Parse(string(text))
		if !ok {
			return within(keyword, errors.New("want a number"))
		}
		if tighter := (bound{n, true, open}); b.includes(tighter, side) {
			*b = tighter
		}
		return nil
	}
	return t, cmp.Or(
		tighten(&t.lower, 1, "min", spec.Min, false), tighten(&t.lower, 1, "above", spec.Above, true),
		tighten(&t.upper, -1, "max", spec.Max, false), tighten(&t.upper, -1, "below", spec.Below, true))
}

func amountOf(v value) (number.Number, bool) {
	switch v.Kind() {
	case strictjson.Number:
		return number.Parse(v.text)
	case strictjson.String:
		return number.ParsePlain(v.text)
	}
	return number.Number{}, false
}

// floor is the lower bound of a grant, which is 0 unless one is given.
func (t *rangeTest) floor() bound {
	if t.lower.set {
		return t.lower
	}
	return bound{set: true}
}

func (t *rangeTest) surely(c *call, v value) bool {
	if t.may(c, v) != yes {
		return false
	}
	if !t.lower.set && v.text[0] == '-' {
		n, _ := amountOf(v)
		c.note = "it is negative"
		return n.Sign() == 0
	}
	return true
}

func (t *rangeTest) may(c *call, v value) answer {
	n, ok := amountOf(v)
	switch {
	case ok:
		return answerOf(t.lower.admits(n, 1) && t.upper.admits(n, -1))
	case v.Kind() == strictjson.String || v.Kind() == strictjson.Number:
		return c.doubt("it is not a plain decimal number")
	}
	return c.wrongKind(v)
}

func (t *rangeTest) String() string {
	var parts []string
	for i, b := range []bound{t.lower, t.upper} {
		words := [][2]string{{"at least ", "above "}, {"at most ", "below "}}[i]
		if b.open {
			parts = append(parts, words[1]+b.String())
		} else if b.set {
			parts = append(parts, words[0]+b.String())
		}
	}
	return "a number that is " + strings.Join(parts, " and ")
}

// A lengthTest is maxLength, in characters.
type lengthTest int

func newLengthTest(most int) (test, error) {
	if most < 0 {
		return nil, errors.New("must not be negative")
	}
	return lengthTest(most), nil
}

func (t lengthTest) surely(c *call, v value) bool { return t.may(c, v) == yes }

func (t lengthTest) may(c *call, v value) answer {
	if !c.isString(v) {
		return cantTell
	}
	return answerOf(len(v.text) <= int(t) || utf8.RuneCountInString(v.text) <= int(t))
}

func (t lengthTest) String() string { return fmt.Sprintf("text of at most %d characters", int(t)) }

type regexTest struct {
	source string
	prefix string // of every match
	run    []rune // if the expression is only a class repeated, the ranges of the class

	// Compiled at first use: a call meets few of a contract's expressions.
	whole       func() (*regexp.Regexp, error)
	acrossLines func() (*regexp.Regexp, error) // whole, with a dot that matches a line break too
}

func newRegexTest(source string) (test, error) {
	// Parsed alone first, or "a)|(b" would break out of the anchors.
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w (the syntax is RE2)", err)
	}
	t := &regexTest{source: source}
	if tree.Op == syntax.OpStar && tree.Sub[0].Op == syntax.OpCharClass && len(tree.Sub[0].Rune) > 0 {
		t.run = tree.Sub[0].Rune
		return t, nil
	}
	start := tree
	if tree.Op == syntax.OpConcat {
		start = tree.Sub[0]
	}
	if start.Op == syntax.OpLiteral && start.Flags&syntax.FoldCase == 0 {
		t.prefix = string(start.Rune)
	}
	t.whole = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`\A(?:` + source + `)\z`) })
	t.acrossLines = sync.OnceValues(func() (*regexp.Regexp, error) { return regexp.Compile(`\A(?s:` + source + `)\z`) })
	if strings.Contains(source, `\Q`) { // left open, it would swallow the anchor
		_, err = t.whole()
	}
	return t, err
}

func (t *regexTest) surely(c *call, v value) bool { return t.may(c, v) == yes }

func (t *regexTest) may(c *call, v value) answer {
	switch {
	case !c.isString(v):
		return cantTell
	case t.run != nil:
		return answerOf(!strings.ContainsFunc(v.text, t.outsideRun))
	}
	whole, err := t.whole()
	if err != nil {
		return c.doubt("the rule's pattern is too large")
	}
	if matches := whole.MatchString(v.text); matches || !strings.Contains(v.text, "\n") {
		return answerOf(matches)
	}
	// Or one line break would get any text past a denial of ".*word.*".
	if wide, err := t.acrossLines(); err != nil || wide.MatchString(v.text) {
		return c.doubt("it has a line break")
	}
	return no
}

func (t *regexTest) outsideRun(r rune) bool {
	i, found := slices.BinarySearch(t.run, r)
	return !found && i%2 == 0
}

func (t *regexTest) String() string {
	if len(t.source) > longestExcerpt { // a piece of it would tell nobody anything
		return "text that matches the rule's pattern"
	}
	return "text that matches " + quote(t.source) + " in full"
}
