package authority

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/ambit/ambit/internal/strictjson"
)

// MaxLinks is the stated limit on a chain of delegation.
const MaxLinks = 5

const chainFormat = "ambit-chain/1"

// ErrInvalidChain reports a chain that is malformed, too deep or out of order.
var ErrInvalidChain = errors.New("invalid chain")

// Delegation is one link: the holder of a grant hands part of it on. Version01
// has none of the last four fields.
type Delegation struct {
	Version          string       `json:"version"`
	DelegationID     string       `json:"delegationId"`
	Issuer           string       `json:"issuer"`
	Delegate         string       `json:"delegate"`
	ParentPassportID string       `json:"parentPassportId,omitempty"`
	Capabilities     []Capability `json:"capabilities"`
	NotBefore        Instant      `json:"notBefore"`
	ExpiresAt        Instant      `json:"expiresAt"`
	// Nonce is the digest of the chain above, "." and a random UUID, so that the
	// link holds nowhere else.
	Nonce string `json:"nonce"`

	Otherwise Decision `json:"otherwise,omitzero"`
	Protect   []string `json:"protect,omitempty"`
	Limits    []Limit  `json:"limits,omitempty"`
	Flows     []Flow   `json:"flows,omitempty"`
}

// contract is the link's terms, which a gate judges like any others.
func (d Delegation) contract() *Contract {
	return &Contract{
		Version: d.Version, ContractID: d.DelegationID, SubjectAgentID: d.Delegate, Issuer: d.Issuer, Purpose: "delegation",
		CreatedAt: d.NotBefore.Time, ExpiresAt: d.ExpiresAt.Time, Capabilities: d.Capabilities,
		Otherwise: d.Otherwise, Protect: d.Protect, Limits: d.Limits, Flows: d.Flows,
	}
}

// Chain is a signed contract and the links below it, in order. With no links,
// its JSON is the contract's envelope alone. Only a Verifier says if it holds.
type Chain struct {
	Contract Signed[Contract]
	Links    []Signed[Delegation]
}

type chainFile struct {
	Format   string               `json:"format"`
	Contract Signed[Contract]     `json:"contract"`
	Links    []Signed[Delegation] `json:"links"`
}

// IsChain tells the JSON of a signed contract or a chain from a plain contract.
func IsChain(data []byte) bool {
	document, err := strictjson.Parse(data)
	return err == nil && document.Get("version").Kind() == strictjson.Absent &&
		cmp.Or(document.Get("payload").Kind(), document.Get("format").Kind()) != strictjson.Absent
}

// ParseChain reads a signed contract or a chain, and verifies nothing.
func ParseChain(data []byte) (Chain, error) {
	var file chainFile
	err := strictjson.UnmarshalClosed(data, &file)
	if err == nil && file.Format == chainFormat {
		return Chain{file.Contract, file.Links}, nil
	}
	document, _ := strictjson.Parse(data)
	switch format := document.Get("format"); {
	case format.Kind() == strictjson.Absent:
		file = chainFile{}
		err = strictjson.UnmarshalClosed(data, &file.Contract)
	case format.Text() != chainFormat:
		err = fmt.Errorf("it has format %s, and this release reads %q", quote(format.Text()), chainFormat)
	}
	if err != nil {
		return Chain{}, fmt.Errorf("%w: %w", ErrInvalidChain, err)
	}
	return Chain{file.Contract, file.Links}, nil
}

// MarshalJSON writes what ParseChain reads.
func (c Chain) MarshalJSON() ([]byte, error) {
	if len(c.Links) == 0 {
		return compactJSON(c.Contract)
	}
	return compactJSON(chainFile{chainFormat, c.Contract, c.Links})
}

// UnmarshalJSON is ParseChain.
func (c *Chain) UnmarshalJSON(data []byte) (err error) {
	*c, err = ParseChain(data)
	return err
}

// digest identifies the contract and its first links by their signatures.
func (c Chain) digest(links int) string {
	signatures := []byte(c.Contract.Signature)
	for _, link := range c.Links[:links] {
		signatures = append(append(signatures, '.'), link.Signature...)
	}
	return sha256Hex(signatures)
}

// Terms returns the contract and then each link as a contract, unverified: for
// showing or narrowing a chain, never for deciding a call.
func (c Chain) Terms() ([]*Contract, error) {
	root, err := ParseContract("", c.Contract.Payload)
	if err != nil {
		return nil, err
	}
	terms := []*Contract{root}
	for i, link := range c.Links {
		var d Delegation
		if err := strictjson.UnmarshalClosed(link.Payload, &d); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", ErrInvalidChain, linkName(i+1, ""), err)
		}
		terms = append(terms, d.contract())
	}
	return terms, nil
}

func errTooDeep(links int) error {
	return fmt.Errorf("%w: link %d is past the limit of %d links", ErrInvalidChain, min(links, MaxLinks+1), MaxLinks)
}
