package attest

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// Secret is what only a member knows. The issuer needs just its Commitment.
type Secret struct {
	principal string
	nonce     Element
}

type secretFile struct {
	Format    string  `json:"format"`
	Principal string  `json:"principalId"`
	Nonce     Element `json:"nonce"`
}

// NewSecret draws a random nonce for a principal, named in any way.
func NewSecret(principal string) (*Secret, error) {
	if principal == "" || !utf8.ValidString(principal) {
		return nil, errors.New("a principal needs a name, in UTF-8")
	}
	secret := &Secret{principal: principal}
	if _, err := secret.nonce.value.SetRandom(); err != nil {
		return nil, err
	}
	return secret, nil
}

// ParseSecret reads what Export wrote.
func ParseSecret(data []byte) (*Secret, error) {
	var file secretFile
	if err := readDocument(data, secretFormat, &file, "principalId", "nonce"); err != nil {
		return nil, err
	}
	if file.Principal == "" || file.Nonce == (Element{}) {
		return nil, malformed("the principalId is empty or the nonce is zero")
	}
	return &Secret{file.Principal, file.Nonce}, nil
}

// Export returns the secret as JSON. Whoever reads that can attest as the member.
func (s *Secret) Export() ([]byte, error) {
	return json.Marshal(secretFile{secretFormat, s.principal, s.nonce})
}

// Format keeps the secret out of logs, whatever the verb.
func (s Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, "attest.Secret") }

// Commitment is the member's leaf. It reveals neither the principal nor a nullifier.
func (s *Secret) Commitment() Element { return s.derive(Element{}) }

// derive gives an epoch's nullifier. No epoch is zero, which gives the commitment.
func (s *Secret) derive(epoch Element) Element {
	return compress(compress(s.principalID(), s.nonce), epoch)
}

func (s *Secret) principalID() Element { return hashToField("principal", s.principal) }
