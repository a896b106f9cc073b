package transport

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

const fuzzKey = "fuzz-key-0123456789"

func FuzzRedaction(f *testing.F) {
	f.Add("bad key ", "\xff", uint8(40))
	f.Add(fuzzKey[:5]+"\xff"+fuzzKey[5:10]+"\xff"+fuzzKey[10:]+" ", "", uint8(200))
	f.Fuzz(func(t *testing.T, before, after string, limit uint8) {
		cleaned := NewRedactor(Secrets{[]secret{{value: fuzzKey, credential: true}}}, "").Name(before+fuzzKey+after, int(limit))
		require.NotContains(t, cleaned, fuzzKey[len(fuzzKey)-pieceInName:])
		require.True(t, utf8.ValidString(cleaned))
		require.LessOrEqual(t, len(cleaned), int(limit)+len("…"))
	})
}
