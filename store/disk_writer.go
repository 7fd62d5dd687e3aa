//go:build !wasm

package store

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/shopspring/decimal"

	"github.com/ambit/ambit/store/internal/rules"
)

type commit struct {
	now int64
	ops []Op
	err error
}

// writer is the one connection through which a Disk changes its file.
type writer struct {
	db    *sql.DB
	stamp stamp

	mu         sync.Mutex
	conn       *sql.Conn // opened by the first commit
	statements map[string]*sql.Stmt
	closed     bool
	changed    bool // by the present transaction
	lingering  bool // the write-ahead log may still hold an erased value
}

// The short busy_timeout leaves waiting to whileBusy, which heeds a context
// and does not back off until a busier process starves it.
const writerSettings = `PRAGMA busy_timeout = 2; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
	PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY; PRAGMA wal_autocheckpoint = 4000`

func (w *writer) flush(ctx context.Context, commits []*commit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.transact(ctx, commits); err != nil {
		for _, c := range commits {
			c.err = err
		}
		return
	}
	if w.lingering {
		// The commits stand, so if a reader is in the way the next flush tries again.
		w.lingering = whileBusy(context.WithoutCancel(ctx), time.Second, w.emptyLog) != nil
	}
}

func (w *writer) emptyLog() error {
	var busy bool
	if err := w.scan("PRAGMA wal_checkpoint(TRUNCATE)", nil, &busy, new(int), new(int)); err != nil || !busy {
		return err
	}
	return errBusy
}

func (w *writer) transact(ctx context.Context, commits []*commit) error {
	if err := whileBusy(ctx, lockPatience, func() error { return w.begin(ctx) }); err != nil {
		return err
	}
	err := w.applyAll(commits)
	if err == nil {
		err = w.exec("COMMIT")
	}
	if err != nil {
		rollBack(w.conn)
	}
	if w.changed {
		w.changed = false
		w.stamp.change()
	}
	return err
}

func (w *writer) begin(ctx context.Context) error {
	if w.closed {
		return fs.ErrClosed
	}
	if w.conn == nil {
		conn, err := w.db.Conn(ctx)
		if err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, writerSettings); err != nil {
			return errors.Join(err, conn.Close())
		}
		w.conn, w.statements = conn, map[string]*sql.Stmt{}
	}
	return w.exec("BEGIN IMMEDIATE")
}

func (w *writer) applyAll(commits []*commit) error {
	var firstExpiry int64
	err := w.scan(`SELECT min(
		coalesce((SELECT min(expires) FROM records WHERE expires < 9223372036854775807), ?1),
		coalesce((SELECT min(expires) FROM counters), ?1))`, []any{int64(rules.Never)}, &firstExpiry)
	if err != nil {
		return err
	}
	for _, c := range commits {
		if firstExpiry < c.now {
			if err := w.sweep(c.now); err != nil {
				return err
			}
			firstExpiry = c.now
		}
		p, err := newPlan(w, c.now, c.ops)
		if _, refused := errors.AsType[*Refusal](err); refused {
			c.err = err
			continue
		}
		if err != nil {
			return err
		}
		if err := w.apply(p); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) sweep(now int64) error {
	const expired = " FROM records WHERE expires < ? AND expires < 9223372036854775807"
	var values bool
	if err := w.scan("SELECT EXISTS (SELECT 1"+expired+" AND length(value) > 0)", []any{now}, &values); err != nil {
		return err
	}
	w.lingering, w.changed = w.lingering || values, true
	for _, query := range []string{
		"DELETE" + expired,
		"DELETE FROM totals WHERE counter IN (SELECT id FROM counters WHERE expires < ?)",
		"DELETE FROM counters WHERE expires < ?",
	} {
		if err := w.exec(query, now); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) apply(p *plan) error {
	w.lingering, w.changed = w.lingering || p.erases, w.changed || len(p.rows) > 0
	for key, r := range p.rows {
		if err := w.write(key, r); err != nil {
			return err
		}
	}
	for key, c := range p.counters {
		if err := w.extend(key, c, p.now); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) write(key Key, r *row) error {
	if r == nil {
		return w.exec("DELETE FROM records WHERE space = ? AND name = ?", blob(key.Space), blob(key.Name))
	}
	pad := 0
	if len(r.value) > 0 {
		pad = max(0, padding-len(key.Space)-len(key.Name))
	}
	return w.exec(`INSERT INTO records VALUES (?, ?, ?, zeroblob(?), ?)
		ON CONFLICT DO UPDATE SET expires = excluded.expires, padding = excluded.padding, value = excluded.value`,
		blob(key.Space), blob(key.Name), r.expires, pad, r.value)
}

func (w *writer) extend(key Key, c counter, now int64) error {
	var id int64
	total, before := c.total.String(), c.thinBefore(now)
	err := w.scan(`INSERT INTO counters VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)
		ON CONFLICT DO UPDATE SET total = ?3, last = ?4, longest = ?5, thinned = ?6, expires = ?7 RETURNING id`,
		[]any{blob(key.Space), blob(key.Name), total, c.last, int64(c.longest), before, c.expires()}, &id)
	if err != nil {
		return err
	}
	if err := w.exec("REPLACE INTO totals VALUES (?, ?, ?)", id, c.last, total); err != nil || before == c.thinned {
		return err
	}
	return w.exec(`DELETE FROM totals WHERE counter = ?1 AND at >= ?2 AND at < ?3 AND at NOT IN (
		SELECT max(at) FROM totals WHERE counter = ?1 AND at >= ?2 AND at < ?3 GROUP BY at / ?4)`,
		id, c.thinned, before, int64(rules.Grain))
}

func (w *writer) row(key Key) (*row, error) {
	r := &row{}
	err := w.scan("SELECT value, expires FROM records WHERE space = ? AND name = ?",
		[]any{blob(key.Space), blob(key.Name)}, &r.value, &r.expires)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	return r, nil
}

func (w *writer) counter(key Key) (c counter, err error) {
	err = w.scan("SELECT total, last, longest, thinned FROM counters WHERE space = ? AND name = ?",
		[]any{blob(key.Space), blob(key.Name)}, &c.total, &c.last, &c.longest, &c.thinned)
	return c, unlessAbsent(err)
}

func (w *writer) totalAt(key Key, at int64) (total decimal.Decimal, err error) {
	err = w.scan(`SELECT total FROM totals WHERE counter = (SELECT id FROM counters WHERE space = ? AND name = ?)
		AND at <= ? ORDER BY at DESC LIMIT 1`, []any{blob(key.Space), blob(key.Name), at}, &total)
	return total, unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

func (w *writer) prepared(query string) (*sql.Stmt, error) {
	if statement := w.statements[query]; statement != nil {
		return statement, nil
	}
	statement, err := w.conn.PrepareContext(context.Background(), query)
	if err == nil {
		w.statements[query] = statement
	}
	return statement, err
}

func (w *writer) exec(query string, arguments ...any) error {
	statement, err := w.prepared(query)
	if err == nil {
		_, err = statement.Exec(arguments...)
	}
	return err
}

func (w *writer) scan(query string, arguments []any, into ...any) error {
	statement, err := w.prepared(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(arguments...).Scan(into...)
}

func (w *writer) close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed && w.conn != nil {
		for _, statement := range w.statements {
			err = errors.Join(err, statement.Close())
		}
		err = errors.Join(err, w.conn.Close())
	}
	if !w.closed {
		err = errors.Join(err, w.stamp.file.Close())
	}
	w.closed = true
	return err
}
