package gate

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"driftgate/checks"
	"driftgate/probes/versioned"
)

// Registry is the set of endpoint ids in a dsh-system-fingerprint endpoints.json.
// It only labels routes in reports. A nil registry labels none.
type Registry map[string]bool

// LoadRegistry reads a registry. Its writer may add fields at any time, so it reads only the ids.
func LoadRegistry(path string) (Registry, error) {
	var endpoints gjson.Result
	err := versioned.Format{Newest: 1, MostMiB: 4, Remedy: "have its writer make it again"}.Load(path, func(document []byte) error {
		if endpoints = gjson.GetBytes(document, "endpoints"); endpoints.Type != gjson.JSON {
			return errors.New("it has no endpoints")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	registry := Registry{}
	// Endpoints come as a list, or as an object keyed by id.
	endpoints.ForEach(func(_, endpoint gjson.Result) bool {
		registry[endpoint.Get("endpointId").String()] = true
		return true
	})
	return registry, nil
}

func (r Registry) mark(routes []checks.RouteTally) {
	if r == nil {
		return
	}
	for i, route := range routes {
		routes[i].Registered = new(slices.ContainsFunc(route.Marks, func(mark string) bool { return r[mark] }))
	}
}
