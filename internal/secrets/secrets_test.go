package secrets

import (
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// filler is the body of a made-up token. Tokens are put together at run time,
// so that no file holds one.
func filler(n int) string { return strings.Repeat("a1B2c3D4e5", n/10+1)[:n] }

func pem(kind, body string) string {
	return "-----BEGIN " + kind + " KEY-----" + body + "-----END " + kind + " KEY-----"
}

// cut removes the marks around the secrets of a case, and returns what redaction should leave.
func cut(marked string) (text, redacted string) {
	for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
		text += part
		if i%2 == 1 {
			part = Mask
		}
		redacted += part
	}
	return text, redacted
}

var secretCases = []string{
	"failed with «sk-" + filler(24) + "».",
	"«sk-proj-" + filler(20) + "_-" + filler(200) + "» and «sk-ant-api03-" + filler(90) + "»",
	"«AKIA" + strings.Repeat("Z7", 8) + "», «ASIA" + strings.Repeat("Z7", 8) + "»",
	`line\n«ghp_` + filler(36) + `»\nnext`,
	"\x1b[32m«gho_" + filler(36) + "»\x1b[0m",
	"q=a%20«glpat-" + filler(20) + "»",
	`{"a":"«\u0067hp_` + filler(36) + `»"}`,
	`{\"a\":\"«\\u0067hp\\u005f` + filler(36) + `»\"}`,
	"«eyJ" + filler(17) + ".eyJ" + filler(16) + "." + filler(12) + "» from the cache",
	"https://api.telegram.org/bot«123456789:AA" + filler(33) + "»/send",
	"https://«hooks.slack.com/services/T0000/B0000/" + filler(24) + "»",
	"a «" + pem("RSA PRIVATE", " FAKE FAKE ") + "» b",
	"private_key: «" + pem("PRIVATE", "\n"+filler(64)+"\nAB==\n") + "»\nnext: 1",
	`{"k":"«` + pem("OPENSSH PRIVATE", `\n`+filler(64)+`\n`) + `»\n"}`,
	"dumped «-----BEGIN RSA " + "PRIVATE KEY-----» by mistake",
	"«-----BEGIN EC " + "PRIVATE KEY-----\n" + filler(64) + "\n" + filler(7) + "»",
	"Authorization: Bearer «" + filler(20) + "»",
	"curl -H 'authorization: Basic «" + filler(14) + "==»' x",
	"Authorization: token «" + filler(8) + "»",
	"sent bearer «" + filler(30) + "».",
	"X-Api-Key: «" + filler(16) + "»\r\nAccept: */*",
	"Cookie: «sid=" + filler(9) + "; theme=dark»\nHost: a",
	"postgres://app:«PASSWORD»@db/x",
	"redis://:«p@ssw»@cache:6379/0",
	"amqp://app:«a/b#c»@mq/x",
	`postgres:\/\/app:«hunter2»@db\/x`,
	"https://«ghp_" + filler(36) + "»:«x-oauth-basic»@github.com/a",
	"https://h.example/?access_token=«" + filler(12) + "»&page=2",
	"next=%2Fin%3Fpassword%3D«hunter2»%26a%3D1",
	"[![b](https://h.example/b.svg?token=«" + filler(10) + "»)](https://h.example)",
	"Authorization: Acme-Key «" + filler(12) + "»",
	"machine h.example login ann password «hunter22»",
	"aws configure set aws_secret_access_key «" + filler(40) + "»",
	"ENV API_TOKEN «" + filler(12) + "»",
	"ALTER ROLE app PASSWORD '«swordfish»'; CREATE USER a IDENTIFIED BY '«swordfish»'",
	"jdbc:oracle:thin:scott/«tiger»@db:1521:shop jdbc:oracle:thin:@//db:1521/shop", "cargo login «cio" + filler(32) + "»",
	`sql.Open("mysql", "app:«swordfish»@tcp(db:3306)/shop")`,
	"https://«" + filler(40) + "»@git.example/a, https://maps.example/?key=«" + filler(32) + "»&q=1",
	"curl -uann:«swordfish» x", `{"password":"«your2Fish!»"}`, "«xoxb-" + "only-words-in-this-one»",
	"Server=db;Password=«a;b&c»;Timeout=3",
	`{"password": "«correct horse battery staple»", "user": "ann"}`,
	`{\"client_secret\":\"«hun\\\"ter2»\",\"a\":1}`,
	`{'apiKey' => '«` + filler(12) + `»'}`,
	`os.environ["DB_PASSWORD"] = "«swordfish»"`,
	"api_key = '«abcd" + "1234efgh»'",
	"export TOKEN=«" + filler(10) + "» && make",
	"PGPASSWORD=«swordfish» psql",
	"AWS_SECRET_ACCESS_KEY=«" + filler(20) + "/+" + filler(18) + "»",
	"db:\n  password: «swordfish»\n  port: 1",
	"**Password:** «hunter2!»",
	"My password is «hunter2».",
	"API key: «" + filler(12) + "» was refused",
	"<password>«swordfish»</password>",
	"deploy --password «swordfish» --user ann",
	`deploy --api-key="«` + filler(8) + `»"`,
	"curl -u ann:«swordfish» https://h.example",
	"curl --user 'ann@h.example:«sword fish»' x",
	"mysql -u root -p«swordfish» shop",
	"sshpass -p «swordfish» ssh -p 2222 h",
	"docker login -u ann -p «swordfish» r.example",
	"redis-cli -h c -a «swordfish» ping",
}

