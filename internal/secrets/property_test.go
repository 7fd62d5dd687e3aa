package secrets

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/testenv"
)

func TestEveryShapeIsFoundAtAnyDepthOfJSON(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		before := rapid.SampledFrom([]string{"", "a ", "a\n", "(", `"`, "é", "x=", "<b>", "\x00"}).Draw(t, "before")
		depth := rapid.IntRange(0, 3).Draw(t, "depth")
		for _, s := range shapes {
			body := strings.Repeat("7a3f", 16)[:s.least]
			if s.body&(lower|hexLetter) == 0 {
				body = strings.ToUpper(body)
			}
			for prefix := range strings.FieldsSeq(s.prefixes) {
				text := before + prefix + body + " after"
				for range depth {
					nested, err := json.Marshal([]string{text}, jsontext.EscapeForHTML(true))
					require.NoError(t, err)
					text = string(nested)
				}
				require.Equal(t, strings.Replace(text, prefix+body, Mask, 1), Redact(text))
			}
		}
	})
}

func TestCleanInputAllocatesNothing(t *testing.T) {
	text := strings.Join(cleanCases, "\n")
	assert.Zero(t, testing.AllocsPerRun(10, func() { Redact(text) }))
	document := jsontext.Value(`{"path": "/srv/a.txt", "content": "one\ntwo: \"three\"", "n": [1, {"max_tokens": 5}]}`)
	assert.Zero(t, testing.AllocsPerRun(100, func() { RedactJSON(document) }))
}

func TestAStringOfBracketsIsOnlyText(t *testing.T) {
	brackets := strings.Repeat("[", 1<<20)
	redacted, _ := RedactJSON(jsontext.Value(`["` + brackets + ` token=` + filler(12) + `"]`))
	assert.Equal(t, ` token=[REDACTED]"]`, string(redacted[2+len(brackets):]))
}

func FuzzFind(f *testing.F) {
	for _, marked := range secretCases {
		text, _ := cut(marked)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		done := -1
		for _, m := range Find(text) {
			require.True(t, done < m.Start && m.Start < m.End && m.End <= len(text), "%+v", m)
			done = m.End
		}
	})
}

func FuzzRedactJSON(f *testing.F) {
	f.Add([]byte(`{"password": ["a\nb1", {"value": "swordfish"}], "ghp_` + filler(36) + `": -1.0e3, "[REDACTED]": ["-u", "a:bcd"]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		redacted, _ := RedactJSON(data)
		if jsontext.Value(data).IsValid() {
			require.True(t, redacted.IsValid())
			require.Equal(t, skeleton(data), skeleton(redacted))
		}
	})
}

// skeleton is valid JSON's tokens, with every string alike.
func skeleton(data []byte) (tokens []string) {
	decoder := jsontext.NewDecoder(strings.NewReader(string(data)))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() == '"' {
			token = jsontext.String("")
		}
		tokens = append(tokens, token.String())
	}
	return tokens
}

// BenchmarkHostile repeats the start of each kind of secret. The speed must not fall with the size.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{
		":", "=", ">", `\`, "sk-", "sk-x", "-eyJ", "AKIA", "token=", "token:'", "password=x&", "password: \"", "a://b:", "a://b:${c", " -u a:", " -p", " --token",
		"Bearer ", "Cookie: ", "<token>", "-----BEGIN PRIVATE" + " KEY----- ", `\u005c`, "%3D", "secret is ", "pwd=aB3aB3aB3 ", `\nsk-`, `%20eyJ`, "token=$", "password a.", "@tcp(",
	} {
		for _, size := range []int{1 << 20, 32 << 20} {
			if testing.Short() && size > 1<<20 {
				break
			}
			b.Run(fmt.Sprintf("%q/%dMiB", unit, size>>20), func(b *testing.B) {
				text := strings.Repeat(unit, size/len(unit))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Find(text)
				}
			})
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for name, line := range map[string]string{
		"prose": "The order is on its way, and the customer was told when to expect it. Nothing else is needed from us today.\n",
		"log":   `2026-06-01T09:14:07Z level=info msg="request served" path=/v1/orders/48213 status=200 took=31ms trace=9f86d081884c7d65` + "\n",
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(line, 1000)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text)
			}
		})
	}
}

func BenchmarkRedactJSON(b *testing.B) {
	arguments := jsontext.Value(`{"to":"ann@acme.example","subject":"Your refund","body":"Hello Ann,\n\nwe have refunded order 10482: 49.90 EUR.","amount":49.90}`)
	b.SetBytes(int64(len(arguments)))
	b.ReportAllocs()
	for b.Loop() {
		RedactJSON(arguments)
	}
}
