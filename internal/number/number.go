// Package number compares decimal numbers exactly, on their text, in time that
// grows with the digits written and not with the exponent.
package number

import (
	"cmp"
	"strconv"
	"strings"
)

// Number is ±0.digits × 10^point, where the digits are head and then tail.
// They stay in two pieces so that parsing allocates nothing.
type Number struct {
	sign       int
	head, tail string
	point      int
}

// Parse reads a JSON number.
func Parse(text string) (Number, bool) {
	n, rest, ok := parsePrefix(text)
	if !ok || rest == "" {
		return n, ok
	}
	exponent, err := strconv.ParseInt(rest[1:], 10, 30)
	if rest[0]|0x20 != 'e' || err != nil {
		return Number{}, false
	}
	if n.sign != 0 {
		n.point += int(exponent)
	}
	return n, true
}

// ParsePlain reads a decimal that every parser reads alike: no plus sign,
// exponent, separator, space or leading zero.
func ParsePlain(text string) (Number, bool) {
	n, rest, ok := parsePrefix(text)
	return n, ok && rest == ""
}

func parsePrefix(text string) (n Number, rest string, ok bool) {
	n.sign = 1
	if text != "" && text[0] == '-' {
		n.sign, text = -1, text[1:]
	}
	n.head, rest = digits(text)
	if n.head == "" || n.head[0] == '0' && len(n.head) > 1 {
		return Number{}, "", false
	}
	if rest != "" && rest[0] == '.' {
		if n.tail, rest = digits(rest[1:]); n.tail == "" {
			return Number{}, "", false
		}
		n.tail = strings.TrimRight(n.tail, "0")
	}
	n.point = len(n.head)
	if n.head == "0" {
		significant := strings.TrimLeft(n.tail, "0")
		n.head, n.tail, n.point = significant, "", len(significant)-len(n.tail)
	}
	for n.tail == "" && n.head != "" && n.head[len(n.head)-1] == '0' {
		n.head = n.head[:len(n.head)-1]
	}
	if n.head == "" {
		return Number{}, rest, true
	}
	return n, rest, true
}

func digits(text string) (run, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// Sign is -1, 0 or 1.
func (n Number) Sign() int { return n.sign }

// Width bounds the number of digits that n takes when written without an exponent.
func (n Number) Width() int { return n.count() + max(n.point, -n.point) }

func (n Number) count() int { return len(n.head) + len(n.tail) }

func (n Number) digit(i int) byte {
	if i < len(n.head) {
		return n.head[i]
	}
	return n.tail[i-len(n.head)]
}

// Compare returns -1, 0 or 1 as n is below, equal to or above m.
func (n Number) Compare(m Number) int {
	if n.sign != m.sign {
		return cmp.Compare(n.sign, m.sign)
	}
	if n.point != m.point {
		return n.sign * cmp.Compare(n.point, m.point)
	}
	for i := range min(n.count(), m.count()) {
		if a, b := n.digit(i), m.digit(i); a != b {
			return n.sign * cmp.Compare(a, b)
		}
	}
	return n.sign * cmp.Compare(n.count(), m.count())
}

const longestPadding = 40

// String is the number's one spelling: plain, unless that takes a long run of zeros.
func (n Number) String() string {
	if n.sign == 0 {
		return "0"
	}
	sign, all := "", n.head+n.tail
	if n.sign < 0 {
		sign = "-"
	}
	switch {
	case n.point < -longestPadding || n.point > len(all)+longestPadding:
		return sign + "0." + all + "e" + strconv.Itoa(n.point)
	case n.point <= 0:
		return sign + "0." + strings.Repeat("0", -n.point) + all
	case n.point >= len(all):
		return sign + all + strings.Repeat("0", n.point-len(all))
	}
	return sign + all[:n.point] + "." + all[n.point:]
}

// Canonical is the String of a JSON number. It allocates nothing if text is that already.
func Canonical(text string) (string, bool) {
	if n, ok := ParsePlain(text); ok && n.sign != 0 && len(text) < longestPadding && (text[len(text)-1] != '0' || !strings.Contains(text, ".")) {
		return text, true
	}
	n, ok := Parse(text)
	return n.String(), ok
}

// Key spells a number so that all between two numbers share the prefix that those two share.
func (n Number) Key() string {
	const precision = 24
	key := strconv.AppendInt(append(make([]byte, 0, 40), "-0+"[n.sign+1]), int64(n.point), 10)
	key = append(key, ':')
	for i := range precision {
		if key = append(key, '0'); i < n.count() {
			key[len(key)-1] = n.digit(i)
		}
	}
	return string(key)
}