var cleanCases = []string{
	"", "a", "=:",
	"disk-usage-report-for-last-month",
	"the task-management0123456789abcdef tool",
	"sk-learn-compatible-estimator-wrappers",
	"commit 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
	"sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
	"id=550e8400-e29b-41d4-a716-446655440000 key=550e8400-e29b-41d4-a716-446655440000",
	"token: required_field", `{"token": "required_field"}`, "password: required", "Password: must be 8 characters",
	`{"password": "This field is required."}`, `{"password": null, "secret": true}`, "password: string",
	"api_key=YOUR_API_KEY", "api_key=<your key>", "TOKEN=${TOKEN}", "TOKEN=$GITHUB_TOKEN", "token: ${{ secrets.TOKEN }}",
	"password=********", "password=[REDACTED]", "password={password}", "sk-" + strings.Repeat("x", 32), "ghp_" + strings.Repeat("X", 36),
	"postgres://app:${DB_PASSWORD}@db/x", "https://h.example:8443/a@b", "git@github.com:acme/x.git", "ssh://git@h.example:22/x",
	`password = input("Password: ")`, `token = os.getenv("TOKEN")`, "password=self.password", "if password == other1234:",
	"max_tokens=40961234", "next_page_token=" + filler(20), "public_key=" + filler(40), "sort key: created_at1",
	"PWD=/home/ann", "--- PASS: TestSomething (0.00s)", "bypass=allowed123", "secret: /run/secrets/db",
	"Bearer authentication is needed", "Authorization: Bearer <token>", "Authorization: Bearer $TOKEN", "Authorization: Basic authentication",
	"auth := &userPassword{", "until a token is encountered.”", `the tool for the password is "update_password"`,
	"a password longer than 8, a password 'policy', access_token expired", "Authorization: not granted", "users are identified by 'email'",
	"tokens: 12345678", "xoxb-" + "your-bot-token", "Bearer YOUR_ACCESS_TOKEN_HERE", "/list?key=created_at", "ssh://continuous-deploy-user@h.example",
	"the --password flag is ignored", "use --password-stdin or --token TOKEN", "the password is incorrect", "the secret is simple",
	"mkdir -p build && ssh -p 2222 h", "docker run -u 1000:1000 -p 80:80 mysql", "date -u +%H:%M", "mysql -u root -p shop",
	"ASIAPACIFICREGIONALSALESREPORT", "npm_config_registry", pem("PUBLIC", "\n"+filler(64)+"\n"),
}

func TestRedact(t *testing.T) {
	for _, marked := range secretCases {
		text, want := cut(marked)
		assert.Equal(t, want, Redact(text))
		assert.Empty(t, Find(want), "found again in %s", want)
	}
	for _, text := range cleanCases {
		assert.Equal(t, text, Redact(text))
	}
}

func TestRedactJSON(t *testing.T) {
	token := "ghp_" + filler(36)
	for _, marked := range []string{
		`{"structuredContent": {"a": [1.50, 12345678901234567890, {"b": "see «` + token + `»"}]}}`,
		`{"pass\u0077ord": "«swordfish»", "user": "ann", "max_tokens": 10}`,
		`["«\u0067` + token[1:] + `»"]`,
		`{"body": "{\"secret\":\"«swordfish»\"}"}`,
		`{"headers": {"Authorization": ["Bearer «abc123»"], "Cookie": "«sid=12345678»"}}`,
		`{"env": [{"name": "DB_PASSWORD", "value": "«swordfish»"}, {"name": "PORT", "value": "5432"}]}`,
		`{"args": ["--password", "«swordfish»", "next", "-u", "ann:«swordfish»", "--token", "--verbose"]}`,
		`{"api_keys": ["«` + filler(12) + `»", "«` + filler(13) + `»"], "password": {"type": "string", "value": "«swordfish»"}}`,
		`{"text": "[{\"name\":\"API_TOKEN\",\"value\":\"«` + filler(12) + `»\"}]", "Authorization": "Acme «` + filler(12) + `»"}`,
		`{"«` + token + `»": 1}`,
		`{"password": "", "token": "required_field", "a": "\u00e9\n"}`,
	} {
		text, want := cut(marked)
		got, changed := RedactJSON(jsontext.Value(text))
		assert.Equal(t, want, string(got))
		assert.Equal(t, want != text, changed)
	}
}

func TestRedactedNamesStayDistinct(t *testing.T) {
	got, _ := RedactJSON(jsontext.Value(`{"ghp_` + filler(36) + `":1,"gho_` + filler(36) + `":2,"[REDACTED] (2)":3}`))
	assert.Equal(t, `{"[REDACTED]":1,"[REDACTED] (3)":2,"[REDACTED] (2)":3}`, string(got))
}
