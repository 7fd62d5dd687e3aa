//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

func word(r *rand.Rand) string {
	letters := make([]byte, 2+r.IntN(8))
	for i := range letters {
		letters[i] = "eeettaaooiinnsshrdlcumwfgypbvk"[r.IntN(30)]
	}
	return string(letters)
}

// prose is the inside of a JSON string of about size bytes: lines of words, with
// some of the paths, links, addresses and numbers that a guard looks at closely.
func prose(r *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		switch r.IntN(200) {
		case 0:
			fmt.Fprintf(&b, "https://%s.example/%s ", word(r), word(r))
		case 1:
			fmt.Fprintf(&b, "%s@%s.example ", word(r), word(r))
		case 2:
			fmt.Fprintf(&b, "src/%s/%s.go ", word(r), word(r))
		case 3, 4:
			fmt.Fprintf(&b, "%d ", r.IntN(100_000))
		case 5:
			fmt.Fprintf(&b, `\"%s\" é `, word(r))
		default:
			b.WriteString(word(r))
			b.WriteString([]string{" ", " ", " ", " ", " ", " ", " ", " ", ", ", `.\n`}[r.IntN(10)])
		}
	}
	return b.String()
}

// records is a JSON array of about size bytes of small objects.
func records(r *rand.Rand, size int) string {
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprintf(&b, `,{"sku":%d,"title":"%s %s","tags":["%s"]}`, r.IntN(1e6), word(r), word(r), word(r))
	}
	return "[" + b.String()[1:] + "]"
}
