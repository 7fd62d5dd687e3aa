package authority

import (
	"cmp"
	"context"
	"iter"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/internal/strictjson"
)

// ledgerPatience is how many bytes of later calls are held back while one waits for its
// outcome. It keeps memory constant over a log full of calls that never report one.
const ledgerPatience = 64 << 20

// LedgerBundles yields a bundle for each call in a log whose decision the filter
// selects, in the log's order. An outcome or an answer that comes more than 64 MiB
// of selected entries after its call is left out; select that call alone to get it.
func LedgerBundles(ctx context.Context, prover *audit.Prover, filter audit.Filter) iter.Seq2[*LedgerBundle, error] {
	return func(yield func(*LedgerBundle, error) bool) {
		l := ledgerView{filter: filter, open: map[string]*loggedCall{}, answers: map[string]audit.Entry{}, purposes: map[string]string{}}
		flush := func(all bool) bool {
			for call := range l.ready(all) {
				b, err := call.bundle(ctx, l.purposes[call.decided.Contract], prover)
				if !yield(b, err) || err != nil {
					return false
				}
			}
			return true
		}
		for entry, err := range prover.Entries() {
			if err = cmp.Or(err, ctx.Err()); err == nil {
				err = l.read(entry)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !flush(false) {
				return
			}
		}
		flush(true)
	}
}

// ledgerView gathers the entries of each call as a log goes by.
type ledgerView struct {
	filter   audit.Filter
	queue    []*loggedCall
	held     int                    // bytes in the queue
	open     map[string]*loggedCall // the queue, by call id
	answers  map[string]audit.Entry // approvals not yet redeemed, by their id
	purposes map[string]string      // by contract digest
}

func (l *ledgerView) read(entry audit.Entry) error {
	payload, err := strictjson.Parse(entry.Payload)
	if err != nil {
		return err
	}
	switch entry.Type {
	case audit.EventContractLoaded:
		l.purposes[payload.Get("digest").Text()] = purposeOf(payload.Get("contract"))
	case audit.EventCallDecided, audit.EventCallResumed:
		if l.filter.Match(entry) {
			return l.start(entry)
		}
	case audit.EventCallFinished:
		if call := l.open[payload.Get("callId").Text()]; call != nil && call.finished == nil {
			return l.add(call, entry)
		}
	case audit.EventApprovalDecided:
		id := payload.Get("approvalId").Text()
		l.answers[id] = entry
		if call := l.open[payload.Get("callId").Text()]; call != nil && call.approval == nil && call.decided.ApprovalID == id {
			return l.add(call, entry)
		}
	}
	return nil
}

// purposeOf reads a contract, a signed one, or the root of a chain.
func purposeOf(grant strictjson.Value) string {
	return cmp.Or(grant.Get("purpose").Text(), grant.Get("payload").Get("purpose").Text(), grant.Get("contract").Get("payload").Get("purpose").Text())
}

func (l *ledgerView) start(entry audit.Entry) error {
	call := new(loggedCall)
	if err := l.add(call, entry); err != nil {
		return err
	}
	l.queue, l.open[call.decided.CallID] = append(l.queue, call), call
	answer, answered := l.answers[call.decided.ApprovalID]
	if !answered || call.decided.Decision == Ask.String() {
		return nil
	}
	if call.decided.Decision == Allow.String() {
		delete(l.answers, call.decided.ApprovalID)
	}
	return l.add(call, answer)
}

func (l *ledgerView) add(call *loggedCall, entry audit.Entry) error {
	l.held += len(entry.Line)
	return call.add(entry)
}

// ready takes from the queue the calls that need wait no longer.
func (l *ledgerView) ready(all bool) iter.Seq[*loggedCall] {
	return func(yield func(*loggedCall) bool) {
		for len(l.queue) > 0 && (all || l.queue[0].settled() || l.held > ledgerPatience) {
			call := l.queue[0]
			l.queue[0], l.queue = nil, l.queue[1:]
			if l.open[call.decided.CallID] == call { // and not a later round of it
				delete(l.open, call.decided.CallID)
			}
			for _, entry := range call.entries {
				l.held -= len(entry.Line)
			}
			if !yield(call) {
				return
			}
		}
	}
}
