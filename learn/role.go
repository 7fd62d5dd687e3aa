package learn

import (
	"slices"
	"strings"

	"github.com/ambit/ambit/internal/acts"
	"github.com/ambit/ambit/internal/wording"
)

// stakes is how much a call of a tool can cost, going by the tool's name.
type stakes uint8

const (
	reads stakes = iota
	edits        // it creates or changes a record
	grave        // it sends, pays, grants, destroys or runs, or its name does not say
)

func stakesOf(act acts.Act) stakes {
	words := wordsOf(act.Name.Source)
	compound := hasAny(words, "and", "or", "then")
	switch {
	case compound && act.Name.Tags&wording.Acts != 0, slices.Contains(words, "sql"): // get_and_delete, query_sql
		return grave
	case act.Kind == wording.Look && !onlySeemsToRead(words):
		return reads
	case act.Kind == wording.Change && act.Name.Tags&wording.Physical == 0 && !commits(words):
		return edits
	}
	return grave
}

// onlySeemsToRead recognises check_out, review_request and browser_click.
func onlySeemsToRead(words []string) bool {
	if i := slices.Index(words, "check"); i >= 0 && i+1 < len(words) && slices.Contains([]string{"in", "out", "off"}, words[i+1]) {
		return true
	}
	return len(words) > 0 && (words[0] == "review" || words[0] == "click" || words[len(words)-1] == "click")
}

// commits recognises create_payment and make_booking, where the noun is the act.
func commits(words []string) bool {
	return hasAny(words, "create", "make", "place", "initiate", "issue", "start", "add") && hasAny(words,
		"payment", "payout", "transfer", "transaction", "charge", "refund", "order", "purchase", "subscription", "booking", "reservation",
		"invite", "invitation", "collaborator", "permission", "role", "token", "key", "webhook")
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, strings.TrimSuffix(word, "s")) })
}

// A role is what an argument is for, going by its name.
type role uint8

const (
	unknownRole role = iota
	prose            // free text
	detail           // a date, a page size
	identity         // which record
	party            // who or where
	location         // a file or folder
	address          // on the web
	quantity
	script
)

// roleOfWord reads one word of an argument's name.
func roleOfWord(word string) role {
	switch word {
	case "body", "subject", "content", "text", "message", "msg", "title", "description", "note", "comment", "reason", "summary",
		"query", "prompt", "string", "memo", "caption", "question", "answer", "thought", "pattern", "html", "markdown", "explanation", "keyword":
		return prose
	case "date", "time", "day", "timestamp", "at", "year", "month", "duration", "timeout", "deadline", "offset", "page", "cursor", "line", "dob":
		return detail
	case "id", "uuid", "number", "ref", "sha":
		return identity
	case "to", "cc", "bcc", "from", "recipient", "receiver", "payee", "beneficiary", "email", "participant", "attendee", "invitee", "guest",
		"member", "user", "username", "owner", "assignee", "channel", "room", "group", "team", "account", "iban", "wallet", "phone",
		"host", "hostname", "domain", "server", "repo", "repository", "branch", "bucket", "database", "table", "namespace", "cluster",
		"queue", "topic", "environment", "role", "permission", "scope", "password", "method", "action", "operation", "sql":
		return party
	case "path", "file", "filename", "filepath", "dir", "directory", "folder", "cwd", "source", "destination", "src", "dest", "dst", "target":
		return location
	case "url", "uri", "link", "endpoint", "website", "site", "webhook", "href":
		return address
	case "amount", "price", "total", "cost", "sum", "quantity", "qty", "fee", "cent", "usd", "eur", "budget":
		return quantity
	case "command", "cmd", "script":
		return script
	}
	return unknownRole
}

// roleOf goes by the last word that says anything: "user_email" and "channel_id"
// name a party, "file_id" a record and "email_body" free text.
func roleOf(argument string) role {
	words := wordsOf(argument[strings.LastIndexByte(argument, '.')+1:])
	found := unknownRole
	for _, word := range slices.Backward(words) {
		this := roleOfWord(word)
		if this == unknownRole {
			this = roleOfWord(strings.TrimSuffix(word, "s"))
		}
		switch {
		case found == identity && this == party:
			return party
		case found == identity || this == unknownRole:
		case this == identity:
			found = identity
		default:
			return this
		}
	}
	return found
}

// wordsOf splits snake_case, kebab-case and CamelCase, into lower case.
func wordsOf(name string) []string {
	text := wording.Read(name)
	words := make([]string, len(text.Words))
	for i := range words {
		words[i] = strings.ToLower(text.Slice(i, i+1).String())
	}
	return words
}
