// Package lru is a cache that drops what was used least recently.
package lru

import (
	"container/list"
	"sync"
)

// Size is the most values that a cache holds.
const Size = 256

// A Value frees what it holds when it is dropped. A goroutine may still be using it.
type Value interface {
	Release()
}

// A Cache may be used by several goroutines. The zero value is empty.
type Cache[V Value] struct {
	mu      sync.Mutex
	entries map[string]*list.Element
	order   list.List // of entry, the latest first
}

type entry[V any] struct {
	key   string
	value V
}

// Get returns the key's value, if it has one. It does not allocate.
func (c *Cache[V]) Get(key []byte) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.get(key)
}

func (c *Cache[V]) get(key []byte) (value V, ok bool) {
	e := c.entries[string(key)]
	if e == nil {
		return value, false
	}
	c.order.MoveToFront(e)
	found, ok := e.Value.(entry[V])
	return found.value, ok
}

// Add returns the key's value, which is the given one unless another came first.
func (c *Cache[V]) Add(key []byte, value V) V {
	kept, dropped := c.add(key, value)
	if dropped != nil {
		(*dropped).Release()
	}
	return kept
}

func (c *Cache[V]) add(key []byte, value V) (kept V, dropped *V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if first, ok := c.get(key); ok {
		return first, &value
	}
	if c.entries == nil {
		c.entries = map[string]*list.Element{}
	}
	if len(c.entries) == Size {
		oldest, _ := c.order.Remove(c.order.Back()).(entry[V])
		delete(c.entries, oldest.key)
		dropped = &oldest.value
	}
	e := entry[V]{string(key), value}
	c.entries[e.key] = c.order.PushFront(e)
	return value, dropped
}
