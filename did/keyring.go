package did

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"time"

	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
)

// ErrNoIdentity reports an agent type for which a Keyring has made no key yet.
var ErrNoIdentity = errors.New("no such identity")

// Keyring is a DIDProvider and a Resolver that holds its keys itself. It makes
// the key for an agent type when that is first asked for.
type Keyring struct {
	folder keyFolder // empty if the keys live only in memory

	mu      sync.Mutex
	records map[string]Record
	private sync.Map // PublicKey to ed25519.PrivateKey
}

// NewMemoryProvider returns a provider whose keys end with the process.
func NewMemoryProvider() *Keyring { return NewFileProvider("") }

// NewFileProvider returns a provider that keeps one file for each key in folder.
// A key file has mode 0600 and is never overwritten.
func NewFileProvider(folder string) *Keyring {
	return &Keyring{folder: keyFolder(folder), records: map[string]Record{}}
}

// Record implements DIDProvider. It sees rotations made by other processes.
func (k *Keyring) Record(_ context.Context, agentType string) (Record, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	record, err := k.latest(agentType)
	if !errors.Is(err, ErrNoIdentity) {
		return record, err
	}
	key, seed := k.generate()
	id, err := New(agentType, key)
	if err != nil {
		return Record{}, err
	}
	// Of several processes that race to make the first key, all get the winner's.
	if err := k.keep(Record{DID: id, Key: key}, seed); err != nil && !errors.Is(err, fs.ErrExist) {
		return Record{}, err
	}
	return k.latest(agentType)
}

// Lookup is Record, but returns ErrNoIdentity in place of making a key.
func (k *Keyring) Lookup(agentType string) (Record, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.latest(agentType)
}

// Rotate gives an identity a new key, and revokes any earlier keys given. The DID
// stays the same. If another process rotates first, the error is fs.ErrExist.
func (k *Keyring) Rotate(ctx context.Context, agentType string, at time.Time, revoke ...PublicKey) (Record, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	record, err := k.latest(agentType)
	if err != nil {
		return Record{}, err
	}
	key, seed := k.generate()
	if record, err = record.Rotated(ctx, k, key, at, revoke...); err != nil {
		return Record{}, err
	}
	if err := k.keep(record, seed); err != nil {
		return Record{}, err
	}
	return record, nil
}

// Sign implements DIDProvider.
func (k *Keyring) Sign(_ context.Context, record Record, message []byte) ([]byte, error) {
	private, ok := k.private.Load(record.Key)
	if !ok {
		return nil, ErrUnknownKey
	}
	return ed25519.Sign(private.(ed25519.PrivateKey), message), nil
}

// Verify implements DIDProvider, as of the present.
func (k *Keyring) Verify(ctx context.Context, id DID, message, signature []byte) error {
	record, err := k.Resolve(ctx, id)
	if err != nil {
		return err
	}
	return record.Verify(message, signature, time.Now())
}

// Resolve implements Resolver. It knows the rotations of its own identities only.
func (k *Keyring) Resolve(_ context.Context, id DID) (Record, error) {
	switch own, err := k.Lookup(id.AgentType()); {
	case err != nil && !errors.Is(err, ErrNoIdentity):
		return Record{}, err
	case own.DID == id:
		return own, nil
	}
	return id.Record()
}

func (k *Keyring) latest(agentType string) (Record, error) {
	if err := checkAgentType(agentType); err != nil {
		return Record{}, err
	}
	record, known := k.records[agentType]
	rotations, stored, err := k.folder.newest(agentType)
	switch {
	case err != nil:
		return Record{}, err
	case known && rotations <= len(record.Rotations):
		return record, nil
	case !stored:
		return Record{}, fmt.Errorf("%w: there is no %s key yet", ErrNoIdentity, agentType)
	}
	if record, err = k.folder.read(agentType, rotations, k.hold); err != nil {
		return Record{}, err
	}
	k.records[agentType] = record
	return record, nil
}

func (k *Keyring) keep(record Record, seed []byte) error {
	if err := k.folder.create(record, seed); err != nil {
		return err
	}
	k.records[record.DID.AgentType()] = record
	return nil
}

func (k *Keyring) generate() (PublicKey, []byte) {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return k.hold(seed), seed
}

// hold makes the key of a seed one that Sign can use.
func (k *Keyring) hold(seed []byte) PublicKey {
	private := ed25519.NewKeyFromSeed(seed)
	key := PublicKey(private[ed25519.SeedSize:])
	k.private.Store(key, private)
	return key
}
