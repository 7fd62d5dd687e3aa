package oidc

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

const (
	keyLifetime   = 5 * time.Minute
	fetchInterval = 5 * time.Second
	fetchBurst    = 3
)

// keySet decides when to fetch, and leaves reading keys and checking signatures
// to go-oidc. That alone would trust a key until some token failed, and fetch
// for every token that did.
type keySet struct {
	address string
	client  *http.Client
	current atomic.Pointer[generation]

	mu       sync.Mutex
	paidTill time.Time // each fetch moves it on by fetchInterval
	fetches  atomic.Int64
	failure  error // of the last fetch
}

// generation is the keys of one fetch.
type generation struct {
	*gooidc.RemoteKeySet
	born time.Time
}

func newKeySet(address string, client *http.Client) *keySet {
	return &keySet{address: address, client: client}
}

func (k *keySet) VerifySignature(ctx context.Context, token string, now time.Time) ([]byte, error) {
	seen := k.fetches.Load()
	if keys := k.current.Load(); keys != nil && now.Sub(keys.born).Abs() < keyLifetime {
		if payload, err := keys.VerifySignature(ctx, token); err == nil {
			return payload, nil
		}
	}
	if err := k.refresh(seen, now); err != nil {
		return nil, fmt.Errorf("oidc: cannot fetch the provider's keys: %w", err)
	}
	payload, err := k.current.Load().VerifySignature(ctx, token)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w: %w", did.ErrSignature, err)
	}
	return payload, err
}

// refresh fetches the keys, unless it is too soon or another caller just has.
// It returns the outcome of the last fetch.
func (k *keySet) refresh(seen int64, now time.Time) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if owed := k.paidTill.Sub(now); owed < 0 || owed > keyLifetime { // idle, or the clock went back
		k.paidTill = now
	}
	if k.fetches.Load() != seen || k.paidTill.Sub(now) > (fetchBurst-1)*fetchInterval {
		return k.failure
	}
	k.paidTill = k.paidTill.Add(fetchInterval)
	var document []byte
	if document, k.failure = k.fetch(); k.failure == nil {
		offline := gooidc.ClientContext(context.Background(), &http.Client{Transport: fetched(document)})
		k.current.Store(&generation{gooidc.NewRemoteKeySet(offline, k.address), now})
	}
	k.fetches.Add(1)
	return k.failure
}

// fetched is a transport that answers with a document already in hand.
type fetched []byte

func (f fetched) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(f))}, nil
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
	document, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, strictjson.MaxSize))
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
