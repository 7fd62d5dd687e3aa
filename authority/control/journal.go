package control

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/batch"
	"github.com/ambit/ambit/store"
)

// change is some ops and the log entries that tell of them. They are committed
// together or not at all.
type change struct {
	ops    []store.Op
	events []audit.Event
	err    error // a *store.Refusal counts from the first of ops
}

// journal is the one way to change a tenant's state. Concurrent changes share
// a commit, which moves the head of the tenant's log by compare-and-swap, so
// replicas with one key write one chain.
type journal struct {
	*Server
	tenant string
	id     string // tells this replica's turn from another's
	queue  *batch.Queue[*change]
}

const (
	changesPerCommit = 128
	segmentSize      = 64 << 10

	// A replica that loses the race for the head claims the next turn, or a
	// busier one could starve it. The claim is only a courtesy, and the others
	// wait this long for it.
	turnPatience = 100 * time.Millisecond
	turnPoll     = 500 * time.Microsecond
)

func (s *Server) journalOf(tenant string) *journal {
	found, ok := s.journals.Load(tenant)
	if !ok {
		j := &journal{Server: s, tenant: tenant, id: rand.Text()}
		j.queue = batch.New(changesPerCommit, j.flush)
		found, _ = s.journals.LoadOrStore(tenant, j)
	}
	return found.(*journal)
}

// commit returns once ops and events are durable.
func (j *journal) commit(ctx context.Context, ops []store.Op, events []audit.Event) error {
	c := &change{ops: ops, events: events}
	if err := j.queue.Do(ctx, c); err != nil {
		return err
	}
	return c.err
}

// flush drops each refused change and tries the rest again. It takes fewer at a
// time while refusals last, since every try signs all of its entries afresh.
func (j *journal) flush(ctx context.Context, changes []*change) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for n := len(changes); len(changes) > 0; n = min(n, len(changes)) {
		refused, err := j.try(ctx, changes[:n])
		switch {
		case err != nil:
			for _, c := range changes {
				c.err = err
			}
			return
		case refused >= 0:
			changes, n = slices.Delete(changes, refused, refused+1), (n+1)/2
		default:
			changes, n = changes[n:], 2*n
		}
	}
}

// try commits all of changes and returns -1, or returns the index of one that is refused.
func (j *journal) try(ctx context.Context, changes []*change) (refused int, err error) {
	ops, origins := merge(changes)
	var events []audit.Event
	for _, c := range changes {
		events = append(events, c.events...)
	}
	for {
		logOps, err := j.seal(ctx, events)
		if err != nil {
			return 0, err
		}
		err = j.store.Commit(ctx, j.clock(), append(logOps, ops...)...)
		refusal, ok := errors.AsType[*store.Refusal](err)
		if !ok {
			return -1, err
		}
		if refusal.Op >= len(logOps) {
			from := origins[refusal.Op-len(logOps)]
			refusal.Op, changes[from.change].err = from.op, refusal
			return from.change, nil
		}
		if refusal.Op > 0 {
			return 0, fmt.Errorf("the log of %q has entries past its head", j.tenant)
		}
		if err := j.store.Commit(ctx, j.clock(), store.Put{Key: j.key(logTurns), Value: []byte(j.id)}); err != nil {
			return 0, err
		}
	}
}

type origin struct{ change, op int }

// merge joins the ops of changes. Every check expects much the same revocations
// to be absent, and once is enough.
func merge(changes []*change) (ops []store.Op, origins []origin) {
	absent := map[store.Key]bool{}
	for i, c := range changes {
		for j, op := range c.ops {
			switch op := op.(type) {
			case store.Expect:
				if op.Value == nil && absent[op.Key] {
					continue
				}
				absent[op.Key] = op.Value == nil
			case store.Spend:
				delete(absent, op.Key)
			case store.Put:
				delete(absent, op.Key)
			case store.Swap:
				delete(absent, op.Key)
			}
			ops, origins = append(ops, op), append(origins, origin{i, j})
		}
	}
	return ops, origins
}

func (j *journal) key(k kind) store.Key { return k.key(j.tenant, string(j.signer.DID())) }

// seal returns the ops that add events to the log. The first moves its head.
func (j *journal) seal(ctx context.Context, events []audit.Event) ([]store.Op, error) {
	head, claimed, err := j.awaitTurn(ctx)
	if err != nil {
		return nil, err
	}
	sequence := head.value.Size
	var lines [][]byte
	if lines, head.value, err = audit.Seal(ctx, j.signer, head.value, events...); err != nil {
		return nil, err
	}
	ops := []store.Op{head.swap()}
	for start, size, i := 0, 0, 0; i < len(lines); i++ {
		if size += len(lines[i]); size >= segmentSize || i == len(lines)-1 {
			key := logSegments.key(j.tenant, segmentName(string(j.signer.DID()), sequence+int64(i)+1))
			ops = append(ops, store.Swap{Key: key, Value: append(bytes.Join(lines[start:i+1], []byte("\n")), '\n')})
			start, size = i+1, 0
		}
	}
	if claimed {
		ops = append(ops, store.Put{Key: j.key(logTurns)})
	}
	return ops, nil
}

func segmentName(signer string, last int64) string { return fmt.Sprintf("%s/%019d", signer, last) }

// awaitTurn reads the head, once no other replica has a claim to go first.
func (j *journal) awaitTurn(ctx context.Context) (head stored[audit.Head], claimed bool, err error) {
	head.key = j.key(logHeads)
	for start := time.Now(); ; time.Sleep(turnPoll) {
		records, err := j.store.Get(ctx, j.clock(), head.key, j.key(logTurns))
		if err != nil {
			return head, false, err
		}
		claimant := ""
		for _, record := range records {
			if record.Key != head.key {
				claimant = string(record.Value)
			} else if head, err = decodeRecord[audit.Head](record); err != nil {
				return head, false, err
			}
		}
		if claimant == "" || claimant == j.id || time.Since(start) > turnPatience {
			return head, claimant != "", nil
		}
	}
}
