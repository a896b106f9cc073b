package behaviour

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"driftgate/probes"
)

// Sample is one state of a prompt that was seen at approval. It is written as
// one line of text, which keeps a lock small and its diff readable.
type Sample struct {
	// Window counts from 1, and Route indexes [Signature.Routes].
	Window, Route int
	// Serial is set for a reply that a version 1 approval asked for alone.
	Serial bool
	// Count is how many replies had this state.
	Count  int
	Top    []probes.Candidate
	Answer []probes.Hash
}

func (s Sample) sameState(other Sample) bool {
	return s.Window == other.Window && s.Route == other.Route && s.Serial == other.Serial &&
		slices.Equal(s.Top, other.Top) && slices.Equal(s.Answer, other.Answer)
}

const (
	sampleHeader   = "w%d r%d %c x%d"
	serialMark     = 's'
	concurrentMark = 'c'
	// nextToken parts the candidates for one token from those for the next.
	nextToken = "|"
)

// MarshalText writes "w1 r0 c x3" and then each token:logprob or answer hash.
func (s Sample) MarshalText() ([]byte, error) {
	condition := concurrentMark
	if s.Serial {
		condition = serialMark
	}
	text := fmt.Appendf(nil, sampleHeader, s.Window, s.Route, condition, s.Count)
	for i, candidate := range s.Top {
		if i > 0 && candidate.Position != s.Top[i-1].Position {
			text = append(text, " "+nextToken...)
		}
		text = fmt.Appendf(text, " %s:%s", candidate.Token, strconv.FormatFloat(candidate.Logprob, 'f', -1, 64))
	}
	for _, hash := range s.Answer {
		text = fmt.Appendf(text, " %s", hash)
	}
	return text, nil
}

// UnmarshalText reads what MarshalText wrote.
func (s *Sample) UnmarshalText(text []byte) error {
	const headerFields, mostRepeats = 4, 1000
	damaged := func() error { return fmt.Errorf("damaged sample %.40q", text) }
	fields := strings.Fields(string(text))
	if len(fields) <= headerFields {
		return damaged()
	}
	number := func(field, prefix string) int {
		digits, found := strings.CutPrefix(field, prefix)
		value, err := strconv.Atoi(digits)
		if !found || err != nil {
			return -1
		}
		return value
	}
	*s = Sample{
		Window: number(fields[0], "w"), Route: number(fields[1], "r"),
		Serial: fields[2] == string(serialMark), Count: number(fields[3], "x"),
	}
	if s.Window < 1 || s.Route < 0 || s.Count < 1 || s.Count > mostRepeats {
		return damaged()
	}
	position := 0
	for _, field := range fields[headerFields:] {
		if field == nextToken {
			position++
			continue
		}
		hash, digits, isCandidate := strings.Cut(field, ":")
		if !isCandidate {
			s.Answer = append(s.Answer, probes.Hash(hash))
			continue
		}
		logprob, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(logprob) || math.IsInf(logprob, 0) {
			return damaged()
		}
		s.Top = append(s.Top, probes.Candidate{Token: probes.Hash(hash), Logprob: logprob, Position: position})
	}
	return nil
}

// without returns the samples less one reply of the one at index.
func without(samples []Sample, index int) []Sample {
	rest := slices.Clone(samples)
	if rest[index].Count--; rest[index].Count == 0 {
		return slices.Delete(rest, index, index+1)
	}
	return rest
}
