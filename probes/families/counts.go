package families

import (
	_ "embed"
	"fmt"
	"slices"

	"driftgate/probes/apis"
)

// Counts is fixed chats whose input token count is the measurement.
var Counts = Family{
	Name: "counts", Version: 1, Claims: []ID{ID(Count)},
	Data:  func() any { return CountProbes() },
	Build: func(id ID, _ string) (Probe, error) { return countProbe(id.Name()) },
}

// Count is the kind of the [Counts] family.
const Count Kind = "count"

//go:embed data/counts.json
var countsJSON []byte

// CountProbes returns the chats, Hello first.
var CountProbes = frozen[[]CountProbe](countsJSON)

// Names of the count probes that checks single out.
const (
	// Hello is the shortest chat. Its count is the chat overhead plus one word.
	Hello = "hello"
	// ShortSystem is Hello after a short system message.
	ShortSystem = "short-system"
	// LongSystem is Hello after a longer system message.
	LongSystem = "long-system"
	// SpecialTokens holds control-token literals, which honest routes count differently.
	SpecialTokens = "special-tokens"
)

// CountProbe is a fixed chat whose input token count is the measurement.
type CountProbe struct {
	Name   string `json:"name"`
	System string `json:"system,omitempty"`
	User   string `json:"user"`
	// Separates marks the texts on which vocabularies disagree.
	Separates bool `json:"separates,omitempty"`
}

// CountID names the count probe called name.
func CountID(name string) ID { return ID(Count) + "/" + ID(name) }

// CountIDs names every count probe, Hello first.
func CountIDs() []ID {
	var ids []ID
	for _, probe := range CountProbes() {
		ids = append(ids, CountID(probe.Name))
	}
	return ids
}

func countProbe(name string) (Probe, error) {
	index := slices.IndexFunc(CountProbes(), func(p CountProbe) bool { return p.Name == name })
	if index < 0 {
		return Probe{}, fmt.Errorf("unknown count probe %q", name)
	}
	chat := CountProbes()[index]
	plain := name == Hello || name == ShortSystem || name == LongSystem
	return Probe{Prompt: apis.Prompt{System: chat.System, User: chat.User, Cap: 1}, KeepShape: plain}, nil
}
