// Package mailaddr reads lists of e-mail addresses on which all mailers agree.
package mailaddr

import (
	"errors"
	"net/mail"
	"strings"
	"unicode"

	"github.com/ambit/ambit/internal/weburl"
)

// Address is one recipient, in lower case, with its domain in ASCII.
type Address struct{ Local, Domain string }

// ErrAmbiguous refuses a text that is no list of addresses, or that mailers read differently.
var ErrAmbiguous = errors.New("it is not a plain list of addresses, separated by commas")

// longestWithNames bounds a list that has display names, which cost more to read.
const longestWithNames = 1 << 20

// AppendList appends every recipient in a header's value, such as "Ann <a@example.com>, b@example.com".
func AppendList(list []Address, text string) ([]Address, error) {
	if strings.ContainsAny(text, `<"(:`) {
		return appendNamed(list, text)
	}
	for entry := range strings.SplitSeq(strings.TrimRight(text, ", "), ",") {
		address, err := parse(strings.Trim(entry, " "))
		if err != nil {
			return list, err
		}
		list = append(list, address)
	}
	return list, nil
}

func appendNamed(list []Address, text string) ([]Address, error) {
	if len(text) > longestWithNames || strings.ContainsFunc(text, breaksLine) || strings.Contains(text, `\`) {
		return list, ErrAmbiguous
	}
	parsed, err := mail.ParseAddressList(text)
	if err != nil || len(parsed) == 0 {
		return list, ErrAmbiguous
	}
	// A laxer mailer takes any @, in a name or a comment too, for a recipient.
	unexplained := strings.Count(text, "@")
	for _, entry := range parsed {
		address, err := parse(entry.Address)
		echoes := strings.EqualFold(entry.Name, entry.Address) && !strings.Contains(text, "=?")
		if err != nil || !echoes && (strings.ContainsAny(entry.Name, "@<>") || strings.ContainsFunc(entry.Name, breaksLine)) {
			return list, ErrAmbiguous
		}
		if unexplained--; echoes {
			unexplained--
		}
		list = append(list, address)
	}
	if unexplained != 0 {
		return list, ErrAmbiguous
	}
	return list, nil
}

func breaksLine(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }

// parse takes no quoted local part, and none that some mailer relays or runs: a%b, a!b, |b, /b.
func parse(text string) (Address, error) {
	local, domain, _ := strings.Cut(text, "@")
	if local == "" || local[0] == '-' || strings.HasPrefix(domain, "[") || strings.ContainsFunc(local, isUnusual) {
		return Address{}, ErrAmbiguous
	}
	domain, err := weburl.Host(domain)
	if err != nil {
		return Address{}, ErrAmbiguous
	}
	return Address{strings.ToLower(local), domain}, nil
}

func isUnusual(r rune) bool {
	if r > unicode.MaxASCII {
		return !unicode.IsLetter(r) || unicode.ToLower(r) <= unicode.MaxASCII
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".+-_'=#&~", r)
}

// Mailbox is the local part without a +tag or dots, which many servers ignore.
func (a Address) Mailbox() string {
	local, _, _ := strings.Cut(a.Local, "+")
	return strings.ReplaceAll(local, ".", "")
}

// Pattern is one address or, with no Local, a domain, which may start with "*.".
type Pattern Address

// ParsePattern reads "a@example.com", "@example.com" or "@*.example.com".
func ParsePattern(text string) (Pattern, error) {
	address, err := parse(text)
	if domain, ok := strings.CutPrefix(text, "@"); ok {
		name, wild := strings.CutPrefix(domain, "*.")
		if address.Domain, err = weburl.Host(name); wild {
			address.Domain = "*." + address.Domain
		}
	}
	if err != nil {
		return Pattern{}, errors.New(`want an address, or a domain as in "@example.com"`)
	}
	return Pattern(address), nil
}

// Surely reports whether a is the address, or in the domain.
func (p Pattern) Surely(a Address) bool {
	return (p.Local == "" || p.Local == a.Local) && weburl.HostMatches(p.Domain, a.Domain)
}

// May is Surely for any spelling of the same Mailbox.
func (p Pattern) May(a Address) bool {
	return weburl.HostMatches(p.Domain, a.Domain) && (p.Local == "" || Address(p).Mailbox() == a.Mailbox())
}
