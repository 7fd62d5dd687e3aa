package authority

import "strings"

func (s *valueSet) keys() (keySpace, []string) {
	var keys []string
	for text := range s.bySpelling {
		keys = append(keys, text)
	}
	if s.kinds.has('{') {
		keys = nil
	}
	return keySpace{"equals", s.kinds}, keys
}

func (s *valueSet) probe(c *call, v value, _ []int) bool {
	if !s.kinds.has(v.Kind()) {
		return false
	}
	text, ok := spelling(v)
	c.probes = append(c.probes, text)
	return ok
}

func (s *scalarSet) keys() (keySpace, []string) {
	var keys []string
	for _, v := range s.values {
		keys = append(keys, cleaned(v.text))
	}
	if s.nested {
		keys = nil
	}
	return keySpace{keyword: "constraints"}, keys
}

func (s *scalarSet) probe(c *call, v value, _ []int) bool {
	if v.Raw() == "" || isCompound(v) {
		return false
	}
	c.probes = append(c.probes, cleaned(v.text))
	return true
}

func (t *regexTest) keys() (keySpace, []string) {
	if t.prefix == "" {
		return keySpace{}, nil
	}
	return keySpace{keyword: "regex"}, []string{t.prefix}
}

func (t *regexTest) probe(c *call, v value, lengths []int) bool {
	c.probePrefixes(v.text, lengths)
	return c.isString(v)
}

func (c *call) probePrefixes(text string, lengths []int) {
	for _, n := range lengths {
		if n <= len(text) {
			c.probes = append(c.probes, text[:n])
		}
	}
}

// keys files a range by the digits that its ends share, if they are of one magnitude.
func (t *rangeTest) keys() (keySpace, []string) {
	low, high := t.lower.Key(), t.upper.Key()
	shared := 0
	for shared < min(len(low), len(high)) && low[shared] == high[shared] {
		shared++
	}
	if !t.lower.set || !t.upper.set || !strings.Contains(low[:shared], ":") {
		return keySpace{}, nil
	}
	return keySpace{keyword: "range"}, []string{low[:shared]}
}

func (t *rangeTest) probe(c *call, v value, lengths []int) bool {
	n, ok := amountOf(v)
	c.probePrefixes(n.Key(), lengths)
	return ok
}
