package checks

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var (
	inputCut = finding.Rule{
		ID: "input-cut", Default: finding.Reject,
		Summary: "Long input is cut, refused or answered with nothing",
		Reason:  "A text that arrived whole at approval no longer does, while shorter ones do. The server's context was lowered, or a gateway trims requests.",
		Remedy:  "Restore the server's context length, or find the hop that trims with `driftgate trace`. If the lower limit is wanted, run `driftgate approve --replace REASON`.",
	}
	inputLimited = finding.Rule{
		ID: "input-limited", Default: finding.Warn,
		Summary: "The endpoint takes less input than the long probe has",
		Reason:  "A short context can be honest, so without a baseline this only warns. Approval records the limit, and a lower one rejects.",
		Remedy:  "Check that your longest request fits. A server that cuts input says nothing when it does.",
	}
)

// mishap is what happens to a text that is too long.
type mishap string

const (
	isCut      mishap = "is cut"
	isRefused  mishap = "is refused"
	isIgnored  mishap = "gets an empty reply"
	isUnheeded mishap = "is cut, though billed whole,"
)

const (
	// shortestText is the least that a search tries. What fails there too has nothing to do with length.
	shortestText = 64
	// wholeShare of a text's tokens must be billed. A cut from 4,300 to 4,096 leaves less.
	wholeShare = 0.97
)

// lengthSearch finds about where long input stops arriving.
type lengthSearch struct {
	// fresh is set when the length has no baseline.
	fresh    bool
	mishap   mishap
	exercise families.Exercise
	// A text of length whole arrived, and one of length broken did not. Where one is cut, kept tokens were billed.
	whole, broken, kept int
	// perToken is how many tokens the endpoint counts for each one of a text's nominal length.
	perToken  float64
	confirmed bool
	wants     []probes.ID
}

func (s lengthSearch) limit() int {
	if !s.confirmed {
		return 0
	}
	return s.whole
}

func isLong(s behaviour.Signature) bool { return s.Setting == families.AfterLongInput }

func (f features) hasLongSignature() bool { return slices.ContainsFunc(f.in.further(), isLong) }

// checkedLength stays a little under an approved limit, so that a date in the template cannot pass it.
func (f features) checkedLength() int {
	return max(int(wholeShare*float64(f.approved.InputLimit)), f.approved.InputWhole)
}

// lengthOf is the nominal length of a long probe, and zero for any other.
func lengthOf(id probes.ID) int {
	if exercise, length := families.ExerciseOf(id); exercise == families.RecallStart || exercise == families.RecallMiddle {
		return length
	}
	size, _, _ := strings.Cut(id.Name(), "/")
	if length, err := strconv.Atoi(size); err == nil && id.Kind() == families.Kind(families.AfterLongInput) {
		return length
	}
	return 0
}

func (f features) mishapOf(o probes.Observation, perToken float64) mishap {
	switch {
	case window.Refused(o):
		return isRefused
	case !o.OK():
		return ""
	case window.Billed(o) && float64(inputOf(o)) < wholeShare*perToken*float64(lengthOf(o.Probe)) && f.countsMove():
		return isCut
	case o.Text.Bytes == 0 && len(o.Top) == 0 && o.Finish != apis.FinishLength && o.Finish != apis.FinishFiltered:
		return isIgnored
	default:
		return ""
	}
}

// suspectLength starts a search from the long probes that the window has anyway.
func (f features) suspectLength() (s lengthSearch, sightings int) {
	s = lengthSearch{fresh: f.approved == nil, exercise: families.RecallStart, broken: f.in.length(), perToken: 1}
	if !s.fresh {
		enrolled := list.Where(f.in.further(), isLong)
		switch {
		case f.approved.InputLimit > 0, len(enrolled) == 0:
			// Behaviour after long input may have been too unsteady to enrol, while the text arrived.
			if s.broken = f.checkedLength(); s.broken == 0 {
				return s, 0
			}
		case f.in.Enrolling && enrolled[0].Length != s.broken:
			s.fresh = true
		default:
			s.broken = enrolled[0].Length
			s.perToken = float64(enrolled[0].Prompts[0].Input) / float64(s.broken)
		}
	}
	for _, o := range list.Where(f.Observations, func(o probes.Observation) bool { return lengthOf(o.Probe) > 0 }) {
		length, kind := lengthOf(o.Probe), f.mishapOf(o, s.perToken)
		lower := slices.ContainsFunc(f.recounted, func(r recount) bool { return r.reply.Probe == o.Probe && r.excess() < 0 })
		// What was cut at approval is news only if less of it is left.
		if kind != "" && (length == s.broken || length > s.broken && (kind != isCut || lower) && !s.fresh) {
			s.mishap, sightings = kind, sightings+1
		}
	}
	if sightings == 0 && f.longMoved {
		s.mishap, sightings = isUnheeded, 1
		if slices.ContainsFunc(f.RepliesTo(s.exercise.ID(s.broken)), window.FullMarks) {
			s.exercise = families.RecallMiddle
		}
	}
	return s, sightings
}

