package postgres_test

import (
	"context"
	"log"
	"os"
	"time"

	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/postgres"
)

func ExampleOpen() {
	ctx := context.Background()
	db, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	// Of all the machines that try this, one succeeds.
	log.Print(db.Commit(ctx, time.Now(), store.Spend{Key: store.Key{Space: "jobs", Name: "payroll-2026-09"}}))
}
