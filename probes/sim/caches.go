package sim

import (
	"strings"
	"sync"
)

const (
	minCachedTokens = 1024
	cacheStep       = 128
	maxStored       = 1 << 16
)

// store is a cache by hash. It empties itself when full, to bound a long benchmark's memory.
type store[V any] struct {
	mu      sync.Mutex
	entries map[uint64]V
}

func (s *store[V]) get(key uint64) (V, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	value, ok := s.entries[key]
	return value, ok
}

func (s *store[V]) put(key uint64, value V) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.entries == nil || len(s.entries) >= maxStored {
		s.entries = map[uint64]V{}
	}
	s.entries[key] = value
}

// cachePrefix returns how many leading tokens were cached already, and how many more now are.
func (x *exchange) cachePrefix(messages []string) (read, written int) {
	hash, count, stored := mixText(x.backend.Weights, x.model), 0, 0
	for _, text := range messages {
		for piece := range pieces(text) {
			hash = mixText(hash, piece)
			if count++; count < minCachedTokens || count%cacheStep != 0 {
				continue
			}
			if _, ok := x.provider.prefixes.get(hash); ok && !x.NoCacheReads && !x.hit(LoseCache) {
				read = count
			}
			x.provider.prefixes.put(hash, struct{}{})
			stored = count
		}
	}
	return read, stored - read
}

// completeOrReplay puts the response cache, if there is one, in front of the backends.
func (x *exchange) completeOrReplay() {
	if x.ResponseCache == CacheOff {
		x.complete()
		return
	}
	keyed := string(x.raw)
	if x.ResponseCache == CacheMessages {
		keyed = strings.Join(append(x.texts(), x.model), "\x00")
	}
	key := mixText(mixText(0, x.http.URL.Path), keyed)
	replayed, hit := x.provider.replies.get(key)
	if !hit {
		x.complete()
		x.provider.replies.put(key, x.completion)
	} else if x.completion = replayed; x.RewriteReplays {
		x.stamp()
	}
}
