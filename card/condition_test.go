package card_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/internal/testenv"
)

func holds(t require.TestingT, condition, context, parameters string) bool {
	compiled, err := card.ParseCondition(condition)
	require.NoError(t, err)
	facts := card.Facts{Type: "execute", Name: "read"}
	require.NoError(t, facts.Context.UnmarshalJSON([]byte(context)))
	require.NoError(t, facts.Parameters.UnmarshalJSON([]byte(parameters)))
	return compiled.Holds(&facts)
}

func TestConditionsThatDoNotParse(t *testing.T) {
	for _, text := range []string{
		"", "a >", "a > b", "a == 'x", "a b", "a and", "(a", "a)", "a in []", "a in [1", "a > true", "5 < a", "a..b", "a && b", "a === 1",
		"size(a)", "contains(a)", "a matches '('", "a matches 5", "a > 0x10", "a not 5", strings.Repeat("(", 200) + "a" + strings.Repeat(")", 200),
	} {
		_, err := card.ParseCondition(text)
		require.ErrorIs(t, err, card.ErrCondition, text)
	}
}

func TestLiterals(t *testing.T) {
	require.True(t, holds(t, `a=='it\'s' AND b=="\"" and c>=-1.5e2 and d==null and e!=null`, `{"a":"it's","b":"\"","c":-150,"d":null,"e":0}`, ""))
}

// formula draws a condition on a, b and c, and its plain value.
func formula(t *rapid.T, values map[string]int, depth int) (string, bool) {
	if depth == 0 {
		name, n := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"), rapid.IntRange(-2, 2).Draw(t, "n")
		op := rapid.SampledFrom([]string{"<", "<=", "==", "!=", ">=", ">"}).Draw(t, "op")
		v, present := values[name]
		return fmt.Sprint(name, op, n), present && map[string]bool{"<": v < n, "<=": v <= n, "==": v == n, "!=": v != n, ">=": v >= n, ">": v > n}[op]
	}
	x, xHolds := formula(t, values, depth-1)
	y, yHolds := formula(t, values, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	z, zHolds := formula(t, values, 0)
	if rapid.Bool().Draw(t, "shape") {
		return fmt.Sprintf("(%s or %s and %s)", x, y, z), xHolds || yHolds && zHolds
	}
	return fmt.Sprintf("(not %s and %s or %s)", x, y, z), !xHolds && yHolds || zHolds
}

func TestConditionsFollowLogicAndArgumentsHideNoContext(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		values := map[string]int{"a": rapid.IntRange(-2, 2).Draw(t, "a"), "b": rapid.IntRange(-2, 2).Draw(t, "b")}
		context := fmt.Sprintf(`{"a":%d,"metadata":{"b":"%d"}}`, values["a"], values["b"])
		condition, want := formula(t, values, rapid.IntRange(0, 3).Draw(t, "depth"))
		require.Equal(t, want, holds(t, condition, context, ""), condition)
		shadow := rapid.SampledFrom([]string{`{"a":0,"b":9}`, `{"a":null,"B":"x"}`, `{"C":1}`}).Draw(t, "shadow")
		require.True(t, !want || holds(t, condition, context, shadow), condition)
	})
}

func FuzzCondition(f *testing.F) {
	f.Add(`not (a.b > 1 or contains(c, "x")) and d in [1, 'e', null]`, `{"a":[{"b":"2"}],"c":["x"],"d":null}`)
	f.Fuzz(func(t *testing.T, condition, fields string) {
		_, fieldsErr := card.ParseFields([]byte(fields))
		if _, err := card.ParseCondition(condition); err != nil || fieldsErr != nil || strings.Count(condition, "(")+strings.Count(strings.ToLower(condition), "not") > 100 {
			return
		}
		require.True(t, holds(t, condition, fields, fields) || holds(t, "not ("+condition+")", fields, fields), "it must be at least one")
	})
}
