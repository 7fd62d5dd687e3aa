package authority

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/testenv"
	"github.com/ambit/ambit/internal/wildcard"
)

// An argumentTheme is conditions and values that are likely to meet.
type argumentTheme struct{ conditions, values string }

func drawTheme(t *rapid.T) argumentTheme {
	return rapid.SampledFrom([]argumentTheme{
		{`"max":5|"above":5|"min":3,"max":8|"min":4,"below":4.5|"equals":4|"oneOf":[4,"4",9]`, `4|"4"|9|-1|[4,9]|4.0`},
		{`"under":["/a"]|"under":["/a/b"]|"under":["/a","!/a/b"]|"glob":["/a/*"]|"glob":["**/c"]|"glob":["**/*/B/*","**/c"]|"under":["**/b"]|"glob":["**/*c"]|"equals":"/a/b"`, `"/a"|"/a/b"|"/A/b/c"|"/a/../c"|"c"|["/a/c","/c"]`},
		{`"url":["https://a.test"]|"url":["https://a.test/x"]|"url":["https://*.a.test"]|"url":["http://localhost"]`, `"https://a.test/x/y"|"http://a.test/X"|"https://b.a.test"|"http://127.0.0.1"|"https://a.test/y/%2e%2e/x"`},
		{`"email":["@a.test"]|"email":["b@a.test"]|"email":["@*.a.test"]|"regex":"b@.*"`, `"b@a.test"|"b+c@a.test"|"c@a.test, b@x.a.test"|"b"`},
		{`"command":["git"]|"command":["git push"]|"command":["git log","ls"]|"command":["sudo git log"]`, `"git push"|"git log"|"sudo git log"|"ls; git -C x push"|"git $X"|["git","push"]`},
	}).Draw(t, "theme")
}

func drawOne(t *rapid.T, choices string) string {
	return rapid.SampledFrom(strings.Split(choices, "|")).Draw(t, "choice")
}

func (theme argumentTheme) capability(t *rapid.T) string {
	where := `,"where":{"v":{` + drawOne(t, theme.conditions) + drawOne(t, `|||,"optional":true`) + `}` + drawOne(t, `|,"w":{}|,"*":{}|,"w":{"equals":1}`) + `}`
	return `{"resource":"` + drawOne(t, "t|t|t|*") + `","actions":["` + drawOne(t, "xy|xy|x*|*y|z") + `"],"decision":"` + drawOne(t, "allow|allow|allow|ask|deny|simulate") + `"` +
		drawOne(t, strings.Repeat(where+"|", 7)) + `}`
}

func drawGate(t *rapid.T, capabilities []string) *Gate {
	c, err := ParseContract("", []byte(`{"version":"ambit/1","otherwise":"`+drawOne(t, "deny|deny|ask")+`","capabilities":[`+strings.Join(capabilities, ",")+`]}`))
	require.NoError(t, err)
	g, err := NewGate(c, GateOptions{RemoteDisk: true})
	require.NoError(t, err)
	return g
}

func (theme argumentTheme) requests(t *testing.T) (requests []Request) {
	inputs := []string{`{}`, `{"w":1}`, `{"v":null}`, `{"v":[]}`}
	for v := range strings.SplitSeq(theme.values, "|") {
		inputs = append(inputs, `{"v":`+v+`}`, `{"v":`+v+`,"w":1}`, `{"v":`+v+`,"z":1}`)
	}
	for _, input := range inputs {
		for _, action := range []string{"xy", "x", "z"} {
			requests = append(requests, Request{Resource: "t", Action: action, Input: callOf(t, input).Input})
		}
	}
	return requests
}

