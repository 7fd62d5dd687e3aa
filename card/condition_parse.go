package card

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/strictjson"
)

// ErrCondition reports a condition that is not in the language.
var ErrCondition = errors.New("invalid condition")

// ParseCondition compiles a trigger's condition:
//
//	or    = and {"or" and}
//	and   = unary {"and" unary}
//	unary = "not" unary | "(" or ")" | ("contains" | "matches") "(" field "," value ")"
//	      | field [op value | ["not"] "in" "[" value {"," value} "]"]
//	op    = ">" | "<" | ">=" | "<=" | "==" | "!=" | "contains" | "matches"
//	field = name {"." name}
//	value = string in either quote | number | "true" | "false" | "null"
func ParseCondition(text string) (*Condition, error) {
	p := parser{text: text}
	p.next()
	root := p.or()
	if p.token != "" {
		p.fail("want and, or, or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Condition{text: text, root: root}, nil
}

type parser struct {
	text       string
	token      string // "" at the end, and after a fault
	start, end int
	depth      int
	err        error
}

func (p *parser) fail(problem string) {
	if p.err == nil {
		p.err = fmt.Errorf("%w: at character %d: %s", ErrCondition, utf8.RuneCountInString(p.text[:p.start])+1, problem)
	}
	p.token, p.end = "", len(p.text)
}

// next moves to the next token and returns the one it leaves.
func (p *parser) next() string {
	left, rest := p.token, strings.TrimLeftFunc(p.text[p.end:], unicode.IsSpace)
	p.start = len(p.text) - len(rest)
	length := tokenLength(rest)
	if length < 0 {
		p.fail("the string is not closed")
		return left
	}
	p.token, p.end = rest[:length], p.start+length
	return left
}

func tokenLength(text string) int {
	switch {
	case text == "":
		return 0
	case text[0] == '"' || text[0] == '\'':
		for i := 1; i < len(text); i++ {
			switch text[i] {
			case text[0]:
				return i + 1
			case '\\':
				i++
			}
		}
		return -1
	case len(text) > 1 && text[1] == '=' && strings.ContainsAny(text[:1], "<>=!"):
		return 2
	}
	inWord := func(r rune) bool { return isNameRune(r) || r == '.' || r == '-' || r == '+' }
	return max(1, len(text)-len(strings.TrimLeftFunc(text, inWord)))
}

func isNameRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (p *parser) accept(token string) bool {
	if !strings.EqualFold(p.token, token) {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.fail("want " + token)
	}
}

func (p *parser) or() node  { return p.series("or", opOr, p.and) }
func (p *parser) and() node { return p.series("and", opAnd, p.unary) }

func (p *parser) series(word string, op operator, operand func() node) node {
	operands := []node{operand()}
	for p.accept(word) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return node{op: op, operands: operands}
}

func (p *parser) unary() node {
	defer func() { p.depth-- }()
	if p.depth++; p.depth > strictjson.MaxDepth {
		p.fail(strictjson.ErrTooDeep.Error())
	}
	if p.accept("not") {
		return node{op: opNot, operands: []node{p.unary()}}
	}
	if p.accept("(") {
		inner := p.or()
		p.expect(")")
		return inner
	}
	name := p.field()
	if p.token != "(" {
		return p.comparison(name)
	}
	if name != "contains" && name != "matches" {
		p.fail("the only functions are contains and matches")
	}
	p.next()
	call := newTest(p.field())
	p.expect(",")
	p.operand(&call, name)
	p.expect(")")
	return call
}

func (p *parser) comparison(field string) node {
	test := newTest(field)
	switch word := strings.ToLower(p.token); word {
	case "==", "!=", "<", "<=", ">", ">=", "contains", "matches":
		p.next()
		p.operand(&test, word)
	case "in", "not":
		test.op, test.negated = opEqual, p.accept("not")
		p.expect("in")
		p.expect("[")
		for more := true; more; more = p.accept(",") {
			test.literals = append(test.literals, p.literal())
		}
		p.expect("]")
	case "=":
		p.fail("want == to compare")
	}
	return test
}

// operand reads the value on the right of an operator.
func (p *parser) operand(test *node, operator string) {
	start := p.start
	value := p.literal()
	test.literals = []literal{value}
	var err error
	switch operator {
	case "==", "!=":
		test.op, test.negated = opEqual, operator == "!="
	case "contains":
		test.op = opContains
	case "matches":
		test.op = opMatches
		if test.pattern, err = regexp.Compile(value.text); value.kind != strictjson.String {
			err = errors.New("want a pattern in quotes")
		}
	default:
		test.op = opOrder
		test.below, test.equal, test.above = operator[0] == '<', len(operator) == 2, operator[0] == '>'
		if value.kind != strictjson.String && value.kind != strictjson.Number {
			err = errors.New("only numbers and strings have an order")
		}
	}
	if err != nil {
		p.start = start
		p.fail(err.Error())
	}
}

func (p *parser) field() string {
	switch strings.ToLower(p.token) {
	case "and", "or", "not", "in", "true", "false", "null":
		p.fail("want a field")
	}
	for name := range strings.SplitSeq(p.token, ".") {
		if name == "" || name[0]-'0' <= 9 || strings.TrimFunc(name, isNameRune) != "" {
			p.fail("want a field")
			break
		}
	}
	return p.next()
}

func (p *parser) literal() literal {
	var value literal
	switch word := strings.ToLower(p.token); {
	case word == "true":
		value.kind = strictjson.True
	case word == "false":
		value.kind = strictjson.False
	case word == "null":
		value.kind = strictjson.Null
	case word != "" && (word[0] == '"' || word[0] == '\''):
		value = newLiteral(strictjson.String, unescape(p.token[1:len(p.token)-1]))
	default:
		if value = newLiteral(strictjson.Number, p.token); !value.numeric {
			p.fail("want a string in quotes, a number, true, false or null")
		}
	}
	p.next()
	return value
}

// unescape keeps any other backslash, so that a pattern can say \d.
func unescape(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\'`, `'`, `\n`, "\n", `\t`, "\t").Replace(text)
}
