package behaviour

import (
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/stats"
	"driftgate/probes/families"
)

// State is a group of samples that behave alike: some windows of some routes. A window
// is compared with the nearest state of its route, so that a host with two states
// passes in either, and the distance between them never becomes the tolerance.
type State struct {
	Routes  []int `json:"routes"`
	Windows []int `json:"windows"`
	// Distant is set when these routes serve what would pass for another model on the main one.
	Distant bool `json:"distant,omitempty"`
}

func (st State) of(samples []Sample) []Sample {
	return list.Where(samples, func(sample Sample) bool {
		return slices.Contains(st.Routes, sample.Route) && slices.Contains(st.Windows, sample.Window)
	})
}

// sidesOf pairs two states' samples, on the prompts that both have.
func (s *Signature) sidesOf(now, then State) []sides {
	var prompts []sides
	for _, prompt := range s.Prompts {
		if p := (sides{now.of(prompt.Samples), then.of(prompt.Samples)}); p.now != nil && p.then != nil {
			prompts = append(prompts, p)
		}
	}
	return prompts
}

func (s *Signature) samples() []Sample {
	return slices.Concat(list.Each(s.Prompts, func(prompt Prompt) []Sample { return prompt.Samples })...)
}

// findStates sorts the routes and then the windows, and returns the largest shift between windows
// of one state, and that from a state to the nearest earlier one of its routes.
func (s *Signature) findStates() (largest, between float64) {
	e := s.estimator()
	shiftOf := func(now, then State) float64 {
		terms, _ := e.terms(s.sidesOf(now, then))
		return root(stats.Mean(terms))
	}
	samples := s.samples()
	windows := slices.Compact(slices.Sorted(slices.Values(list.Each(samples, func(sample Sample) int { return sample.Window }))))
	s.States = nil
	for _, group := range s.groupRoutes(samples, windows, shiftOf) {
		first := len(s.States)
		for _, window := range windows {
			day := State{Routes: group.Routes, Windows: []int{window}, Distant: group.Distant}
			if day.of(samples) == nil {
				continue
			}
			shifts := list.Each(s.States[first:], func(known State) float64 { return shiftOf(day, known) })
			if len(shifts) == 0 || slices.Min(shifts) > s.Range.UsualShift {
				if s.States = append(s.States, day); len(shifts) > 0 {
					between = max(between, slices.Min(shifts))
				}
				continue
			}
			nearest := &s.States[first+slices.Index(shifts, slices.Min(shifts))]
			nearest.Windows, largest = append(nearest.Windows, window), max(largest, slices.Min(shifts))
		}
	}
	return largest, between
}

// groupRoutes puts the busiest route first, with those that behave like it. Each other route is a group of its own.
func (s *Signature) groupRoutes(samples []Sample, windows []int, shiftOf func(now, then State) float64) []State {
	alone := func(route int) State { return State{Routes: []int{route}, Windows: windows} }
	busiest := 0
	for route := range s.Routes {
		if replies(alone(route).of(samples)) > replies(alone(busiest).of(samples)) {
			busiest = route
		}
	}
	groups := []State{alone(busiest)}
	for route := range s.Routes {
		switch group := alone(route); {
		case route == busiest, group.of(samples) == nil:
		case shiftOf(group, alone(busiest)) <= s.Range.UsualShift && !s.apartInMain(s.Routes[route], s.Routes[busiest]):
			groups[0].Routes = append(groups[0].Routes, route)
		default:
			group.Distant = s.anotherModel(s.sidesOf(group, alone(busiest)))
			groups = append(groups, group)
		}
	}
	return groups
}

// apartInMain reports whether the main signature found two routes to behave differently. A few prompts can miss that.
func (s *Signature) apartInMain(a, b string) bool {
	if s.main == nil {
		return false
	}
	states, other := s.main.statesOf(slices.Index(s.main.Routes, a)), slices.Index(s.main.Routes, b)
	return states != nil && s.main.statesOf(other) != nil && !slices.Contains(states[0].Routes, other)
}

// typicalShift is the median prompt's shift, with no cap on it.
func (s *Signature) typicalShift(prompts []sides) float64 {
	e := s.estimator()
	e.divergence = s.metric().divergence
	terms, _ := e.terms(prompts)
	return root(stats.Quantile(0.5, terms))
}

func (s *Signature) anotherModel(prompts []sides) bool {
	// Sampled answers do not show quantization, so whatever shows in them is another model.
	sampled := s.Mode == families.Items && !s.Repeats()
	return sampled || s.typicalShift(prompts) >= s.metric().traits().anotherModel
}

// statesOf returns the states that a route was seen in, or nothing for a new route.
func (s *Signature) statesOf(route int) []State {
	return list.Where(s.States, func(st State) bool { return slices.Contains(st.Routes, route) })
}

// peersOf returns the samples that a reply on a route is held against. A new route may behave like any.
func (s *Signature) peersOf(route int, samples []Sample) []Sample {
	states := s.statesOf(route)
	if states == nil {
		return samples
	}
	return list.Where(samples, func(sample Sample) bool { return slices.Contains(states[0].Routes, sample.Route) })
}
