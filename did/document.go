package did

import (
	"slices"
	"time"
)

// Document is a W3C DID document.
type Document struct {
	Context            []string             `json:"@context"`
	ID                 DID                  `json:"id"`
	VerificationMethod []VerificationMethod `json:"verificationMethod"` // the current key first
	Authentication     []string             `json:"authentication"`
	AssertionMethod    []string             `json:"assertionMethod"`
	Rotations          []Rotation           `json:"rotations,omitempty"`
}

// VerificationMethod is one key of a Document.
type VerificationMethod struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	Controller DID       `json:"controller"`
	PublicKey  PublicKey `json:"publicKeyMultibase"`
	Expires    time.Time `json:"expires,omitzero"` // the end of an outgoing key's grace period
	Revoked    time.Time `json:"revoked,omitzero"`
}

// Document describes the identity to others. Only the current key authenticates;
// earlier ones are listed for what they signed in their time.
func (r Record) Document() Document {
	revoked := map[PublicKey]time.Time{}
	keys := r.Keys()
	methods := []VerificationMethod{r.method(r.Key)}
	for i, rotation := range slices.Backward(r.Rotations) {
		for _, key := range rotation.Revokes {
			revoked[key] = rotation.At
		}
		outgoing := r.method(keys[i])
		outgoing.Expires, outgoing.Revoked = rotation.At.Add(Grace), revoked[keys[i]]
		methods = append(methods, outgoing)
	}
	return Document{
		Context:            []string{"https://www.w3.org/ns/did/v1", "https://w3id.org/security/suites/ed25519-2020/v1"},
		ID:                 r.DID,
		VerificationMethod: methods,
		Authentication:     []string{methods[0].ID},
		AssertionMethod:    []string{methods[0].ID},
		Rotations:          r.Rotations,
	}
}

func (r Record) method(key PublicKey) VerificationMethod {
	return VerificationMethod{ID: string(r.DID) + "#" + key.String(), Type: "Ed25519VerificationKey2020", Controller: r.DID, PublicKey: key}
}

// Record is the identity that the document's id and signed rotations prove. The
// rest of a document is unsigned, and plays no part.
func (d Document) Record() (Record, error) {
	record := Record{DID: d.ID, Rotations: d.Rotations}
	record.Key = record.Keys()[len(d.Rotations)]
	if err := record.Validate(); err != nil {
		return Record{}, err
	}
	return record, nil
}
