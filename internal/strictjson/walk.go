package strictjson

import "iter"

// NamedStrings yields every string in v, at any depth, in one pass. With each
// comes the name of the nearest member that holds it, or outer.
func (v Value) NamedStrings(outer string) iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		var names [MaxDepth + 1]string
		names[0] = outer
		for i, depth := 0, 0; i < len(v.raw); i++ {
			switch v.raw[i] {
			case '[', '{':
				depth++
				names[depth] = names[depth-1]
			case ']', '}':
				depth--
			case '"':
				end := EndOfString(v.raw, i)
				text := unquote(v.raw[i:end])
				for end < len(v.raw) && v.raw[end] <= ' ' {
					end++
				}
				if end < len(v.raw) && v.raw[end] == ':' {
					names[depth] = text
				} else if !yield(names[depth], text) {
					return
				}
				i = end - 1
			}
		}
	}
}
