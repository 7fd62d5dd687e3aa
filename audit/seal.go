package audit

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
	"uuid"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// Seal signs events as the entries that follow head, for a log that is kept
// somewhere other than a file. It returns one line for each, without a newline,
// after a KEY_ROTATED line if the signer has rotated since head. The caller stores
// the lines and the new head in one step, and only if head is still the latest.
func Seal(ctx context.Context, signer *did.Signer, head Head, events ...Event) ([][]byte, Head, error) {
	drafts, err := draftEvents(signer, events)
	if err != nil {
		return nil, head, err
	}
	if len(signer.Record().Rotations) < head.Rotations {
		if signer, err = successor(ctx, signer, head); err != nil {
			return nil, head, err
		}
	}
	rotation, err := draftRotation(signer, head)
	if err != nil {
		return nil, head, err
	}
	entries, next := link(signer, head, append(rotation, drafts...))
	if err := sign(ctx, signer, entries); err != nil {
		return nil, head, err
	}
	lines := make([][]byte, len(entries))
	for i, entry := range entries {
		lines[i] = entry.appendTo(make([]byte, 0, entry.length()))
	}
	return lines, next, nil
}

// successor returns signer with the key to which the chain has passed, or a later one.
func successor(ctx context.Context, signer *did.Signer, head Head) (*did.Signer, error) {
	signer, err := signer.Refreshed(ctx)
	if err == nil && len(signer.Record().Rotations) < head.Rotations {
		return nil, ErrRetired
	}
	return signer, err
}

// draft is the text of an entry but for its place in the chain and its signature.
type draft struct{ front, payload, back []byte }

const longestPlace = 160

func draftEvents(signer *did.Signer, events []Event) ([]draft, error) {
	if signer == nil {
		return nil, did.ErrNoProvider
	}
	drafts := make([]draft, len(events))
	for i, event := range events {
		if event.Type == "" || event.Type == EventKeyRotated || event.Type == EventLogRecovered {
			return nil, fmt.Errorf("%w: the type %q is empty or the log's own", ErrEvent, event.Type)
		}
		var err error
		if drafts[i], err = newDraft(signer.DID(), event); err != nil {
			return nil, fmt.Errorf("%w %.64s: %w", ErrEvent, event.Type, err)
		}
	}
	return drafts, nil
}

// draftRotation returns the entry that must come before signer may follow head, if any.
func draftRotation(signer *did.Signer, head Head) ([]draft, error) {
	record := signer.Record()
	if len(record.Rotations) == head.Rotations {
		return nil, nil
	}
	return draftOwn(record.DID, EventKeyRotated, "signing key is now "+record.Key.String(), record)
}

func draftOwn[Payload any](id did.DID, eventType, summary string, payload Payload) ([]draft, error) {
	encoded, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	d, err := newDraft(id, Event{Type: eventType, Summary: summary, Payload: encoded})
	return []draft{d}, err
}

// newDraft writes the members in RFC 8785 order.
func newDraft(id did.DID, event Event) (draft, error) {
	payload, err := exactPayload(event.Payload)
	if err != nil {
		return draft{}, fmt.Errorf("payload: %w", err)
	}
	if event.At.IsZero() {
		event.At = time.Now()
	}
	const fixedText = 384
	text := make([]byte, 0, fixedText+len(event.Type)+len(event.Session)+len(event.Summary))
	text = appendString(text, `{"actorAgentType":`, id.AgentType())
	text = appendString(text, `,"aipVersion":"`+aipVersion+`","entryId":`, uuid.NewV4().String())
	text = appendString(text, `,"eventType":`, event.Type)
	if text, err = event.At.UTC().AppendText(append(text, `,"format":"`+Format+`","issuedAt":"`...)); err != nil {
		return draft{}, err
	}
	text = append(text, `","payload":`...)
	front := len(text)
	text = appendString(text, `,"sessionId":`, event.Session)
	text = appendString(text, `,"signer":`, string(id))
	text = appendString(text, `,"summary":`, event.Summary)
	if len(text)+len(payload)+longestPlace+signatureLength > strictjson.MaxSize {
		return draft{}, strictjson.ErrTooLarge
	}
	return draft{text[:front], payload, text[front:]}, nil
}

func exactPayload(payload []byte) ([]byte, error) {
	if len(payload) == 0 {
		return []byte("{}"), nil
	}
	// The entry adds a level, and must itself stay within the limit on depth.
	if bytes.Count(payload, []byte("["))+bytes.Count(payload, []byte("{")) >= strictjson.MaxDepth {
		if err := strictjson.Validate(slices.Concat([]byte("["), payload, []byte("]"))); err != nil {
			return nil, err
		}
	}
	return strictjson.Exact(payload)
}

func appendString(text []byte, lead, value string) []byte {
	text, _ = jsontext.AppendQuote(append(text, lead...), value) // invalid UTF-8 becomes U+FFFD
	return text
}

// linked is a draft that has its place in a chain.
type linked struct {
	draft
	place     []byte
	hash      Hash
	signature []byte
}

// link chains drafts to head. No hash covers a signature, so signing can follow in any order.
func link(signer *did.Signer, head Head, drafts []draft) ([]*linked, Head) {
	entries := make([]*linked, len(drafts))
	for i, d := range drafts {
		place := append(make([]byte, 0, longestPlace), `,"previousHash":`...)
		if head.Size == 0 {
			place = append(place, "null"...)
		} else {
			place = append(hex.AppendEncode(append(place, '"'), head.Hash[:]), '"')
		}
		head.Size, head.Rotations = head.Size+1, len(signer.Record().Rotations)
		place = strconv.AppendInt(append(place, `,"rotations":`...), int64(head.Rotations), 10)
		place = strconv.AppendInt(append(place, `,"sequence":`...), head.Size, 10)
		head.Hash = hashEntry(d.front, d.payload, place, d.back)
		entries[i] = &linked{draft: d, place: place, hash: head.Hash}
	}
	return entries, head
}

func sign(ctx context.Context, signer *did.Signer, entries []*linked) error {
	var failure atomic.Pointer[error]
	inParallel(len(entries), 4, func(from, to int) {
		for _, entry := range entries[from:to] {
			signature, err := signer.Sign(ctx, signedMessage(entry.hash))
			if err != nil {
				failure.Store(new(err))
				return
			}
			entry.signature = signature
		}
	})
	if err := failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (e *linked) length() int {
	return len(e.front) + len(e.payload) + len(e.place) + len(e.back) + signatureLength
}

func (e *linked) appendTo(text []byte) []byte {
	text = append(append(append(append(text, e.front...), e.payload...), e.place...), e.back...)
	text = base64.RawURLEncoding.AppendEncode(append(text, signatureStart...), e.signature)
	return append(text, signatureEnd...)
}

// inParallel does the work for 0 to n, in steps, on all cores.
func inParallel(n, step int, work func(from, to int)) {
	if n <= step {
		work(0, n)
		return
	}
	var taken atomic.Int64
	worker := func() {
		for {
			from := int(taken.Add(int64(step))) - step
			if from >= n {
				return
			}
			work(from, min(from+step, n))
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0)-1, (n-1)/step) {
		others.Go(worker)
	}
	worker()
	others.Wait()
}
