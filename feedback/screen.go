package feedback

import (
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ambit/ambit/internal/secrets"
)

// EmailMask stands in for an e-mail address.
const EmailMask = "[REDACTED_EMAIL]"

// ErrSecret matches every [*SecretError].
var ErrSecret = errors.New("the report holds a secret")

// SecretError names the top-level fields that hold a secret, and never the secret.
type SecretError struct{ Fields []string }

func (e *SecretError) Error() string {
	return ErrSecret.Error() + " in " + strings.Join(e.Fields, ", ") + "; take it out and try again"
}

func (e *SecretError) Unwrap() error { return ErrSecret }

// Screen replaces the e-mail addresses in a JSON object, at any depth and in
// names too. If the object holds a secret, the error is a [*SecretError].
func Screen(object []byte) ([]byte, error) {
	document, err := parseObject(object, "report")
	if err != nil {
		return nil, err
	}
	// Secrets are sought in the text as it came, since masking an address could
	// hide half of one and let the other half out.
	if _, found := secrets.RedactJSON(object); found {
		refusal := new(SecretError)
		var member []byte
		for name, value := range document.Members() {
			member, _ = jsontext.AppendQuote(append(member[:0], '{'), name) // valid UTF-8
			member = append(append(append(member, ':'), value.Raw()...), '}')
			if _, found := secrets.RedactJSON(member); found {
				refusal.Fields = append(refusal.Fields, safeName(name))
			}
		}
		if len(refusal.Fields) == 0 { // {"name": "password", "value": ...}
			refusal.Fields = []string{"value"}
		}
		return nil, refusal
	}
	screened, _ := secrets.RedactJSONFunc(object, RedactEmails)
	return screened, nil
}

func redact(document []byte) []byte {
	// A mask can bring a name and a value together that were not so before.
	for round, changed := 0, true; changed && round < 4; round++ {
		var secret bool
		document, secret = secrets.RedactJSON(document)
		document, changed = secrets.RedactJSONFunc(document, RedactEmails)
		changed = changed || secret
	}
	return document
}

// RedactEmails replaces each e-mail address in text with EmailMask.
func RedactEmails(text string) string {
	for _, sign := range []string{"@", "%40"} {
		text = redactAround(text, sign)
	}
	return text
}

func redactAround(text, sign string) string {
	var out strings.Builder
	done := 0
	for from := 0; ; {
		n := strings.Index(text[from:], sign)
		if n < 0 {
			break
		}
		local := localPart(text[from : from+n])
		start := from + n - len(local)
		from += n + len(sign)
		domain := domainAt(text[from:])
		if local != "" && domain != "" && !isRemoteLogin(local, text[from+len(domain):]) {
			out.WriteString(text[done:start] + EmailMask)
			from += len(domain)
			done = from
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

func isWordRune(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

// localPart returns the part of an address that ends text.
func localPart(text string) string {
	before := strings.TrimRightFunc(text, func(r rune) bool { return isWordRune(r) || strings.ContainsRune("._%+-'", r) })
	local := text[len(before):]
	if strings.HasSuffix(before, `\`) && local != "" && strings.IndexByte("nrt", local[0]) >= 0 {
		local = local[1:]
	}
	return strings.TrimLeft(local, ".'")
}

// domainAt returns the mail domain that starts text: not a version, as in
// lib@1.2.RELEASE, nor the end of a file's name, as in logo@2x.png.
func domainAt(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return isWordRune(r) || r == '-' || r == '.' })
	domain, _, _ := strings.Cut(text[:len(text)-len(rest)], "..")
	domain, _, _ = strings.Cut(domain, "---")
	domain = strings.TrimRight(domain, ".-")
	first, second, _ := strings.Cut(domain, ".")
	if first == "" || second == "" || isNumber(strings.TrimPrefix(first, "v")) && isNumber(second[:1]) {
		return ""
	}
	last := strings.ToLower(domain[strings.LastIndexByte(domain, '.')+1:])
	initial, _ := utf8.DecodeRuneInString(last)
	files := []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "avif", "ico", "pdf", "css", "js", "json", "service", "socket", "timer"}
	if len(last) < 2 || !unicode.IsLetter(initial) || slices.Contains(files, last) {
		return ""
	}
	return domain
}

// isRemoteLogin tells git@host:path and deploy@host:/path from an address.
func isRemoteLogin(local, after string) bool {
	return local == "git" || strings.HasPrefix(after, ":/") || strings.HasPrefix(after, ":~")
}
