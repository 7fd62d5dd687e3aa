package did

// Document is a W3C DID document.
type Document struct {
	Context            []string             `json:"@context"`
	ID                 DID                  `json:"id"`
	VerificationMethod []VerificationMethod `json:"verificationMethod"`
	Authentication     []string             `json:"authentication"`
	AssertionMethod    []string             `json:"assertionMethod"`
}

// VerificationMethod is one key of a Document.
type VerificationMethod struct {
	ID         string    `json:"id"`
	Type       string    `json:"type"`
	Controller DID       `json:"controller"`
	PublicKey  PublicKey `json:"publicKeyMultibase"`
}

// Document describes the identity to others.
func (r Record) Document() Document {
	keyID := string(r.DID) + "#" + r.Key.String()
	return Document{
		Context:            []string{"https://www.w3.org/ns/did/v1", "https://w3id.org/security/suites/ed25519-2020/v1"},
		ID:                 r.DID,
		VerificationMethod: []VerificationMethod{{keyID, "Ed25519VerificationKey2020", r.DID, r.Key}},
		Authentication:     []string{keyID},
		AssertionMethod:    []string{keyID},
	}
}
