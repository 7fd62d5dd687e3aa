package log_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cedar-policy/cedar-go"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/authority"
	"github.com/ambit/ambit/guard"
	"github.com/ambit/ambit/internal/peers"
)

const (
	rules   = 10
	callers = 64
	granted = `{"path":"/srv/5/report.txt","amount":40}`
	tooMuch = `{"path":"/srv/5/report.txt","amount":400}`
)

// admit decides a call, signs the decision and makes it durable. It reports whether the call may run.
type admit func(arguments string) bool

func ambit(b *testing.B) admit {
	var capabilities []string
	for i := range rules {
		capabilities = append(capabilities, fmt.Sprintf(
			`{"resource":"tool%d","actions":["write"],"where":{"path":{"regex":"/srv/%d/.*"},"amount":{"max":100}}}`, i, i))
	}
	contract := must(authority.ParseContract("bench", []byte(`{"version":"ambit/1","capabilities":[`+strings.Join(capabilities, ",")+`]}`)))
	g := must(guard.Open(b.Context(), b.TempDir(), guard.Config{Contract: contract}))
	b.Cleanup(func() { check(g.Close()) })
	return func(arguments string) bool {
		return must(g.Admit(b.Context(), guard.Call{Resource: "tool5", Action: "write", Arguments: []byte(arguments)})).Err() == nil
	}
}

// assembled is cedar-go and go-jose in front of a store.
func assembled(store func(record []byte)) admit {
	var text strings.Builder
	for i := range rules {
		fmt.Fprintf(&text, `permit(principal, action == Action::"write", resource == Tool::"tool%d") when { context.path like "/srv/%d/*" && context.amount <= 100 };`, i, i)
	}
	policies, key := must(cedar.NewPolicySetFromBytes("bench", []byte(text.String()))), newJoseKey()
	return func(arguments string) bool {
		var input struct {
			Path   string `json:"path"`
			Amount int64  `json:"amount"`
		}
		check(json.Unmarshal([]byte(arguments), &input))
		decision, _ := cedar.Authorize(policies, nil, cedar.Request{
			Principal: cedar.NewEntityUID("Agent", "agent"), Action: cedar.NewEntityUID("Action", "write"), Resource: cedar.NewEntityUID("Tool", "tool5"),
			Context: cedar.NewRecord(cedar.RecordMap{"path": cedar.String(input.Path), "amount": cedar.Long(input.Amount)}),
		})
		store(key.sign(fmt.Appendf(nil, `{"at":%q,"agent":"agent","resource":"tool5","action":"write","arguments":%s,"decision":%q}`,
			time.Now().Format(time.RFC3339Nano), arguments, decision)))
		return decision == cedar.Allow
	}
}

// crowd checks a side's answers. One unit of its work is a call from each of n callers.
func crowd(b *testing.B, name string, n int, admit admit) peers.Side {
	require.True(b, admit(granted), name)
	require.False(b, admit(tooMuch), name)
	return peers.Side{Name: name, Run: func(rounds int) {
		var all sync.WaitGroup
		for range n {
			all.Go(func() {
				for range rounds {
					if !admit(granted) {
						b.Errorf("%s denied a granted call", name)
					}
				}
			})
		}
		all.Wait()
	}}
}

func BenchmarkDecideSignAndLogFor64Callers(b *testing.B) {
	peers.Compare(b, peers.Faster(2), crowd(b, "ambit", callers, ambit(b)),
		crowd(b, "cedar-go + go-jose + bbolt", callers, assembled(boltStore(b))),
		crowd(b, "cedar-go + go-jose + SQLite", callers, assembled(sqliteStore(b))),
		crowd(b, "cedar-go + go-jose + Tessera", callers, assembled(tesseraStore(b))))
}

func BenchmarkDecideSignAndLogForOneCaller(b *testing.B) {
	file := must(os.Create(filepath.Join(b.TempDir(), "floor")))
	defer file.Close()
	key, record := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), make([]byte, 900) // about an entry's size
	peers.Compare(b, peers.Within(1.3), crowd(b, "ambit", 1, ambit(b)), peers.Each("one flush + one signature", func() {
		copy(record, ed25519.Sign(key, record))
		must(file.Write(record))
		check(file.Sync())
	}))
}
