package transport

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	redacted = "[redacted]"
	// shortestSecret spares the dummy keys of local servers, such as "x".
	shortestSecret = 4
	// shortestLeak keeps a word that happens to be the key from counting as a leak.
	shortestLeak = 8
	// A piece of a secret this long gives some of it away. Names get the
	// longer one, because a mangled name could read as a changed endpoint.
	pieceInMessage = 8
	pieceInName    = 12
	// escapeLayers covers an escaped error that two gateways each wrap again.
	escapeLayers = 3
	// straddle lets a secret that runs past the limit on a text be found whole.
	straddle = 4096
)

// providerKey matches the keys of well-known providers, unless they are masked.
var providerKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sk-|gsk_|xai-|hf_|AIza)[A-Za-z0-9_-]{20,}`)
})

// Redactor removes secrets from text that came from an endpoint. It is safe for concurrent use.
type Redactor struct {
	model               string
	mu                  sync.RWMutex
	inNames, inMessages matcher
	known               map[secret]bool
}

// NewRedactor hides secrets, but for those that are part of the model's name,
// as a dummy key there would spoil every label.
func NewRedactor(secrets Secrets, model string) *Redactor {
	r := &Redactor{model: model, inNames: newMatcher(pieceInName), inMessages: newMatcher(pieceInMessage), known: map[secret]bool{}}
	r.Add(secrets)
	return r
}

// Add hides more secrets, such as a renewed token.
func (r *Redactor) Add(secrets Secrets) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range secrets.all {
		if r.known[s] || len(s.value) < shortestSecret || strings.Contains(r.model, s.value) {
			continue
		}
		r.known[s] = true
		for _, spelling := range spellings(s.value) {
			if s.signature {
				r.inMessages.addTiles(spelling)
				r.inNames.addTiles(spelling)
				continue
			}
			inPieces := s.credential && !s.composite
			r.inMessages.add(spelling, inPieces || !s.composite && spelling == s.value)
			if s.credential {
				r.inNames.add(spelling, inPieces)
			}
		}
	}
}

// spellings lists a value and its encodings, other than the escapes that [unescape] undoes.
func spellings(value string) []string {
	all := []string{value, url.QueryEscape(value), hex.EncodeToString([]byte(value))}
	const groupBytes, byteBits, digitBits = 3, 8, 6
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside a longer text a value starts anywhere in a group, and shares its outer digits with its neighbours.
		for offset := range groupBytes {
			digits := encoding.EncodeToString(append(make([]byte, offset), value...))
			all = append(all, digits[(offset*byteBits+digitBits-1)/digitBits:(offset+len(value))*byteBits/digitBits])
		}
	}
	return all
}

// Name cleans a label, a header or a path of a reply. It spares values that
// read as settings, such as a date that is also the version of a model.
func (r *Redactor) Name(text string, limit int) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.inNames.clean(text, limit)
}

// Message cleans an error, of every value that could be a secret.
func (r *Redactor) Message(text string, limit int) string {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.inMessages.clean(text, limit)
}

// Leaks reports whether text shows a whole credential, ours or the endpoint's own.
func (r *Redactor) Leaks(text string) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for view := range views(text) {
		shown := func(secret string) bool { return len(secret) >= shortestLeak && strings.Contains(view.text, secret) }
		if slices.ContainsFunc(r.inNames.whole, shown) || providerKey().MatchString(view.text) {
			return true
		}
	}
	return false
}

// matcher finds secrets whole, and pieces of them in either case.
type matcher struct {
	whole       []string
	pieces      map[string]bool
	pieceLength int
}

func newMatcher(pieceLength int) matcher {
	return matcher{pieces: map[string]bool{}, pieceLength: pieceLength}
}

// addTiles adds just enough pieces to cover a secret, for the kind of which every request brings another.
func (m *matcher) addTiles(secret string) {
	folded := foldASCII(secret)
	for start := 0; start < len(folded) && len(folded) >= m.pieceLength; start += m.pieceLength {
		end := min(start+m.pieceLength, len(folded))
		m.pieces[folded[end-m.pieceLength:end]] = true
	}
}

func (m *matcher) add(secret string, inPieces bool) {
	if !slices.Contains(m.whole, secret) {
		m.whole = append(m.whole, secret)
	}
	folded := foldASCII(secret)
	for start := 0; inPieces && start+m.pieceLength <= len(folded); start++ {
		m.pieces[folded[start:start+m.pieceLength]] = true
	}
}

// foldASCII keeps every byte in its place, which [strings.ToLower] does not.
func foldASCII(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// find returns where secrets start and end in text.
func (m *matcher) find(text string) [][]int {
	spans, folded := providerKey().FindAllStringIndex(text, -1), foldASCII(text)
	for start := range len(text) {
		if end := start + m.pieceLength; end <= len(text) && m.pieces[folded[start:end]] {
			spans = append(spans, []int{start, end})
		}
		for _, secret := range m.whole {
			if strings.HasPrefix(text[start:], secret) {
				spans = append(spans, []int{start, start + len(secret)})
			}
		}
	}
	return spans
}

// clean returns text without secrets, as valid UTF-8 of at most limit bytes.
func (m *matcher) clean(text string, limit int) string {
	// Bad bytes go first, as dropping them can join the pieces of a secret.
	text = strings.ToValidUTF8(text[:min(len(text), limit+straddle)], "")
	hidden := make([]bool, len(text))
	for view := range views(text) {
		for _, span := range m.find(view.text) {
			for i := view.origin(span[0]); i < view.origin(span[1]); i++ {
				hidden[i] = true
			}
		}
	}
	var kept strings.Builder
	for i := range len(text) {
		if !hidden[i] {
			kept.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			kept.WriteString(redacted)
		}
	}
	if text = kept.String(); len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
