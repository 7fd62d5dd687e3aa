package control

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"time"
	"uuid"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/store"
)

// Event is a decision on one request. Only an Allow lets the tool run.
type Event struct {
	EventID       string             `json:"eventId"`
	CorrelationID string             `json:"correlationId"`
	TenantID      string             `json:"tenantId"`
	ContractID    string             `json:"contractId"`
	PolicyID      string             `json:"policyId"`
	PolicyVersion int64              `json:"policyVersion"`
	ActionDigest  string             `json:"actionDigest"`
	Request       authority.Request  `json:"request"`
	Decision      authority.Decision `json:"decision"`
	Reasons       []string           `json:"reasons"`
	CreatedAt     authority.Instant  `json:"createdAt"`

	// Redacted marks a stored event from which a secret was removed. Its digest
	// is keyed, and starts "hmac:". The reply to a check is never redacted.
	Redacted bool `json:"redacted,omitzero"`

	ApprovalID      string                     `json:"approvalId,omitempty"` // of an Ask, and of the decision on its use
	ApprovalRequest *authority.ApprovalRequest `json:"approvalRequest,omitzero"`
}

// Check asks for a decision. A nonce is good once in its tenant, and is
// remembered until after its contract has expired.
type Check struct {
	ContractID    string
	Request       authority.Request
	Nonce         string // 16 to 256 characters; a Client makes one if it is empty
	CorrelationID string // optional
}

func (c *call) check() (reply, error) {
	body, err := c.object()
	if err != nil {
		return reply{}, err
	}
	check, err := parseCheck(body)
	if err != nil {
		return reply{}, err
	}
	g, err := c.grant(check.ContractID)
	if err != nil {
		return reply{}, err
	}
	ruling, err := c.rule(g, check.Request)
	if err != nil {
		return reply{}, err
	}
	event, err := c.record(g, check, ruling)
	if err != nil {
		return reply{}, err
	}
	answer, err := respond(http.StatusOK, event)
	answer.decision = event.Decision.String()
	return answer, err
}

// rule decides the caller's own request under a contract that stands.
func (c *call) rule(g *grant, request authority.Request) (authority.Ruling, error) {
	switch {
	case request.AgentID != g.Holder() || c.Subject != g.Holder():
		return authority.Ruling{}, cmp.Or[error](c.standing(g), forbidden("agent_contract_mismatch"))
	case c.now.After(g.Contract.ExpiresAt):
		return authority.Ruling{}, cmp.Or[error](c.standing(g), badRequest("contract_expired"))
	}
	c.draft.blind = c.attempt == 0 && !g.seenRevoked.Load()
	ruling, err := c.state.Check(c.ctx, g.Grant, request, c.now)
	if c.draft.blind = false; err == nil && ruling.Revoked {
		g.seenRevoked.Store(true)
		err = notFound("contract_not_found")
	}
	return ruling, err
}

// record commits a decision with its nonce and its costs. If the store refuses
// one of those, it commits a denial instead.
func (c *call) record(g *grant, check Check, ruling authority.Ruling) (Event, error) {
	event := Event{
		EventID: newEventID(), CorrelationID: check.CorrelationID, TenantID: c.Tenant,
		ContractID: g.ID(), PolicyID: g.PolicyID, PolicyVersion: g.PolicyVersion,
		ActionDigest: check.Request.Digest(), Request: check.Request, CreatedAt: authority.InstantOf(c.now),
	}
	if event.CorrelationID == "" {
		event.CorrelationID = authority.NewID("corr")
	}
	kept, err := c.redact(event)
	if err != nil {
		return Event{}, err
	}
	digest := sha256.Sum256([]byte(check.Nonce))
	nonce, reads := []store.Op{store.Spend{Key: nonces.key(c.Tenant, hex.EncodeToString(digest[:])), Expires: g.nonceExpiry(c.now)}}, len(c.draft.ops)
	for {
		decided, err := c.commitDecision(g, kept, check.Request, ruling, nonce)
		refusal, refused := errors.AsType[*store.Refusal](err)
		switch {
		case !refused || errors.Is(err, store.ErrConflict):
			return event.decidedAs(decided), err
		case refusal.Op < len(nonce):
			ruling, nonce = authority.Ruling{}, nil
			ruling.Restrict(authority.Deny, "The nonce has been used before; send each request with a new one.")
		default:
			refusal.Op -= len(nonce)
			ruling = ruling.Refused(refusal)
		}
		c.draft.ops = c.draft.ops[:reads]
	}
}

