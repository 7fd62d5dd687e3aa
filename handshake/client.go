package handshake

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"time"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/textfile"
)

// Dialer opens sessions with Servers.
type Dialer struct {
	Agent  *Agent
	Client *http.Client     // nil for http.DefaultClient; redirects are never followed
	Now    func() time.Time // nil for time.Now
}

// Conn is an established session over HTTP. Its calls take turns; for tasks in
// parallel, dial several. If an exchange fails, the two sides' chains may differ,
// so the session ends.
type Conn struct {
	session *Session
	url     string
	client  http.Client
	now     func() time.Time
	turn    chan struct{}
}

// Dial completes a handshake with the peer at a URL. If either side rejects it,
// the error is the reason.
func (d Dialer) Dial(ctx context.Context, url string, peer did.DID, proposal Proposal) (*Conn, error) {
	session, outgoing, err := d.Agent.Offer(ctx, peer, proposal, timeFrom(d.Now))
	if err != nil {
		return nil, err
	}
	c := &Conn{session, url, *cmp.Or(d.Client, http.DefaultClient), d.Now, make(chan struct{}, 1)}
	c.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	for outgoing != nil && err == nil {
		var delivery Delivery
		delivery, err = c.exchange(ctx, outgoing)
		outgoing = delivery.Answer
	}
	if err := session.Err(timeFrom(c.now)); err != nil {
		return nil, err
	}
	return c, nil
}

// Session is the session that the Conn carries.
func (c *Conn) Session() *Session { return c.session }

// Call has the peer perform a task, and returns its output.
func (c *Conn) Call(ctx context.Context, task envelope.Task) (jsontext.Value, error) {
	delivery, err := c.inTurn(ctx, func(now time.Time) (*envelope.Envelope, error) { return c.session.Submit(ctx, task, now) })
	switch {
	case err != nil:
		return nil, err
	case delivery.Fault != nil:
		return nil, delivery.Fault
	case delivery.Result.Status == envelope.Failed:
		return delivery.Result.Output, envelope.ErrTaskFailed
	case delivery.Result.Status == envelope.Cancelled:
		return delivery.Result.Output, envelope.ErrTaskCancelled
	}
	return delivery.Result.Output, nil
}

// Close ends the session on both sides.
func (c *Conn) Close(ctx context.Context) error {
	_, err := c.inTurn(ctx, func(now time.Time) (*envelope.Envelope, error) { return c.session.Close(ctx, now) })
	return err
}

func (c *Conn) inTurn(ctx context.Context, seal func(now time.Time) (*envelope.Envelope, error)) (Delivery, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Delivery{}, ctx.Err()
	}
	outgoing, err := seal(timeFrom(c.now))
	if err != nil {
		return Delivery{}, err
	}
	return c.exchange(ctx, outgoing)
}

func (c *Conn) exchange(ctx context.Context, outgoing *envelope.Envelope) (delivery Delivery, err error) {
	defer func() {
		if err != nil {
			c.session.Abandon(err)
		}
	}()
	data, err := c.post(ctx, outgoing.Bytes())
	if err != nil || outgoing.Type == typeClose || outgoing.Type == typeReject {
		return Delivery{}, err
	}
	claimed, err := envelope.Parse(data)
	if err != nil {
		return Delivery{}, err
	}
	if delivery, err = c.session.receive(ctx, claimed, timeFrom(c.now)); err != nil {
		return Delivery{}, err
	}
	if outgoing.Type == envelope.TypeTask && !delivery.ends(outgoing.Hash().String()) {
		return Delivery{}, envelope.ErrUnexpected.Errorf("the %s that came back does not end the task", delivery.Envelope.Type)
	}
	return delivery, nil
}

func (d Delivery) ends(taskID string) bool {
	return d.Fault != nil && d.Fault.TaskID == taskID || d.Result != nil && d.Result.TaskID == taskID && d.Result.Status.Final()
}

func (c *Conn) post(ctx context.Context, data []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := textfile.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusNoContent {
		return body, err
	}
	if fault, err := envelope.ParseError(body); err == nil {
		return nil, fault
	}
	return nil, fmt.Errorf("%s answered with HTTP status %d, and no AIP error", request.URL.Redacted(), response.StatusCode)
}
