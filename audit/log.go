package audit

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/ambit/ambit/did"
)

// checkpointLag is the most by which the saved checkpoint trails an append.
const checkpointLag = 100 * time.Millisecond

// Log appends to a log file, which other processes may be appending to as well.
//
// Each caller links its entries to the tip of the chain and signs them itself, while
// the batch before is being flushed. If the file then turns out to end elsewhere,
// the batch is linked and signed again under the file's lock.
type Log struct {
	identity *did.Signer // as given to Open

	mu      sync.Mutex
	signer  *did.Signer
	tip     Head   // where the chain ends if every batch so far is written as it is
	filling *batch // the batch that callers join
	closed  bool
	callers sync.WaitGroup

	turn     sync.Mutex // held by the one goroutine that uses the fields below
	file     *logFile
	savedAt  time.Time
	saveSoon *time.Timer
}

// batch is the entries that share one write and one flush.
type batch struct {
	base    Head
	entries []*linked
	signing sync.WaitGroup
	stale   bool // some entry's signature is missing; guarded by Log.mu

	done chan struct{}
	err  error
}

// Open opens the log at path, or creates it. It keeps its lock and checkpoints in
// a folder beside it: audit.checkpoints for audit.jsonl.
//
// Open reads only what follows the latest checkpoint, so its cost does not grow
// with the log. It mends a torn tail, and refuses a log that has lost entries.
func Open(ctx context.Context, path string, signer *did.Signer) (*Log, error) {
	if signer == nil {
		return nil, did.ErrNoProvider
	}
	file, err := openLogFile(path, signer)
	if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	l := &Log{identity: signer, signer: signer, file: file}
	if err := l.Append(ctx); err != nil {
		_ = l.Close() // it can only repeat the fault
		return nil, err
	}
	return l, nil
}

// Append writes events as consecutive entries, which are on disk when it returns
// nil. After an error they are not in the log, unless the error is the context's:
// a write that is under way is not called back.
func (l *Log) Append(ctx context.Context, events ...Event) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	drafts, err := draftEvents(l.identity, events)
	if err != nil {
		return err
	}
	b, first, err := l.join(ctx, drafts)
	if err != nil {
		return err
	}
	defer l.callers.Done()
	if first {
		l.lead(context.WithoutCancel(ctx), b)
	}
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return fmt.Errorf("wait for %s: %w", l.file.path, ctx.Err())
	}
}

// join adds drafts to the batch that is filling, or is the first in a new one.
func (l *Log) join(ctx context.Context, drafts []draft) (_ *batch, first bool, _ error) {
	l.mu.Lock()
	if l.closed {
		l.mu.Unlock()
		return nil, false, ErrClosed
	}
	l.callers.Add(1)
	if first = l.filling == nil; first {
		l.filling = &batch{base: l.tip, done: make(chan struct{})}
	}
	b, signer := l.filling, l.signer
	entries, tip := link(signer, l.tip, drafts)
	b.entries, l.tip = append(b.entries, entries...), tip
	b.signing.Add(1)
	l.mu.Unlock()

	defer b.signing.Done()
	if sign(ctx, signer, entries) != nil { // the commit tries again, free of this caller's context
		l.mu.Lock()
		b.stale = true
		l.mu.Unlock()
	}
	return b, first, nil
}

// lead sees that a batch is committed. If it must wait for a lock, another
// goroutine does, so that the caller stays free to give up. If not, handing over
// would cost as much as a signature.
func (l *Log) lead(ctx context.Context, b *batch) {
	hasTurn := l.turn.TryLock()
	if hasTurn && l.file.tryLock() {
		l.commit(ctx, b)
		return
	}
	go func() {
		if !hasTurn {
			l.turn.Lock()
		}
		l.commit(ctx, b)
	}()
}

// commit writes a batch, and ends the turn that its caller has taken.
func (l *Log) commit(ctx context.Context, b *batch) {
	defer close(b.done)
	defer l.turn.Unlock()
	err := l.file.locked(ctx, func() error {
		entries, head, err := l.finish(ctx, b)
		if err != nil {
			return err
		}
		if err := l.file.write(entries, head); err != nil {
			return err
		}
		l.keepCheckpointCurrent(ctx)
		return nil
	})
	if err != nil {
		l.mu.Lock()
		if l.filling == b {
			l.filling = nil
		}
		l.mu.Unlock()
		b.err = fmt.Errorf("%s: %w", l.file.path, err)
	}
}

// finish closes a batch, and returns its entries as they follow the file's head.
func (l *Log) finish(ctx context.Context, b *batch) ([]*linked, Head, error) {
	drafts, err := l.file.ownEntries()
	if err != nil {
		return nil, Head{}, err
	}
	base, signer := l.file.at.Head, l.file.signer
	l.mu.Lock()
	entries, fits := b.entries, b.base == base && l.signer == signer && len(drafts) == 0
	if !fits {
		for _, entry := range b.entries {
			drafts = append(drafts, entry.draft)
		}
		entries, l.tip = link(signer, base, drafts)
	}
	head := l.tip
	l.filling, l.signer = nil, signer
	l.mu.Unlock()

	b.signing.Wait()
	if !fits || b.stale {
		err = sign(ctx, signer, entries)
	}
	return entries, head, err
}

// keepCheckpointCurrent saves a checkpoint now or soon. The entries are on disk
// whether or not that works, so a failure is left for Close to meet and report.
func (l *Log) keepCheckpointCurrent(ctx context.Context) {
	switch {
	case !l.file.unsaved() || l.saveSoon != nil:
	case time.Since(l.savedAt) >= checkpointLag:
		l.savedAt = time.Now()
		_ = l.file.saveCheckpoint(ctx)
	default:
		l.saveSoon = time.AfterFunc(checkpointLag, func() {
			l.turn.Lock()
			defer l.turn.Unlock()
			l.savedAt, l.saveSoon = time.Now(), nil
			_ = l.file.lockAndSave(ctx)
		})
	}
}

// closePatience is how long Close waits for a lock that a stalled process holds.
const closePatience = time.Second

// Close waits for the appends in progress, and saves a checkpoint of them.
func (l *Log) Close() error {
	l.mu.Lock()
	again := l.closed
	l.closed = true
	l.mu.Unlock()
	if again {
		return nil
	}
	l.callers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), closePatience)
	defer cancel()
	err := await(ctx, func() error {
		l.turn.Lock()
		defer l.turn.Unlock()
		if l.saveSoon != nil {
			l.saveSoon.Stop()
		}
		return errors.Join(l.file.lockAndSave(context.Background()), l.file.close())
	})
	if err != nil {
		return fmt.Errorf("close %s: %w", l.file.path, err)
	}
	return nil
}

// await waits for work that cannot be interrupted, for as long as ctx allows.
func await(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
