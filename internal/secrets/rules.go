package secrets

import (
	"strings"
	"sync"
)

// rule looks for a secret wherever the text has start.
type rule struct {
	start string
	match func(text string, at int) Match
}

// places are the rules that a prefix alone cannot state. Starts are separated by "|".
var places = [...]rule{
	{"-----BEGIN ", privateKey},
	{"eyJ", webToken},
	{":AA", telegramToken},
	{"Bearer |bearer |BEARER ", bearerToken},
	{" --", longFlag},
	{" -p| -a", shortFlag},
	{" is ", statement},
	{"sword |SWORD |_key |_KEY |_token |_TOKEN |_secret |_SECRET ", directive},
	{"IDENTIFIED BY |identified by ", sqlPassword},
	{"@tcp(|@unix(", dataSourcePassword},
	{"oracle:thin:|oracle:oci:", oraclePassword},
	{":", afterColon},
	{"=", assignment},
	{">", element},
}

var compiled = sync.OnceValue(func() *filter {
	f := new(filter)
	for i := range shapes {
		for prefix := range strings.FieldsSeq(shapes[i].prefixes) {
			f.add(rule{prefix, func(text string, at int) Match { return shapes[i].match(text, at, len(prefix)) }})
		}
	}
	for _, place := range places {
		for start := range strings.SplitSeq(place.start, "|") {
			f.add(rule{start, place.match})
		}
	}
	for _, escape := range [...]string{`\u0`, `\/`, "%3"} {
		f.add(rule{start: escape}) // scan sees to these itself
	}
	return f
})

// shape is a token that a provider marks with a prefix.
type shape struct {
	kind     string
	prefixes string // separated by spaces
	body     class
	least    int // bytes after the prefix; below the real length, to catch a token cut short
	most     int // zero for no limit
}

