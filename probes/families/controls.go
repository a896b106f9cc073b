package families

import "driftgate/probes/apis"

// Control is the kind of the [Controls] family.
const Control Kind = "control"

// Controls are the plainest requests there are. Sent beside probes that keep failing,
// they show whether errors hit every kind of request alike.
var Controls = Family{
	Name: "controls", Version: 1, Claims: []ID{ID(Control)},
	Data: func() any { return words() },
	Build: func(id ID, window string) (Probe, error) {
		return Probe{Prompt: apis.Prompt{User: phrase(seeded(window + id.Name())), Cap: 1}}, nil
	},
}
