package behaviour

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
)

const (
	// These keep a lock entry under 100 KB however many windows are folded in.
	mostSamples, mostFurtherSamples = 10, 6
	mostRoutes                      = 32
	// mostDays bounds the dates that a signature lists.
	mostDays = 60
)

// New returns a signature with the script's prompts and no samples yet. main is the signature
// that it goes beside, if any: a few prompts cannot show the host's noise as well as that does.
func New(script families.Script, main *Signature) *Signature {
	s := &Signature{Script: script}
	if main != nil {
		s.Beside(*main)
	}
	if main != nil && main.Mode == script.Mode {
		s.Noise.Hidden = max(main.Noise.Scatter, main.Noise.Hop, main.Noise.Hidden)
	}
	prompts := s.design().prompts
	if main != nil && main.Mode == families.Items && script.Mode == families.Greedy {
		// Nothing else then shows quantization, and a near-tie is as likely on one prompt as on another.
		const forQuantization = 32
		prompts = forQuantization
	}
	for index := range prompts {
		s.Prompts = append(s.Prompts, Prompt{Index: index})
	}
	return s
}

// IDs names the enrolled prompts.
func (s *Signature) IDs() []probes.ID {
	return list.Each(s.Prompts, func(prompt Prompt) probes.ID { return s.Prompt(prompt.Index) })
}

// Pilot returns the requests of a cheap trial of the script, which [Signature.TryPilot] judges.
func (s *Signature) Pilot(w *window.Index) []probes.ID {
	repeats := 1
	if s.design().sampling || s.Mode == families.Greedy {
		repeats = 2
	}
	return w.Need(repeats, s.IDs()[:s.design().pilot]...)
}

// TryPilot says why the script is not worth enrolling, if the pilot shows that.
func (s *Signature) TryPilot(w *window.Index) error {
	m := s.metric()
	pilot := Signature{Script: s.Script}
	var lacking, unsteady stats.Tally
	for _, prompt := range s.Prompts[:s.design().pilot] {
		prompt, lacked := pilot.fold(prompt, w.RepliesTo(s.Prompt(prompt.Index)), 1)
		if lacking.Add(lacked > 0); len(prompt.Samples) > 0 {
			pilot.Prompts = append(pilot.Prompts, prompt)
			unsteady.Add(!slices.ContainsFunc(cells(prompt.Samples), m.steady))
		}
	}
	// Where more than these shares fail in two replies, too few prompts survive all the passes.
	const mostLacking, mostUnsteady = 0.25, 0.4
	switch {
	case s.design().pilot == 0:
		return nil
	case len(pilot.Prompts) == 0, lacking.Rate() > mostLacking && s.design().sampling:
		return errors.New(m.traits().lacking)
	case unsteady.Rate() > mostUnsteady:
		return errors.New("two replies to one prompt hardly ever agree")
	default:
		return m.suits(&pilot)
	}
}

// Wanted returns what is still to be sent before [Signature.Enrol].
func (s *Signature) Wanted(w *window.Index) []probes.ID {
	var wants []probes.ID
	ids := s.IDs()
	// Whole passes follow each other, so that a prompt's replies are spread over the window and its batches.
	for pass := 1; pass <= s.passes(w); pass++ {
		wants = append(wants, list.Where(ids, func(id probes.ID) bool { return len(w.RepliesTo(id)) < pass && !w.GivenUp(id) })...)
	}
	// The two of a pair stay together, so that the second finds the first in the server's cache.
	return append(wants, w.Need(2, s.pairedProbes()...)...)
}

// passes doubles where the busiest route would otherwise get too few replies to each prompt.
func (s *Signature) passes(w *window.Index) int {
	const mainShare = 0.75
	routes := list.Each(w.RepliesTo(s.IDs()...), func(o probes.Observation) string { return o.Provenance.Route() })
	if _, busiest := list.Commonest(routes); s.design().sampling && float64(busiest) < mainShare*float64(len(routes)) {
		return 2 * s.design().passes
	}
	return s.design().passes
}

// A quantized engine rounds its activations, which blows any change in the order of its
// arithmetic up to noise of one size. A server with one slot repeats itself exactly, and so
// hides that noise until it is restarted with other flags. A prompt that is computed once
// cold and once from the prefix cache shows it at approval.
func (s *Signature) pairedProbes() []probes.ID {
	return list.Each(list.Indexes(s.design().pairs), func(index int) probes.ID { return s.Prompt(index).As(families.Prefixed) })
}

