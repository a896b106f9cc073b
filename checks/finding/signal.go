package finding

import "cmp"

// Channel is one kind of measurement.
type Channel string

// Channels.
const (
	Tokens   Channel = "T"
	Logprobs Channel = "L"
	Answers  Channel = "A"
	Glitch   Channel = "G"
	Cache    Channel = "C"
	Speed    Channel = "S"
	Vectors  Channel = "V"
)

// Name is what people call the channel. Its letter is for files.
func (c Channel) Name() string {
	names := map[Channel]string{Tokens: "token counts", Logprobs: "logprobs", Answers: "answers", Glitch: "glitch strings", Cache: "prompt caching", Speed: "speed", Vectors: "vectors"}
	return cmp.Or(names[c], string(c))
}

// Movement is how a channel compares with the baseline.
type Movement string

// Movements.
const (
	Same  Movement = "same"
	Moved Movement = "moved"
	// Unmeasured is a channel that the baseline has and the window could not settle.
	Unmeasured Movement = "unmeasured"
	// Skipped is a channel that does not apply.
	Skipped Movement = "skipped"
)

// Signal is one channel's reading against the baseline.
type Signal struct {
	Channel  Channel  `json:"channel"`
	Movement Movement `json:"movement"`
	Observed string   `json:"observed,omitempty"`
	Expected string   `json:"expected,omitempty"`
	Detail   string   `json:"detail,omitempty"`
}
