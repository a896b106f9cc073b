package checks

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"driftgate/checks/baseline"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/scorecard"
	"driftgate/probes"
	"driftgate/probes/families"
)

// enrolmentRepeats is how often the full suite's probes are sent at approval.
const enrolmentRepeats = 3

// Enrolment is where an approval stands. It follows from the observations alone, so that one can resume.
type Enrolment struct {
	// Script is the best way to measure short prompts that has not been ruled out.
	Script families.Script
	// Pilots are cheap, and go out beside the checks' own probes. Wants wait until the checks have passed.
	Pilots, Wants []probes.ID
	// Unusable says why better ways were passed over.
	Unusable []baseline.Usability
	// Findings say why the endpoint should not be pinned.
	Findings []finding.Finding
	// Baseline is set once nothing is wanted.
	Baseline *baseline.Baseline
}

// enroller tries scripts on one window.
type enroller struct {
	Enrolment
	index  *window.Index
	number int
	at     time.Time
}

// try enrols the window into a signature. It returns nothing while replies are wanted.
func (e *enroller) try(s *behaviour.Signature, fresh bool) (*behaviour.Signature, error) {
	if pilot := s.Pilot(e.index); fresh && len(pilot) > 0 {
		e.Pilots = append(e.Pilots, pilot...)
		return nil, nil
	} else if err := s.TryPilot(e.index); fresh && err != nil {
		return nil, err
	}
	if wants := s.Wanted(e.index); len(wants) > 0 {
		e.Wants = append(e.Wants, wants...)
		return nil, nil
	}
	enrolled, err := s.Enrol(e.index, e.number, e.at)
	if mixed, isMixed := errors.AsType[*behaviour.MixedError](err); isMixed {
		e.Findings = append(e.Findings, finding.Finding{
			Rule: MixedEndpoint.ID, Message: "More than one backend answers: " + mixed.Error(), Expected: "one backend", Observed: "several backends",
		})
		if enrolled != nil {
			return enrolled, nil
		}
	}
	return enrolled, err
}

// preference orders the ways to measure behaviour by how much one reply tells. A list gives
// 16 answers that hardly depend on each other, where a continuation gives one place to fork.
var preference = []families.Kind{families.Logprobs, families.Items, families.Greedy, families.Words}

// Enrolment says what an approval still needs, or gives its baseline. modes are the ways to measure
// behaviour that the endpoint seems to offer. A baseline in the input has the window folded in.
func (r *Reading) Enrolment(modes []families.Kind, at time.Time) Enrolment {
	if r.in.embeds() {
		return r.enrolEmbeddings()
	}
	b := r.foldWire()
	e := &enroller{Enrolment: Enrolment{Script: r.in.Script}, index: r.index, number: b.Windows, at: at}
	// A model that thinks now and then spends a continuation's few tokens on that.
	thinks := slices.ContainsFunc(r.index.Replies, func(o probes.Observation) bool {
		return o.Sent.Reasoning && (slices.Contains(preference, o.Probe.Kind()) || o.Probe.Kind() == families.Kind(families.InConversation))
	})
	modes = list.Where(preference, func(mode families.Kind) bool {
		return mode == families.Words || slices.Contains(modes, mode) && (mode != families.Greedy || !thinks)
	})
	main, pending := e.enrolMain(r.in.Baseline, modes)
	if main != nil {
		b.Signature = *main
	} else {
		b.Signature = behaviour.Signature{Script: e.Script}
	}
	if !r.in.Quick && (pending || main != nil) {
		e.enrolFurther(b, cmp.Or(main, &b.Signature), modes[max(0, slices.Index(modes, e.Script.Mode)):], r.in.length())
	}
	e.Wants = slices.Concat(r.index.Need(1, families.CountIDs()...), r.freshness.enrolmentWants(), e.Wants)
	e.Wants = slices.Concat(reasoning{r.index, r.in}.enrol(b), ownRequests{r.index, r.in}.enrol(b), e.Wants)
	if r.in.FullSuite {
		e.Wants = append(e.Wants, r.index.Need(enrolmentRepeats, families.GlitchIDs()...)...)
		// A prefix can be read only after it has been written, and other requests could evict it.
		if len(e.Pilots)+len(e.Wants) == 0 {
			e.Wants = r.index.Need(min(len(r.index.RepliesTo(families.CacheID))+1, enrolmentRepeats), families.CacheID)
		}
	}
	if len(e.Pilots)+len(e.Wants) == 0 {
		e.Baseline = b
	}
	return e.Enrolment
}