// searchLength confirms a mishap with a plain request of its own, and then bisects.
func (f features) searchLength() lengthSearch {
	s, sightings := f.suspectLength()
	if sightings == 0 {
		return s
	}
	// try reports whether a text of that length fails. It is not settled while its reply is wanted, or cannot be had.
	try := func(length int) (fails, settled bool) {
		id := s.exercise.ID(length)
		answers := list.Where(f.Asked(id), func(o probes.Observation) bool { return o.OK() || window.Refused(o) })
		if len(answers) == 0 {
			s.wants = f.Need(1, id)
			return false, false
		}
		last := answers[len(answers)-1]
		if window.Billed(last) && grows(inputOf(last), s.kept) {
			return false, true
		}
		if fails = f.mishapOf(last, s.perToken) == s.mishap || s.mishap == isUnheeded && !window.FullMarks(last); fails && s.mishap == isCut && s.kept == 0 {
			s.kept = inputOf(last)
		}
		return fails, true
	}
	if fails, _ := try(s.broken); !fails {
		return s
	} else if sightings < 2 && s.mishap != isUnheeded {
		if id := s.exercise.ID(s.broken); len(f.Asked(id)) < window.MostFailures {
			s.wants = []probes.ID{id}
		}
		return s
	}
	if s.mishap == isCut {
		// A count may be low because padding has ended. Only a cut bills a slightly shorter text as much as this one.
		shorter := int(wholeShare * float64(s.broken))
		if _, settled := try(shorter); !settled {
			return s
		}
		if billed := f.BilledTo(s.exercise.ID(shorter)); len(billed) > 0 && grows(inputOf(billed[len(billed)-1]), s.kept) {
			s.mishap = ""
			return s
		}
	}
	if fails, settled := try(shortestText); fails || !settled {
		return s
	}
	s.whole, s.confirmed = max(shortestText, int(float64(s.kept)/s.perToken*wholeShare)), true
	precision := 20
	if s.mishap == isUnheeded {
		// The judge has spent half of the window's tokens by now.
		precision = 4
	}
	// Most servers keep as much as fits, so a cut is first looked for just past what was kept.
	for next := s.whole + s.whole/10; s.broken-s.whole > max(s.broken/precision, shortestText/2); next = 0 {
		if s.kept == 0 || next == 0 || next >= s.broken {
			next = (s.whole + s.broken) / 2
		}
		switch fails, settled := try(next); {
		case !settled:
			return s
		case fails:
			s.broken = next
		default:
			s.whole = next
		}
	}
	return s
}

// grows reports whether a count rose by at least half of what its text did, from wholeShare of its length to all of it.
func grows(shorter, longer int) bool { return float64(shorter) < (1+wholeShare)/2*float64(longer) }

func (f features) longInput() finding.Result {
	s := f.searchLength()
	result := finding.Result{Wants: s.wants}
	if !s.confirmed {
		return result
	}
	if whole := f.BilledTo(s.exercise.ID(s.whole)); len(whole) > 0 && s.mishap == isCut {
		// The rate at approval may have held padding.
		s.perToken = float64(inputOf(whole[0])) / float64(s.whole)
	}
	at := int(s.perToken * float64(s.whole+s.broken) / 2)
	if s.kept > 0 && float64(s.kept) >= wholeShare*s.perToken*float64(s.whole) {
		at = s.kept
	}
	found := finding.Finding{
		Rule: inputCut.ID, Expected: "long input that arrives whole", Observed: fmt.Sprintf("a limit of about %s tokens", about(at)),
		Message: fmt.Sprintf("Input %s at about %s tokens", s.mishap, about(at)),
	}
	switch s.mishap {
	case isCut:
		found.Message += fmt.Sprintf(": a longer text is answered, and billed as %s", grouped(s.kept))
	case isUnheeded:
		found.Message += ": the model recalls a fact from a shorter text and not from a longer one, unless a weaker model reads those"
	default:
		found.Message += ", while shorter text is answered"
	}
	if s.fresh {
		found.Rule = inputLimited.ID
	}
	result.Findings = []finding.Finding{found}
	return result
}

// about writes a count to two figures.
func about(count int) string {
	step := math.Pow(10, max(0, math.Floor(math.Log10(float64(max(count, 1))))-1))
	return grouped(int(math.Round(float64(count)/step) * step))
}

func grouped(count int) string {
	const group = 1000
	if count < group {
		return strconv.Itoa(count)
	}
	return fmt.Sprintf("%s,%03d", grouped(count/group), count%group)
}
