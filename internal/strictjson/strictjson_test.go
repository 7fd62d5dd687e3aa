package strictjson_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func TestRefusesAmbiguousJSON(t *testing.T) {
	for input, want := range map[string]string{
		`{"amount":900,"amount":1}`:      "line 1, column 15: /amount: duplicate object member name",
		"{\"é\":\n [{\"a\":1,\"a\":2}]}": "line 2, column 10: /é/0/a: duplicate object member name",
		`{"a":NaN}`:                      "line 1, column 6",
		`"\ud800"`:                       "surrogate",
		"\"\xff\"":                       "invalid UTF-8",
		`{} {}`:                          "after top-level value",
		`{"a":`:                          "cut short",
		``:                               "it is empty",
	} {
		assert.ErrorContains(t, strictjson.Validate([]byte(input)), want, input)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	require.NoError(t, strictjson.Validate(nested(strictjson.MaxDepth)))
	require.ErrorIs(t, strictjson.Validate(nested(strictjson.MaxDepth+1)), strictjson.ErrTooDeep)
	require.NoError(t, strictjson.Validate([]byte(`"\"`+strings.Repeat("[", 500)+`"`)))
	require.ErrorIs(t, strictjson.Validate(make([]byte, strictjson.MaxSize+1)), strictjson.ErrTooLarge)
}

func TestDecodingErrorsNameThePlaceButNotTheValue(t *testing.T) {
	var out struct {
		Actions []string `json:"actions"`
	}
	err := strictjson.Unmarshal([]byte("{\n  \"actions\": \"hunter2\"}"), &out)
	require.EqualError(t, err, "line 2, column 14: /actions: want a list, got a string")
	require.NoError(t, strictjson.Unmarshal([]byte(`{"Actions":1}`), &out))
	require.ErrorIs(t, strictjson.UnmarshalClosed([]byte(`{"Actions":[]}`), &out), json.ErrUnknownName)
}

func TestCanonicalRefusesNumbersItWouldChange(t *testing.T) {
	for _, number := range []string{"9007199254740993", "-9007199254740993.0", "9.007199254740993e15", "1e400", "1e-400"} {
		_, err := strictjson.Canonical([]byte(`{"n":` + number + `}`))
		require.ErrorIs(t, err, strictjson.ErrInexactNumber, number)
	}
	out, err := strictjson.Canonical([]byte(`[9007199254740992, 0e9, "9007199254740993"]`))
	require.NoError(t, err)
	assert.Equal(t, `[9007199254740992,0,"9007199254740993"]`, string(out))
}

func TestExactKeepsNumberText(t *testing.T) {
	out, err := strictjson.Exact([]byte(`{"b": 9007199254740993, "a": [1.50, "\u0041"]}`))
	require.NoError(t, err)
	assert.Equal(t, `{"a":[1.50,"A"],"b":9007199254740993}`, string(out))
}

func TestCanonicalConformance(t *testing.T) {
	var vectors struct {
		Canonical []struct {
			JSON      string `json:"json"`
			Canonical string `json:"canonical"`
			SHA256    string `json:"sha256"`
			Safe      string `json:"safe"`
		} `json:"canonical"`
	}
	require.NoError(t, json.Unmarshal(testenv.ReadShared(t, "conformance/authority/interop.json"), &vectors))
	require.Len(t, vectors.Canonical, 10)
	for _, c := range vectors.Canonical {
		out, err := strictjson.Canonical([]byte(c.JSON))
		if c.Safe == "reject" {
			require.Error(t, err, c.JSON)
			continue
		}
		require.NoError(t, err, c.JSON)
		digest := sha256.Sum256(out)
		assert.Equal(t, c.Canonical, string(out))
		assert.Equal(t, c.SHA256, hex.EncodeToString(digest[:]))
	}
}

// rebuild walks a Value into the types that a full decode gives.
func rebuild(t require.TestingT, document []byte, v strictjson.Value) any {
	require.Equal(t, v.Raw(), string(document[v.Offset():][:len(v.Raw())]))
	switch v.Kind() {
	case strictjson.Object:
		members := map[string]any{}
		for name, member := range v.Members() {
			members[name] = rebuild(t, document, member)
		}
		return members
	case strictjson.Array:
		items := []any{}
		for item := range v.Items() {
			items = append(items, rebuild(t, document, item))
		}
		return items
	case strictjson.String:
		return v.Text()
	default:
		var scalar any
		require.NoError(t, json.Unmarshal([]byte(v.Text()), &scalar))
		return scalar
	}
}

func anyJSON(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`\"[]{},: a`))))
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.Bool().AsAny(), rapid.Float64Range(-1e9, 1e9).AsAny()}
	if depth > 0 {
		choices = append(choices,
			rapid.SliceOfN(anyJSON(depth-1), 0, 4).AsAny(),
			rapid.MapOfN(text, anyJSON(depth-1), 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestValueAgreesWithAFullDecode(t *testing.T) {
	documents := anyJSON(3)
	testenv.Check(t, func(t *rapid.T) {
		want := documents.Draw(t, "document")
		data, err := json.Marshal(want, jsontext.Multiline(rapid.Bool().Draw(t, "indented")))
		require.NoError(t, err)
		value, err := strictjson.Parse(data)
		require.NoError(t, err)
		assert.Equal(t, want, rebuild(t, data, value))
	})
}

func TestSortingIsSparedOnlyWhereItChangesNothing(t *testing.T) {
	name := rapid.SampledFrom([]string{``, `a`, `a!`, `ab`, `b`, `\u0041`, `\u0063`, `}`, `\"`, "\uff01", "\U0001f600"})
	var object func(t *rapid.T, depth int) string
	object = func(t *rapid.T, depth int) string {
		var members []string
		for _, name := range rapid.SliceOfNDistinct(name, 0, 3, rapid.ID).Draw(t, "names") {
			value := rapid.SampledFrom([]string{`1`, `"{"`, `["z","}"]`, ``}).Draw(t, "value")
			if value == "" && depth < 3 {
				value = "[" + object(t, depth+1) + "]"
			}
			members = append(members, `"`+name+rapid.SampledFrom([]string{`":`, `":`, `":`, `" :`}).Draw(t, "colon")+cmp.Or(value, "0"))
		}
		return "{" + strings.Join(members, ",") + "}"
	}
	testenv.Check(t, func(t *rapid.T) {
		for range 20 {
			data := []byte(object(t, 0))
			want, err := jsontext.AppendFormat(nil, data, jsontext.ReorderRawObjects(true))
			require.NoError(t, err)
			got, err := strictjson.Exact(data)
			require.NoError(t, err)
			require.Equal(t, string(want), string(got))
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(` {"a\\": [1, -2e3, "\"", {"b": null}], "": true} `))
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := strictjson.Parse(data)
		if err != nil {
			return
		}
		canonical, err := strictjson.Canonical(data)
		if err != nil {
			require.ErrorIs(t, err, strictjson.ErrInexactNumber)
			return
		}
		var want any
		require.NoError(t, json.Unmarshal(canonical, &want))
		assert.Equal(t, want, rebuild(t, data, value))
	})
}
