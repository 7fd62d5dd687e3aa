package wording

// Stem is a hash of a word without its case or inflection.
type Stem uint32

func stemOf(word string) (Stem, Mark) {
	var marks Mark
	switch {
	case isUpper(word[0]):
		marks = Capital
	case isDigit(word[0]):
		marks = Numeric
	}
	var buffer [40]byte
	lower := buffer[:0]
	for i := range len(word) {
		switch c := word[i]; {
		case c == "’"[0] && len(word) > i+2:
			return stemOf(word[:i] + "'" + word[i+3:])
		case isUpper(c):
			lower = append(lower, c|0x20)
		case c != '\'':
			lower = append(lower, c)
		}
	}
	base, inflected := uninflect(lower)
	if inflected {
		marks |= Inflected
	}
	hash := uint32(2166136261) // FNV-1a
	for _, c := range base {
		hash = (hash ^ uint32(c)) * 16777619
	}
	return Stem(hash), marks
}

// uninflect gives the forms of a regular word one spelling, which need not be a word.
func uninflect(w []byte) (base []byte, inflected bool) {
	n := len(w)
	switch {
	case n <= 3:
		return w, false
	case n > 4 && (endsIn(w, "ies") || endsIn(w, "ied")):
		w[n-3] = 'y'
		return w[:n-2], true
	case n > 6 && endsIn(w, "ings"):
		w = restore(w[:n-4])
	case n > 5 && endsIn(w, "ing") || string(w) == "using":
		w = restore(w[:n-3])
	case endsIn(w, "ed") && !endsIn(w, "eed"):
		w = restore(w[:n-2])
	case endsIn(w, "xes"):
		w = w[:n-2]
	case w[n-1] == 's' && !endsIn(w, "ss") && !endsIn(w, "us") && !endsIn(w, "is"):
		w = w[:n-1]
	}
	inflected = len(w) != n
	if n = len(w); n > 4 && w[n-1] == 'e' || n > 5 && endsIn(w, "ll") {
		w = w[:n-1]
	}
	return w, inflected
}

// restore undoes what an ending did to a stem: "stopp" is "stop", and "mov" is "move".
func restore(w []byte) []byte {
	n := len(w)
	last, before := w[n-1], w[n-2]
	switch {
	case n > 3 && last == before && last != 'l' && last != 's' && last != 'f':
		return w[:n-1]
	case n <= 3 && isVowel(before) && !isVowel(last) && last != 'w' && last != 'x' && last != 'y':
		return append(w, 'e')
	}
	return w
}

func endsIn(w []byte, ending string) bool {
	return len(w) >= len(ending) && string(w[len(w)-len(ending):]) == ending
}

func isVowel(c byte) bool { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' }
