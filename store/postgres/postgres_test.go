//go:build unix

package postgres_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/pgtest"
	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/postgres"
	"github.com/ambit/ambit/store/storetest"
)

func open(t *testing.T, url string) *postgres.Store {
	t.Helper()
	db, err := postgres.Open(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestPostgres(t *testing.T) {
	cluster := pgtest.Start(t)
	t.Run("Contract", func(t *testing.T) {
		// A server's own default must not weaken the store.
		storetest.Run(t, func(t *testing.T) store.DataStore {
			return open(t, cluster.NewURL(t)+"&default_transaction_isolation=serializable")
		})
	})
	t.Run("ReplicasStartTogether", func(t *testing.T) { replicasStartTogether(t, cluster.NewURL(t)) })
	t.Run("Version1Opens", func(t *testing.T) { version1Opens(t, cluster.NewURL(t)) })
	t.Run("NewerSchema", func(t *testing.T) { newerSchema(t, cluster.NewURL(t)) })
	t.Run("NoDeadlock", func(t *testing.T) { noDeadlock(t, cluster.NewURL(t)) })
	t.Run("Crash", func(t *testing.T) { crash(t, cluster) })
}

func replicasStartTogether(t *testing.T, url string) {
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if db, err := postgres.Open(t.Context(), url); assert.NoError(t, err) {
				assert.NoError(t, db.Commit(t.Context(), time.Now()))
				db.Close()
			}
		})
	}
	group.Wait()
}

func version1Opens(t *testing.T, url string) {
	dump, err := os.ReadFile("testdata/v1.sql")
	require.NoError(t, err)
	require.NoError(t, pgtest.Exec(url, string(dump)))
	db, noon := open(t, url), time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
	key := func(name string) store.Key { return store.Key{Space: "test", Name: name} }

	records, err := db.Get(t.Context(), noon, key("record"))
	require.NoError(t, err)
	assert.Equal(t, []store.Record{{Key: key("record"), Value: []byte("value")}}, records)
	assert.ErrorIs(t, db.Commit(t.Context(), noon, store.Spend{Key: key("mark")}), store.ErrSpent)
	one := decimal.NewFromInt(1)
	charge := store.Charge{Counter: key("counter"), Amount: one, Bounds: []store.Bound{{Max: one, Window: time.Hour}}}
	assert.ErrorIs(t, db.Commit(t.Context(), noon, charge), store.ErrOverLimit)
	assert.NoError(t, db.Commit(t.Context(), noon.Add(time.Hour), charge))
}

func newerSchema(t *testing.T, url string) {
	open(t, url)
	require.NoError(t, pgtest.Exec(url, "INSERT INTO ambit_migrations VALUES (99)"))
	_, err := postgres.Open(t.Context(), url)
	assert.ErrorContains(t, err, "version 99")
}

// noDeadlock mixes small and large commits on a few keys, which keep expiring.
func noDeadlock(t *testing.T, url string) {
	db := open(t, url+"&pool_max_conns=12")
	var group sync.WaitGroup
	for worker := range 12 {
		group.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(worker)))
			for range 30 {
				now := time.Now()
				ops := make([]store.Op, 1+random.IntN(24))
				for i := range ops {
					key := store.Key{Space: fmt.Sprint(random.IntN(3)), Name: fmt.Sprint(random.IntN(8))}
					ops[i] = []store.Op{
						store.Put{Key: key, Expires: now.Add(time.Millisecond)},
						store.Delete{Key: key},
						store.Charge{Counter: key, Amount: decimal.NewFromInt(1)},
					}[random.IntN(3)]
				}
				assert.NoError(t, db.Commit(t.Context(), now, ops...))
			}
		})
	}
	group.Wait()
}

func crash(t *testing.T, cluster *pgtest.Cluster) {
	db := open(t, cluster.NewURL(t)+"&synchronous_commit=off")
	spend := func() error { return db.Commit(t.Context(), time.Now(), store.Spend{Key: store.Key{Name: "once"}}) }
	require.NoError(t, spend())
	cluster.Kill()
	require.Error(t, spend())
	cluster.Restart(t)
	assert.ErrorIs(t, spend(), store.ErrSpent)
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, url := range []string{"postgres://me:hunter2@127.0.0.1:port/db", "postgres://me:hun ter2%@127.0.0.1:port/db?password=hunter2"} {
		_, err := postgres.Open(t.Context(), url)
		require.Error(t, err)
		assert.NotContains(t, err.Error(), "ter2")
	}
}
