package a2aguard

import (
	jsonv1 "encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"github.com/ambit/ambit/card"
)

// Cards publishes the Agent Card and the Alignment Card; mount it at
// "/.well-known/". The Agent Card gains the alignment block and two extensions.
// revocations is nil, or a list from card.Revocations.Sign.
func (s *Server) Cards(agent *a2a.AgentCard, alignment *card.Card, revocations []byte) (http.Handler, error) {
	switch {
	case agent == nil || alignment == nil:
		return nil, errors.New("publishing needs an Agent Card and an Alignment Card")
	case len(agent.Signatures) > 0:
		return nil, errors.New("the Agent Card is signed, and adding to it would break the signature")
	}
	wellKnown, err := card.Handler(alignment, revocations)
	if err != nil {
		return nil, err
	}
	data, err := jsonv1.Marshal(s.withExtensions(*agent))
	if err != nil {
		return nil, err
	}
	if data, err = alignment.AddToA2A(data); err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", wellKnown)
	mux.HandleFunc("GET "+a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-cache")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		_, _ = w.Write(data) // only a caller that has gone can fail it
	})
	return mux, nil
}

func (s *Server) withExtensions(agent a2a.AgentCard) a2a.AgentCard {
	others := slices.DeleteFunc(slices.Clone(agent.Capabilities.Extensions), func(e a2a.AgentExtension) bool {
		return e.URI == ExtensionURI || e.URI == card.A2AExtensionURI
	})
	agent.Capabilities.Extensions = slices.Concat(others, []a2a.AgentExtension{
		{URI: card.A2AExtensionURI, Description: "Publishes an Alignment Card"},
		{
			URI: ExtensionURI, Description: "Each request carries a delegation chain and a proof", Required: true,
			Params: map[string]any{"resource": s.resource},
		},
	})
	return agent
}
