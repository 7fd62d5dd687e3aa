// Package provenance finds the identifiers in text and JSON: addresses, URLs,
// account numbers and secrets. Each comes in a normal form, so that a caller
// who remembers where one was first seen knows it again however it is spelt.
//
// The package keeps no state, and its time is linear in the input.
package provenance

import (
	"iter"

	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
)

// Kind is a sort of identifier.
type Kind string

// The kinds, with their normal forms.
const (
	// Email is in lower case.
	Email Kind = "email"
	// Host is a domain name or an IP address, in lower case and ASCII, with no
	// "www." or port. Every URL gives one, since anyone can vary a path.
	Host Kind = "host"
	// URL is a Host and a path, with no scheme, query, fragment or final slash.
	// A URL with no path gives only its Host.
	URL Kind = "url"
	// Account is an IBAN, a wallet address, or eight or more digits, as in a card,
	// account or phone number. It is in upper case, with no spaces or hyphens.
	Account Kind = "account"
	// Secret is the secret itself. Never store or show it; keep a keyed digest.
	Secret Kind = "secret"
)

// Identifier is a value that names a party, a place or a right. It is comparable.
type Identifier struct {
	Kind  Kind
	Value string // may share memory with the input; clone it to keep it
}

// Key is the same for two identifiers only if they are equal.
func (id Identifier) Key() string { return string(id.Kind) + ":" + id.Value }

// String is for people: it gives the value, except that of a secret.
func (id Identifier) String() string {
	if id.Kind == Secret {
		return "a secret"
	}
	return id.Value
}

// InText yields the identifiers in text, once for each mention. It sees through
// JSON, percent and HTML escapes, invisible characters and full-width letters.
func InText(text string) iter.Seq[Identifier] {
	return func(yield func(Identifier) bool) { inText(text, yield) }
}

// Addresses is InText without the search for secrets.
func Addresses(text string) iter.Seq[Identifier] {
	return func(yield func(Identifier) bool) { scan(plain(text), yield) }
}

// InJSON yields the identifiers in the names, strings and numbers of a document,
// at any depth. Data that is not strict JSON is read as text, so nothing hides in it.
func InJSON(data []byte) iter.Seq[Identifier] {
	return func(yield func(Identifier) bool) {
		if document, err := strictjson.Parse(data); err == nil {
			inValue("", document, yield)
		} else {
			inText(string(data), yield)
		}
	}
}

func inText(text string, yield func(Identifier) bool) bool {
	return scan(plain(text), yield) && secretsIn(text, yield)
}

func inValue(name string, value strictjson.Value, yield func(Identifier) bool) bool {
	switch value.Kind() {
	case strictjson.Object:
		for name, member := range value.Members() {
			if !inText(name, yield) || !inValue(name, member, yield) {
				return false
			}
		}
	case strictjson.Array:
		for item := range value.Items() {
			if !inValue("", item, yield) {
				return false
			}
		}
	case strictjson.String, strictjson.Number:
		text := value.Text()
		if name == "" {
			return inText(text, yield)
		}
		// A name such as "password" is what makes some values a secret.
		return scan(plain(text), yield) && secretsIn(name+": "+text, yield)
	}
	return true
}

func secretsIn(text string, yield func(Identifier) bool) bool {
	for _, match := range secrets.Find(text) {
		if !yield(Identifier{Secret, text[match.Start:match.End]}) {
			return false
		}
	}
	return true
}
