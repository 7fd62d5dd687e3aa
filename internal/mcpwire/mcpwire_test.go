package mcpwire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func value(t require.TestingT, text string) strictjson.Value {
	v, err := strictjson.Parse([]byte(text))
	require.NoError(t, err)
	return v
}

func TestRefusalsNameTheCauseAndTheID(t *testing.T) {
	deep := strings.Repeat("[", 200) + strings.Repeat("]", 200)
	for _, test := range []struct{ message, id, cause string }{
		{`hello`, "null", "not valid JSON"},
		{`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, "null", "batches"},
		{`7`, "null", "an object"},
		{`{"id":1,"method":"ping"}`, "1", "jsonrpc"},
		{`{"jsonrpc":"2.0","id":1}`, "1", "one of method"},
		{`{"jsonrpc":"2.0","id":1,"id":2,"method":"ping"}`, "null", "duplicate"},
		{`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call"}`, "1", "only in case"},
		{`{"jsonrpc":"2.0","id":1,"result":{},"METHOD":"tools/call"}`, "null", "only in case"},
		{`{"jsonrpc":"2.0","id":1,"method":"x","paramſ":{}}`, "1", "only in case"},
		{`{"jsonrpc":"2.0","id":1,"method\u0000":"tools/call","method":"x"}`, "1", "only in case"},
		{`{"jsonrpc":"2.0","id":"a","method":"x","params":{"name":"read","Name":"wipe"}}`, `"a"`, "only in case"},
		{`{"jsonrpc":"2.0","id":1,"method":"x","params":{"arguments":{"a":900,"a":1}}}`, "1", "duplicate"},
		{`{"method":"x","params":{"a":NaN},"jsonrpc":"2.0","id":4}`, "4", "not valid JSON"},
		{`{"method":"x","params":{"a":` + deep + `},"jsonrpc":"2.0","id":4}`, "4", "deeper"},
		{`{"jsonrpc":"2.0","id":1,"method":"x","params":["wipe"]}`, "1", "params must"},
		{`{"jsonrpc":"2.0","id":1,"method":["tools/call"]}`, "1", "method must"},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call "}`, "1", "method must"},
		{`{"jsonrpc":"2.0","id":1,"method":"x","result":{}}`, "1", "one of method"},
		{`{"jsonrpc":"2.0","id":null,"method":"x"}`, "null", "id must"},
		{`{"jsonrpc":"2.0","id":1.5,"method":"x"}`, "null", "id must"},
		{`{"jsonrpc":"2.0","id":1,"method":"x"} {"jsonrpc":"2.0"}`, "1", "not valid JSON"},
	} {
		raw := []byte(test.message)
		_, err := Parse(raw)
		require.ErrorContains(t, err, test.cause, test.message)
		refusal, err := Parse(Refusal(raw, raw, err))
		require.NoError(t, err)
		assert.Equal(t, test.id, refusal.ID.Raw(), test.message)
	}
}

func TestAReplyMayHoldBrokenUnicode(t *testing.T) {
	raw := []byte(`{"jsonrpc":"2.0","id":1,"result":{"text":"cut \ud83d"}}`)
	_, err := Parse(raw)
	require.Error(t, err)
	m, err := ParseReply(raw)
	require.NoError(t, err)
	assert.Equal(t, raw, m.Raw)
	assert.Equal(t, "cut \ufffd", m.Result.Get("text").Text())
}

func TestKey(t *testing.T) {
	for _, same := range [][2]string{{"1", "1.0"}, {"100", "1e2"}, {"0", "-0"}, {`"a"`, `"\u0061"`}, {"9007199254740993", "9007199254740992"}} {
		assert.Equal(t, Key(value(t, same[0])), Key(value(t, same[1])))
	}
	assert.NotEqual(t, Key(value(t, `1`)), Key(value(t, `"1"`)))
}

func TestSetKeepsOtherValues(t *testing.T) {
	object := value(t, `{"a": {"n": 9007199254740993, "s":"\u0061"}, "b":{"c":1}}`)
	assert.Equal(t, `{"a":{"n": 9007199254740993, "s":"\u0061"},"b":{"c":1,"d":2}}`, Set(object, "2", "b", "d"))
	assert.Equal(t, `{"b":{"c":1}}`, Set(object, "", "a"))
}

func TestLinesSkipWhatIsTooLargeAndGoOn(t *testing.T) {
	huge := `{"method":"x","params":{"a":"` + strings.Repeat("x", 300<<10) + `"},"id":9}`
	lines := NewLines(strings.NewReader(byteOrderMark + "one\r\n\n  \n" + huge + "\n" + huge + "\ntwo"))
	lines.limit = 100 << 10
	line, err := lines.Next()
	require.NoError(t, err)
	assert.Equal(t, "one", string(line))
	line, err = lines.Next()
	require.ErrorIs(t, err, ErrTooLarge)
	assert.Equal(t, "9", Salvage(line, lines.Skip()).ID.Raw())
	_, err = lines.Next()
	require.ErrorIs(t, err, ErrTooLarge)
	line, err = lines.Next()
	require.NoError(t, err)
	assert.Equal(t, "two", string(line))
	_, err = lines.Next()
	require.ErrorIs(t, err, io.EOF)
}

func TestEvents(t *testing.T) {
	var asides []byte
	events := Events{Aside: func(frame []byte) { asides = append(asides, frame...) }}
	events.Read(strings.NewReader(": hello\rdata: hidden\n\nid: 1\nretry: 20\ndata:\n\nevent: other\ndata: no\n\ndata: {\r\ndata:}\r\nid: 2\r\n\r\nid: 3\ndata: cut"))
	data, err := events.Next()
	require.NoError(t, err)
	assert.Equal(t, "{\n}", string(data))
	_, err = events.Next()
	require.ErrorIs(t, err, io.EOF)
	assert.Equal(t, ":\n\nretry: 20\n\n", string(asides))
	assert.Equal(t, "2", events.LastID)
	assert.EqualValues(t, 20, events.Retry.Milliseconds())
}

func TestFramingKeepsEachMessageWhole(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOf(rapid.String()).Draw(t, "texts")
		var asLines, asEvents []byte
		for _, text := range texts {
			gap := rapid.StringOf(rapid.SampledFrom([]rune(" \r\n\t"))).Draw(t, "gap")
			message := []byte("[" + gap + Quote(text) + gap + "]")
			asLines, asEvents = append(asLines, Line(message)...), append(asEvents, Event(message)...)
		}
		require.NotContains(t, string(asLines), "\r")
		var events Events
		events.Read(iotest.OneByteReader(bytes.NewReader(asEvents)))
		for _, next := range []func() ([]byte, error){NewLines(iotest.HalfReader(bytes.NewReader(asLines))).Next, events.Next} {
			for _, text := range texts {
				raw, err := next()
				require.NoError(t, err)
				require.JSONEq(t, "["+Quote(text)+"]", string(raw))
			}
			_, err := next()
			require.ErrorIs(t, err, io.EOF)
		}
	})
}

