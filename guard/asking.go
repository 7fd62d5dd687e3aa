package guard

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"sync"
	"time"

	"github.com/ambit/ambit/authority"
)

// consultApproval finds or makes the approval of exactly this call, and redeems
// it if it has been answered.
func (g *Guard) consultApproval(ctx context.Context, a *Admission, ruling authority.Ruling) (authority.Ruling, error) {
	call, digest := a.Call, a.evidence.actionDigest()
	sameCall, err := json.Marshal([]string{g.grant.Digest(), a.grant.Digest(), digest, call.Session, call.Principal, call.Dir, call.Caution}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return ruling, err
	}
	approval, err := g.state.Ask(ctx, authority.Approval{
		Resource: call.Resource, Action: call.Action, Arguments: a.Request.Input.JSON(), Dir: call.Dir,
		Session: call.Session, Principal: call.Principal, Reasons: ruling.Reasons(), AgentKey: g.agent.Key,
		Request: authority.NewApprovalRequest(a.grant, call.ID, a.Request.AgentID, digest, g.config.ApprovalLifetime, a.At),
	}, plainDigest(sameCall), a.At)
	if err != nil {
		return ruling, err
	}
	a.ApprovalID = approval.ID
	if approval.Status == authority.Pending {
		g.sweep.after(approval.Request.ExpiresAt.Sub(a.At), g.eraseExpired)
		return ruling, nil
	}
	ruling, err = g.state.Redeem(ctx, ruling, approval.ID, a.grant, a.Request.AgentID, digest, a.At)
	if ruling.Decision == authority.Allow {
		a.ApprovedBy = approval.Receipt.Signer
	}
	return ruling, err
}

func (g *Guard) eraseExpired() {
	_ = g.store.Commit(context.Background(), g.now()) // any later commit erases them too
}

// sweeper runs a function once approvals have expired, so that an idle guard
// does not keep their arguments.
type sweeper struct {
	mu      sync.Mutex
	timers  map[int64]*time.Timer // by the second in which they fire
	stopped bool
}

func (s *sweeper) after(wait time.Duration, sweep func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	second := time.Now().Add(wait).Unix() + 1
	if s.stopped || s.timers[second] != nil {
		return
	}
	if s.timers == nil {
		s.timers = map[int64]*time.Timer{}
	}
	s.timers[second] = time.AfterFunc(time.Until(time.Unix(second, 0)), func() {
		s.mu.Lock()
		delete(s.timers, second)
		s.mu.Unlock()
		sweep()
	})
}

func (s *sweeper) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, timer := range s.timers {
		timer.Stop()
	}
}
