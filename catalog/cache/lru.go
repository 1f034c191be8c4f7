// Package cache keeps what was costly to learn from files, in bounded memory.
// Keys hold the version of a file, so nothing is ever invalidated. It imports only batch.
package cache

import (
	"container/list"
	"sync"
)

// LRU keeps the values used last, up to a total cost. It is safe for concurrent use.
type LRU[K comparable, V any] struct {
	mu    sync.Mutex
	room  int64
	items map[K]*list.Element
	order list.List // of *item, the newest in front
}

type item[K comparable, V any] struct {
	key   K
	value V
	cost  int64
}

// NewLRU returns an empty cache.
func NewLRU[K comparable, V any](room int64) *LRU[K, V] {
	return &LRU[K, V]{room: room, items: map[K]*list.Element{}}
}

// Get returns a value and marks it as used.
func (c *LRU[K, V]) Get(key K) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.items[key]
	if !ok {
		return value, false
	}
	c.order.MoveToFront(element)
	return element.Value.(*item[K, V]).value, true
}

// Put adds or replaces a value, and drops the oldest until all fit.
func (c *LRU[K, V]) Put(key K, value V, cost int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.items[key]; ok {
		c.drop(old)
	}
	c.items[key] = c.order.PushFront(&item[K, V]{key, value, cost})
	c.spend(cost)
}

// Keep is Put unless the key has a value already. It returns the value that stays.
func (c *LRU[K, V]) Keep(key K, value V, cost int64) V {
	if old, ok := c.Get(key); ok {
		return old
	}
	c.Put(key, value, cost)
	return value
}

// Reserve sets room aside, or gives it back for a negative cost. It reports whether there was enough.
func (c *LRU[K, V]) Reserve(cost int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.spend(cost)
	return c.room >= 0
}

func (c *LRU[K, V]) spend(cost int64) {
	for c.room -= cost; c.room < 0 && c.order.Len() > 0; {
		c.drop(c.order.Back())
	}
}

func (c *LRU[K, V]) drop(element *list.Element) {
	dropped := c.order.Remove(element).(*item[K, V])
	delete(c.items, dropped.key)
	c.room += dropped.cost
}
