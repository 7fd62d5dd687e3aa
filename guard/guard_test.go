package guard_test

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/store"
)

const shopContract = `{"version": "ambit/1", "capabilities": [
	{"resource": "shop", "actions": ["look"]},
	{"resource": "shop", "actions": ["pay"], "decision": "ask"},
	{"resource": "shop", "actions": ["deploy"], "decision": "simulate"},
	{"resource": "shop", "actions": ["refund"], "where": {"amount": {"max": 50}, "customer": {}}}
], "limits": [{"for": "shop:refund", "sum": "amount", "by": "customer", "max": 100, "per": "1h"}]}`

// shop is a guard on a home of its own, with a clock that the test moves.
type shop struct {
	*guard.Guard
	t       *testing.T
	dir     string
	elapsed *atomic.Int64
}

func parsed(t testing.TB, contract string) *authority.Contract {
	t.Helper()
	c, err := authority.ParseContract("contract.json", []byte(contract))
	require.NoError(t, err)
	return c
}

func openShop(t *testing.T, config guard.Config) shop {
	t.Helper()
	return shop{t: t, dir: t.TempDir(), elapsed: new(atomic.Int64)}.reopen(config)
}

// reopen opens another guard on the same home.
func (s shop) reopen(config guard.Config) shop {
	s.t.Helper()
	if config.Contract == nil && config.Chain == nil {
		config.Contract = parsed(s.t, shopContract)
	}
	config.Now = func() time.Time { return time.Now().Add(time.Duration(s.elapsed.Load())) }
	var err error
	s.Guard, err = guard.Open(s.t.Context(), s.dir, config)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, s.Close()) })
	return s
}

func (s shop) wait(d time.Duration) { s.elapsed.Add(int64(d)) }

func (s shop) admit(call guard.Call) *guard.Admission {
	s.t.Helper()
	admission, err := s.Admit(s.t.Context(), call)
	require.NoError(s.t, err)
	return admission
}

func (s shop) try(action, arguments string) *guard.Admission {
	s.t.Helper()
	return s.admit(guard.Call{Resource: "shop", Action: action, Arguments: jsontext.Value(arguments)})
}

func (s shop) answer(id string, approve bool) {
	s.t.Helper()
	require.NoError(s.t, s.Operator().Answer(s.t.Context(), id, authority.Answer{Approve: approve}, "test"))
}

// logged verifies the log and decodes the payloads of one type of event.
func logged[T any](s shop, kind string) (payloads []T) {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, "audit.jsonl"))
	require.NoError(s.t, err)
	record, err := did.NewFileProvider(filepath.Join(s.dir, "keys")).Lookup(guard.LogKey)
	require.NoError(s.t, err)
	_, err = audit.Verify(s.t.Context(), bytes.NewReader(data), record.DID)
	require.NoError(s.t, err)
	for entry, err := range audit.Entries(bytes.NewReader(data)) {
		require.NoError(s.t, err)
		if entry.Type == kind {
			var payload T
			require.NoError(s.t, json.Unmarshal(entry.Payload, &payload))
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// holds reports whether any file of the home has text in it.
func (s shop) holds(text string) (found bool) {
	s.t.Helper()
	require.NoError(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return err
	}))
	return found
}

func TestTheDecisionIsOnDiskBeforeTheToolRuns(t *testing.T) {
	s := openShop(t, guard.Config{})
	look := s.Wrap("shop", "look", func(context.Context, map[string]uint64) (string, error) {
		decided := logged[audit.CallDecided](s, audit.EventCallDecided)
		require.Len(t, decided, 1)
		assert.Equal(t, `{"id":9007199254740993}`, string(decided[0].Arguments))
		assert.Equal(t, "ann", decided[0].Principal)
		assert.Equal(t, logged[audit.ContractLoaded](s, audit.EventContractLoaded)[0].Digest, decided[0].Contract)
		return "a red hat", nil
	})
	out, err := look(guard.WithCaller(t.Context(), guard.Caller{Principal: "ann"}), map[string]uint64{"id": 1<<53 + 1})
	require.NoError(t, err)
	assert.Equal(t, "a red hat", out)
	finished := logged[audit.CallFinished](s, audit.EventCallFinished)
	require.Len(t, finished, 1)
	assert.Equal(t, "a red hat", finished[0].Excerpt)
}

