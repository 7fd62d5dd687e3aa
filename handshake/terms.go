package handshake

import (
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/card"
	"github.com/ambit/ambit/did"
)

// State is where a session stands.
type State string

// The states of a session. Closed and OfferRejected are final.
const (
	Init          State = "INIT"
	OfferSent     State = "OFFER_SENT"
	ReplySent     State = "REPLY_SENT"
	Established   State = "ESTABLISHED"
	Closed        State = "CLOSED"
	OfferRejected State = "OFFER_REJECTED"
)

// TrustLevel is how much an agent has shown about itself.
type TrustLevel int

// The trust levels, each of which includes those before it.
const (
	SelfDeclared    TrustLevel = iota // nothing: the handshake is not complete
	HandshakeSigned                   // it holds its DID's key
	ZKPAttested                       // a trusted issuer vouches for its principal
	MultiIssuer                       // two or more do
)

var trustNames = [...]string{"SELF_DECLARED", "HANDSHAKE_SIGNED", "ZKP_ATTESTED", "MULTI_ISSUER"}

func (l TrustLevel) String() string {
	if l < SelfDeclared || l > MultiIssuer {
		return fmt.Sprintf("TrustLevel(%d)", int(l))
	}
	return trustNames[l]
}

// MarshalText writes the level's name.
func (l TrustLevel) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads a level's name.
func (l *TrustLevel) UnmarshalText(text []byte) error {
	level := slices.Index(trustNames[:], string(text))
	if level < 0 {
		return fmt.Errorf("want one of %v", trustNames)
	}
	*l = TrustLevel(level)
	return nil
}

// Mode says whether an agent can attest to a principal.
type Mode string

// An agent is Lightweight unless it has both a principal and a Prover.
const (
	Full        Mode = "FULL_HANDSHAKE"
	Lightweight Mode = "LIGHTWEIGHT_HANDSHAKE"
)

// Party is one side of a session.
type Party struct {
	DID   did.DID    `json:"did"`
	Mode  Mode       `json:"mode"`
	Trust TrustLevel `json:"trustLevel"` // as the other side granted it
	Card  *card.Card `json:"-"`          // if it showed one; read-only
}

// Terms are what a handshake settled. Both sides hold the same.
type Terms struct {
	Initiator    Party     `json:"initiator"`
	Responder    Party     `json:"responder"`
	Purpose      string    `json:"-"`
	Capabilities []string  `json:"matchedCaps"` // what the responder will do
	Unsupported  []string  `json:"unsupportedCapabilities"`
	ExpiresAt    time.Time `json:"expiresAt"`
}

// Proposal is what an initiator asks for.
type Proposal struct {
	Purpose      string
	Capabilities []string
}