// enrolMain returns the signature of short prompts, or whether one is still to be had.
func (e *enroller) enrolMain(earlier *baseline.Baseline, modes []families.Kind) (_ *behaviour.Signature, pending bool) {
	if earlier != nil {
		modes = []families.Kind{e.Script.Mode}
	}
	var err error
	for _, e.Script.Mode = range modes {
		var enrolled *behaviour.Signature
		if earlier != nil && !earlier.Signature.Empty() {
			enrolled, err = e.try(&earlier.Signature, false)
		} else {
			enrolled, err = e.try(behaviour.New(e.Script, nil), true)
		}
		if err == nil {
			// Several ways of measuring feed one channel, which is usable if any of them is.
			e.Unusable = list.Where(e.Unusable, func(u baseline.Usability) bool { return u.Channel != baseline.ChannelOf(e.Script.Mode) })
			return enrolled, enrolled == nil
		}
		if e.Unusable = append(e.Unusable, baseline.Usability{Channel: baseline.ChannelOf(e.Script.Mode), Reason: err.Error()}); e.Findings != nil {
			// Another way of measuring would only fail to see the mixture.
			break
		}
	}
	e.Findings = append(e.Findings, finding.Finding{Rule: Unenrollable.ID, Message: err.Error()})
	return nil, false
}

// enrolFurther folds the window into the signatures of other kinds of request, and enrols those that the
// baseline lacks. One that cannot be enrolled is left out, and reports then list it as not covered.
func (e *enroller) enrolFurther(b *baseline.Baseline, main *behaviour.Signature, modes []families.Kind, length int) {
	earlier := b.Further
	b.Further = nil
	enrol := func(setting families.Setting, mode families.Kind) (usable bool) {
		script := families.Script{Seed: e.Script.Seed, Mode: mode, System: e.Script.System, Setting: setting}
		if setting == families.AfterLongInput {
			script.Length = length
		}
		s, known := behaviour.New(script, main), slices.IndexFunc(earlier, func(s behaviour.Signature) bool { return s.Script == script })
		if known >= 0 {
			s = &earlier[known]
		}
		enrolled, err := e.try(s, known < 0)
		if enrolled != nil {
			b.Further = append(b.Further, *enrolled)
		} else if known >= 0 {
			b.Further = append(b.Further, *s)
		}
		return err == nil || known >= 0
	}
	// Real requests seldom ask for logprobs, and greedy text sees the quantization that lists miss, so conversations get two ways.
	const ways = 2
	used := 0
	for _, mode := range modes {
		if used < ways && mode != families.Words && enrol(families.InConversation, mode) {
			used++
		}
	}
	if modes[0] == families.Logprobs {
		enrol(families.AfterPassage, families.Logprobs)
	}
	enrol(families.AfterLongInput, modes[0])
	b.Enrolled = list.Set(b.Enrolled, []string{families.Conversation.Name, families.LongInput.Name})
}

// SystemSavesTokens reports whether a short system message replaces a longer default one.
func (r *Reading) SystemSavesTokens() bool { return r.counts.systemSavesTokens() }

// foldWire returns the input's baseline, or a new one, with all but the window's behaviour folded in.
func (r *Reading) foldWire() *baseline.Baseline {
	b := r.foldClaims()
	enrolCounts(b, r.index, r.counts)
	r.wire.enrolQuirks(b, r.wireFaults)
	r.freshness.enrol(b)
	r.features.enrol(b)
	b.Output = r.bills.enrolOutput(b.Output)
	b.FirstTokenMS = firstTokenMS(r.index)
	if r.in.FullSuite {
		b.Repeats = enrolGlitches(r.index, b.Repeats)
		b.Features = scorecard.EnrolFeatures(r.in.Observations, b.Features)
		b.CachesPrompts = new(cachedTokens(r.index) > 0)
		b.Enrolled = list.Set(b.Enrolled, baseline.FullFamilies())
	}
	return b
}

// foldClaims folds in what any window shows in full, however short it is.
func (r *Reading) foldClaims() *baseline.Baseline {
	b := baseline.New(r.in.API)
	if r.in.Baseline != nil {
		*b = *r.in.Baseline
	}
	b.Windows++
	enrolClaims(b, r.claimed)
	enrolShape(b, r.index)
	return b
}

// Fold returns the input's baseline with a check's window folded in. It needs no further reply.
func (r *Reading) Fold(at time.Time) (*baseline.Baseline, error) {
	if r.in.embeds() {
		return r.foldEmbeddings(), nil
	}
	b := r.foldClaims()
	ownRequests{r.index, r.in}.fold(b)
	b.Further = slices.Clone(b.Further)
	for _, s := range b.Signatures() {
		if s.Empty() || len(r.index.RepliesTo(s.IDs()...)) == 0 {
			continue
		}
		folded, err := s.Enrol(r.index, b.Windows, at)
		if err != nil {
			return nil, err
		}
		*s = *folded
	}
	return b, nil
}
