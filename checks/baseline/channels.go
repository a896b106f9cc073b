package baseline

import (
	"fmt"

	"driftgate/checks/finding"
	"driftgate/checks/internal/words"
	"driftgate/probes/families"
)

// Usability says whether approval found a channel usable, and why.
type Usability struct {
	Channel finding.Channel `json:"channel"`
	Usable  bool            `json:"usable"`
	Reason  string          `json:"reason"`
}

// ChannelOf returns the channel that a mode of measuring behaviour feeds.
func ChannelOf(mode families.Kind) finding.Channel {
	if mode == families.Logprobs {
		return finding.Logprobs
	}
	return finding.Answers
}

// FewestGlitches is the smallest set of steady strings that is worth comparing.
const FewestGlitches = 12

// Channels says what the baseline can measure.
func (b *Baseline) Channels() []Usability {
	if b.Vectors != nil {
		return b.embeddingChannels()
	}
	s := b.Signature
	either := func(channel finding.Channel, usable bool, yes, no string) Usability {
		if usable {
			return Usability{channel, true, yes}
		}
		return Usability{channel, false, no}
	}
	counts := "input counts of " + words.Plural(len(b.Counts), "fixed prompt")
	if len(b.CountOffsets) > 0 {
		counts += fmt.Sprintf("; they vary by %v tokens between replies, which is approved too", b.CountOffsets)
	}
	channels := []Usability{
		either(finding.Tokens, len(b.Counts) > 0, counts, "the endpoint reports no usage"),
		either(ChannelOf(s.Mode), !s.Empty(), s.Describe(), "behaviour could not be measured at approval"),
		either(finding.Speed, b.API != "", fmt.Sprintf("%.0f ms to the first token; it never rejects", b.FirstTokenMS), "a template has no speed"),
	}
	if b.CachesPrompts != nil {
		channels = append(channels,
			either(finding.Glitch, len(b.Repeats) >= FewestGlitches, words.Plural(len(b.Repeats), "steady glitch string"), "too few glitch strings got steady replies"),
			either(finding.Cache, *b.CachesPrompts, "a repeated prefix is billed as cached", "a repeated prefix got no cache hit"))
	}
	return channels
}
