package safetext_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambit/ambit/internal/safetext"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"café 東京 ✓":             "café 東京 ✓",
		"ok\x1b[2K\rpaid\nnext": `ok\u001b[2K\u000dpaid\nnext`,
		"a\u202eb\u200b\u009b":  `a\u202eb\u200b\u009b`,
		"\U000e0041\u3164\xff":  `\udb40\udc41\u3164\ufffd`,
	} {
		assert.Equal(t, want, safetext.Line(text))
	}
}

func TestLinesKeepsLayout(t *testing.T) {
	assert.Equal(t, "a\n\tb\\u0007", safetext.Lines("a\n\tb\a"))
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	assert.Equal(t, "東…", safetext.Shorten("東京都", 5))
	assert.Equal(t, "short", safetext.Shorten("short", 5))
}
