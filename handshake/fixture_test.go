package handshake_test

import (
	"context"
	"encoding/json/v2"
	"errors"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/handshake"
	"github.com/ambit/ambit/store"
)

var (
	noon     = time.Date(2027, 1, 5, 12, 10, 0, 0, time.UTC)
	proposal = handshake.Proposal{Purpose: "Ship it", Capabilities: []string{"review.code", "deploy.activate", "build.code"}}
	review   = envelope.Task{Capability: "review.code", Input: []byte(`{"file":"main.go"}`)}
	errDisk  = errors.New("the disk is full")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type option = func(*handshake.Config)

type peer struct {
	*handshake.Agent
	config handshake.Config
}

func newPeer(options ...option) peer {
	config := handshake.Config{
		Provider: did.NewMemoryProvider(), AgentType: "AGENT", Store: store.NewMemory(), Capabilities: []string{"build.code", "review.code", "test.code"},
	}
	for _, apply := range options {
		apply(&config)
	}
	return peer{must(handshake.NewAgent(context.Background(), config)), config}
}

// reseal is what the peer would send if it were dishonest: a signed envelope in
// e's place, with members of the body replaced.
func (p peer) reseal(e *envelope.Envelope, messageType envelope.Type, changes map[string]any) []byte {
	var body map[string]any
	if err := json.Unmarshal(e.Body, &body); err != nil {
		panic(err)
	}
	for name, value := range changes {
		if body[name] = value; value == nil {
			delete(body, name)
		}
	}
	signer := must(did.NewSigner(context.Background(), p.config.Provider, p.config.AgentType))
	address := envelope.Address{To: e.To, SessionID: e.SessionID, Previous: e.Previous}
	return must(envelope.Seal(context.Background(), signer, address, must(envelope.NewMessage(messageType, body)), e.IssuedAt)).Bytes()
}

func (p peer) take(e *envelope.Envelope) handshake.Delivery {
	return must(p.Receive(context.Background(), e.Bytes(), noon))
}

func (p peer) refuse(data []byte) error {
	_, err := p.Receive(context.Background(), data, noon)
	return err
}

type meeting struct {
	initiator, responder *handshake.Session
	envelopes            []*envelope.Envelope
}

func meet(initiator, responder peer) (m meeting) {
	session, next, err := initiator.Offer(context.Background(), responder.DID(), proposal, noon)
	m.initiator = must(session, err)
	for next != nil {
		m.envelopes = append(m.envelopes, next)
		if next.To == initiator.DID() {
			next = initiator.take(next).Answer
		} else {
			delivery := responder.take(next)
			m.responder, next = delivery.Session, delivery.Answer
		}
	}
	return m
}

type memoryLog struct {
	events []audit.Event
	err    error
}

func (l *memoryLog) Append(_ context.Context, events ...audit.Event) error {
	if l.err == nil {
		l.events = append(l.events, events...)
	}
	return l.err
}