func TestOnlyAnAllowRuns(t *testing.T) {
	s := openShop(t, guard.Config{})
	for call, want := range map[[2]string]error{
		{"steal", `{}`}:             guard.ErrDenied,
		{"deploy", `{}`}:            guard.ErrSimulated,
		{"pay", `{}`}:               guard.ErrApprovalNeeded,
		{"look", `{"a":900,"a":1}`}: guard.ErrDenied,
		{"look", `[1]`}:             guard.ErrDenied,
	} {
		_, err := s.Run(t.Context(), guard.Call{Resource: "shop", Action: call[0], Arguments: jsontext.Value(call[1])}, func(context.Context) ([]byte, error) {
			t.Errorf("%v ran", call)
			return nil, nil
		})
		require.ErrorIs(t, err, want, call)
	}
	assert.Len(t, logged[audit.CallDecided](s, audit.EventCallDecided), 5)
	require.ErrorIs(t, new(guard.Admission).Err(), guard.ErrDenied)
}

func TestFailuresAndPanicsAreLogged(t *testing.T) {
	s := openShop(t, guard.Config{})
	call := guard.Call{Resource: "shop", Action: "look"}
	_, err := s.Run(t.Context(), call, func(context.Context) ([]byte, error) { return nil, context.DeadlineExceeded })
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Panics(t, func() { _, _ = s.Run(t.Context(), call, func(context.Context) ([]byte, error) { panic("oh") }) })
	finished := logged[audit.CallFinished](s, audit.EventCallFinished)
	require.Len(t, finished, 2)
	assert.Equal(t, []string{audit.StatusTimeout, audit.StatusError}, []string{finished[0].Status, finished[1].Status})
}

func TestTheLogHoldsNoSecrets(t *testing.T) {
	token := "ghp_" + "Zq8Lm3Xv7Rt2Wn9Kc4Hb6Jd1Fs5Gy0PaUeIo"
	s := openShop(t, guard.Config{Contract: parsed(t, `{"version": "ambit/1", "capabilities": [
		{"resource": "shop", "actions": ["look"], "where": {"key": {"equals": "`+token+`"}, "password": {}}}]}`)})
	admission := s.try("look", `{"key": "`+token+`", "password": "correct-horse-7"}`)
	require.NoError(t, admission.Err())
	require.NoError(t, admission.Finish(t.Context(), guard.Outcome{Output: []byte(`{"structuredContent":{"t":"` + token + `"}}`)}))
	require.Error(t, s.try("look", `{"key": "`+token+`", "key": 1}`).Err())
	require.Error(t, s.try(token, `{}`).Err())

	assert.False(t, s.holds(token))
	assert.False(t, s.holds("correct-horse-7"))
	assert.False(t, s.holds(admission.Request.Digest()), "a plain digest would let a reader test guesses")
	for _, decided := range logged[audit.CallDecided](s, audit.EventCallDecided) {
		assert.Regexp(t, "^hmac:", decided.Digest)
		assert.Regexp(t, "^hmac:", decided.Contract)
	}
}

func TestAContractIsLoggedOnceForEachLog(t *testing.T) {
	s := openShop(t, guard.Config{})
	require.NoError(t, s.Close())
	s = s.reopen(guard.Config{})
	assert.Len(t, logged[audit.ContractLoaded](s, audit.EventContractLoaded), 1)
	require.NoError(t, s.Close())

	require.NoError(t, os.Remove(filepath.Join(s.dir, "audit.jsonl")))
	require.NoError(t, os.RemoveAll(filepath.Join(s.dir, "audit.checkpoints")))
	assert.Len(t, logged[audit.ContractLoaded](s.reopen(guard.Config{}), audit.EventContractLoaded), 1)
}

