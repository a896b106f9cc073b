package baseline

import (
	"driftgate/probes"
	"driftgate/probes/families"
)

// FeaturesPart is what reached the model at approval, and what came back.
type FeaturesPart struct {
	// Reaching lists the parts of a request that added input tokens, and Working the exercises that the model did steadily.
	Reaching []families.Part     `json:"reaching,omitempty"`
	Working  []families.Exercise `json:"working,omitempty"`
	// Garbles is set when streams held broken characters, and ThinkTags when replies began with a think tag.
	Garbles   bool `json:"garbles,omitempty"`
	ThinkTags bool `json:"think_tags,omitempty"`
	// Misdecodes is set when replies held UTF-8 that was read as Latin-1, and Echoes when every echo, streamed or not, held its line.
	Misdecodes bool `json:"misdecodes,omitempty"`
	Echoes     bool `json:"echoes,omitempty"`
	// CallFlaws names what was amiss with tool calls that were otherwise right. Some APIs give them no id, or no finish reason of their own.
	CallFlaws map[families.Exercise][]string `json:"call_flaws,omitempty"`
	// InputLimit is the longest text that arrived whole, in tokens, where the long probe did not.
	InputLimit int `json:"input_limit,omitempty"`
	// InputWhole is the long probe's length, where it did.
	InputWhole int                        `json:"input_whole,omitempty"`
	Replies    map[probes.ID]FeatureReply `json:"replies,omitempty"`
}

// FeatureReply is the size of a probe's replies.
type FeatureReply struct {
	// Input holds the input count of each route that counted steadily.
	Input map[string]int `json:"input,omitempty"`
	// Bytes and Output are the medians of the text's length and of the output count.
	Bytes  int `json:"bytes,omitempty"`
	Output int `json:"output,omitempty"`
	// BufferedBytes is Bytes for a streamed probe that was sent buffered too.
	BufferedBytes int `json:"buffered_bytes,omitempty"`
	// Text hashes the echo's text, where every reply had the same one, streamed or not.
	Text probes.Hash `json:"text,omitempty"`
}
