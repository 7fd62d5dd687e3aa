package guard

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/jsontext"
	"errors"
	"strings"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/safetext"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

const (
	keyedPrefix = "hmac:"
	longestName = 1024 // of a resource, action, session or principal in the log
)

// evidence is a call as the log may hold it.
type evidence struct {
	resource, action string
	arguments        jsontext.Value
	redacted         bool
	digest           string
}

// actionDigest is the digest in the form that approvals carry.
func (e evidence) actionDigest() string { return strings.TrimPrefix(e.digest, keyedPrefix) }

// describe redacts a call and digests it.
func (g *Guard) describe(ctx context.Context, a *Admission) (err error) {
	e := evidence{resource: loggable(a.Call.Resource), action: loggable(a.Call.Action)}
	covered := a.Request.Canonical()
	if !a.Request.Input.IsZero() {
		e.arguments, e.redacted = secrets.RedactJSON(strictjson.MemberOf(covered, "input")) // in the log's order already
	} else if len(a.Call.Arguments) > 0 && a.Call.Arguments.Kind() != 'n' {
		covered, e.redacted = append(covered, a.Call.Arguments...), true // unreadable, so not safe to log
	}
	if e.redacted = e.redacted || e.resource != a.Call.Resource || e.action != a.Call.Action; e.redacted {
		e.digest, err = g.keyedDigest(ctx, covered)
	} else {
		e.digest = plainDigest(covered)
	}
	a.evidence = e
	return err
}

func (g *Guard) logDecision(ctx context.Context, a *Admission, kind string) error {
	contract, err := g.recordContract(ctx, a.grant)
	if err != nil {
		return err
	}
	e := a.evidence
	record := audit.CallDecided{
		CallID: loggable(a.Call.ID), AgentID: a.Request.AgentID, Principal: loggable(a.Call.Principal),
		Resource: e.resource, Action: e.action, Arguments: e.arguments, Digest: e.digest, Redacted: e.redacted,
		Decision: a.Decision.String(), Reasons: make([]string, len(a.Reasons)), Observed: a.Observed,
		Contract: contract, ContractID: a.grant.ID(), ApprovalID: a.ApprovalID, ApprovedBy: a.ApprovedBy,
	}
	for i, reason := range a.Reasons {
		record.Reasons[i] = secrets.Redact(reason)
	}
	if a.Rule != nil {
		record.Rule = a.Rule.String()
	}
	events := make([]audit.Event, 1)
	for _, watcher := range g.watchers {
		if watcher.Decided != nil {
			more, err := watcher.Decided(ctx, a, &record)
			if err != nil {
				return err
			}
			events = append(events, more...)
		}
	}
	if events[0], err = newEvent(kind, loggable(a.Call.Session), record.Decision+" "+e.resource+":"+e.action, a.At, &record); err != nil {
		return err
	}
	return g.log.Append(ctx, events...)
}

func loggable(name string) string {
	return strings.ToValidUTF8(safetext.Shorten(secrets.Redact(name), longestName), "\ufffd")
}

func plainDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// keyedDigest stands for data that the log does not hold. Its key stays in the
// store, so a reader of the log cannot test guesses at the data.
func (g *Guard) keyedDigest(ctx context.Context, data []byte) (string, error) {
	key, err := g.digestKey.get(func() ([]byte, error) { return g.loadDigestKey(ctx) })
	if err != nil {
		return "", err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write(data)
	return keyedPrefix + hex.EncodeToString(mac.Sum(nil)), nil
}

func (g *Guard) loadDigestKey(ctx context.Context) ([]byte, error) {
	name := store.Key{Space: "guard/1", Name: "digest-key"}
	for {
		records, err := g.store.Get(ctx, g.now(), name)
		if err != nil {
			return nil, err
		}
		if len(records) > 0 {
			return records[0].Value, nil
		}
		fresh := []byte(rand.Text() + rand.Text())
		if err := g.store.Commit(ctx, g.now(), store.Swap{Key: name, Value: fresh}); !errors.Is(err, store.ErrConflict) {
			return fresh, err
		}
	}
}
