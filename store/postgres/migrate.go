package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// migrations are numbered from 1, and a released one is never edited.
//
//go:embed migrations/*.sql
var migrations embed.FS

const migrationLock = lockPrefix | 1<<47

// migrate brings the schema up to date. When it already is, no lock is taken
// and nothing is created, so a role that may only read and write rows will do.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	files, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	if version, err := schemaVersion(ctx, pool, len(files)); err != nil || version == len(files) {
		return err
	}
	return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d);
			CREATE TABLE IF NOT EXISTS ambit_migrations (version integer PRIMARY KEY, applied timestamptz NOT NULL DEFAULT now())`,
			int64(migrationLock))); err != nil {
			return err
		}
		version, err := schemaVersion(ctx, tx, len(files))
		for ; err == nil && version < len(files); version++ {
			err = applyMigration(ctx, tx, files[version], version+1)
		}
		return err
	})
}

func applyMigration(ctx context.Context, tx pgx.Tx, file string, version int) error {
	script, err := migrations.ReadFile(file)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, string(script)); err != nil {
		return fmt.Errorf("migration %d: %w", version, err)
	}
	_, err = tx.Exec(ctx, "INSERT INTO ambit_migrations VALUES ($1)", version)
	return err
}

type querier interface {
	QueryRow(ctx context.Context, sql string, arguments ...any) pgx.Row
}

func schemaVersion(ctx context.Context, db querier, newest int) (version int, err error) {
	var exists bool
	if err := db.QueryRow(ctx, "SELECT to_regclass('ambit_migrations') IS NOT NULL").Scan(&exists); err != nil || !exists {
		return 0, err
	}
	err = db.QueryRow(ctx, "SELECT coalesce(max(version), 0) FROM ambit_migrations").Scan(&version)
	if version > newest {
		return 0, fmt.Errorf("its schema is version %d, and this Ambit reads version %d: upgrade Ambit", version, newest)
	}
	return version, err
}
