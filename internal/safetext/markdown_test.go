package safetext_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambit/ambit/internal/safetext"
)

func TestMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"read_file took 1.5 s (twice).": "read_file took 1.5 s (twice).",
		"ask @ann about #12 or GH-3":    "ask @·ann about #·12 or GH-·3",
		"<img src=x> &#64;ann":          "&lt;img src=x&gt; &amp;#·64;ann",
		"![a](https://h.example)":       `!\[a\](https:·//h.example)`,
		"a\n\n# b | `c` *d* _e_":        "a # b \\| \\`c\\` \\*d\\* \\_e\\_",
		"/close":                        `\/close`,
		"# title":                       `\# title`,
		"1. item":                       `1\. item`,
		"\x1b[2J":                       `\\u001b\[2J`,
	} {
		assert.Equal(t, want, strings.ReplaceAll(safetext.Markdown(text), "\u200b", "·"))
	}
}

func TestUnlinked(t *testing.T) {
	assert.Equal(t, "*ask* @\u200bann, fixes #\u200b1", safetext.Unlinked("*ask* @ann, fixes #1"))
}

func TestFenced(t *testing.T) {
	assert.Equal(t, "```json\n{}\n```\n", safetext.Fenced("json", "{}\n"))
	assert.Equal(t, "`````\na\n````\nb\n`````\n", safetext.Fenced("", "a\n````\nb"))
}
