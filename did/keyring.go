package did

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// Keyring is a DIDProvider that holds its keys itself. It makes the key for an
// agent type when that is first asked for.
type Keyring struct {
	folder string // empty if the keys live only in memory

	mu      sync.RWMutex
	records map[string]Record
	private map[PublicKey]ed25519.PrivateKey
}

// NewMemoryProvider returns a provider whose keys end with the process.
func NewMemoryProvider() *Keyring { return NewFileProvider("") }

// NewFileProvider returns a provider that keeps one file for each agent type in
// folder. A key file has mode 0600 and is never overwritten.
func NewFileProvider(folder string) *Keyring {
	return &Keyring{folder: folder, records: map[string]Record{}, private: map[PublicKey]ed25519.PrivateKey{}}
}

// Record implements DIDProvider.
func (k *Keyring) Record(_ context.Context, agentType string) (Record, error) {
	if err := checkAgentType(agentType); err != nil {
		return Record{}, err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if record, ok := k.records[agentType]; ok {
		return record, nil
	}
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	if k.folder != "" {
		var err error
		if seed, err = readOrCreateKeyFile(k.folder, agentType, seed); err != nil {
			return Record{}, err
		}
	}
	private := ed25519.NewKeyFromSeed(seed)
	key := PublicKey(private[ed25519.SeedSize:])
	id, err := New(agentType, key)
	if err != nil {
		return Record{}, err
	}
	k.records[agentType], k.private[key] = Record{DID: id, Key: key}, private
	return k.records[agentType], nil
}

// Sign implements DIDProvider.
func (k *Keyring) Sign(_ context.Context, record Record, message []byte) ([]byte, error) {
	k.mu.RLock()
	private, ok := k.private[record.Key]
	k.mu.RUnlock()
	if !ok {
		return nil, ErrUnknownKey
	}
	return ed25519.Sign(private, message), nil
}

// Verify implements DIDProvider.
func (k *Keyring) Verify(_ context.Context, id DID, message, signature []byte) error {
	key, err := id.FirstKey()
	if err != nil {
		return err
	}
	return key.Verify(message, signature)
}
