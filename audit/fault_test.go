package audit_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/did"
	"github.com/ambit/ambit/internal/strictjson"
)

var kills = flag.Int("kills", 12, "how many writers TestKilledWritersLoseNothing kills")

const writerVariable = "AUDIT_TEST_WRITER"

func TestMain(m *testing.M) {
	if dir := os.Getenv(writerVariable); dir != "" {
		writeUntilKilled(dir)
	}
	os.Exit(m.Run())
}

// writeUntilKilled prints the summary of each entry once it is acknowledged.
func writeUntilKilled(dir string) {
	ctx := context.Background()
	signer, err := did.NewSigner(ctx, did.NewFileProvider(filepath.Join(dir, "keys")), "GUARD")
	check(err)
	fmt.Println()
	log, err := audit.Open(ctx, filepath.Join(dir, "audit.jsonl"), signer)
	check(err)
	for range 4 {
		go func() {
			for {
				event := audit.Event{Type: "NOTE", Summary: fmt.Sprint(rand.Uint64())}
				if rand.N(8) == 0 { // only a write of several pages can be torn
					event.Session = strings.Repeat("x", rand.N(200_000))
				}
				check(log.Append(ctx, event))
				fmt.Println(event.Summary)
			}
		}()
	}
	time.Sleep(time.Minute)
	os.Exit(1)
}

// killedWriter kills a writer some time after it has had some entries acknowledged, or none.
func killedWriter(t *testing.T, dir string, entries int, after time.Duration) (acknowledged []string) {
	writer := exec.CommandContext(t.Context(), os.Args[0])
	var complaints strings.Builder
	writer.Env, writer.Stderr = append(os.Environ(), writerVariable+"="+dir), &complaints
	out, err := writer.StdoutPipe()
	if !assert.NoError(t, err) || !assert.NoError(t, writer.Start()) {
		return nil
	}
	lines := bufio.NewScanner(out)
	lines.Scan() // it is about to open the log
	for len(acknowledged) < entries && lines.Scan() {
		acknowledged = append(acknowledged, lines.Text())
	}
	time.AfterFunc(after, func() { _ = writer.Process.Kill() })
	for lines.Scan() {
		acknowledged = append(acknowledged, lines.Text())
	}
	assert.Error(t, writer.Wait())
	assert.Empty(t, complaints.String())
	return acknowledged
}

func TestKilledWritersLoseNothing(t *testing.T) {
	const writers, roundsToAHome = 3, 8
	random := rand.New(rand.NewPCG(1, 2))
	var p place
	var acknowledged []string
	var total, tears int
	for round := 0; round*writers < *kills; round++ {
		if round%roundsToAHome == 0 {
			require.NoError(t, os.RemoveAll(p.dir))
			p, acknowledged = newPlace(t), nil
		}
		var results [writers][]string
		var all sync.WaitGroup
		for w := range results {
			entries, after := max(random.IntN(16)-4, 0), time.Duration(random.Int64N(int64(10*time.Millisecond)))
			all.Go(func() { results[w] = killedWriter(t, p.dir, entries, after) })
		}
		all.Wait()
		fresh := slices.Concat(results[:]...)
		acknowledged, total = append(acknowledged, fresh...), total+len(fresh)

		require.NoError(t, p.open().Close())
		report := p.verified()
		require.True(t, report.Complete || report.Entries == 0)
		logged := map[string]int{}
		for _, entry := range entriesOf(t, p.read()) {
			logged[entry.Summary]++
		}
		for _, summary := range acknowledged {
			require.Equal(t, 1, logged[summary])
		}
		if (round+1)%roundsToAHome == 0 {
			tears += report.Recoveries
		}
	}
	t.Logf("%d kills, %d acknowledged entries, at least %d torn writes", *kills, total, tears)
}

