package oidc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	keyLifetime   = 5 * time.Minute
	fetchInterval = 5 * time.Second
	fetchBurst    = 3
)

var errUnreachable = errors.New("oidc: cannot fetch the provider's keys")

// keySet adds two things to go-oidc's, which trusts a key until some token
// fails, and fetches for every token that does: a lifetime and a throttle.
type keySet struct {
	address string
	client  *http.Client
	now     atomic.Pointer[time.Time] // of the latest caller
	current atomic.Pointer[generation]

	mu       sync.Mutex
	paidTill time.Time // each fetch moves it on by fetchInterval
	document []byte    // the outcome of the last fetch
	failure  error
}

type generation struct {
	*gooidc.RemoteKeySet
	born time.Time
}

func newKeySet(address string, client *http.Client) *keySet {
	return &keySet{address: address, client: client}
}

func (k *keySet) VerifySignature(ctx context.Context, token string, now time.Time) ([]byte, error) {
	k.now.Store(&now)
	payload, err := k.keys(now).VerifySignature(ctx, token)
	if err != nil && !errors.Is(err, errUnreachable) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", did.ErrSignature, err)
	}
	return payload, err
}

func (k *keySet) keys(now time.Time) *generation {
	old := k.current.Load()
	if old == nil || now.Sub(old.born).Abs() >= keyLifetime {
		throttled := gooidc.ClientContext(context.Background(), &http.Client{Transport: k})
		k.current.CompareAndSwap(old, &generation{gooidc.NewRemoteKeySet(throttled, k.address), now})
	}
	return k.current.Load()
}

// RoundTrip answers go-oidc's fetch, with the last outcome if it comes too soon.
func (k *keySet) RoundTrip(*http.Request) (*http.Response, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := *k.now.Load()
	if owed := k.paidTill.Sub(now); owed < 0 || owed > keyLifetime { // idle, or the clock went back
		k.paidTill = now
	}
	if k.paidTill.Sub(now) <= (fetchBurst-1)*fetchInterval {
		k.paidTill = k.paidTill.Add(fetchInterval)
		k.document, k.failure = k.fetch()
	}
	if k.failure != nil {
		return nil, fmt.Errorf("%w: %w", errUnreachable, k.failure)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(k.document))}, nil
}

func (k *keySet) fetch() ([]byte, error) {
	response, err := k.client.Get(k.address)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	document, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	var set struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if err := strictjson.Unmarshal(document, &set); err != nil || set.Keys == nil {
		return nil, errors.New("the reply is not a key set")
	}
	return document, nil
}