// decideNaively asks every rule in turn.
func decideNaively(g *Gate, request Request) Decision {
	c, granted, ceiling := &call{gate: g, Request: request}, g.contract.Otherwise, Allow
	for _, r := range g.rules {
		if !wildcard.Match(r.Capability.Resource, request.Resource) || !wildcard.Match(r.Capability.Actions[0], request.Action) {
			continue
		}
		decision := r.Capability.Decision
		sure := decision != Deny && r.surely(c)
		if sure {
			granted = Allow
		}
		if found := r.may(c); found == cantTell && decision == Deny {
			ceiling = min(ceiling, g.contract.Otherwise)
		} else if sure || found != no {
			ceiling = min(ceiling, decision)
		}
	}
	return min(granted, ceiling)
}

func TestTheIndexChangesNoAnswer(outer *testing.T) {
	testenv.Check(outer, func(t *rapid.T) {
		theme := drawTheme(t)
		capabilities := rapid.SliceOfN(rapid.Custom(theme.capability), 1, 6).Draw(t, "capabilities")
		g := drawGate(t, slices.Repeat(capabilities, fewRules+1)) // enough to be filed
		for _, request := range theme.requests(outer) {
			require.Equal(t, decideNaively(g, request), g.Check(request, time.Time{}).Decision, "%s", request.Canonical())
		}
	})
}

func TestAnAcceptedChildAndAnIntersectionAreNeverLaxer(outer *testing.T) {
	accepted := 0
	testenv.Check(outer, func(t *rapid.T) {
		theme := drawTheme(t)
		capabilities, requests := rapid.SliceOfN(rapid.Custom(theme.capability), 1, 4).Draw(t, "parent"), theme.requests(outer)
		parent := drawGate(t, capabilities)
		neverLaxer := func(child, parent *Gate) {
			for _, request := range requests {
				require.LessOrEqual(t, child.Check(request, time.Time{}).Decision, parent.Check(request, time.Time{}).Decision, "%s\n%s\n%s", parent.contract.source, child.contract.source, request.Canonical())
			}
		}
		for range 5 {
			child := drawGate(t, append(slices.Clone(capabilities[rapid.IntRange(0, len(capabilities)).Draw(t, "dropped"):]), theme.capability(t)))
			if CanDelegate(parent.contract, child.contract) == nil {
				accepted++
				neverLaxer(child, parent)
			}
			both, err := Intersect(parent.contract, child.contract)
			require.NoError(t, err, "%s\n%s", parent.contract.source, child.contract.source)
			g, err := NewGate(both, GateOptions{RemoteDisk: true})
			require.NoError(t, err)
			neverLaxer(g, parent)
			neverLaxer(g, child)
		}
	})
	enough := 50
	if testing.Short() { // rapid then draws a fifth of the cases
		enough = 20
	}
	require.Greater(outer, accepted, enough)
}

const everyMember = `{"version":"ambit/1","purpose":"p","expiresAt":"2099-01-01T02:00:00+02:00","otherwise":"ask","protect":["**/.env*"],"capabilities":[
{"resource":"t","actions":["x"],"decision":"allow","where":{"a":{"min":1.50,"below":2,"optional":true},"b.c":{"oneOf":[[1],{}],"maxLength":0},"*":{}}},
{"resource":"t","actions":["*"],"decision":"ask","where":{"p":{"under":["/a"],"glob":["/a/{b,c}"]},"u":{"url":["https://a.test/x"]},"e":{"email":["@a.test"]},"command":{"command":["ls"],"regex":"l.*"}}}],
"limits":[{"for":"t:y","calls":1,"per":"90s"},{"for":"t:y","sum":"a","by":"b","max":2,"per":"7d"}],"flows":[{"from":"a:b","to":"t:*","decision":"deny"}],"approvals":{"requiredFor":["t:z"]}}`