func TestATornTailIsMendedAndReported(t *testing.T) {
	for name, keep := range map[string]func(line int) int{
		"one byte": func(int) int { return 1 }, "half": func(n int) int { return n / 2 },
		"all but a brace": func(n int) int { return n - 2 }, "all but the newline": func(n int) int { return n - 1 },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlace(t)
			running := p.open()
			require.NoError(t, running.Append(t.Context(), notes(0, 2)...))
			lines, _ := sealed(t, p.signer(), p.verified().Head, note(2), audit.Event{Type: "LONG", Summary: strings.Repeat("x", 5000)})
			whole, tear := slices.Concat(p.read(), lines[0]), lines[1][:keep(len(lines[1]))]
			p.write(slices.Concat(whole, tear))
			_, err := p.snapshot().Verify(t.Context(), p.did())
			require.ErrorIs(t, err, audit.ErrTorn)

			require.NoError(t, running.Append(t.Context(), note(9)))
			assert.Equal(t, 1, p.verified().Recoveries)
			want, types := audit.LogRecovered{Offset: int64(len(whole)), Discarded: len(tear), Digest: sha256.Sum256(tear)}, 5
			if name == "all but the newline" {
				want.Discarded, types = 0, 6
			}
			entries := entriesOf(t, p.read())
			require.Len(t, entries, types)
			assert.Equal(t, whole, p.read()[:len(whole)])
			assert.Equal(t, "note 9", entries[types-1].Summary)
			var got audit.LogRecovered
			require.NoError(t, strictjson.Unmarshal(entries[types-2].Payload, &got))
			assert.Equal(t, want, got)
		})
	}
}

// faultyDisk fails for as long as its fields say.
type faultyDisk struct {
	audit.Disk
	full                 bool
	syncErr, truncateErr error
}

func (d *faultyDisk) WriteAt(data []byte, offset int64) (int, error) {
	if d.full && len(data) > 100 {
		n, _ := d.Disk.WriteAt(data[:len(data)*3/4], offset)
		return n, syscall.ENOSPC
	}
	return d.Disk.WriteAt(data, offset)
}

func (d *faultyDisk) Sync() error { return errors.Join(d.syncErr, d.Disk.Sync()) }

func (d *faultyDisk) Truncate(size int64) error {
	if d.truncateErr != nil {
		return d.truncateErr
	}
	return d.Disk.Truncate(size)
}

func breakDisk(log *audit.Log, fault faultyDisk) (mend func()) {
	log.WrapDisk(func(sound audit.Disk) audit.Disk { fault.Disk = sound; return &fault })
	return func() { log.WrapDisk(func(audit.Disk) audit.Disk { return fault.Disk }) }
}

func TestAFailedWriteFailsEveryCallerAndDamagesNothing(t *testing.T) {
	for want, fault := range map[error]faultyDisk{syscall.ENOSPC: {full: true}, syscall.EIO: {syncErr: syscall.EIO}} {
		for tears, tear := range []string{"", `{"actorAg`} {
			p := newPlace(t)
			log := p.open()
			require.NoError(t, log.Append(t.Context(), notes(0, 3)...))
			before := append(p.read(), tear...)
			p.write(before)

			mend := breakDisk(log, fault)
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() { assert.ErrorIs(t, log.Append(t.Context(), notes(3, 6)...), want) })
			}
			callers.Wait()
			assert.Equal(t, before, p.read())

			mend()
			require.NoError(t, log.Append(t.Context(), note(3)))
			assert.EqualValues(t, 4+tears, p.verified().Entries)
		}
	}
}

func TestAWriteThatCannotBeUndoneStopsItsWriter(t *testing.T) {
	p := newPlace(t)
	log := p.open()
	mend := breakDisk(log, faultyDisk{full: true, truncateErr: syscall.EROFS})
	require.ErrorIs(t, log.Append(t.Context(), note(0)), syscall.ENOSPC)
	mend()
	require.ErrorIs(t, log.Append(t.Context(), note(0)), syscall.EROFS)
	p.fill(1)
	assert.Equal(t, 1, p.verified().Recoveries)
}

// lockedProvider cannot sign while locked.
type lockedProvider struct {
	did.DIDProvider
	locked sync.RWMutex
}

func (l *lockedProvider) Sign(ctx context.Context, record did.Record, message []byte) ([]byte, error) {
	if !l.locked.TryRLock() {
		return nil, did.ErrUnknownKey
	}
	defer l.locked.RUnlock()
	return l.DIDProvider.Sign(ctx, record, message)
}

func TestAFailedSignatureLeavesNoGap(t *testing.T) {
	p := newPlace(t)
	provider := &lockedProvider{DIDProvider: p.keys()}
	log, err := audit.Open(t.Context(), p.path(), signerOf(t, provider))
	require.NoError(t, err)
	provider.locked.Lock()
	require.ErrorIs(t, log.Append(t.Context(), note(0)), did.ErrUnknownKey)
	provider.locked.Unlock()
	require.NoError(t, log.Append(t.Context(), note(1)))
	require.NoError(t, log.Close())
	assert.EqualValues(t, 1, p.verified().Entries)
}
