package families

import (
	"strings"
)

// ID names a probe as "kind/name". The request can be rebuilt from it alone.
type ID string

// Kind is the first part of an [ID]. A family has one or more.
type Kind string

// Kind returns what comes before the first slash.
func (id ID) Kind() Kind {
	kind, _, _ := strings.Cut(string(id), "/")
	return Kind(kind)
}

// Name returns what follows the kind.
func (id ID) Name() string {
	_, name, _ := strings.Cut(string(id), "/")
	return name
}
