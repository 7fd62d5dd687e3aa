package attest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ambit/ambit/store"
)

// MaxAttestations is how many proofs may be shown at once.
const MaxAttestations = 8

const nullifierSpace = "attest.nullifier"

// nullifierRetention outlasts the grace and any sane difference between the
// clocks of verifiers that share a store.
const nullifierRetention = 24 * time.Hour

// Issuers gives the trusted roots of each issuer, by a name of the verifier's
// choice. Keeping an earlier root gives members time to fetch new paths, and
// lets those removed since then go on attesting.
type Issuers map[string][]Element

// VerifierConfig is what a Verifier trusts. Only Window is optional.
type VerifierConfig struct {
	Key     *VerifyingKey
	Issuers Issuers
	Store   store.DataStore // remembers spent nullifiers, across restarts if it is durable
	Window  time.Duration   // zero for DefaultWindow
}

// Verifier accepts each member's attestation once in a time window.
type Verifier struct {
	key      *VerifyingKey
	store    store.DataStore
	window   time.Duration
	issuerOf atomic.Pointer[map[Element]string]
}

// NewVerifier checks a configuration.
func NewVerifier(config VerifierConfig) (*Verifier, error) {
	if config.Key == nil || config.Store == nil {
		return nil, errors.New("a verifier needs a verifying key and a store")
	}
	window, err := windowOrDefault(config.Window)
	if err != nil {
		return nil, err
	}
	verifier := &Verifier{key: config.Key, store: config.Store, window: window}
	if err := verifier.Trust(config.Issuers); err != nil {
		return nil, err
	}
	return verifier, nil
}

// Trust replaces the trusted roots, as when an issuer's tree has changed.
func (v *Verifier) Trust(issuers Issuers) error {
	issuerOf := map[Element]string{}
	for name, roots := range issuers {
		for _, root := range roots {
			if other, taken := issuerOf[root]; taken && other != name {
				return fmt.Errorf("issuers %q and %q share the root %s", min(name, other), max(name, other), root)
			}
			issuerOf[root] = name
		}
	}
	if len(issuerOf) == 0 {
		return errors.New("a verifier needs at least one trusted root")
	}
	v.issuerOf.Store(&issuerOf)
	return nil
}

// Verify checks attestations and returns their distinct issuers, sorted. It
// spends all of their nullifiers, durably, or on an error none.
//
// The caller must already know that it is talking to binding.Presenter.
func (v *Verifier) Verify(ctx context.Context, binding Binding, now time.Time, attestations ...Attestation) ([]string, error) {
	if len(attestations) == 0 || len(attestations) > MaxAttestations {
		return nil, malformed("%d attestations; want 1 to %d", len(attestations), MaxAttestations)
	}
	var issuers []string
	var spends []store.Op
	for i := range attestations {
		issuer, spend, err := v.check(&attestations[i], binding, now)
		if err != nil {
			return nil, err
		}
		issuers = append(issuers, issuer)
		// One secret in two issuers' trees has one nullifier.
		if !slices.Contains(spends, store.Op(spend)) {
			spends = append(spends, spend)
		}
	}
	switch err := v.store.Commit(ctx, now, spends...); {
	case errors.Is(err, store.ErrSpent):
		return nil, ErrSpent
	case err != nil:
		return nil, fmt.Errorf("spend the nullifier: %w", err)
	}
	slices.Sort(issuers)
	return slices.Compact(issuers), nil
}

func (v *Verifier) check(a *Attestation, binding Binding, now time.Time) (issuer string, spend store.Spend, err error) {
	bound, err := bindingElement(binding)
	if err != nil {
		return "", spend, err
	}
	issuer, trusted := (*v.issuerOf.Load())[a.Root]
	end, open := openEpochEnd(a.Epoch, binding.Verifier, v.window, now)
	switch {
	case a.Key != v.key.pin:
		err = fmt.Errorf("%w: the proof is for the key %s, and the pin is %s", ErrKeyMismatch, a.Key, v.key.pin)
	case !trusted:
		err = fmt.Errorf("%w: %s", ErrUntrustedRoot, a.Root)
	case !open:
		err = ErrWrongEpoch
	case a.Binding != bound:
		err = ErrWrongBinding
	default:
		err = v.key.checkProof(a)
	}
	return issuer, store.Spend{Key: store.Key{Space: nullifierSpace, Name: a.Nullifier.String()}, Expires: end.Add(nullifierRetention)}, err
}
