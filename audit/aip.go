package audit

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// readAIP fills e from an entry that has the member names of AIP 1.1.0 or 1.0.1.
func (e *Entry) readAIP(value strictjson.Value) error {
	renamed := map[string]string{"auditId": "entryId", "timestamp": "issuedAt", "previousEntryHash": "previousHash"}
	members := map[string]strictjson.Value{}
	for name, member := range value.Members() {
		if current, ok := renamed[name]; ok {
			name = current
		}
		if _, twice := members[name]; twice {
			return fmt.Errorf("%w: it has %s under both its 1.0.1 and its 1.1.0 name", ErrFormat, name)
		}
		members[name] = member
	}
	text := func(name string) string {
		if members[name].Kind() != strictjson.String {
			return ""
		}
		return members[name].Text()
	}
	e.ID, e.AIPVersion, e.Type, e.Session = text("entryId"), text("aipVersion"), text("eventType"), text("sessionId")
	e.Summary, e.Signature, e.Payload = text("summary"), text("signature"), jsontext.Value(members["payload"].Raw())
	if e.Signer, e.AgentType = did.DID(text("actorDID")), text("actorAgentType"); e.AgentType == "" {
		e.AgentType = e.Signer.AgentType()
	}
	if e.ID == "" || e.At.UnmarshalText([]byte(text("issuedAt"))) != nil {
		return fmt.Errorf("%w: an entry needs an entryId and an issuedAt, or an auditId and a timestamp", ErrFormat)
	}
	if kind := members["previousHash"].Kind(); kind == strictjson.Null || kind == strictjson.Absent {
		return nil
	}
	e.PreviousHash = new(Hash)
	return e.PreviousHash.UnmarshalText([]byte(strings.TrimPrefix(text("previousHash"), "sha256:")))
}

// VerifyChain checks that each entry of an AIP log, with the member names of 1.1.0
// or 1.0.1, names the hash of the one before, and returns how many there are. It
// checks no signature, so it finds damage but not forgery: for Ambit's own logs,
// use Verify.
//
// AIP does not publish which bytes are hashed. The first link may use any of these,
// and the rest must then use the same: this package's hash; or the SHA-256 of the
// line, or of its canonical form with or without the signature.
func VerifyChain(ctx context.Context, r io.Reader) (int64, error) {
	rules := []func(line []byte) Hash{
		func(line []byte) Hash { text := unsigned(line); return hashEntry(text[:max(len(text)-1, 0)]) },
		func(line []byte) Hash { return sha256.Sum256(line) },
		func(line []byte) Hash { text, _ := strictjson.Exact(line); return sha256.Sum256(text) },
		func(line []byte) Hash { return sha256.Sum256(unsigned(line)) },
	}
	var count int64
	var previous []byte
	for entry, err := range Entries(r) {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return count, err
		}
		if count > 0 || entry.PreviousHash != nil {
			rules = slices.DeleteFunc(rules, func(rule func([]byte) Hash) bool {
				return count == 0 || entry.PreviousHash == nil || rule(previous) != *entry.PreviousHash
			})
		}
		if len(rules) == 0 {
			return count, fmt.Errorf("entry %d (%.64q): %w: it does not name the hash of the entry before it", count+1, entry.ID, ErrAltered)
		}
		count, previous = count+1, entry.Line
	}
	return count, nil
}

// unsigned is the canonical form, without its signature, of a line that has parsed as an entry.
func unsigned(line []byte) []byte {
	var members map[string]jsontext.Value
	_ = strictjson.Unmarshal(line, &members)
	delete(members, "signature")
	text, _ := json.Marshal(members)
	text, _ = strictjson.Exact(text)
	return text
}
