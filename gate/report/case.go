package report

import (
	"driftgate/checks"
	"driftgate/probes"
)

// Case is what stands behind one target's findings. It holds text, and so is no part of a [Report].
type Case struct {
	Target  *Target
	Charges []Charge
	// Expected holds, by probe, a reply of the endpoint that the target was held against, if that was asked in this run.
	Expected map[probes.ID]probes.Observation
}

// Charge is a finding with the observations behind it, the plainest first.
type Charge struct {
	Finding
	Exhibits []checks.Exhibit
	// Exact is false where the exhibits are all those of the kind that the finding is about.
	Exact bool
}
