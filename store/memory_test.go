package store_test

import (
	"testing"

	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/storetest"
)

func TestMemory(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.DataStore { return store.NewMemory() })
}
