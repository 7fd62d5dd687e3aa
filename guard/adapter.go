package guard

import (
	"context"
	"errors"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
)

// AdmitAsking is Admit, but puts a call that needs approval to Config.Prompt, if there is one.
func (g *Guard) AdmitAsking(ctx context.Context, call Call) (*Admission, error) {
	a, err := g.Admit(ctx, call)
	if err != nil || a.Decision != authority.Ask || a.ApprovalID == "" || g.config.Prompt == nil {
		return a, err
	}
	if err := g.prompt(ctx, a.ApprovalID); err != nil {
		return a, err
	}
	return g.Admit(ctx, call)
}

// Refuse logs a call as denied for a reason of the adapter's own. It spends nothing.
func (g *Guard) Refuse(ctx context.Context, call Call, reason string) (*Admission, error) {
	a, _ := g.begin(call)
	err := g.describe(ctx, a)
	a.deny(reason)
	return a, errors.Join(err, g.logDecision(ctx, a, audit.EventCallDecided))
}

// Bundle is authority.NewLedgerBundle with the key that signs the log.
func (g *Guard) Bundle(ctx context.Context, receipt *authority.LedgerReceipt, event authority.Event) (*authority.LedgerBundle, error) {
	signer, err := did.NewSigner(ctx, g.keys, LogKey)
	if err != nil {
		return nil, err
	}
	return authority.NewLedgerBundle(ctx, receipt, event, signer)
}
