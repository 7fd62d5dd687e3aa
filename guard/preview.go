package guard

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/store"
)

// Preview says what a guard on the home dir would decide, and changes nothing: it
// creates no home, logs nothing and spends nothing. A request that names no agent
// is the holder's. At a time other than the present, which is the zero time, it
// does not count what limits have spent.
func Preview(ctx context.Context, dir string, config Config, request authority.Request, at time.Time) (authority.Verdict, error) {
	h, err := home.At(dir)
	if err != nil {
		return authority.Verdict{}, err
	}
	config.Gate.Protect = slices.Concat(config.Gate.Protect, h.Protected())
	var local store.DataStore = store.NewMemory()
	if _, err := os.Stat(h.State()); !errors.Is(err, fs.ErrNotExist) {
		disk, err := store.Open(ctx, h.State())
		if err != nil {
			return authority.Verdict{}, err
		}
		defer disk.Close()
		local = disk
	}
	state, now := authority.NewState(cmp.Or(config.Store, local), ""), cmp.Or(at, time.Now())
	grant, err := previewGrant(ctx, h, state, config, now)
	if errors.Is(err, authority.ErrUntrusted) || errors.Is(err, authority.ErrInvalidChain) {
		return authority.Denial("The chain does not hold: " + err.Error() + ".").Verdict, nil
	} else if err != nil {
		return authority.Verdict{}, err
	}
	request.AgentID = cmp.Or(request.AgentID, grant.Holder())
	if ruling, err := authority.NewState(local, "").CheckRevoked(ctx, grant, request.AgentID, now); err != nil || ruling.Revoked {
		return ruling.Verdict, err
	}
	ruling, err := state.Check(ctx, grant, request, now)
	if err == nil && at.IsZero() {
		ruling, err = state.Afford(ctx, ruling, now)
	}
	return ruling.Verdict, err
}

func previewGrant(ctx context.Context, h *home.Home, state *authority.State, config Config, now time.Time) (*authority.Grant, error) {
	if config.Chain == nil {
		return authority.NewGrant(config.Contract, config.Gate)
	}
	trust, err := state.Trust(ctx, now)
	operator, operatorErr := h.Keys.Lookup(OperatorKey)
	agent, agentErr := h.Keys.Lookup(AgentKey)
	for _, err := range []error{err, operatorErr, agentErr} {
		if err != nil && !errors.Is(err, did.ErrNoIdentity) {
			return nil, err
		}
	}
	return newVerifier(trust, config, operator, agent).Verify(config.Chain)
}
