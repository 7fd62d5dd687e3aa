package control

import (
	"encoding/json/jsontext"
	"net/http"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/store"
)

// Receipt is a Ledger receipt, filed under the event that it is about.
type Receipt struct {
	TenantID     string         `json:"tenantId,omitempty"` // set by the server
	Receipt      jsontext.Value `json:"receipt"`            // with receipt_id and a true integrity.receipt_hash
	EventID      string         `json:"eventId"`
	ActionDigest string         `json:"actionDigest"`
	// PreviousReceiptHash, if set, is the hash of a receipt that the tenant has stored.
	PreviousReceiptHash string `json:"previousReceiptHash,omitempty"`
}

type receiptStored struct {
	ReceiptID    string `json:"receiptId"`
	ReceiptHash  string `json:"receiptHash"`
	PreviousHash string `json:"previousReceiptHash,omitempty"`
	EventID      string `json:"eventId"`
}

func (c *call) storeReceipt() (reply, error) {
	given, err := c.decode[Receipt]("receipt_fields_required")
	if err != nil {
		return reply{}, err
	}
	document, _ := strictjson.Parse(given.Receipt)
	id, hash := textOf(document.Get("receipt_id")), textOf(document.Get("integrity").Get("receipt_hash"))
	if !isID(id) || given.EventID == "" || given.ActionDigest == "" {
		return reply{}, badRequest("receipt_fields_required")
	}
	event, err := c.event(given.EventID)
	if err != nil {
		return reply{}, err
	}
	if !c.isDigest(given.ActionDigest, event.ActionDigest) {
		return reply{}, forbidden("receipt_action_mismatch")
	}
	record, err := load[Receipt](c.ctx, c.draft, c.now, receipts.key(c.Tenant, id))
	if err != nil {
		return reply{}, err
	}
	if record.raw != nil {
		return reply{}, badRequest("receipt_immutable")
	}
	if err := c.verifyReceipt(given); err != nil {
		return reply{}, err
	}
	record.value = Receipt{c.Tenant, given.Receipt, event.EventID, event.ActionDigest, given.PreviousReceiptHash}
	c.draft.add(record.swap(), store.Put{Key: receiptHashes.key(c.Tenant, hash), Value: encode(id)})
	if err := c.commit(nil, c.administration(EventReceiptStored, "stored "+id, receiptStored{id, hash, given.PreviousReceiptHash, event.EventID})); err != nil {
		return reply{}, err
	}
	return respond(http.StatusCreated, record.value)
}

func (c *call) verifyReceipt(given Receipt) (err error) {
	if _, err := authority.ParseLedgerReceipt(given.Receipt); err != nil {
		return badRequest("receipt_invalid").because(err)
	}
	if given.PreviousReceiptHash != "" {
		_, err = c.loadExisting[string](receiptHashes.key(c.Tenant, given.PreviousReceiptHash), badRequest("receipt_chain_invalid"))
	}
	return err
}

func (c *call) showReceipt() (reply, error) {
	record, err := c.loadExisting[Receipt](receipts.key(c.Tenant, c.request.PathValue("id")), notFound("receipt_not_found"))
	if err != nil {
		return reply{}, err
	}
	return respond(http.StatusOK, record.value)
}