// nonceExpiry is when a nonce spent now may be forgotten: a replay names this
// contract, which every replica then refuses as expired. Adding the contract's
// age lets its nonces go at the rate at which they came, not in one long sweep.
func (g *grant) nonceExpiry(now time.Time) time.Time {
	const clockSkew = 24 * time.Hour
	return g.Contract.ExpiresAt.Add(clockSkew).Add(max(0, now.Sub(g.Contract.CreatedAt)))
}

func (c *call) commitDecision(g *grant, event Event, request authority.Request, ruling authority.Ruling, ops []store.Op) (Event, error) {
	event.Decision, event.Reasons = ruling.Decision, ruling.Reasons()
	switch ruling.Decision {
	case authority.Allow:
		ops = append(ops, ruling.Ops()...)
	case authority.Ask: // its limits are charged when the approval is used
		if err := c.ask(g, &event, request); err != nil {
			return event, err
		}
	}
	return event, c.commitEvent(ops, event, g, ruling, "")
}

// newEventID rises with time, which orders the lists of events and approvals.
func newEventID() string { return "event_" + uuid.NewV7().String() }

// commitEvent commits ops with an event and its entry in the log.
func (c *call) commitEvent(ops []store.Op, event Event, g *grant, ruling authority.Ruling, approvedBy string) error {
	ops = append(ops, store.Put{Key: events.key(c.Tenant, event.EventID), Value: encode(event)})
	return c.commit(ops, c.decision(event, g, ruleOf(ruling), approvedBy))
}

func ruleOf(ruling authority.Ruling) string {
	if ruling.Rule == nil {
		return ""
	}
	return ruling.Rule.String()
}

// decidedAs gives the caller's own, unredacted event the outcome of the stored one.
func (e Event) decidedAs(kept Event) Event {
	e.Decision, e.Reasons, e.ApprovalID = kept.Decision, kept.Reasons, kept.ApprovalID
	if kept.ApprovalRequest != nil {
		e.ApprovalRequest = new(*kept.ApprovalRequest)
		e.ApprovalRequest.ActionDigest = e.ActionDigest
	}
	return e
}

// redact returns an event as it may be stored.
func (c *call) redact(event Event) (_ Event, err error) {
	given := event.Request
	event.CorrelationID = secrets.Redact(event.CorrelationID)
	event.Request.Resource, event.Request.Action = secrets.Redact(given.Resource), secrets.Redact(given.Action)
	event.Redacted = event.Request.Resource != given.Resource || event.Request.Action != given.Action
	if !given.Input.IsZero() {
		if input, changed := secrets.RedactJSON(given.Input.JSON()); changed {
			event.Redacted = true
			event.Request.Input, err = authority.ParseArguments(input)
		}
	}
	if event.Redacted {
		event.ActionDigest = c.settings.keyed(event.ActionDigest)
	}
	return event, err
}

// isDigest reports whether a caller's digest, plain or keyed, is a stored one.
func (c *call) isDigest(given, kept string) bool {
	return given == kept || c.settings.keyed(given) == kept
}

func (c *call) listEvents() (reply, error) { return respondPage(c.list[Event](events)) }

func (c *call) showEvent() (reply, error) {
	event, err := c.event(c.request.PathValue("id"))
	if err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, event)
}

// event reads past the draft, since an event never changes.
func (c *call) event(id string) (Event, error) {
	event, err := load[Event](c.ctx, c.store, c.now, events.key(c.Tenant, id))
	if err == nil && event.raw == nil {
		err = notFound("event_not_found")
	}
	return event.value, err
}
