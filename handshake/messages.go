package handshake

import (
	"encoding/json/jsontext"
	"fmt"
	"strings"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/coherence"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/envelope"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	typeOffer   envelope.Type = "HANDSHAKE_OFFER"
	typeReply   envelope.Type = "HANDSHAKE_REPLY"
	typeConfirm envelope.Type = "HANDSHAKE_CONFIRM"
	typeAccept  envelope.Type = "HANDSHAKE_ACCEPT"
	typeReject  envelope.Type = "HANDSHAKE_REJECT"
	typeClose   envelope.Type = "SESSION_CLOSE"
)

type introduction struct {
	DID       did.DID        `json:"agentDid"`
	Record    did.Record     `json:"didRecord"`
	Mode      Mode           `json:"mode"`
	Card      *card.Card     `json:"alignmentCard,omitzero"`
	Challenge jsontext.Value `json:"attestationChallenge,omitzero"`
}

type offerBody struct {
	introduction
	Purpose   string   `json:"purpose"`
	Requested []string `json:"requestedCaps"`
	Seconds   int64    `json:"sessionSeconds"`
}

type replyBody struct {
	introduction
	InReplyTo   string         `json:"inReplyTo"`
	Matched     []string       `json:"matchedCaps"`
	Unsupported []string       `json:"unsupportedCapabilities"`
	Seconds     int64          `json:"sessionSeconds"`
	Attestation jsontext.Value `json:"principalAttestation,omitzero"`
}

// grant is the body of an accept, and most of a confirm.
type grant struct {
	InReplyTo string     `json:"inReplyTo"`
	Trust     TrustLevel `json:"trustLevel"`
}

type confirmBody struct {
	grant
	Attestation jsontext.Value `json:"principalAttestation,omitzero"`
}

type rejectBody struct {
	envelope.Error
	Record did.Record `json:"didRecord"`
}

func (s *Session) introduce() (introduction, error) {
	own := introduction{DID: s.signer.DID(), Record: s.signer.Record(), Mode: s.agent.mode, Card: s.agent.config.Card}
	if s.agent.config.Verifier != nil {
		var err error
		if own.Challenge, err = s.agent.config.Verifier.Challenge(); err != nil {
			return own, fmt.Errorf("make a challenge: %w", err)
		}
	}
	return own, nil
}

func (i introduction) party() Party { return Party{DID: i.DID, Mode: i.Mode, Card: i.Card} }

func (i introduction) check(sender did.DID) error {
	if i.DID != sender {
		return envelope.ErrWrongSender.Errorf("agentDid is not the envelope's sender")
	}
	if i.Mode != Full && i.Mode != Lightweight {
		return envelope.ErrBody.Errorf("mode must be %s or %s", Full, Lightweight)
	}
	return checkCardOwner(i.Card, sender)
}

func checkCardOwner(shown *card.Card, sender did.DID) error {
	if shown != nil && strings.HasPrefix(shown.AgentID, "did:aip:") && shown.AgentID != string(sender) {
		return envelope.ErrIdentity.Errorf("the alignment card is that of %.130q", shown.AgentID)
	}
	return nil
}

// claimedRecord is the key history in a peer's first message. It needs no trust:
// it must lead from the key in the DID.
func claimedRecord(claimed *envelope.Unverified) (did.Record, error) {
	var body struct {
		Record did.Record `json:"didRecord"`
	}
	if err := strictjson.Unmarshal(claimed.Body, &body); err != nil {
		return did.Record{}, envelope.ErrBody.Errorf("%w", err)
	}
	if body.Record.DID != claimed.From {
		return did.Record{}, envelope.ErrIdentity.Errorf("didRecord is not the sender's")
	}
	return body.Record, nil
}

func checkHandshakeSize(body []byte) error {
	if len(body) > MaxHandshakeSize {
		return envelope.ErrTooLarge.Errorf("a handshake message is limited to %d KiB", MaxHandshakeSize>>10)
	}
	return nil
}

func checkRequested(capabilities []string) error {
	if len(capabilities) == 0 || len(capabilities) > MaxCapabilities {
		return envelope.ErrBody.Errorf("an offer requests 1 to %d capabilities", MaxCapabilities)
	}
	seen := map[string]bool{}
	for _, capability := range capabilities {
		if err := envelope.CheckCapability(capability); err != nil {
			return err
		}
		if seen[capability] {
			return envelope.ErrBody.Errorf("%s is requested twice", capability)
		}
		seen[capability] = true
	}
	return nil
}

// intersect splits requested, in its order, by what is held.
func intersect(requested, held []string) (matched, unsupported []string) {
	holds := make(map[string]bool, len(held))
	for _, capability := range held {
		holds[capability] = true
	}
	for _, capability := range requested {
		if holds[capability] {
			matched = append(matched, capability)
		} else {
			unsupported = append(unsupported, capability)
		}
	}
	return matched, unsupported
}

// checkValues rejects a peer whose card does not cohere with this agent's, if it has one.
func (s *Session) checkValues(terms Terms, now time.Time) error {
	if s.agent.config.Card == nil {
		return nil
	}
	if terms.Initiator.Card == nil || terms.Responder.Card == nil {
		return rejection{envelope.ErrCardRequired}
	}
	result := coherence.Check(terms.Initiator.Card, terms.Responder.Card, nil, now)
	switch {
	case result.Proceed:
		return nil
	case len(result.Values.Conflicts) > 0:
		return rejection{envelope.ErrIncoherent.Errorf("%.300s", result.Values.Conflicts[0].Description)}
	case result.Resolution != nil:
		return rejection{envelope.ErrIncoherent.Errorf("%.300s", result.Resolution.Reason)}
	}
	return rejection{envelope.ErrIncoherent.Errorf("the values score %.2f, and %.2f is required", result.Score, coherence.MinScore)}
}
