package guard

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/home"
	"github.com/ambit/ambit/store"
)

// base is what a Guard and an Operator stand on.
type base struct {
	keys  did.DIDProvider
	store store.DataStore
	state *authority.State
	log   Log
	now   func() time.Time

	home *home.Home // nil without one
	// homeState is set when state is shared beyond the home, so that the home's
	// own stop switch and revocations hold as well.
	homeState *authority.State
	opened    []io.Closer
}

func newBase(config Config) *base {
	b := &base{keys: config.Keys, store: config.Store, state: authority.NewState(config.Store, ""), log: config.Log, now: config.Now}
	if b.now == nil {
		b.now = time.Now
	}
	return b
}

func openBase(ctx context.Context, dir string, config Config) (*base, error) {
	if dir == "" {
		return nil, errors.New("name a folder for the guard's home")
	}
	h, err := home.At(dir)
	if err != nil {
		return nil, err
	}
	if err := h.Create(); err != nil {
		return nil, err
	}
	disk, err := store.Open(ctx, h.State())
	if err != nil {
		return nil, err
	}
	b := newBase(config)
	b.home, b.opened = h, []io.Closer{disk}
	if b.store == nil {
		b.store, b.state = disk, authority.NewState(disk, "")
	} else {
		b.homeState = authority.NewState(disk, "")
	}
	if b.keys == nil {
		b.keys = h.Keys
	}
	if b.log == nil {
		log := &homeLog{path: h.Log(), keys: b.keys}
		b.log, b.opened = log, append(b.opened, log)
	}
	return b, nil
}

func (b *base) close() (err error) {
	for _, closer := range slices.Backward(b.opened) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

// homeLog opens the log when it is first written, so that a damaged log does not
// keep an operator from listing approvals or stopping the agents.
type homeLog struct {
	path string
	keys did.DIDProvider
	log  cached[*audit.Log]
}

func (h *homeLog) open(ctx context.Context) (*audit.Log, error) {
	return h.log.get(func() (*audit.Log, error) {
		signer, err := did.NewSigner(ctx, h.keys, LogKey)
		if err != nil {
			return nil, err
		}
		return audit.Open(ctx, h.path, signer)
	})
}

func (h *homeLog) Append(ctx context.Context, events ...audit.Event) error {
	log, err := h.open(ctx)
	if err != nil {
		return err
	}
	return log.Append(ctx, events...)
}

func (h *homeLog) Close() error {
	if log, err := h.log.get(func() (*audit.Log, error) { return nil, audit.ErrClosed }); err == nil {
		return log.Close()
	}
	return nil
}

// cached holds a value once it has been made. A failure is tried again.
type cached[T any] struct {
	mu    sync.Mutex
	value T
	made  bool
}

func (c *cached[T]) get(build func() (T, error)) (_ T, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.made {
		c.value, err = build()
		c.made = err == nil
	}
	return c.value, err
}

func newEvent(kind, session, summary string, at time.Time, payload any) (audit.Event, error) {
	data, err := json.Marshal(payload, jsontext.AllowInvalidUTF8(true))
	return audit.Event{Type: kind, Session: session, Summary: summary, At: at, Payload: data}, err
}
