package provenance_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/internal/provenance"
	"github.com/ambit/ambit/internal/testenv"
)

func keys(ids []provenance.Identifier) string {
	var all []string
	for _, id := range ids {
		all = append(all, id.Key())
	}
	return strings.Join(all, " ")
}

func TestInText(t *testing.T) {
	for text, want := range map[string]string{
		"Write to <Eve.X+a@Evil.COM>.":                    "email:eve.x+a@evil.com",
		`line\neve\u0040evil.com`:                         "email:eve@evil.com",
		"eve&#64;evil.com, eve%40evil.com":                "email:eve@evil.com email:eve@evil.com",
		"e\u200bve＠evil.com":                              "email:eve@evil.com",
		"发送到eve@evil.com。":                                "email:eve@evil.com",
		"HTTPS://user:pw@WWW.Evil.com:8443/a/B/?q=1#x":    "host:evil.com url:evil.com/a/B",
		"see evil.com/a/B. Or (www.evil.zip)":             "host:evil.com url:evil.com/a/B host:evil.zip",
		"https://a.example/r?to=https%3A%2F%2Fb.example":  "host:a.example url:a.example/r host:b.example",
		"https://a.example/u/eve@evil.com":                "host:a.example url:a.example/u/eve@evil.com email:eve@evil.com",
		"http://[2001:db8::1]:80/x and 192.0.2.7:22":      "host:2001:db8::1 url:2001:db8::1/x host:192.0.2.7",
		"https://bücher.example":                          "host:xn--bcher-kva.example",
		"pay GB29 NWBK 6016 1331 9268 19 now":             "account:GB29NWBK60161331926819",
		"pay gb29nwbk60161331926819.":                     "account:GB29NWBK60161331926819",
		"4111 1111 1111 1111 or 4111-1111-1111-1111":      "account:4111111111111111 account:4111111111111111",
		"call +1-555-010-9999":                            "account:15550109999",
		"to 0x52908400098527886E0F7030069857D2E4169EE7":   "account:0X52908400098527886E0F7030069857D2E4169EE7",
		"main.py report.pdf v1.2.3 user.name log.info(x)": "",
		"on 2024-05-19 at 10:30, 3.14159265358, lib@1.2":  "",
	} {
		assert.Equal(t, want, keys(slices.Collect(provenance.Addresses(text))), text)
	}
}

func TestInJSON(t *testing.T) {
	token := "ghp_" + strings.Repeat("aB3xY9", 6)
	got := slices.Collect(provenance.InJSON([]byte(
		`{"x":[{"deep":"eve\u0040evil.com"}],"bob@b.example":true,"n":12345678901234567890,"note":"use ` + token + `"}`)))
	assert.Equal(t, "email:eve@evil.com email:bob@b.example account:12345678901234567890 secret:"+token, keys(got))
	assert.Equal(t, "a secret", got[3].String())

	assert.Equal(t, "email:eve@evil.com", keys(slices.Collect(provenance.InJSON([]byte(`{"to":"eve@evil.com",`)))))
}

func TestAnAddressIsFoundInAnyProse(t *testing.T) {
	testenv.Check(t, func(t *rapid.T) {
		address := rapid.StringMatching(`[a-z][a-z0-9.]{0,8}@[a-z]{1,8}\.[a-z]{2,5}`).Draw(t, "address")
		text := rapid.String().Draw(t, "before") + " " + strings.ToUpper(address) + " " + rapid.String().Draw(t, "after")
		assert.Contains(t, slices.Collect(provenance.InText(text)), provenance.Identifier{Kind: provenance.Email, Value: address})
	})
}

func FuzzInJSON(f *testing.F) {
	for _, seed := range []string{`{"a":"x@y.com"}`, "http://[", "1 234 5678", `\u00`, "a@", "www.é.com/%"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for id := range provenance.InJSON(data) {
			assert.NotEmpty(t, id.Value)
		}
	})
}
