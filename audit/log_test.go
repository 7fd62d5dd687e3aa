package audit_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
	"github.com/ambit/ambit/internal/testenv"
)

func TestAnEntryKeepsItsEventInCanonicalForm(t *testing.T) {
	signer, schema := signerOf(t, did.NewMemoryProvider()), testenv.OurSchema(t, "aip/audit-entry.schema.json")
	testenv.Check(t, func(t *rapid.T) {
		event := audit.Event{
			Type: "T" + rapid.String().Draw(t, "type"), Session: rapid.String().Draw(t, "session"), Summary: rapid.String().Draw(t, "summary"),
			At: time.Unix(0, rapid.Int64Min(1).Draw(t, "at")).UTC(), Payload: []byte("{\"z\": 1.50,\n\"id\": 9007199254740993}"),
		}
		lines, _ := sealed(t, signer, audit.Head{}, event, event)
		for _, e := range entriesOf(t, slices.Concat(lines...)) {
			event.Payload = []byte(`{"id":9007199254740993,"z":1.50}`)
			read := audit.Event{Type: e.Type, Session: e.Session, Summary: e.Summary, At: e.At, Payload: e.Payload}
			assert.Equal(t, event, read)
			require.NoError(t, schema.Validate(e.Line))
			unsigned := string(e.Line[:len(e.Line)-102]) + "}"
			canonical, err := strictjson.Exact([]byte(unsigned))
			require.NoError(t, err)
			assert.Equal(t, string(canonical), unsigned)
		}
	})
}

func TestABadEventFailsAloneAndWritesNothing(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	for name, event := range map[string]audit.Event{
		"no type":   {},
		"reserved":  {Type: audit.EventKeyRotated},
		"duplicate": {Type: "T", Payload: []byte(`{"a":1,"a":2}`)},
		"two":       {Type: "T", Payload: []byte(`{} {}`)},
		"deep":      {Type: "T", Payload: nested(strictjson.MaxDepth)},
		"far":       {Type: "T", At: noon.AddDate(9000, 0, 0)},
	} {
		require.ErrorIs(t, log.Append(t.Context(), note(0), event), audit.ErrEvent, name)
	}
	assert.Empty(t, p.read())
	large := []byte(`"` + strings.Repeat("x", 5<<20) + `"`)
	require.NoError(t, log.Append(t.Context(), audit.Event{Type: "T", Payload: nested(strictjson.MaxDepth - 1)}, audit.Event{Type: "T", Summary: "\xff", Payload: large}))
	assert.EqualValues(t, 2, p.verified().Entries)

	require.NoError(t, log.Close())
	require.ErrorIs(t, log.Append(t.Context(), note(0)), audit.ErrClosed)
	_, err := audit.Open(t.Context(), p.path(), nil)
	require.ErrorIs(t, err, did.ErrNoProvider)
}

func TestWritersShareOneChain(t *testing.T) {
	const writers, callers, each = 3, 8, 10
	p := newPlace(t)
	var all sync.WaitGroup
	logs := make([]*audit.Log, writers)
	for w := range logs {
		logs[w] = p.open()
		for c := range callers {
			all.Go(func() {
				for i := range each {
					event := audit.Event{Type: "NOTE", Session: fmt.Sprint(w, c), Summary: fmt.Sprint(i)}
					assert.NoError(t, logs[w].Append(t.Context(), event, event))
				}
			})
		}
	}
	p.rotate()
	require.NoError(t, p.open().Close())
	all.Wait()
	for _, log := range logs {
		require.NoError(t, log.Close())
	}
	report := p.verified()
	assert.EqualValues(t, 2*writers*callers*each+1, report.Entries)
	assert.True(t, report.Complete)
	seen := map[string]int{}
	entries := slices.DeleteFunc(entriesOf(t, p.read()), func(e audit.Entry) bool { return e.Type != "NOTE" })
	for pair := range slices.Chunk(entries, 2) {
		assert.Equal(t, pair[0].Sequence+1, pair[1].Sequence)
		assert.Equal(t, pair[0].Session, pair[1].Session, "one call's events are consecutive")
		assert.Equal(t, fmt.Sprint(seen[pair[0].Session]), pair[0].Summary, "one caller's events keep their order")
		seen[pair[0].Session]++
	}
}

func TestOpenReadsNothingBeforeTheCheckpointAndSignsNoEditThere(t *testing.T) {
	p := newPlace(t)
	p.fill(50)
	p.write(bytes.Replace(p.read(), []byte("note 7"), []byte("NOTE 7"), 1))
	log := p.open()
	require.NoError(t, log.Append(t.Context(), note(50)))

	_, err := log.Checkpoint(t.Context())
	require.ErrorContains(t, err, "entry 8 (line 8): altered")
	p.write(bytes.Replace(p.read(), []byte("NOTE 7"), []byte("note 7"), 1))
	require.NoError(t, log.Close())
	assert.True(t, p.verified().Complete, "the saved checkpoint is of the entries as they were written")
}

