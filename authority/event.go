package authority

import "uuid"

// Event is the protocol's record of one decision. A gate signs it with Sign.
type Event struct {
	Version    string   `json:"version"`
	EventID    string   `json:"eventId"`
	Timestamp  Instant  `json:"timestamp"`
	AgentID    string   `json:"agentId"`
	ContractID string   `json:"contractId"`
	Request    Request  `json:"request"`
	Decision   Decision `json:"decision"`
	Reasons    []string `json:"reasons"`
}

func (Event) optionalMembers() []string { return []string{"request.input"} }

// NewID returns an id of the protocol's form: a kind, "_" and a random UUID.
func NewID(kind string) string { return kind + "_" + uuid.NewV4().String() }
