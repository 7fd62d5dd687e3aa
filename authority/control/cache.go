package control

import "sync"

// cache keeps what is costly to make again. Past its capacity it forgets
// entries at random, which no pattern of requests can turn against it.
type cache[K comparable, V any] struct {
	mu       sync.RWMutex
	entries  map[K]cached[V]
	capacity int
	used     int
}

type cached[V any] struct {
	value  V
	weight int
}

func newCache[K comparable, V any](capacity int) *cache[K, V] {
	return &cache[K, V]{entries: map[K]cached[V]{}, capacity: capacity}
}

func (c *cache[K, V]) get(key K) (V, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	entry, ok := c.entries[key]
	return entry.value, ok
}

func (c *cache[K, V]) put(key K, value V, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used += weight - c.entries[key].weight
	delete(c.entries, key)
	for victim, entry := range c.entries {
		if c.used <= c.capacity {
			break
		}
		c.used -= entry.weight
		delete(c.entries, victim)
	}
	c.entries[key] = cached[V]{value, weight}
}
