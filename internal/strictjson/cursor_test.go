package strictjson_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func cursorAgreesWithValidate(t require.TestingT, data []byte) {
	var c strictjson.Cursor
	c.Start(data)
	got := c.Value()
	want, err := strictjson.Parse(data)
	require.Equal(t, err, c.End(), "%q", data)
	if err == nil {
		require.Equal(t, want, got)
	}
	if err == nil && want.Kind() == strictjson.String {
		c.Start(data)
		require.Equal(t, want.Text(), c.Text())
	}
}

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{
		``, `{`, `[`, `"`, `[1,]`, `{"a":1,}`, `{"a":}`, `{"a" 1}`, `[1 2]`, `01`, `-`, `1.`, `1e+`, `-0.5E-3`, `nul`, `truex`, "1\x00",
		`{"a":1,"\u0061":2}`, `"\ud800"`, "\"eight or more \xff bytes\"", "\"eight or more \n bytes\"", `"caf\u00e9 é \" \\"`, ` [ {} , [ ] ] `,
		`{"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0,"l":0,"m":0,"n":0,"m":0}`,
		strings.Repeat("[", 128) + strings.Repeat("]", 128), strings.Repeat("[", 129) + strings.Repeat("]", 129),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { cursorAgreesWithValidate(t, data) })
}

func TestCursorAcceptsWhatValidateAccepts(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"{", "}", "[", "]", ",", ":", `"a"`, `"a":`, `"`, `\`, "1", "0", "-", ".", "e", " ", "null", "true", "é", "abcdefgh"})
	testenv.Check(t, func(t *rapid.T) {
		cursorAgreesWithValidate(t, []byte(strings.Join(rapid.SliceOfN(tokens, 0, 9).Draw(t, "tokens"), "")))
	})
}

func TestCursorPlacesAWrongType(t *testing.T) {
	var c strictjson.Cursor
	c.Start([]byte("{\"a\": [\"x\",\n 2]}"))
	c.Object(func(string) { c.List(func() { c.Text() }) })
	require.EqualError(t, c.End(), "line 2, column 2: /a/1: want a string, got a number")
}
