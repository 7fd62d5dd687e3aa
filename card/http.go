package card

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/ambit/ambit/internal/strictjson"
)

// Where and as what the protocol's documents are published.
const (
	WellKnownPath   = "/.well-known/alignment-card.json"
	RevocationsPath = "/.well-known/alignment-card-revocations.json"
	MediaType       = "application/aap-alignment-card+json"
	TraceMediaType  = "application/aap-trace+json"
)

// Handler publishes a valid card at WellKnownPath and, unless it is nil, a list
// from [Revocations.Sign] at RevocationsPath.
func Handler(c *Card, revocations []byte) (http.Handler, error) {
	data, err := json.Marshal(c)
	if err != nil {
		return nil, err
	}
	if err := Validate(data); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET "+WellKnownPath, publish(MediaType, data))
	if revocations != nil {
		mux.Handle("GET "+RevocationsPath, publish("application/json", bytes.Clone(revocations)))
	}
	return mux, nil
}

func publish(mediaType string, data []byte) http.HandlerFunc {
	tag := fmt.Sprintf(`"%x"`, sha256.Sum256(data))
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("ETag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// TraceSource yields the JSON of an agent's traces, oldest first.
type TraceSource func(ctx context.Context) iter.Seq2[jsontext.Value, error]

// BearerToken authorizes requests that carry a token. An empty token authorizes none.
func BearerToken(token string) func(*http.Request) bool {
	want := sha256.Sum256([]byte(token))
	return func(r *http.Request) bool {
		scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		got := sha256.Sum256([]byte(sent))
		return token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
	}
}

// TracesHandler serves a queryable card's traces to authorized callers; mount it
// at the card's query_endpoint.
//
// A GET answers {"traces": [...], "next": ID}, filtered by session_id, from and to
// (RFC 3339), with at most limit traces (100, up to 1000). If there is a "next",
// pass it as after. With trace_id it answers that one trace, as TraceMediaType.
func TracesHandler(c *Card, traces TraceSource, authorized func(*http.Request) bool) (http.Handler, error) {
	if !c.Audit.Queryable {
		return nil, errors.New("the card does not say that its traces are queryable")
	}
	if traces == nil || authorized == nil {
		return nil, errors.New("serving traces needs a source and a way to authorize callers")
	}
	cardID, mux := c.ID, http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if !authorized(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "traces are for authorized callers", http.StatusUnauthorized)
		} else if q, err := parseQuery(cardID, r.URL.Query()); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			q.serve(w, traces(r.Context()))
		}
	})
	return mux, nil
}

type query struct {
	cardID, traceID, sessionID, after string
	from, to                          time.Time
	limit                             int
}

type page struct {
	Traces []jsontext.Value `json:"traces"`
	Next   string           `json:"next,omitempty"`
}

func parseQuery(cardID string, values url.Values) (q query, err error) {
	q = query{cardID: cardID, traceID: values.Get("trace_id"), sessionID: values.Get("session_id"), after: values.Get("after"), limit: 100}
	for name, bound := range map[string]*time.Time{"from": &q.from, "to": &q.to} {
		if values.Has(name) && bound.UnmarshalText([]byte(values.Get(name))) != nil {
			return q, fmt.Errorf("%s: want an RFC 3339 time", name)
		}
	}
	if values.Has("limit") {
		if q.limit, err = strconv.Atoi(values.Get("limit")); err != nil || q.limit < 1 || q.limit > 1000 {
			return q, errors.New("limit: want a number from 1 to 1000")
		}
	}
	return q, nil
}

func (q query) serve(w http.ResponseWriter, traces iter.Seq2[jsontext.Value, error]) {
	switch found, err := q.run(traces); {
	case err != nil:
		http.Error(w, "the traces could not be read", http.StatusInternalServerError)
	case q.traceID == "":
		w.Header().Set("Content-Type", "application/json")
		_ = json.MarshalWrite(w, found) // only a caller that has gone can fail it
	case len(found.Traces) == 0:
		http.Error(w, "no such trace", http.StatusNotFound)
	default:
		w.Header().Set("Content-Type", TraceMediaType)
		_, _ = w.Write(found.Traces[0])
	}
}

func (q query) run(traces iter.Seq2[jsontext.Value, error]) (found page, err error) {
	skipping, last := q.after != "", ""
	for data, err := range traces {
		var t struct {
			ID        string    `json:"trace_id"`
			CardID    string    `json:"card_id"`
			Timestamp time.Time `json:"timestamp"`
			Context   Fields    `json:"context"`
		}
		if err == nil {
			err = strictjson.Unmarshal(data, &t, json.WithUnmarshalers(json.UnmarshalFromFunc(decodeTime)))
		}
		switch {
		case err != nil:
			return page{}, err
		case skipping:
			skipping = t.ID != q.after
		case t.CardID != q.cardID, q.traceID != "" && t.ID != q.traceID, q.sessionID != "" && t.Context.Text("session_id") != q.sessionID:
		case t.Timestamp.Before(q.from), !q.to.IsZero() && t.Timestamp.After(q.to):
		case len(found.Traces) == q.limit:
			found.Next = last
			return found, nil
		default:
			found.Traces, last = append(found.Traces, data.Clone()), t.ID
		}
	}
	return found, nil
}
