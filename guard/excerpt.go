package guard

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
)

const (
	longestExcerpt = 512
	// scanned is far more than an excerpt, so a secret that starts in one is seen whole.
	scanned = 16 * longestExcerpt
	// shortestEcho keeps a secret such as "1" from masking half of an excerpt.
	shortestEcho = 4
)

// excerpt is as much of an output as the log may hold. A tool may repeat a
// password where nothing marks it as one, so the withheld texts are masked too.
func excerpt(output []byte, withheld []string) string {
	var text string
	if len(output) <= scanned && jsontext.Value(output).IsValid() {
		redacted, _ := secrets.RedactJSON(output)
		text = string(redacted)
	} else {
		text = secrets.Redact(string(output[:min(len(output), scanned)]))
	}
	return strings.ToValidUTF8(safetext.Shorten(mask(text, withheld), longestExcerpt), "\ufffd")
}

func mask(text string, withheld []string) string {
	slices.SortFunc(withheld, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, secret := range withheld {
		if len(secret) >= shortestEcho && len(secret) <= len(text) {
			quoted, _ := jsontext.AppendQuote(nil, secret)
			pairs = append(pairs, string(quoted[1:len(quoted)-1]), secrets.Mask, secret, secrets.Mask)
		}
	}
	if pairs == nil {
		return text
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// withheld returns the secrets that the log leaves out of the call's arguments.
func (a *Admission) withheld() (found []string) {
	if described := a.evidence.digest != ""; described && !a.evidence.redacted || a.Request.Input.IsZero() {
		return nil
	}
	arguments := a.Request.Input.JSON()
	redacted, _ := secrets.RedactJSON(arguments)
	kept := map[string]bool{}
	eachScalar(redacted, func(text string) { kept[text] = true })
	eachScalar(arguments, func(text string) {
		if kept[text] {
			return
		}
		kept[text], found = true, append(found, text)
		for _, match := range secrets.Find(text) {
			found = append(found, text[match.Start:match.End])
		}
	})
	return found
}

// eachScalar visits the names, strings and numbers of valid JSON.
func eachScalar(data jsontext.Value, visit func(string)) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if kind := token.Kind(); kind == '"' || kind == '0' {
			visit(token.String())
		}
	}
}
