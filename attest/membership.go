package attest

import "encoding/json/v2"

// Membership is the path from a member's commitment to an issuer's root. It
// cannot attest without the Secret, but it tells which member this is, so it is
// not shown to verifiers.
type Membership struct {
	Commitment Element        `json:"commitment"`
	Root       Element        `json:"commitmentRoot"`
	Index      uint32         `json:"index"`
	Siblings   [Depth]Element `json:"siblings"` // from the leaf up
}

type membershipFields Membership // without the methods

type membershipFile struct {
	Format string `json:"format"`
	membershipFields
}

// ParseMembership reads a membership and checks that its path leads to its root.
func ParseMembership(data []byte) (Membership, error) {
	var file membershipFile
	if err := readDocument(data, membershipFormat, &file, "commitment", "commitmentRoot", "index", "siblings"); err != nil {
		return Membership{}, err
	}
	membership := Membership(file.membershipFields)
	if !membership.leadsToRoot() {
		return Membership{}, malformed("the path does not lead from the commitment to the root")
	}
	return membership, nil
}

// MarshalJSON writes what ParseMembership reads.
func (m Membership) MarshalJSON() ([]byte, error) {
	return json.Marshal(membershipFile{membershipFormat, membershipFields(m)})
}

// UnmarshalJSON is ParseMembership.
func (m *Membership) UnmarshalJSON(data []byte) (err error) {
	*m, err = ParseMembership(data)
	return err
}

func (m Membership) leadsToRoot() bool {
	node := m.Commitment
	for height, sibling := range m.Siblings {
		if m.Index>>height&1 == 1 {
			node = compress(sibling, node)
		} else {
			node = compress(node, sibling)
		}
	}
	return m.Index < Capacity && node == m.Root
}
