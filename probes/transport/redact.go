package transport

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"sync"
)

const (
	redacted = "[redacted]"
	// shortestSecret spares the dummy keys of local servers, such as "x".
	shortestSecret = 4
	// secretFragment is the shortest piece of a longer secret that gives some of it away.
	secretFragment = 12
)

// secretLike matches the keys of well-known providers, unless they are masked.
var secretLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(sk-|gsk_|xai-|hf_|AIza)[A-Za-z0-9_-]{20,}`)
})

var tokenLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w+/=%.-]{12,}`) })

// Redactor removes credentials from text that came from an endpoint.
type Redactor struct {
	secrets []string
}

// NewRedactor hides secrets, but for those that are part of the model's name.
func NewRedactor(secrets []string, model string) Redactor {
	var r Redactor
	for _, secret := range secrets {
		// A dummy key that is part of the model's name would spoil every label.
		if len(secret) >= shortestSecret && !strings.Contains(model, secret) {
			r.secrets = append(r.secrets, secret, url.QueryEscape(secret), base64.RawStdEncoding.EncodeToString([]byte(secret)))
		}
	}
	return r
}

// Clean returns text without credentials, as valid UTF-8 of at most limit bytes.
func (r Redactor) Clean(text string, limit int) string {
	// The margin lets a secret that straddles the limit be found whole.
	// Bad bytes go first, as dropping them can join the pieces of a secret.
	text = strings.ToValidUTF8(text[:min(len(text), limit+4096)], "")
	for _, secret := range r.secrets {
		text = strings.ReplaceAll(text, secret, redacted)
	}
	if len(text) >= secretFragment {
		text = secretLike().ReplaceAllString(text, redacted)
		text = tokenLike().ReplaceAllStringFunc(text, r.hideFragment)
	}
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return text
}

// hideFragment catches a key that the endpoint cut short or changed the case of.
func (r Redactor) hideFragment(token string) string {
	folded := strings.ToLower(token)
	for _, secret := range r.secrets {
		secret = strings.ToLower(secret)
		for start := 0; start+secretFragment <= len(folded); start++ {
			if strings.Contains(secret, folded[start:start+secretFragment]) {
				return redacted
			}
		}
	}
	return token
}

// Leaks reports whether text shows a whole credential, ours or the endpoint's own.
func (r Redactor) Leaks(text string) bool {
	for _, secret := range r.secrets {
		if len(secret) >= 2*shortestSecret && strings.Contains(text, secret) {
			return true
		}
	}
	return secretLike().MatchString(text)
}
