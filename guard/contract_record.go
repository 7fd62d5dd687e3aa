package guard

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/internal/secrets"
	"github.com/ambit/ambit/store"
)

// contractRecords knows which contracts the log holds, and under which digest.
type contractRecords struct {
	writing sync.Mutex
	digests sync.Map // a grant's digest to the digest in the log
}

// recordContract puts a grant's text in the log, unless it is there already, and
// returns the digest by which decisions cite it.
func (g *Guard) recordContract(ctx context.Context, grant *authority.Grant) (_ string, err error) {
	if digest, ok := g.contracts.digests.Load(grant.Digest()); ok {
		return digest.(string), nil
	}
	g.contracts.writing.Lock()
	defer g.contracts.writing.Unlock()
	if digest, ok := g.contracts.digests.Load(grant.Digest()); ok {
		return digest.(string), nil
	}
	var digest string
	if log, ok := g.log.(*homeLog); ok {
		digest, err = g.logContractOnce(ctx, log, grant)
	} else {
		digest, err = g.logContract(ctx, grant)
	}
	if err == nil {
		g.contracts.digests.Store(grant.Digest(), digest)
	}
	return digest, err
}

func (g *Guard) logContract(ctx context.Context, grant *authority.Grant) (_ string, err error) {
	text, redacted := secrets.RedactJSON(grant.Source())
	digest := grant.Digest()
	if redacted {
		if digest, err = g.keyedDigest(ctx, []byte(digest)); err != nil {
			return "", err
		}
	}
	event, err := newEvent(audit.EventContractLoaded, "", "contract "+digest, g.now(), audit.ContractLoaded{Digest: digest, Contract: text})
	if err != nil {
		return "", err
	}
	return digest, g.log.Append(ctx, event)
}

// logContractOnce leaves a mark in the store, so that of all the processes of a
// home only the first logs a contract.
func (g *Guard) logContractOnce(ctx context.Context, log *homeLog, grant *authority.Grant) (string, error) {
	if _, err := log.open(ctx); err != nil {
		return "", err
	}
	if digest, err := g.contractMark(ctx, log, grant); err != nil || digest != "" {
		return digest, err
	}
	lock := flock.New(filepath.Join(g.home.Dir, "contracts.lock"))
	if _, err := lock.TryLockContext(ctx, time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if digest, err := g.contractMark(ctx, log, grant); err != nil || digest != "" {
		return digest, err
	}
	digest, err := g.logContract(ctx, grant)
	if err != nil {
		return "", err
	}
	key, err := contractMarkKey(log, grant)
	if err != nil {
		return "", err
	}
	return digest, g.store.Commit(ctx, g.now(), store.Put{Key: key, Value: []byte(digest)})
}

func (g *Guard) contractMark(ctx context.Context, log *homeLog, grant *authority.Grant) (string, error) {
	key, err := contractMarkKey(log, grant)
	if err != nil {
		return "", err
	}
	marks, err := g.store.Get(ctx, g.now(), key)
	if err != nil || len(marks) == 0 {
		return "", err
	}
	return string(marks[0].Value), nil
}

// contractMarkKey ties a mark to the start of the log, which holds a random id,
// so that a new log gets the contract anew.
func contractMarkKey(log *homeLog, grant *authority.Grant) (store.Key, error) {
	const pastTheEntryID = 192
	file, err := os.Open(log.path)
	if err != nil {
		return store.Key{}, err
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, pastTheEntryID))
	return store.Key{Space: "logged-contract/1", Name: plainDigest(start) + grant.Digest()}, err
}