func TestALostCheckpointIsRebuiltOnlyOverGoodEntries(t *testing.T) {
	for _, lost := range [][]byte{nil, make([]byte, 300)} {
		p := newPlace(t)
		p.fill(5)
		good := p.read()
		require.NoError(t, os.WriteFile(p.latest(), lost, 0o600))
		assert.False(t, p.verified().Complete)

		p.write(bytes.Replace(good, []byte("note 2"), []byte("NOTE 2"), 1))
		_, err := audit.Open(t.Context(), p.path(), p.signer())
		require.ErrorIs(t, err, audit.ErrAltered)
		p.write(good)
		p.open()
		assert.True(t, p.verified().Complete)
	}
}

func TestTheCheckpointCatchesUpWithoutClose(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	for i := range 3 {
		require.NoError(t, log.Append(t.Context(), note(i)))
	}
	require.Eventually(t, func() bool { return p.verified().Complete }, 10*time.Second, 20*time.Millisecond)
}

func TestAWriterRefusesALogThatLostEntries(t *testing.T) {
	cut := func(p place) { p.write(slices.Concat(split(p.read())[:3]...)) }
	for name, c := range map[string]struct {
		harm             func(place)
		running, reopens error
	}{
		"cut":     {cut, audit.ErrTruncated, audit.ErrTruncated},
		"removed": {func(p place) { require.NoError(p, os.Remove(p.path())) }, audit.ErrReplaced, audit.ErrTruncated},
		"rewritten": {func(p place) {
			lines, _ := sealed(p, p.signer(), audit.Head{}, notes(0, 9)...)
			p.write(slices.Concat(lines...))
		}, audit.ErrAltered, audit.ErrAltered},
		"swapped for a copy": {func(p place) {
			data := p.read()
			require.NoError(p, os.Remove(p.path()))
			p.write(data)
		}, audit.ErrReplaced, nil},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOOS == "windows" && c.running == audit.ErrReplaced { //nolint:errorlint // a table entry, not a returned error
				t.Skip("Windows does not remove an open file")
			}
			p := newPlace(t)
			idle := p.open()
			require.NoError(t, idle.Append(t.Context(), notes(0, 3)...))
			p.fill(2) // which the idle writer has not seen
			c.harm(p)
			require.ErrorIs(t, idle.Append(t.Context(), note(9)), c.running)
			log, err := audit.Open(t.Context(), p.path(), p.signer())
			require.ErrorIs(t, err, c.reopens)
			if err == nil {
				require.NoError(t, log.Close())
			}
		})
	}
}

func TestAWriterRefusesAnotherIdentitysLog(t *testing.T) {
	p := newPlace(t)
	p.fill(1)
	stranger := signerOf(t, did.NewMemoryProvider())
	_, err := audit.Open(t.Context(), p.path(), stranger)
	require.ErrorIs(t, err, audit.ErrUntrusted)
	require.NoError(t, os.Remove(p.latest()))
	_, err = audit.Open(t.Context(), p.path(), stranger)
	require.ErrorIs(t, err, audit.ErrUntrusted)
}

func TestAStalledLockHolderCostsOnlyTheDeadline(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	stalled := flock.New(filepath.Join(p.dir, "audit.checkpoints", "lock"))
	require.NoError(t, stalled.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, log.Append(ctx, note(0)), context.DeadlineExceeded)
	require.NoError(t, stalled.Close())
	require.NoError(t, log.Append(t.Context(), note(1)))
	p.verified()
}

func TestBackwardIsEntriesReversed(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	for _, size := range []int{0, 200_000, 10, 65_000, 65_536, 1} {
		require.NoError(t, log.Append(t.Context(), audit.Event{Type: "T", Summary: strings.Repeat("x", size)}))
	}
	want := entriesOf(t, p.read())
	slices.Reverse(want)
	p.write(append(p.read(), `{"actor`...))
	var got []audit.Entry
	for entry, err := range p.snapshot().Backward() {
		if err != nil {
			require.ErrorIs(t, err, audit.ErrTorn)
			assert.Empty(t, got)
			continue
		}
		got = append(got, entry)
	}
	assert.Equal(t, want, got)
}

func TestSealingAnEntryAllocatesLittle(t *testing.T) {
	signer, event := signerOf(t, did.NewMemoryProvider()), note(1)
	allocations := testing.AllocsPerRun(200, func() {
		_, _, err := audit.Seal(t.Context(), signer, audit.Head{}, event)
		require.NoError(t, err)
	})
	assert.LessOrEqual(t, allocations, 20.0)
}