var errBroken = errors.New("no space left on device")

type breakableLog struct{ broken atomic.Bool }

func (l *breakableLog) Append(context.Context, ...audit.Event) error {
	if l.broken.Load() {
		return errBroken
	}
	return nil
}

type breakableStore struct {
	store.DataStore
	broken atomic.Bool
}

func (s *breakableStore) Get(ctx context.Context, now time.Time, keys ...store.Key) ([]store.Record, error) {
	if s.broken.Load() {
		return nil, errBroken
	}
	return s.DataStore.Get(ctx, now, keys...)
}

func TestAFailingLogOrStoreDeniesUntilItIsMended(t *testing.T) {
	log, state := &breakableLog{}, &breakableStore{DataStore: store.NewMemory()}
	for _, observe := range []bool{false, true} {
		g, err := guard.New(t.Context(), guard.Config{Contract: parsed(t, shopContract), Keys: did.NewMemoryProvider(), Store: state, Log: log, Observe: observe})
		require.NoError(t, err)
		runs := 0
		look := g.Wrap("shop", "look", func(context.Context, struct{}) (int, error) { runs++; return runs, nil })
		for _, broken := range []*atomic.Bool{&log.broken, &state.broken} {
			broken.Store(true)
			_, err = look(t.Context(), struct{}{})
			require.ErrorIs(t, err, guard.ErrDenied)
			require.ErrorIs(t, err, errBroken)
			broken.Store(false)
		}
		out, err := look(t.Context(), struct{}{})
		require.NoError(t, err)
		assert.Equal(t, 1, out)
	}
}

func TestNothingSignsWithoutAProvider(t *testing.T) {
	_, err := guard.New(t.Context(), guard.Config{Contract: parsed(t, shopContract), Store: store.NewMemory(), Log: &breakableLog{}})
	require.ErrorIs(t, err, did.ErrNoProvider)
}

func TestAWatcherCanOnlyRestrict(t *testing.T) {
	var verdict authority.Decision
	s := openShop(t, guard.Config{Watchers: []guard.Watcher{{
		Restrict: func(context.Context, *guard.Admission) (authority.Decision, []string, error) {
			return verdict, []string{"Says the watcher."}, nil
		},
	}}})
	assert.Equal(t, []string{"Says the watcher."}, s.try("look", `{}`).Reasons)
	verdict = authority.Allow
	require.ErrorIs(t, s.try("steal", `{}`).Err(), guard.ErrDenied)
}

func TestARuleThatPanicsDenies(t *testing.T) {
	s := openShop(t, guard.Config{Watchers: []guard.Watcher{{
		Restrict: func(context.Context, *guard.Admission) (authority.Decision, []string, error) { panic("oh") },
	}}})
	admission, err := s.Admit(t.Context(), guard.Call{Resource: "shop", Action: "look"})
	require.ErrorContains(t, err, "panicked")
	require.ErrorIs(t, admission.Err(), guard.ErrDenied)
	assert.Len(t, logged[audit.CallDecided](s, audit.EventCallDecided), 1)
}

func TestObservingLogsButBlocksOnlyTheGuardsOwnFiles(t *testing.T) {
	s := openShop(t, guard.Config{Observe: true})
	require.NoError(t, s.try("steal", `{}`).Err())
	require.NoError(t, s.try("pay", `{}`).Err())
	keys, err := json.Marshal(map[string]string{"path": filepath.Join(s.dir, "keys", "OPERATOR.json")})
	require.NoError(t, err)
	require.ErrorIs(t, s.try("look", string(keys)).Err(), guard.ErrDenied)

	var seen []string
	for _, decided := range logged[audit.CallDecided](s, audit.EventCallDecided) {
		seen = append(seen, fmt.Sprint(decided.Decision, " ", decided.Observed, decided.ApprovalID))
	}
	assert.Equal(t, []string{"deny true", "ask true", "deny false"}, seen)
}
