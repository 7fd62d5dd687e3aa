package a2aguard

import (
	"cmp"
	"context"
	"encoding/base64"
	jsonv1 "encoding/json"
	"encoding/json/v2"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
)

// prover is the client's interceptor.
type prover struct {
	Caller
	holder, encodedChain string

	audience string
	resource string // empty if the peer takes no chain
	peerCard *card.Card
}

func resourceOf(agent *a2a.AgentCard) string {
	for _, extension := range agent.Capabilities.Extensions {
		if resource, ok := extension.Params["resource"].(string); ok && extension.URI == ExtensionURI {
			return resource
		}
	}
	return ""
}

func (p *prover) checkCoherence() error {
	if result := coherence.Check(p.Card, p.peerCard, p.TaskValues, p.Now()); !result.Proceed {
		return &IncoherentError{result}
	}
	return nil
}

func (p *prover) Before(ctx context.Context, call *a2aclient.Request) (context.Context, any, error) {
	if _, delegates := call.Payload.(*a2a.SendMessageRequest); delegates {
		if err := p.checkCoherence(); err != nil { // a card may have expired since Dial
			return ctx, nil, err
		}
	}
	if p.resource == "" {
		return ctx, nil, nil
	}
	proof, err := p.prove(ctx, call)
	if err != nil {
		return ctx, nil, err
	}
	call.ServiceParams[chainParam] = []string{p.encodedChain}
	call.ServiceParams[proofParam] = []string{base64.RawURLEncoding.EncodeToString(proof)}
	call.ServiceParams.Append(a2a.SvcParamExtensions, ExtensionURI)
	// a2a-go would send on the tenant of an incoming request, which the proof does not cover.
	return a2a.AttachTenant(ctx, ""), nil, nil
}

func (p *prover) After(_ context.Context, response *a2aclient.Response) error {
	response.Err = readRefusal(response.Err)
	return nil
}

func (p *prover) prove(ctx context.Context, call *a2aclient.Request) ([]byte, error) {
	r, err := asReceived(call)
	if err != nil {
		return nil, err
	}
	arguments, err := r.arguments()
	if err != nil {
		return nil, err
	}
	input, err := authority.ParseArguments(arguments)
	if err != nil {
		return nil, err
	}
	request := authority.Request{AgentID: p.holder, Resource: p.resource, Action: r.action, Input: input}
	proof, err := p.Chain.Prove(ctx, p.Signer, p.audience, request, p.Now())
	if err != nil {
		return nil, err
	}
	return json.Marshal(proof)
}

// asReceived describes a request as the peer will see it, after a2a-go's transport.
func asReceived(call *a2aclient.Request) (r request, err error) {
	var endpoint a2a.AgentInterface
	for _, offered := range call.Card.SupportedInterfaces {
		if offered.URL == call.BaseURL {
			endpoint = *offered
			break
		}
	}
	params := call.Payload
	switch p := params.(type) {
	case *a2a.SendMessageRequest:
		params, err = throughJSON(p)
	case *a2a.CancelTaskRequest:
		params, err = throughJSON(p)
	}
	if err != nil {
		return r, fmt.Errorf("%w: %w", a2a.ErrInvalidParams, err)
	}
	r, err = describe(params)
	r.Tenant = cmp.Or(r.Tenant, endpoint.Tenant)
	return r, err
}

// throughJSON turns the Go values in data and metadata into maps and float64s.
func throughJSON[T any](params *T) (*T, error) {
	data, err := jsonv1.Marshal(params)
	if err != nil {
		return nil, err
	}
	received := new(T)
	return received, jsonv1.Unmarshal(data, received)
}
