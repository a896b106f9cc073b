package checks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"driftgate/probes"
)

// Usability says whether approval found a channel usable, and why.
type Usability struct {
	Channel Channel `json:"channel"`
	Usable  bool    `json:"usable"`
	Reason  string  `json:"reason"`
}

// ChannelOf returns the channel that a mode of measuring behaviour feeds.
func ChannelOf(mode probes.Kind) Channel { return metricFor(mode).channel }

// Plan lists the probes of one enrolment window.
type Plan struct {
	// Pilot is a cheap trial of the script, to be judged by [TryPilot].
	Pilot []probes.ID
	// Passes are sent one after another, so that each prompt meets a cold and a warm cache.
	Passes [][]probes.ID
	// Serial is sent one request at a time, with repeats next to each other.
	Serial []probes.ID
}

// mostValues bounds the labels and fingerprints that a baseline keeps.
const mostValues = 32

// enrolledIndexes returns the prompts that a window enrols: all of the script's, or those already kept.
func (e *Evidence) enrolledIndexes() []int {
	if e.Baseline != nil {
		return each(e.Baseline.Signature.Prompts, func(prompt Prompt) int { return prompt.Index })
	}
	indexes := make([]int, metricFor(e.Script.Mode).prompts)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// EnrolmentPlan returns what is still to be sent before [Evidence.Enrol].
func (e *Evidence) EnrolmentPlan() Plan {
	prompts := each(e.enrolledIndexes(), e.Script.Prompt)
	m := metricFor(e.Script.Mode)
	passes := m.passes
	if len(e.routeTallies()) > 1 {
		passes *= 2
	}
	plan := Plan{Pilot: e.need(2, prompts[:min(firstLook, len(prompts))]...)}
	for pass := 1; pass <= passes; pass++ {
		plan.Passes = append(plan.Passes, where(prompts, func(id probes.ID) bool { return len(e.repliesTo(id)) < pass }))
	}
	plan.Serial = slices.Clone(prompts[:min(m.serial, len(prompts))])
	for _, id := range e.pairedProbes() {
		plan.Serial = append(plan.Serial, id, id)
	}
	others := slices.Concat(e.need(2, probes.CountIDs()...), e.need(samplingTrials, e.Script.Variant(probes.Sampled)))
	plan.Passes[0] = append(plan.Passes[0], others...)
	if e.FullSuite {
		for pass := range enrolmentRepeats {
			plan.Passes[pass] = slices.Concat(plan.Passes[pass], probes.GlitchIDs())
			plan.Serial = append(plan.Serial, probes.CacheID)
		}
	}
	return plan
}

// enrolmentRepeats is how often the full suite's probes are sent at approval.
const enrolmentRepeats = 3

func routeOf(o probes.Observation) string { return o.Provenance.Route() }

// SystemSavesTokens reports whether a short system message replaces a longer default one.
func (e *Evidence) SystemSavesTokens() bool {
	counts := e.inputCounts()
	return 0 < counts[probes.ShortSystem] && counts[probes.ShortSystem] < counts[probes.Hello]
}

// TryPilot says why the script is not worth enrolling, if the pilot shows that.
func (e *Evidence) TryPilot() error {
	s := Signature{Script: e.Script}
	lacking, unstable := 0, 0
	for index := range firstLook {
		prompt, measured := s.fold(Prompt{}, e.repliesTo(s.Prompt(index)), 1)
		s.ByRoute = len(s.Routes) > 1
		if !measured {
			lacking++
		} else if !s.stable(prompt.Samples) {
			unstable++
		}
	}
	switch {
	case lacking > firstLook/4:
		return errLacking(s.Mode)
	case unstable > 3*firstLook/4 && s.Mode != probes.Items:
		return errors.New("two replies to one prompt hardly ever agree")
	default:
		return nil
	}
}

// ErrNoLogprobs says why the L channel is not usable.
var ErrNoLogprobs = errors.New("logprobs are absent, refused or degenerate")

func errLacking(mode probes.Kind) error {
	switch mode {
	case probes.Logprobs:
		return ErrNoLogprobs
	case probes.Greedy:
		return errors.New("the endpoint refuses a temperature")
	default:
		return errors.New("the replies have no text")
	}
}

// Enrol derives a baseline from the window, folded into the evidence's own
// baseline if it has one. It fails when behaviour cannot be measured with the script.
func (e *Evidence) Enrol() (*Baseline, error) {
	b := e.EnrolWire()
	if err := e.enrolBehaviour(&b.Signature, b.Windows); err != nil {
		return nil, err
	}
	return b, nil
}

// EnrolWire is [Evidence.Enrol] for everything but behaviour.
func (e *Evidence) EnrolWire() *Baseline {
	b := Baseline{ProbeSet: probes.SetHash(), API: e.API, Signature: Signature{Script: e.Script}}
	if e.Baseline != nil {
		b = *e.Baseline
	}
	b.Windows++
	claimed := e.Claimed()
	b.Labels, b.Fingerprints = set(b.Labels, claimed.Labels), set(b.Fingerprints, claimed.Fingerprints)
	b.Labels, b.Fingerprints = b.Labels[:min(len(b.Labels), mostValues)], b.Fingerprints[:min(len(b.Fingerprints), mostValues)]
	b.Vocabulary = cmp.Or(e.vocabulary(), b.Vocabulary)
	e.enrolCounts(&b)
	b.Quirks = set(b.Quirks, e.quirksSeen())
	b.Output = e.enrolOutput(b.Output)
	b.FirstTokenMS = e.firstTokenMS()
	b.SamplingVaries = e.samplingVaries() && (b.SamplingVaries || b.Windows == 1)
	b.ReusesIDs = b.ReusesIDs || e.reusesIDs()
	b.Shape = mergeShapes(b.Shape, e.shapes())
	if e.FullSuite {
		b.Repeats = e.enrolGlitches(maps.Clone(b.Repeats))
		b.Features = e.enrolFeatures(b.Features)
		b.CachesPrompts = new(e.cachedTokens() > 0)
	}
	return &b
}

func (e *Evidence) enrolBehaviour(s *Signature, window int) error {
	earlier := s.Prompts
	s.Prompts, s.Routes = nil, slices.Clone(s.Routes)
	indexes := e.enrolledIndexes()
	lacking := 0
	for position, index := range indexes {
		prompt := Prompt{Index: index}
		if earlier != nil {
			prompt = earlier[position]
		}
		if prompt, measured := s.fold(prompt, e.repliesTo(s.Prompt(index)), window); !measured {
			lacking++
		} else if len(prompt.Samples) > 0 {
			s.Prompts = append(s.Prompts, prompt)
		}
	}
	if share(lacking, len(indexes)) > 0.1 {
		return errLacking(s.Mode)
	}
	return s.calibrate(e.pairGaps(s))
}

// Channels says what the baseline can measure.
func (b *Baseline) Channels() []Usability {
	s := b.Signature
	heldOut := "replies"
	if !b.Provisional() {
		heldOut = "windows"
	}
	behaviour := fmt.Sprintf("%s on %d stable prompts; tolerance %.3g, which %.1f%% of held-out %s exceed",
		metricFor(s.Mode).description, len(s.Prompts), s.Shifted.Tolerance, 100*s.TellRate, heldOut)
	either := func(channel Channel, usable bool, yes, no string) Usability {
		if usable {
			return Usability{channel, true, yes}
		}
		return Usability{channel, false, no}
	}
	counts := "input counts of " + plural(len(b.Counts), "fixed prompt")
	if len(b.CountOffsets) > 0 {
		counts += fmt.Sprintf("; they vary by %v tokens between replies, which is approved too", b.CountOffsets)
	}
	channels := []Usability{
		either(Tokens, len(b.Counts) > 0, counts, "the endpoint reports no usage"),
		either(ChannelOf(s.Mode), !s.empty(), behaviour, "behaviour could not be measured at approval"),
		either(Speed, b.API != "", fmt.Sprintf("%.0f ms to the first token; it never rejects", b.FirstTokenMS), "a template has no speed"),
	}
	if b.CachesPrompts != nil {
		channels = append(channels,
			either(Glitch, len(b.Repeats) >= fewestGlitches, plural(len(b.Repeats), "steady glitch string"), "too few glitch strings got steady replies"),
			either(Cache, *b.CachesPrompts, "a repeated prefix is billed as cached", "a repeated prefix got no cache hit"))
	}
	return channels
}
