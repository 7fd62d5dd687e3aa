//go:build unix

package main

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ambit/ambit/audit"
	"github.com/ambit/ambit/guard"
)

func limitProbes(l *lab, size int) []probe {
	contract := l.write("contract.json", "{"+shopTerms+`,"limits":[
{"for":"shop:refund","sum":"amount","by":"customer","max":1e9,"per":"24h"},
{"for":"shop:*","calls":100000000,"per":"24h"}]}`)
	l.ok(l.spend(contract, size))
	const refund = `{"customer":"c0","amount":12.5}`
	return []probe{
		{"`check`", constant, l.answers(request("refund", refund), "allow", "check --json --contract contract.json -")},
		{"`mcp`, 200 calls", constant, l.overStdio(contract, toolCalls(l.repeats(200), "refund", refund))},
	}
}

// spend spreads refunds over the last twelve hours: half for one customer, the rest for one each.
func (l *lab) spend(contract string, calls int) error {
	start, step := time.Now().Add(-12*time.Hour), 12*time.Hour/time.Duration(calls+1)
	var made atomic.Int64
	g, err := l.openGuard(contract, guard.Config{
		Log: logFunc(func([]audit.Event) {}),
		Now: func() time.Time { return start.Add(step * time.Duration(made.Load())) },
	})
	if err != nil {
		return err
	}
	defer g.Close()
	var callers errgroup.Group
	callers.SetLimit(16)
	for i := range calls {
		arguments := fmt.Appendf(nil, `{"customer":"c%d","amount":%d.25}`, i%2*i, l.IntN(50))
		callers.Go(func() error {
			made.Add(1)
			admission, err := g.Admit(l.ctx, guard.Call{Resource: "shop", Action: "refund", Arguments: arguments})
			return cmp.Or(err, admission.Err())
		})
	}
	return callers.Wait()
}
