//go:build unix

package control_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/internal/pgtest"
	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/postgres"
)

func onStore(t *testing.T, open func(*testing.T) store.DataStore) {
	t.Run("Conformance", func(t *testing.T) { conformance(t, open(t)) })
	t.Run("TenantsAreApart", func(t *testing.T) { tenantsAreApart(t, open(t)) })
	t.Run("ReplicasRace", func(t *testing.T) { replicasRace(t, open(t)) })
}

func TestOnMemory(t *testing.T) {
	onStore(t, func(*testing.T) store.DataStore { return store.NewMemory() })
}

func TestOnDisk(t *testing.T) {
	onStore(t, func(t *testing.T) store.DataStore {
		disk, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "state.db"))
		require.NoError(t, err)
		t.Cleanup(func() { disk.Close() })
		return disk
	})
}

func TestOnPostgres(t *testing.T) {
	cluster := pgtest.Start(t)
	onStore(t, func(t *testing.T) store.DataStore {
		db, err := postgres.Open(t.Context(), cluster.NewURL(t))
		require.NoError(t, err)
		t.Cleanup(func() { db.Close() })
		return db
	})
}
