// Package postgres is a store.DataStore that many machines share. Each read and
// each commit is one round trip. Its tables and functions, all named ambit_*,
// go in the first schema of the connection's search_path.
package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/ambit/ambit/store"
	"github.com/ambit/ambit/store/internal/rules"
)

// Store keeps state in a PostgreSQL database. It reconnects by itself.
type Store struct{ pool *pgxpool.Pool }

const connectTimeout = 5 * time.Second

// Open connects to the database at url, which is any connection string that
// pgxpool takes, and migrates its schema. Replicas may do so at the same time.
func Open(ctx context.Context, url string) (*Store, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // its text may quote the password
		return nil, errors.New("postgres: the connection string is malformed or names a file that cannot be read; expected postgres://USER:PASSWORD@HOST/DATABASE")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, fault(err)
	}
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fault(err)
	}
	return &Store{pool}, nil
}

// Close waits for calls that are under way, and disconnects.
func (s *Store) Close() error {
	s.pool.Close()
	return nil
}

func fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("postgres: %w", err)
}

// Get implements store.DataStore.
func (s *Store) Get(ctx context.Context, now time.Time, keys ...store.Key) ([]store.Record, error) {
	var columns keyColumns
	for _, key := range keys {
		columns.add(key)
	}
	rows, _ := s.pool.Query(ctx, "SELECT * FROM ambit_get($1, $2, $3, $4)", rules.Nanos(now), columns.spaces, columns.heads, columns.rests)
	var (
		records []store.Record
		place   int
		value   []byte
		expires int64
	)
	seen := map[store.Key]bool{}
	_, err := pgx.ForEachRow(rows, []any{&place, &value, &expires}, func() error {
		if key := keys[place]; !seen[key] {
			seen[key] = true
			records = append(records, store.Record{Key: key, Value: value, Expires: rules.ExpiryTime(expires)})
		}
		return nil
	})
	if err != nil {
		return nil, fault(err)
	}
	return records, nil
}

// List implements store.DataStore.
func (s *Store) List(ctx context.Context, now time.Time, query store.Query) ([]store.Record, error) {
	from := store.Key{Space: query.Space, Name: query.After}
	if from.Name != "" {
		from.Name += "\x00"
	}
	space, head, rest := split(from)
	rows, _ := s.pool.Query(ctx, `SELECT head || rest, value, expires FROM ambit_records
		WHERE space = $1 AND head >= $2 AND (head > $2 OR rest >= $3) AND expires >= $4 ORDER BY head, rest LIMIT nullif($5::bigint, 0)`,
		space, head, rest, rules.Nanos(now), max(query.Limit, 0))
	records, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (store.Record, error) {
		var name, value []byte
		var expires int64
		err := row.Scan(&name, &value, &expires)
		return store.Record{Key: store.Key{Space: query.Space, Name: string(name)}, Value: value, Expires: rules.ExpiryTime(expires)}, err
	})
	return records, fault(err)
}

// keyColumns is a list of keys, as the arrays that the SQL functions take.
type keyColumns struct{ spaces, heads, rests [][]byte }

func (c *keyColumns) add(key store.Key) {
	space, head, rest := split(key)
	c.spaces, c.heads, c.rests = append(c.spaces, space), append(c.heads, head), append(c.rests, rest)
}

// split keeps the indexed parts of a key short.
func split(key store.Key) (space, head, rest []byte) {
	const indexed = 1024
	space, name := append([]byte{}, key.Space...), append([]byte{}, key.Name...)
	if len(space) > indexed {
		digest := sha256.Sum256(space)
		space = append(space[:indexed], digest[:]...)
	}
	cut := min(len(name), indexed)
	return space, name[:cut], name[cut:]
}
