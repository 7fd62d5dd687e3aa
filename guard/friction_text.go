package guard

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"unicode"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/feedback"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	longestFailure = 1000
	mostArguments  = 64
)

// failureMessage is what the tool said, without secrets, addresses and the
// arguments that it echoed: those are the user's, and differ from call to call.
func failureMessage(outcome Outcome, arguments strictjson.Value) string {
	if outcome.Status() == audit.StatusTimeout {
		return "The call timed out"
	}
	message := string(outcome.text())
	if strictjson.Validate(outcome.text()) == nil {
		redacted, _ := secrets.RedactJSON(outcome.text())
		output, _ := strictjson.Parse(redacted) // absent if the masks took it past the limit
		var said []string
		eachString(output, func(name, text string) {
			if slices.Contains([]string{"", "text", "message", "error", "stderr", "detail"}, name) {
				said = append(said, text)
			}
		})
		message = cmp.Or(strings.Join(said, "\n"), string(redacted))
	}
	message, left := feedback.RedactEmails(secrets.Redact(message[:min(len(message), scanned)])), mostArguments
	eachString(arguments, func(_, value string) {
		if len(value) >= 4 && left > 0 {
			message, left = replaceWord(message, value, "<argument>"), left-1
		}
	})
	return cmp.Or(safetext.Shorten(strings.TrimSpace(message), longestFailure), "The call failed with no message")
}

// eachString visits the strings near the top of a value, with the name of the member that holds each.
func eachString(value strictjson.Value, visit func(name, text string)) {
	var walk func(string, strictjson.Value, int)
	walk = func(name string, value strictjson.Value, depth int) {
		if value.Kind() == strictjson.String {
			visit(name, value.Text())
		} else if depth < 8 {
			for name, member := range value.Members() {
				walk(name, member, depth+1)
			}
			for item := range value.Items() {
				walk(name, item, depth+1)
			}
		}
	}
	walk("", value, 0)
}

// replaceWord replaces word wherever it is not part of a longer one.
func replaceWord(text, word, replacement string) string {
	parts := strings.Split(text, word)
	var out strings.Builder
	out.WriteString(parts[0])
	for i, after := range parts[1:] {
		if before := parts[i]; before != "" && unicode.IsLetter(rune(before[len(before)-1])) || after != "" && unicode.IsLetter(rune(after[0])) {
			out.WriteString(word + after)
		} else {
			out.WriteString(replacement + after)
		}
	}
	return out.String()
}

// argumentTypes is an object that gives each argument's type in place of its value.
func argumentTypes(arguments strictjson.Value) jsontext.Value {
	types := map[string]string{}
	for name, value := range arguments.Members() {
		if len(types) < mostArguments {
			types[loggable(name)] = "<" + strictjson.Describe(value.Kind()) + ">"
		}
	}
	data, _ := json.Marshal(types, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // strings always encode
	return data
}

// faultOf guesses the fault domain from the usual words of errors.
func faultOf(outcome Outcome, message string) feedback.Fault {
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case outcome.Status() == audit.StatusTimeout, says("timed out", "deadline exceeded", "etimedout", "gateway timeout"):
		return feedback.FaultTimeout
	case says("rate limit", "too many requests", "quota exceeded"):
		return feedback.FaultRateLimit
	case says("permission denied", "access denied", "unauthorized", "forbidden", "eacces"):
		return feedback.FaultPermissionDenied
	case says("connection refused", "econnrefused", "no such host", "no space left", "command not found"):
		return feedback.FaultEnvironment
	case says("invalid argument", "invalid params", "validation error", "unknown tool"):
		return feedback.FaultAgentMisuse
	}
	return feedback.FaultTool
}