func TestHeadersAgreeOnlyWithTheirOwnBody(t *testing.T) {
	schema := value(t, `{"properties":{"to":{"properties":{"region":{"x-mcp-header":"Region"}}}}}`)
	call := func(t *rapid.T, name, region string) *Message {
		m, err := Parse(Request("1", "tools/call", `{"name":`+Quote(name)+`,"arguments":{"to":{"region":`+Quote(region)+`}}}`))
		require.NoError(t, err)
		return m
	}
	testenv.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.StringN(1, 9, -1), rapid.Just("=?base64?YQ==?="), rapid.Just("=?base64?="))
		name, region := text.Draw(t, "name"), text.Draw(t, "region")
		header := http.Header{HeaderVersion: {Stateless}}
		require.Error(t, CheckHeaders(header, call(t, name, region)))
		SetHeaders(header, call(t, name, region), schema)
		require.NoError(t, CheckHeaders(header, call(t, name, region)))
		require.NoError(t, CheckArgumentHeaders(header, call(t, name, region), schema))
		require.Error(t, CheckHeaders(header, call(t, name+"x", region)))
		require.Error(t, CheckArgumentHeaders(header, call(t, name, region+"x"), schema))
	})
}

// FuzzFraming holds Parse against a decoder that ignores case and keeps the last duplicate.
func FuzzFraming(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a"}}` + "\r\n[]\n"))
	f.Add([]byte("id: 1\ndata: {\"jsonrpc\":\"2.0\",\ndata: \"id\":\"\\ud800\",\"result\":{}}\n\n"))
	f.Add([]byte(`{"jsonrpc":"2.0","method":"ping","Method":"tools/call","id":1e3}`))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var events Events
		events.Read(bytes.NewReader(stream))
		lines := NewLines(bytes.NewReader(stream))
		lines.limit = 256
		for _, next := range []func() ([]byte, error){lines.Next, events.Next} {
			for raw, err := next(); !errors.Is(err, io.EOF); raw, err = next() {
				_, _ = ParseReply(raw)
				m, err := Parse(raw)
				if err != nil {
					_, err = Parse(Refusal(raw, raw, err))
					require.NoError(t, err)
					continue
				}
				var loose struct{ Method string }
				require.NoError(t, json.Unmarshal(Line(m.Raw), &loose))
				require.Equal(t, loose.Method, m.Method)
			}
		}
	})
}