func TestContractsAreWrittenFaithfully(t *testing.T) {
	c, err := ParseContract("", []byte(everyMember))
	require.NoError(t, err)
	same, err := c.Format()
	require.NoError(t, err)
	require.JSONEq(t, everyMember, string(same))
	before := c.Digest()
	c.Purpose = "another"
	require.NotEqual(t, before, c.Digest())
	edited, err := c.Format()
	require.NoError(t, err)
	again, err := ParseContract("", edited)
	require.NoError(t, err)
	require.Equal(t, c.Digest(), again.Digest())
	require.Equal(t, c.Limits, again.Limits)
	schema := testenv.OurSchema(t, "authority/contract.schema.json")
	require.NoError(t, schema.Validate(same))
	require.NoError(t, schema.Validate(edited))
	require.Error(t, schema.Validate([]byte(strings.Replace(everyMember, "below", "under", 1))))
}

func FuzzContract(f *testing.F) {
	f.Add(everyMember, `{"a":1.5,"b":[{"c":[1]}],"p":"/a/b"}`)
	f.Fuzz(func(t *testing.T, contract, input string) {
		c, err := ParseContract("", []byte(contract))
		arguments, badInput := ParseArguments([]byte(input))
		if err != nil || badInput != nil {
			return
		}
		_, err = c.Warnings(time.Time{})
		require.NoError(t, err)
		if g, err := NewGate(c, GateOptions{RemoteDisk: true}); err == nil {
			require.NotEmpty(t, g.Check(Request{Resource: "t", Action: "x", Input: arguments}, time.Time{}).Reasons())
		}
	})
}

// fuzzCondition holds that whatever a condition grants, it also restricts.
func fuzzCondition(f *testing.F, condition string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	g := gateOf(f, GateOptions{RemoteDisk: true}, `"protect":["**/.env*","/k/*.pem"],`, `"where":{"v":`+condition+`}`)
	f.Fuzz(func(t *testing.T, text string) {
		if data, err := compactJSON(map[string]string{"v": text}); err == nil {
			c := &call{gate: g, Request: callOf(t, string(data))}
			require.NotEmpty(t, g.Check(c.Request, time.Time{}).Reasons())
			require.False(t, g.rules[0].surely(c) && g.rules[0].may(c) == no)
			c.protection()
		}
	})
}

func FuzzPath(f *testing.F) {
	fuzzCondition(f, `{"glob":["/a/**/*.go"]}`, "/a/b/../c.go", "file:///a/%2e", "~/\x00", "\x00")
}

func FuzzURL(f *testing.F) {
	fuzzCondition(f, `{"url":["https://*.a.test/x"]}`, "https://u@b.a.test:443/x/%2e;/y?z", "https://[::1]:")
}

func FuzzAddress(f *testing.F) {
	fuzzCondition(f, `{"email":["@a.test"]}`, `"A" <a@a.test>, g: b@a.test;`)
}

func FuzzShellLine(f *testing.F) {
	fuzzCondition(f, `{"command":["ls","git log"]}`, "cd a && ls {b,c}* | xargs -I{} sh -c 'grep -re x $(cat <<X\n$y\nX\n)'", "tar cf - -C a . ; git -C a mv b c; '' ; sed -e; a=(1) b= awk")
}

func TestOddArgumentsBreakNoProgramsReader(outer *testing.T) {
	programs := strings.Fields(`grep rg git find fd tar cp mv rm sed awk xargs env sudo ssh sh . python3 node npm trap cd printf command flock uniq ambit .exe '' $X`)
	words := strings.Fields(`'' - -- -e -f -c -C -t -r -I -g --include --home= -exec ';' {} + = @ / . * ** [ $X "$X" a/b grep mv exec`)
	g := gateOf(outer, GateOptions{RemoteDisk: true}, `"protect":["**/.env","/k/*"],`, "", `"decision":"ask","where":{"command":{"command":["git push -f","rm -rf /"]}}`)
	testenv.Check(outer, func(t *rapid.T) {
		for _, program := range slices.Repeat(programs, 3) {
			data, err := compactJSON(map[string]string{"command": program + " " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 5).Draw(t, "words"), " ")})
			require.NoError(t, err)
			require.NotEmpty(t, g.Check(callOf(outer, string(data)), time.Time{}).Reasons())
		}
	})
}
