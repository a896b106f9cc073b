package transport

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Secrets is every value of a request that an endpoint's words must not bring into a file or a log.
type Secrets struct{ all []secret }

type secret struct {
	value string
	// credential is false for a value that reads as a setting, such as a version or a
	// theme. That is hidden in errors all the same, since nobody can be sure.
	credential bool
	// composite marks a value whose parts are listed too. Its pieces may be mere names.
	composite bool
	// signature marks a value that is good for one request only.
	signature bool
}

var secretPatterns = sync.OnceValue(func() (patterns struct{ name, scheme, part, run, word *regexp.Regexp }) {
	patterns.name = regexp.MustCompile(`(?i)auth|key|token|secret|passw|cookie|session|credential|signature`)
	patterns.scheme = regexp.MustCompile(`^[A-Za-z-]+ +(\S+)$`)
	// A part is an optional name, as in a cookie, a query or JSON, and then its value.
	patterns.part = regexp.MustCompile(`(?:([\w.-]+)(?:=|"\s*:)\s*)?(?:"((?:\\.|[^"\\])*)"|([^\s;,&:="'{}\[\]]+=*))`)
	patterns.run = regexp.MustCompile(`[[:alnum:]]+`)
	// A word, a date, or a short code such as 4o, 8x7b or eastus2.
	patterns.word = regexp.MustCompile(`^(\d{1,8}|.{1,5}|([A-Z]?[a-z]{1,14}|[A-Z]{1,8})\d?)$`)
	return patterns
})

// LooksSecret reports whether a header or a query parameter seems to carry a credential, by
// its name or its value. A value that is only words, dates and short codes does not.
func LooksSecret(name, value string) bool {
	const longestSetting = 32
	patterns := secretPatterns()
	runs := patterns.run.FindAllString(value, -1)
	return value != "" && patterns.name.MatchString(name) ||
		len(value) > longestSetting && !strings.ContainsAny(value, " ,/") ||
		slices.ContainsFunc(runs, func(run string) bool { return !patterns.word.MatchString(run) })
}

// AddKey adds an API key, which has no parts.
func (s *Secrets) AddKey(key string) { s.all = append(s.all, secret{value: key, credential: true}) }

// AddSignature adds the signature of one request.
func (s *Secrets) AddSignature(value string) {
	s.all = append(s.all, secret{value: value, signature: true})
}

// AddQuery adds the value of a query parameter, whatever its name.
func (s *Secrets) AddQuery(name, value string) {
	s.all = append(s.all, secret{value: value, credential: LooksSecret(name, value)})
}

// AddHeader adds a secret header's value, whole and in its parts.
func (s *Secrets) AddHeader(value string) {
	patterns := secretPatterns()
	value = strings.TrimSpace(value)
	whole := len(s.all)
	s.AddKey(value)
	if scheme := patterns.scheme.FindStringSubmatch(value); scheme != nil {
		s.all[whole].composite = true
		s.AddHeader(scheme[1])
		// Basic authentication encodes a name and a password.
		if plain, err := base64.StdEncoding.DecodeString(scheme[1]); err == nil && utf8.Valid(plain) {
			s.AddHeader(string(plain))
		}
		return
	}
	for _, match := range patterns.part.FindAllStringSubmatch(value, -1) {
		if name, part := match[1], match[2]+match[3]; part != value {
			s.all[whole].composite = true
			for view := range views(part) {
				if scheme := patterns.scheme.FindStringSubmatch(view.text); scheme != nil {
					view.text = scheme[1]
				}
				s.AddQuery(name, view.text)
			}
		}
	}
}

// Credentials returns the values that may be what lets a request in, sorted.
func (s Secrets) Credentials() []string {
	var values []string
	for _, entry := range s.all {
		if entry.credential && entry.value != "" {
			values = append(values, entry.value)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
