package control

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// call is one request on its way through a handler.
type call struct {
	*Server
	Principal
	ctx     context.Context
	request *http.Request
	body    []byte

	// These are new for each attempt.
	attempt int
	now     time.Time
	draft   *draft
	state   *authority.State
}

type reply struct {
	status      int
	contentType string // JSON, if empty
	body        []byte
	stream      func(io.Writer) error // in place of body
	decision    string
}

func respond[T any](status int, body T) (reply, error) {
	data, err := json.Marshal(body)
	return reply{status: status, body: data}, err
}

func (s *Server) serve(r route, w http.ResponseWriter, request *http.Request) {
	start := time.Now()
	c := &call{Server: s, request: request}
	answer, err := c.run(r, w)
	refusal := &Error{}
	if err != nil {
		refusal = c.explain(err)
		answer, _ = respond(refusal.Status, refusal)
	}
	if s.observe != nil {
		defer func() {
			s.observe(Observation{r.pattern, answer.status, refusal.Code, answer.decision, c.Principal, time.Since(start)})
		}()
	}
	c.write(w, answer)
}

// explain keeps every fault that is not the caller's own from the caller.
func (c *call) explain(err error) *Error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	if c.request.Context().Err() == nil {
		c.logger.Error("request failed", "route", c.request.Pattern, "tenant", c.Tenant, "error", secrets.Redact(err.Error()))
	}
	return &Error{Status: http.StatusServiceUnavailable, Code: "unavailable"}
}

func (c *call) write(w http.ResponseWriter, answer reply) {
	w.Header().Set("Content-Type", cmp.Or(answer.contentType, "application/json"))
	if answer.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	// A server's own deadline may have passed while a long log was read.
	out := patientWriter{w}
	out.extend()
	w.WriteHeader(answer.status)
	if answer.stream == nil {
		_, _ = w.Write(answer.body)
	} else if err := answer.stream(out); err != nil {
		_ = c.explain(err)          // too late to tell the caller, but it is logged
		panic(http.ErrAbortHandler) // so that no client takes a part for the whole
	}
}

// patientWriter lets a reply take any time, as long as the client keeps reading.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) extend() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(time.Minute))
}

func (w patientWriter) Write(data []byte) (int, error) {
	w.extend()
	return w.ResponseWriter.Write(data)
}

// run repeats the handler for as long as others change what it read before it commits.
func (c *call) run(r route, w http.ResponseWriter) (_ reply, err error) {
	if !r.public {
		if err := c.authorize(r.roles); err != nil {
			return reply{}, err
		}
		if c.body, err = readBody(w, c.request); err != nil {
			return reply{}, err
		}
	}
	var cancel context.CancelFunc
	c.ctx, cancel = context.WithTimeout(c.request.Context(), requestTimeout)
	defer cancel()
	for ; ; c.attempt++ {
		c.now, c.draft = authority.InstantOf(c.clock()).Time, &draft{DataStore: c.store}
		c.state = authority.NewState(c.draft, c.Tenant)
		if answer, err := r.handle(c); !errors.Is(err, store.ErrConflict) {
			return answer, err
		}
	}
}

func (c *call) authorize(roles []Role) error {
	scheme, token, _ := strings.Cut(c.request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); token == "" || !strings.EqualFold(scheme, "Bearer") {
		return unauthorized("missing_bearer_token")
	}
	principal, err := c.authenticator.Authenticate(c.request.Context(), token, c.clock())
	if err != nil {
		return err
	}
	if !isName(principal.Tenant) || !isName(principal.Subject) { // "" is the guards' scope
		return unauthorized("jwt_claims_invalid")
	}
	if c.Principal = principal; roles != nil && !c.hasAny(roles) {
		return forbidden("forbidden")
	}
	return nil
}

func readBody(w http.ResponseWriter, request *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, request.Body, largestBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, &Error{Status: http.StatusRequestEntityTooLarge, Code: "request_too_large"}
	}
	if err != nil {
		return nil, badRequest("invalid_json")
	}
	return bytes.TrimPrefix(body, []byte("\ufeff")), nil
}

// object returns the body, which must be a JSON object.
func (c *call) object() (strictjson.Value, error) {
	body, err := strictjson.Parse(c.body)
	switch {
	case err != nil:
		return body, badRequest("invalid_json").because(err)
	case body.Kind() != strictjson.Object:
		return body, badRequest("invalid_json").because(errors.New("want an object"))
	case nestsTooDeep(c.body):
		return body, badRequest("invalid_json").because(errors.New("nested deeper than the limit of 64 levels"))
	}
	return body, nil
}

// nestsTooDeep leaves half of the reader's depth for the pages and log entries
// that will hold a body.
func nestsTooDeep(body []byte) bool {
	const half = strictjson.MaxDepth / 2
	return bytes.Count(body, []byte("["))+bytes.Count(body, []byte("{")) > half &&
		strictjson.Validate(slices.Concat(bytes.Repeat([]byte("["), half), body, bytes.Repeat([]byte("]"), half))) != nil
}

// decode reads the body as a T, and refuses one of another shape with code.
func (c *call) decode[T any](code string, options ...json.Options) (body T, err error) {
	if _, err := c.object(); err != nil {
		return body, err
	}
	if err := strictjson.Unmarshal(c.body, &body, options...); err != nil {
		return body, badRequest(code).because(err)
	}
	return body, nil
}

// commit makes the draft, more ops and events durable together. A
// *store.Refusal counts from the first of more.
func (c *call) commit(more []store.Op, events ...audit.Event) error {
	err := c.journalOf(c.Tenant).commit(c.ctx, slices.Concat(c.draft.ops, more), events)
	if refusal, ok := errors.AsType[*store.Refusal](err); ok {
		refusal.Op -= len(c.draft.ops)
	}
	return err
}
