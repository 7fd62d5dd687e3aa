package storetest

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambit/ambit/store"
)

func putAndGet(s subject) {
	require.Empty(s, s.get(0))
	require.Empty(s, s.get(0, key("a")))
	large := strings.Repeat("\x00\xff value", 1<<15)
	s.commit(0, put("a", "old"), put("b", large), store.Put{Key: key("empty")})
	s.commit(0, put("a", "new"))
	require.ElementsMatch(s, []store.Record{record("a", "new"), record("b", large), record("empty", "")},
		s.get(0, key("a"), key("absent"), key("b"), key("empty"), key("a")))
}

func anyTextIsAKey(s subject) {
	var long strings.Builder // random, so that no index can compress it
	for long.Len() < 10_000 {
		long.WriteString(rand.Text())
	}
	texts := []string{"", "\x00", "a", "A", "a\x00", "a\x00b", "a ", "a:b", "b:c", "c", "é", "\xff", "1", "01", "'; --", "%",
		long.String(), long.String() + "a", long.String() + "b", long.String() + "c"}
	slices.Sort(texts)
	var ops []store.Op
	var keys []store.Key
	for _, space := range texts {
		for _, name := range texts {
			keys = append(keys, store.Key{Space: space, Name: name})
			ops = append(ops, store.Spend{Key: store.Key{Space: space, Name: name}})
		}
		ops = append(ops, charge(space, "1", bound("1", time.Hour)))
	}
	s.commit(0, ops...)
	found := map[store.Key]bool{}
	for _, record := range s.get(0, keys...) {
		found[record.Key] = true
	}
	require.False(s, slices.ContainsFunc(keys, func(key store.Key) bool { return !found[key] }), "a key was lost")
	for i, text := range texts {
		require.True(s, slices.Equal(texts, s.names(0, store.Query{Space: text})), "space %d", i)
		if text != "" {
			require.True(s, slices.Equal(texts[i+1:], s.names(0, store.Query{Space: "a", After: text})), "after %d", i)
		}
	}
}

func valuesAreCopied(s subject) {
	op := put("a", "kept")
	s.commit(0, op)
	op.Value[0] = 'X'
	s.get(0, key("a"))[0].Value[1] = 'X'
	require.Equal(s, []store.Record{record("a", "kept")}, s.get(0, key("a")))
}

func listPages(s subject) {
	const count = 1200
	var puts, deletes []store.Op
	var want, got []string
	for i := range count {
		n := i * 7 % count
		name := fmt.Sprintf("%04d", n)
		puts = append(puts, put(name, "v"))
		if n < 600 && n > 3 {
			deletes = append(deletes, store.Delete{Key: key(name)})
		} else {
			want = append(want, name)
		}
	}
	s.commit(0, puts...)
	s.commit(0, deletes...)
	for query := (store.Query{Space: "test", Limit: 100}); ; query.After = got[len(got)-1] {
		page := s.names(0, query)
		require.Len(s, page, min(100, len(want)-len(got)))
		if got = append(got, page...); len(page) == 0 {
			break
		}
	}
	slices.Sort(want)
	require.Equal(s, want, got)
	require.Empty(s, s.names(0, store.Query{Space: "tes"}))
}

func expiry(s subject) {
	brief := store.Record{Key: key("brief"), Value: []byte("v"), Expires: at(time.Minute)}
	distant := store.Put{Key: key("distant"), Expires: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.commit(0, store.Put(brief), distant, store.Spend{Key: key("mark"), Expires: brief.Expires},
		store.Put{Key: key("renewed"), Expires: brief.Expires})
	s.commit(0, put("renewed", "for good"))

	s.refused(store.ErrSpent, time.Minute, store.Spend{Key: key("mark")})
	found := s.get(time.Minute, brief.Key)
	require.Len(s, found, 1)
	require.True(s, brief.Expires.Equal(found[0].Expires))

	const later = time.Minute + time.Nanosecond
	require.Empty(s, s.get(later, brief.Key))
	require.Equal(s, []string{"distant", "renewed"}, s.names(later, store.Query{Space: "test", Limit: 2}))
	s.commit(later)
	require.Equal(s, []string{"distant", "renewed"}, s.names(0, store.Query{Space: "test"}), "a commit erases what has expired")
	s.commit(later, store.Spend{Key: key("mark")}, store.Expect{Key: brief.Key})
}

func conditions(s subject) {
	conditional := map[string]func(key store.Key, old []byte) store.Op{
		"swap":   func(key store.Key, old []byte) store.Op { return store.Swap{Record: record(key.Name, "new"), Old: old} },
		"expect": func(key store.Key, old []byte) store.Op { return store.Expect{Key: key, Value: old} },
		"delete": func(key store.Key, old []byte) store.Op { return store.Delete{Key: key, Old: old} },
	}
	states := [][]byte{nil, {}, []byte("a"), []byte("b")}
	for kind, op := range conditional {
		for i, have := range states {
			for j, old := range states {
				k := key(fmt.Sprint(kind, i, j))
				if have != nil {
					s.commit(0, store.Put{Key: k, Value: have})
				}
				want := have
				switch {
				case i != j && (kind != "delete" || old != nil):
					s.refused(store.ErrConflict, 0, op(k, old))
				case kind == "expect":
					s.commit(0, op(k, old))
				default:
					s.commit(0, op(k, old))
					want = map[string][]byte{"swap": []byte("new")}[kind]
				}
				var got []byte
				for _, record := range s.get(0, k) {
					got = record.Value
				}
				require.Equal(s, want, got, k.Name)
			}
		}
	}
}

func allOrNone(s subject) {
	s.commit(0, store.Spend{Key: key("spent")}, put("kept", "1"), put("doomed", "1"))
	ops := []store.Op{
		store.Spend{Key: key("fresh")}, put("kept", "2"), store.Delete{Key: key("doomed")},
		charge("c", "1", bound("1", time.Hour)),
	}
	refusal := s.refused(store.ErrSpent, 0, append(ops, store.Spend{Key: key("spent")}, store.Expect{Key: key("kept")})...)
	require.Equal(s, len(ops), refusal.Op, "the first op that is refused is named")
	require.ElementsMatch(s, []store.Record{record("kept", "1"), record("doomed", "1")}, s.get(0, key("fresh"), key("kept"), key("doomed")))
	s.commit(0, ops...)
}

func opsSeeEarlierOps(s subject) {
	spend := store.Spend{Key: key("once")}
	require.Equal(s, 1, s.refused(store.ErrSpent, 0, spend, spend).Op)
	s.commit(0, spend, store.Delete{Key: spend.Key}, spend)
	s.commit(0, put("a", "1"), store.Swap{Record: record("a", "2"), Old: []byte("1")}, store.Expect{Key: key("a"), Value: []byte("2")})
	one := charge("c", "1", bound("2", time.Hour))
	refusal := s.refused(store.ErrOverLimit, 0, one, one, one)
	require.Equal(s, 2, refusal.Op)
	require.Equal(s, "2", refusal.Used.String())
}
