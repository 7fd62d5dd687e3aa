package control

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

// Client calls a control plane. A refusal is an *Error. It repeats no request,
// and after any error the tool must not run.
type Client struct {
	URL   string // such as "https://ambit.acme.example"
	Token string // leave it empty if HTTP adds tokens itself, as oauth2's client does

	HTTP *http.Client // by default, http.DefaultClient
}

// unexpectedReply is the code for what no control plane sends.
const unexpectedReply = "unexpected_reply"

// CreatePolicy stores a draft. It needs PolicyAdmin.
func (c Client) CreatePolicy(ctx context.Context, request PolicyRequest) (Policy, error) {
	return c.post[Policy](ctx, "/v1/policies", request)
}

// ActivatePolicy activates a draft, and retires the active version. It needs PolicyAdmin.
func (c Client) ActivatePolicy(ctx context.Context, id string, version int64) (Policy, error) {
	return c.post[Policy](ctx, "/v1/policies/"+url.PathEscape(id)+"/activate", activation{version})
}

// Policies yields every version of every policy.
func (c Client) Policies(ctx context.Context) iter.Seq2[Policy, error] {
	return c.pages[Policy](ctx, "/v1/policies")
}

// IssueContract needs ContractAdmin.
func (c Client) IssueContract(ctx context.Context, request ContractRequest) (Issued, error) {
	return c.post[Issued](ctx, "/v1/contracts", request)
}

// Contracts yields every contract, the expired and the revoked too.
func (c Client) Contracts(ctx context.Context) iter.Seq2[Issued, error] {
	return c.pages[Issued](ctx, "/v1/contracts")
}

// RevokeContract ends a contract and its approvals on every replica. It needs SecurityAdmin.
func (c Client) RevokeContract(ctx context.Context, id, reason string) error {
	_, err := c.post[revocation](ctx, "/v1/revocations/contract", revocation{ContractID: id, Reason: reason})
	return err
}

// Check asks for a decision, with the token of the contract's agent.
func (c Client) Check(ctx context.Context, check Check) (Event, error) {
	type request struct {
		authority.Request
		Nonce string `json:"nonce"`
	}
	return c.post[Event](ctx, "/v1/check", struct {
		ContractID    string  `json:"contractId"`
		Request       request `json:"request"`
		CorrelationID string  `json:"correlationId,omitempty"`
	}{check.ContractID, request{check.Request, cmp.Or(check.Nonce, rand.Text())}, check.CorrelationID})
}

// PendingApprovals yields what waits for an answer, oldest first. It needs Approver.
func (c Client) PendingApprovals(ctx context.Context) iter.Seq2[Approval, error] {
	return c.pages[Approval](ctx, "/v1/approvals")
}

// Approval reads an approval, for the agent that asked or an Approver.
func (c Client) Approval(ctx context.Context, id string) (Approval, error) {
	return c.exchange[Approval](ctx, "/v1/approvals/"+url.PathEscape(id), nil)
}

// Decide answers with authority.Approved or authority.Rejected. It needs Approver.
func (c Client) Decide(ctx context.Context, id string, decision authority.ApprovalStatus, reason string) (Approval, error) {
	return c.post[Approval](ctx, "/v1/approvals/"+url.PathEscape(id)+"/decide", answer{decision, reason})
}

// Consume uses up an approval. If there is no error, the tool may run once.
func (c Client) Consume(ctx context.Context, id, actionDigest string) (Approval, error) {
	approval, err := c.post[Approval](ctx, "/v1/approvals/"+url.PathEscape(id)+"/consume", consumption{actionDigest})
	if err == nil && approval.Status != authority.Consumed {
		err = &Error{Status: http.StatusOK, Code: unexpectedReply}
	}
	return approval, err
}

// StoreReceipt files a Ledger receipt, for good.
func (c Client) StoreReceipt(ctx context.Context, receipt Receipt) (Receipt, error) {
	return c.post[Receipt](ctx, "/v1/receipts", receipt)
}

// Receipt reads a stored receipt.
func (c Client) Receipt(ctx context.Context, id string) (Receipt, error) {
	return c.exchange[Receipt](ctx, "/v1/receipts/"+url.PathEscape(id), nil)
}

// Events yields the tenant's decisions, oldest first. Like the methods below,
// it needs Auditor or SecurityAdmin.
func (c Client) Events(ctx context.Context) iter.Seq2[Event, error] {
	return c.pages[Event](ctx, "/v1/events")
}

// Event reads one decision.
func (c Client) Event(ctx context.Context, id string) (Event, error) {
	return c.exchange[Event](ctx, "/v1/events/"+url.PathEscape(id), nil)
}

// Logs yields the tenant's logs.
func (c Client) Logs(ctx context.Context) iter.Seq2[Log, error] {
	return c.pages[Log](ctx, "/v1/logs")
}

// ExportLog copies a log to w, for audit.Verify. If the tenant has only one,
// signer may be empty.
func (c Client) ExportLog(ctx context.Context, w io.Writer, signer did.DID) error {
	body, err := c.open(ctx, "/v1/log?signer="+url.QueryEscape(string(signer)), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

// Checkpoint has the server sign a checkpoint of its own log for the tenant.
func (c Client) Checkpoint(ctx context.Context, signer did.DID) ([]byte, error) {
	return c.read(ctx, "/v1/log/checkpoint?signer="+url.QueryEscape(string(signer)), nil)
}

func (c Client) pages[T any](ctx context.Context, path string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for after := ""; ; {
			page, err := c.exchange[Page[T]](ctx, path+"?after="+url.QueryEscape(after), nil)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if after = page.Next; after == "" {
				return
			}
		}
	}
}

func (c Client) post[Out, In any](ctx context.Context, path string, in In) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	return c.exchange[Out](ctx, path, body)
}

// exchange returns the zero Out, which denies, with any error.
func (c Client) exchange[Out any](ctx context.Context, path string, body []byte) (none Out, err error) {
	data, err := c.read(ctx, path, body)
	if err != nil {
		return none, err
	}
	var out Out
	if err := strictjson.Unmarshal(data, &out); err != nil {
		return none, fmt.Errorf("the reply to %s: %w", path, err)
	}
	return out, nil
}

func (c Client) read(ctx context.Context, path string, body []byte) ([]byte, error) {
	reply, err := c.open(ctx, path, body)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(http.MaxBytesReader(nil, reply, strictjson.MaxSize))
}

// open posts body, or gets path if body is nil.
func (c Client) open(ctx context.Context, path string, body []byte) (io.ReadCloser, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	// A redirect, to a login page say, must not end in a 200 that passes for consent.
	client := *cmp.Or(c.HTTP, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode}
	if data, _ := io.ReadAll(io.LimitReader(response.Body, largestBody)); strictjson.Unmarshal(data, refusal) != nil || refusal.Code == "" {
		refusal.Code = unexpectedReply
	}
	return nil, refusal
}
