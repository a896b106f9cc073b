package probes

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash stands for a piece of text that is compared but never stored.
type Hash string

// shortHash is enough where a handful of values are compared, and keeps locks small.
func shortHash(text string) Hash { return hashTo(text, 3) }

func longHash(text string) Hash { return hashTo(text, 8) }

func hashTo(text string, bytes int) Hash {
	sum := sha256.Sum256([]byte(text))
	return Hash(hex.EncodeToString(sum[:bytes]))
}