func (s *Signature) hiddenNoise(w *window.Index) float64 {
	m := s.metric()
	var pairs []float64
	for _, id := range s.pairedProbes() {
		if both := w.RepliesTo(id); len(both) >= 2 && both[0].Provenance.Route() == both[1].Provenance.Route() {
			cold, coldRead := m.read(both[0])
			if cached, read := m.read(both[1]); read && coldRead {
				pairs = append(pairs, m.divergence(cold, cached))
			}
		}
	}
	if !m.traits().mixable {
		return stats.Rounded(root(stats.Mean(pairs) / 2))
	}
	// One odd pair can be a stray.
	if tally(pairs, func(pair float64) bool { return pair > 0 }).Hits < 2 {
		return 0
	}
	return scatterAt(0.5, pairs)
}

// Enrol returns the signature with a window folded in, and leaves the receiver as it was.
// A [MixedError] comes with a usable signature of the largest cluster, if there is one.
func (s *Signature) Enrol(w *window.Index, number int, at time.Time) (*Signature, error) {
	next := &Signature{Script: s.Script, main: s.main, Greedy: s.Greedy, Routes: slices.Clone(s.Routes), Noise: Noise{Hidden: s.Noise.Hidden}}
	next.Days = list.Set(s.Days, []string{at.UTC().Format(time.DateOnly)})
	next.Days = next.Days[max(0, len(next.Days)-mostDays):]
	var patchy stats.Tally
	for _, prompt := range s.Prompts {
		prompt, lacked := next.fold(prompt, w.RepliesTo(s.Prompt(prompt.Index)), number)
		// A prompt that cannot always be scored would only leave checks in doubt.
		if patchy.Add(lacked > 0); len(prompt.Samples) > 0 && (lacked == 0 || s.States != nil) {
			next.Prompts = append(next.Prompts, prompt)
		}
	}
	// With more, a check would meet too many replies that it cannot score ever to pass.
	const mostPatchy = 0.1
	if s.design().sampling && patchy.Rate() > mostPatchy {
		return nil, errors.New(s.metric().traits().lacking)
	}
	next.Noise.Grid = gridOf(next.samples())
	next.Noise.Hidden = max(next.Noise.Hidden, next.unexplained(s.hiddenNoise(w)))
	mixed := next.mixture()
	err := next.calibrate(mixed != nil)
	if err == nil && next.thin() {
		err = next.calibrate(mixed != nil)
	}
	if err != nil {
		return nil, errors.Join(mixed, err)
	}
	return next, mixed
}

// unexplained drops hidden noise that the enrolled replies show as well, since a few pairs measure it worse than they do.
func (s *Signature) unexplained(hidden float64) float64 {
	const chance = 1.25
	if hidden <= chance*root(stats.Mean(s.pairs())/2) {
		return 0
	}
	return hidden
}

// fold adds one window's replies to a prompt, and counts those that lack the metric.
func (s *Signature) fold(prompt Prompt, observed []probes.Observation, number int) (_ Prompt, lacking int) {
	samples := slices.Clone(prompt.Samples)
	for _, o := range observed {
		s.Greedy = s.Greedy || number == 1 && o.Sent.Greedy
		sample, read := s.read(o)
		if !read {
			lacking++
			continue
		}
		if route := o.Provenance.Route(); !slices.Contains(s.Routes, route) && len(s.Routes) < mostRoutes {
			s.Routes = append(s.Routes, route)
		}
		sample.Window, sample.Route, sample.Count = number, max(0, slices.Index(s.Routes, o.Provenance.Route())), 1
		if i := slices.IndexFunc(samples, sample.sameState); i >= 0 {
			samples[i].Count++
		} else {
			samples = append(samples, sample)
		}
		if prompt.Input == 0 && o.Usage != nil {
			prompt.Input = o.Usage.Input
		}
		if s.Setting != "" && !slices.Contains(s.Conditions(prompt.Index), families.WhenSampled) {
			prompt.Bytes = min(cmp.Or(prompt.Bytes, o.Text.Bytes), o.Text.Bytes)
		}
		if prompt.Stamp == "" {
			prompt.Stamp = o.Stamp
		}
	}
	prompt.Samples = samples
	return prompt, lacking
}

// thin cuts each prompt down to the most samples, and reports whether any had more. It takes from the state
// that has most, and there spares the first window, which is the approved one, and the latest.
func (s *Signature) thin() (thinned bool) {
	most := mostSamples
	if s.Setting != "" {
		most = mostFurtherSamples
	}
	for i := range s.Prompts {
		samples := s.Prompts[i].Samples
		for ; len(samples) > most; thinned = true {
			own := slices.MaxFunc(list.Each(s.States, func(st State) []Sample { return st.of(samples) }), func(a, b []Sample) int { return len(a) - len(b) })
			victim := own[max(0, slices.IndexFunc(own, func(sample Sample) bool { return sample.Window != own[0].Window }))]
			samples = slices.DeleteFunc(samples, victim.sameState)
		}
		s.Prompts[i].Samples = samples
	}
	return thinned
}
