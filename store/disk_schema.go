//go:build !wasm

package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	schemaVersion = 1
	lockPatience  = 10 * time.Second

	// When SQLite rebalances a tree it leaves stale copies of rows behind, even
	// with secure_delete. So padding pushes each value out of the tree, into
	// overflow pages, which never move and are zeroed when freed. Small pages
	// keep that cheap.
	pageSize = 1024
	padding  = pageSize - 35 // the most of a row that a leaf holds
)

const schema = `
CREATE TABLE records (
	space BLOB NOT NULL, name BLOB NOT NULL, expires INTEGER NOT NULL, padding BLOB, value BLOB,
	UNIQUE (space, name));
CREATE INDEX records_by_expiry ON records (expires) WHERE expires < 9223372036854775807;
CREATE TABLE counters (
	id INTEGER PRIMARY KEY, space BLOB NOT NULL, name BLOB NOT NULL, total TEXT NOT NULL,
	last INTEGER NOT NULL, longest INTEGER NOT NULL, thinned INTEGER NOT NULL, expires INTEGER NOT NULL,
	UNIQUE (space, name));
CREATE INDEX counters_by_expiry ON counters (expires);
CREATE TABLE totals (
	counter INTEGER NOT NULL, at INTEGER NOT NULL, total TEXT NOT NULL,
	PRIMARY KEY (counter, at)) WITHOUT ROWID;
PRAGMA user_version = 1;`

func prepareSchema(ctx context.Context, db *sql.DB) error {
	return whileBusy(ctx, lockPatience, func() error {
		var version int
		if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
			return err
		}
		if version == 0 {
			return createSchema(ctx, db)
		}
		if version != schemaVersion {
			return fmt.Errorf("its format is version %d, and this Ambit reads version %d: upgrade Ambit", version, schemaVersion)
		}
		return nil
	})
}

func createSchema(ctx context.Context, db *sql.DB) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if fresh, err := isFresh(ctx, conn); !fresh {
		return err
	}
	begin := fmt.Sprintf("PRAGMA page_size = %d; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE", pageSize)
	if _, err := conn.ExecContext(ctx, begin); err != nil {
		return err
	}
	defer rollBack(conn)
	if fresh, err := isFresh(ctx, conn); !fresh { // another process got there first
		return err
	}
	_, err = conn.ExecContext(ctx, schema+"COMMIT")
	return err
}

func isFresh(ctx context.Context, conn *sql.Conn) (bool, error) {
	var version, tables int
	err := conn.QueryRowContext(ctx, "SELECT user_version, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version").Scan(&version, &tables)
	if err == nil && version == 0 && tables > 0 {
		err = errors.New("it is some other program's database")
	}
	return err == nil && version == 0, err
}

// rollBack ends a transaction, unless a commit or a fault already has.
func rollBack(conn *sql.Conn) { _, _ = conn.ExecContext(context.Background(), "ROLLBACK") }

var errBusy = errors.New("another process holds it")

// whileBusy repeats try for as long as another process is in its way.
func whileBusy(ctx context.Context, patience time.Duration, try func() error) error {
	for start := time.Now(); ; time.Sleep(200 * time.Microsecond) {
		if err := ctx.Err(); err != nil {
			return err
		}
		err := try()
		failure, ok := errors.AsType[*sqlite.Error](err)
		busy := errors.Is(err, errBusy) || ok && failure.Code()&0xff == codes.SQLITE_BUSY
		if !busy || time.Since(start) > patience {
			return err
		}
	}
}
