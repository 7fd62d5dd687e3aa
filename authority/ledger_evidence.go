package authority

import (
	"context"
	"fmt"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
)

const evidenceFormat = "ambit-receipt/1"

// LedgerEvidence lets a receipt be checked against the log's signed entries, without the log.
type LedgerEvidence struct {
	Format string `json:"format"`
	// Proofs are of the call's decision, and then of its approval and outcome, if any.
	Proofs []audit.Proof `json:"proofs"`
	// Signature is by the key of the proofs' checkpoint, over "ambit-receipt/1\n" and
	// the receipt_hash. Without it, anyone could drop the proof of a failure.
	Signature []byte `json:"signature"`
}

func evidenceMessage(receipt *LedgerReceipt) []byte {
	return []byte(evidenceFormat + "\n" + receipt.Integrity.ReceiptHash)
}

func (c *loggedCall) bundle(ctx context.Context, purpose string, prover *audit.Prover) (*LedgerBundle, error) {
	receipt, event, err := c.view(purpose)
	if err != nil {
		return nil, err
	}
	b, err := NewLedgerBundle(ctx, receipt, event, prover.Signer())
	if err != nil {
		return nil, err
	}
	b.Evidence = &LedgerEvidence{Format: evidenceFormat, Proofs: make([]audit.Proof, len(c.entries))}
	for i, entry := range c.entries {
		if b.Evidence.Proofs[i], err = prover.Inclusion(entry); err != nil {
			return nil, err
		}
	}
	if b.Evidence.Signature, err = prover.Signer().Sign(ctx, evidenceMessage(receipt)); err != nil {
		return nil, err
	}
	return b, c.attachApproval(b)
}

// Verify checks that the bundle says what the trusted identity's log says. It returns
// the receipt, and the checkpoint of the log that holds its entries. Any signed
// checkpoints that the caller holds must be that one.
func (b *LedgerBundle) Verify(trusted did.DID, held ...[]byte) (*LedgerReceipt, audit.Checkpoint, error) {
	receipt, err := b.check()
	if err != nil {
		return nil, audit.Checkpoint{}, err
	}
	call, checkpoint, err := b.Evidence.open(trusted, held)
	if err == nil {
		err = b.checkAgainst(call, receipt, checkpoint.Signer)
	}
	if err != nil {
		return nil, audit.Checkpoint{}, err
	}
	return receipt, checkpoint, nil
}

func (e *LedgerEvidence) open(trusted did.DID, held [][]byte) (call *loggedCall, checkpoint audit.Checkpoint, err error) {
	switch {
	case e == nil || len(e.Proofs) == 0:
		return nil, checkpoint, fmt.Errorf("%w: it has no evidence from a log, and so shows nothing of who made it", ErrLedger)
	case e.Format != evidenceFormat:
		return nil, checkpoint, fmt.Errorf("%w: its evidence is %.40q, and this release reads %q", ErrLedger, e.Format, evidenceFormat)
	}
	call = new(loggedCall)
	for _, proof := range e.Proofs {
		proven, err := proof.Check(trusted, held...)
		if err != nil {
			return nil, checkpoint, err
		}
		if proven.Entry == nil || proof.Checkpoint != e.Proofs[0].Checkpoint {
			return nil, checkpoint, fmt.Errorf("%w: its proofs are not of entries under one checkpoint", ErrLedger)
		}
		if err := call.add(*proven.Entry); err != nil {
			return nil, checkpoint, err
		}
		checkpoint = proven.Checkpoint
	}
	return call, checkpoint, nil
}

// checkAgainst makes the bundle's documents again from the proven entries.
func (b *LedgerBundle) checkAgainst(call *loggedCall, receipt *LedgerReceipt, signer did.Record) error {
	want, event, err := call.view(receipt.Run.Purpose)
	if err != nil {
		return err
	}
	if err := bindEvent(want, &event); err != nil {
		return err
	}
	logged := *b
	if err := call.attachApproval(&logged); err != nil {
		return err
	}
	if want.Integrity.ReceiptHash != receipt.Integrity.ReceiptHash || !sameDocument(b, logged) {
		return fmt.Errorf("%w: it does not say what its entries say", ErrLedger)
	}
	if signer.Key.Verify(evidenceMessage(receipt), b.Evidence.Signature) != nil {
		return fmt.Errorf("%w: %w: the log's key did not sign this receipt", ErrLedger, ErrUntrusted)
	}
	_, err = b.AuthorityEvent.Open(signer.Key, string(signer.DID))
	return err
}
