package families

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash stands for a piece of text that is compared but never stored.
type Hash string

// ShortHash is enough where a handful of values are compared, and keeps locks small.
func ShortHash(text string) Hash { return hashTo(text, 3) }

// LongHash is for values that must not collide by chance.
func LongHash(text string) Hash { return hashTo(text, 8) }

func hashTo(text string, bytes int) Hash {
	sum := sha256.Sum256([]byte(text))
	return Hash(hex.EncodeToString(sum[:bytes]))
}
