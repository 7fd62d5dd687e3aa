// Package control is a control plane for many tenants and machines: one place
// for policies, contracts, approvals, budgets and evidence. It speaks Agent
// Authority's HTTP protocol, and decides through package authority.
//
// A [Server] is an http.Handler over any store.DataStore, and any number of
// replicas may share one store. Each change is committed together with its entry
// in the tenant's signed log, before the caller hears of it. A [Client] calls one,
// and [OpenAPI] describes it.
package control

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/store"
)

// Config is what a Server needs. The first three are required.
type Config struct {
	Store         store.DataStore
	Authenticator Authenticator
	// Signer signs the logs and approvals. Replicas with one signer keep one log
	// for each tenant; otherwise a tenant has a log for each signer.
	Signer *did.Signer

	Now     func() time.Time  // by default, time.Now
	Logger  *slog.Logger      // told the cause of each 5xx; by default, nobody is
	Observe func(Observation) // called after each request, for metrics and access logs
}

// Observation describes an answered request. It holds nothing of the body.
type Observation struct {
	Route     string // such as "POST /v1/check"; "/" if none matched
	Status    int
	Code      string    // of an error
	Decision  string    // of a check
	Principal Principal // zero without a valid token
	Duration  time.Duration
}

// Server is the control plane's http.Handler.
type Server struct {
	store         store.DataStore
	authenticator Authenticator
	signer        *did.Signer
	clock         func() time.Time
	logger        *slog.Logger
	observe       func(Observation)

	settings settings
	mux      *http.ServeMux
	grants   *cache[store.Key, *grant]
	journals sync.Map // by tenant
}

const (
	largestBody    = 256 << 10
	requestTimeout = 10 * time.Second
	grantBytesKept = 16 << 20
)

// New returns a server, after making sure that it can read the store's state.
func New(ctx context.Context, config Config) (*Server, error) {
	if config.Store == nil || config.Authenticator == nil {
		return nil, errors.New("a control plane needs a store and an authenticator")
	}
	if config.Signer == nil {
		return nil, did.ErrNoProvider
	}
	s := &Server{
		store: config.Store, authenticator: config.Authenticator, signer: config.Signer, clock: config.Now,
		logger: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)), observe: config.Observe,
		mux: http.NewServeMux(), grants: newCache[store.Key, *grant](grantBytesKept),
	}
	if s.clock == nil {
		s.clock = time.Now
	}
	var err error
	if s.settings, err = loadSettings(ctx, s.store, s.clock()); err != nil {
		return nil, err
	}
	for _, r := range routes() {
		s.mux.HandleFunc(r.pattern, func(w http.ResponseWriter, request *http.Request) { s.serve(r, w, request) })
	}
	return s, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "no-referrer")
	if r.Method == http.MethodOptions {
		w.WriteHeader(http.StatusNoContent)
		return
	}
	s.mux.ServeHTTP(w, r)
}

type route struct {
	pattern string
	handle  func(*call) (reply, error)
	roles   []Role // any one will do; none for any valid token
	public  bool
}

func routes() []route {
	readers := []Role{Auditor, SecurityAdmin}
	return []route{
		{pattern: "GET /healthz", handle: (*call).health, public: true},
		{pattern: "GET /readyz", handle: (*call).readiness, public: true},
		{pattern: "GET /openapi.json", handle: (*call).openAPI, public: true},

		{pattern: "POST /v1/policies", handle: (*call).createPolicy, roles: []Role{PolicyAdmin}},
		{pattern: "POST /v1/policies/{id}/activate", handle: (*call).activatePolicy, roles: []Role{PolicyAdmin}},
		{pattern: "GET /v1/policies", handle: (*call).listPolicies, roles: append([]Role{PolicyAdmin, ContractAdmin}, readers...)},
		{pattern: "POST /v1/contracts", handle: (*call).issueContract, roles: []Role{ContractAdmin}},
		{pattern: "GET /v1/contracts", handle: (*call).listContracts, roles: append([]Role{ContractAdmin}, readers...)},
		{pattern: "POST /v1/revocations/contract", handle: (*call).revokeContract, roles: []Role{SecurityAdmin}},

		{pattern: "POST /v1/check", handle: (*call).check},
		{pattern: "GET /v1/approvals", handle: (*call).listApprovals, roles: []Role{Approver}},
		{pattern: "GET /v1/approvals/{id}", handle: (*call).showApproval},
		{pattern: "POST /v1/approvals/{id}/decide", handle: (*call).decideApproval, roles: []Role{Approver}},
		{pattern: "POST /v1/approvals/{id}/consume", handle: (*call).consumeApproval},
		{pattern: "POST /v1/receipts", handle: (*call).storeReceipt},
		{pattern: "GET /v1/receipts/{id}", handle: (*call).showReceipt},

		{pattern: "GET /v1/events", handle: (*call).listEvents, roles: readers},
		{pattern: "GET /v1/events/{id}", handle: (*call).showEvent, roles: readers},
		{pattern: "GET /v1/logs", handle: (*call).listLogs, roles: readers},
		{pattern: "GET /v1/log", handle: (*call).exportLog, roles: readers},
		{pattern: "GET /v1/log/checkpoint", handle: (*call).signCheckpoint, roles: readers},

		{pattern: "/", handle: func(*call) (reply, error) { return reply{}, notFound("not_found") }},
	}
}

func (c *call) health() (reply, error) {
	return respond(http.StatusOK, struct {
		OK bool `json:"ok"`
	}{true})
}

// readiness makes an empty commit, which goes the way that every decision must.
func (c *call) readiness() (reply, error) {
	var state struct {
		OK      bool `json:"ok"`
		Durable bool `json:"durable"`
	}
	_, volatile := c.store.(*store.Memory)
	err := c.store.Commit(c.ctx, c.now)
	if err != nil {
		c.logger.ErrorContext(c.ctx, "not ready", "error", err)
	}
	if state.Durable, state.OK = !volatile, !volatile && err == nil; !state.OK {
		return respond(http.StatusServiceUnavailable, state)
	}
	return respond(http.StatusOK, state)
}
