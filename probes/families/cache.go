package families

import (
	"driftgate/probes/apis"
)

// Cache shows whether a repeated prefix is billed as cached.
var Cache = Family{
	Name: "cache", Version: 1, Claims: []ID{CacheID},
	Data: func() any { return words().Nouns },
	Build: func(_ ID, window string) (Probe, error) {
		return Probe{Prompt: apis.Prompt{System: nouns(seeded(window), cachePrefixWords), User: "Hello", Cap: 1, CachePrefix: true}}, nil
	},
}

// CacheID repeats a prefix long enough for every provider's prompt cache.
const CacheID ID = "wire/cache"

// cachePrefixWords exceeds 4,096 tokens, the highest minimum of any prompt cache.
const cachePrefixWords = 4400