var shapes = [...]shape{
	{"Anthropic key", "sk-ant-", urlSafe, 16, 0},
	{"OpenAI key", "sk-proj- sk-svcacct- sk-admin-", urlSafe, 16, 0},
	{"API key", "sk-", urlSafe, 20, 0},
	{"Hugging Face token", "hf_ api_org_", alphanumeric, 30, 0},
	{"Groq key", "gsk_", alphanumeric, 30, 0},
	{"xAI key", "xai-", alphanumeric, 30, 0},
	{"Perplexity key", "pplx-", alphanumeric, 30, 0},
	{"Replicate token", "r8_", alphanumeric, 30, 0},
	{"NVIDIA key", "nvapi-", urlSafe, 30, 0},
	{"LangSmith key", "lsv2_", urlSafe, 30, 0},
	{"Pinecone key", "pcsk_", urlSafe, 30, 0},
	{"Tavily key", "tvly-", urlSafe, 24, 0},

	{"AWS access key", "AKIA ASIA ABIA ACCA", upper | digit, 16, 16},
	{"Amazon Bedrock key", "ABSK", base64, 64, 0},
	{"Google API key", "AIza", urlSafe, 30, 0},
	{"Google OAuth token", "ya29.", urlSafe | dot, 20, 0},
	{"Google OAuth secret", "GOCSPX- 1//0", urlSafe, 24, 0},
	{"Alibaba access key", "LTAI", alphanumeric, 16, 20},
	{"DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", alphanumeric, 32, 0},
	{"Heroku key", "HRKU-", urlSafe, 30, 0},
	{"Fly.io token", "fo1_ fm2_", base64 | urlSafe, 40, 0},
	{"Netlify token", "nfp_", alphanumeric, 30, 0},
	{"Supabase key", "sbp_ sb_secret_", urlSafe, 24, 0},
	{"PlanetScale secret", "pscale_", urlSafe | dot, 32, 0},
	{"Databricks token", "dapi", hex, 32, 32},
	{"Vault token", "hvs. hvb.", urlSafe, 24, 0},
	{"Doppler token", "dp.pt. dp.st.", urlSafe | dot, 40, 0},
	{"Pulumi token", "pul-", hex, 40, 40},
	{"Tailscale key", "tskey-", urlSafe, 24, 0},
	{"Grafana token", "glsa_ glc_", base64 | urlSafe, 32, 0},
	{"Sentry token", "sntrys_ sntryu_", base64 | urlSafe, 32, 0},
	{"New Relic key", "NRAK-", upper | digit, 27, 0},
	{"1Password token", "ops_eyJ", base64 | urlSafe, 32, 0},
	{"age key", "AGE-SECRET-KEY-1", upper | digit, 32, 0},
	{"private key in base64", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURS LS0tLS1CRUdJTiBQUklWQVRF LS0tLS1CRUdJTiBFQyBQUklWQVRF LS0tLS1CRUdJTiBPUEVOU1NI", base64, 32, 0},

	{"GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", alphanumeric, 20, 0},
	{"GitHub token", "github_pat_", alphanumeric | underscore, 20, 0},
	{"GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent-", urlSafe | dot, 16, 0},
	{"Atlassian token", "ATATT3 ATCTT3 ATBB", base64 | urlSafe, 28, 0},
	{"CircleCI token", "CCIPAT_", urlSafe, 30, 0},
	{"Linear key", "lin_api_", alphanumeric, 30, 0},
	{"Notion token", "ntn_", alphanumeric, 30, 0},
	{"Figma token", "figd_", urlSafe, 30, 0},
	{"Postman key", "PMAK-", urlSafe, 30, 0},

	{"npm token", "npm_", alphanumeric, 30, 0},
	{"PyPI token", "pypi-", urlSafe, 40, 0},
	{"RubyGems key", "rubygems_", alphanumeric, 32, 0},
	{"crates.io token", "cio", alphanumeric, 32, 32},
	{"NuGet key", "oy2", lower | digit, 43, 43},
	{"Docker token", "dckr_pat_ dckr_oat_", urlSafe, 20, 0},
	{"Artifactory key", "AKCp", alphanumeric, 60, 0},

	{"Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_", alphanumeric, 10, 0},
	{"webhook secret", "whsec_", base64, 20, 0},
	{"Square token", "sq0atp- sq0csp-", urlSafe, 22, 0},
	{"Shopify token", "shpat_ shpca_ shppa_ shpss_", alphanumeric, 30, 0},
	{"Braintree token", "access_token$production$", alphanumeric | dollar, 32, 0},

	{"Slack token", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxo- xoxp- xoxr- xoxs- xapp-", urlSafe, 10, 0},
	{"Slack webhook", "hooks.slack.com/", urlSafe | slash, 32, 0},
	{"Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", urlSafe | slash, 32, 0},
	{"SendGrid key", "SG.", urlSafe | dot, 40, 0},
	{"Mailgun key", "key-", hex, 32, 32},
	{"Brevo key", "xkeysib-", urlSafe, 40, 0},
}

func (s *shape) match(text string, at, prefix int) Match {
	if !startsWord(text, at) {
		return Match{}
	}
	start := at + prefix
	body := text[start:s.body.span(text, start, window)]
	if len(body) < s.least || isBlanked(body) {
		return Match{}
	}
	if start := text[at:start]; (start == "sk-" || start == "pypi-") && isPhrase(body) { // these also start names of packages
		return Match{}
	}
	if s.most > 0 && (len(body) > s.most || alphanumeric.at(text, start+len(body))) {
		return Match{}
	}
	end := s.body.span(text, start, len(text))
	return Match{s.kind, at, start + len(strings.TrimRight(text[start:end], "."))}
}

// webToken matches a JWT or JWE: a JSON header in base64, then parts after dots.
func webToken(text string, at int) Match {
	if !startsWord(text, at) || at > 0 && (dash|underscore).at(text, at-1) && followsHeader(text, at) {
		return Match{}
	}
	header := urlSafe.span(text, at, len(text))
	if header-at < 10 || !dot.at(text, header) || (urlSafe|dot).span(text, header, window)-header < 8 {
		return Match{}
	}
	token := text[at:(urlSafe|dot).span(text, header, len(text))]
	return Match{"JSON web token", at, at + len(strings.TrimRight(token, "."))}
}

// followsHeader reports whether this run of base64 has been tried as a header already.
func followsHeader(text string, at int) bool {
	for i := at - 1; urlSafe.at(text, i); i-- {
		if strings.HasPrefix(text[i:], "eyJ") {
			return true
		}
	}
	return false
}

func telegramToken(text string, colon int) Match {
	start := digit.spanBack(text, colon, 12)
	if length := urlSafe.span(text, colon+1, window) - colon - 1; colon-start < 8 || length < 33 || length > 36 {
		return Match{}
	}
	return Match{"Telegram token", start, urlSafe.span(text, colon+1, window)}
}

func bearerToken(text string, at int) Match {
	start := blank.span(text, at+len("Bearer"), window)
	token := strings.TrimRight(text[start:credential.span(text, start, window)], ".")
	if !startsWord(text, at) || len(token) < 12 || isBlanked(token) || isWords(token) && (len(token) < 20 || isRemark(token)) {
		return Match{}
	}
	token = strings.TrimRight(text[start:credential.span(text, start, len(text))], ".")
	return Match{"bearer token", start, start + len(token)}
}

// privateKey matches a PEM block up to its last line, or as far as it goes.
func privateKey(text string, at int) Match {
	const dashes = "-----"
	label := at + len(dashes)
	body := (upper | digit | blank).span(text, label, window)
	if !strings.Contains(text[label:body], "PRIVATE KEY") {
		return Match{}
	}
	body = dash.span(text, body, len(dashes))
	rest := text[body:]
	if next := strings.Index(rest, dashes); next >= 0 {
		footer := dash.span(text, body+next, window)
		if strings.HasPrefix(text[footer:], "END ") {
			return Match{"private key", at, dash.span(text, (upper|digit|blank).span(text, footer, window), len(dashes))}
		}
		rest = rest[:next]
	}
	return Match{"private key", at, body + unfinishedKey(rest)}
}

// unfinishedKey is the length of the key material at the start of text. It ends
// where several words in a row are too short to be lines of a key.
func unfinishedKey(text string) (length int) {
	const keyLine, patience = 16, 8
	for i, short := 0, 0; i < len(text) && short < patience && i-length < window; {
		end := base64.span(text, i, len(text))
		switch {
		case end == i:
			end++
		case end-i >= keyLine, end == len(text) && i > 0 && i-length <= 2 && (length > 0 || text[i-1] == '\n'):
			length, short = end, 0
		default:
			short++
		}
		i = end
	}
	return length
}
