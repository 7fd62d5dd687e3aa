//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/home"
)

func logProbes(l *lab, size int) []probe {
	contract := l.write("contract.json", "{"+shopTerms+"}")
	l.ok(l.fillLog(contract, size))
	return []probe{
		{"`mcp`, open and append", constant, l.overStdio(contract, toolCalls(1, "refund", "{}"))},
		{"`log show --tail 20`", constant, l.prints("refund", "log show --tail 20")},
		{"`log show`", streaming, l.prints("write", "log show")},
		{"`log verify`", streaming, l.prints("entries", "log verify")},
		{"`log checkpoint`", streaming, l.prints("did:", "log checkpoint")},
		{"`log prove`", streaming, l.prints("{", fmt.Sprint("log prove ", size/2))},
		{"`log export --format slice`", streaming, l.prints("ambit-slice", "log export --format slice")},
		{"`log export`", streaming, l.prints("receipt", "log export")},
		{"`evaluate`", streaming, l.prints("overall_score", "evaluate --json home/audit.jsonl")},
		{"`report`, up to its 200,000 calls", linear, l.prints("<html", "report")},
	}
}

// logFunc is a guard's log that keeps nothing itself.
type logFunc func(events []audit.Event)

func (f logFunc) Append(_ context.Context, events ...audit.Event) error {
	f(events)
	return nil
}

func (l *lab) openGuard(contractFile string, config guard.Config) (g *guard.Guard, err error) {
	if config.Contract, err = authority.LoadContract(l.path(contractFile)); err != nil {
		return nil, err
	}
	return guard.Open(l.ctx, l.path("home"), config)
}

// sampleCallID stands for the id of the call in each sample event.
const sampleCallID = "event_00000000-0000-4000-8000-000000000000"

// sampleEvents is what a guard logs: the contract, then two events for each call.
func (l *lab) sampleEvents(contract string) (events []audit.Event, err error) {
	g, err := l.openGuard(contract, guard.Config{Log: logFunc(func(more []audit.Event) {
		for _, event := range more {
			event.Payload = event.Payload.Clone()
			events = append(events, event)
		}
	})})
	if err != nil {
		return nil, err
	}
	defer g.Close()
	for range l.repeats(500) {
		arguments := fmt.Appendf(nil, `{"path":"/srv/books/%s.txt","content":"%s"}`, word(l.Rand), prose(l.Rand, 60))
		admission, err := g.Admit(l.ctx, guard.Call{ID: sampleCallID, Resource: "shop", Action: "write", Arguments: arguments})
		if err := errors.Join(err, admission.Err(), admission.Finish(l.ctx, guard.Outcome{Output: []byte(prose(l.Rand, 100))})); err != nil {
			return nil, err
		}
	}
	return events, nil
}

// fillLog repeats the samples, a hundred entries to a session, in batches that spare flushes.
func (l *lab) fillLog(contract string, size int) error {
	samples, sampleErr := l.sampleEvents(contract)
	h, homeErr := home.At(l.path("home"))
	if err := errors.Join(sampleErr, homeErr); err != nil {
		return err
	}
	log, err := h.OpenLog(l.ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	batch, calls := []audit.Event{samples[0]}, samples[1:]
	for i := range size {
		event := calls[i%len(calls)]
		event.Session, event.At = fmt.Sprint("session-", i/100), time.Time{}
		event.Payload = bytes.ReplaceAll(event.Payload, []byte(sampleCallID), fmt.Appendf(nil, "%s%012d", sampleCallID[:len(sampleCallID)-12], i/2))
		if batch = append(batch, event); len(batch) >= 5000 || i == size-1 {
			if err := log.Append(l.ctx, batch...); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return nil
}
