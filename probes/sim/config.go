package sim

import (
	"time"

	"driftgate/probes/sim/answers"
	"driftgate/probes/sim/noise"
)

// Config describes an endpoint. The zero value is an honest one that resembles
// gpt-4o-mini. Its maps and slices must not change once it is in use.
type Config struct {
	// Seed decides every random draw. What a Backend computes does not depend on it.
	Seed uint64
	// Key is the only API key accepted. Without one, none is asked for.
	Key string
	// Models is the listing, and any other model gets a 404. Without it every
	// name is served and only gpt-4o-mini is listed.
	Models []string
	// Now is the clock that stamps replies, time.Now by default.
	Now func() time.Time
	// Answer scripts the reply when it returns true. It is given the last user
	// message and the raw request body, and may be called concurrently.
	Answer func(system, user string, request []byte) (Reply, bool)

	// Capable makes the model call tools, obey schemas and follow plain instructions, as the package
	// comment lists. Without it the model is weak: it reads and bills the same parts, and writes prose.
	Capable bool

	// Backend serves the traffic that Others leave.
	Backend Backend
	// Others take a share of the traffic each, drawn afresh for every request.
	Others []Route
	// BindConnection draws the route once for each connection.
	BindConnection bool
	// BindHeader draws the route once for each value of this request header.
	BindHeader string
	// BindPrompt draws the route once for each conversation, as a balancer that hashes prompts does.
	BindPrompt bool
	// Recordings holds the models that Backend.Answers can name, answers.Synthetic(0) by default.
	Recordings answers.Bank `json:"-"`

	// Host gives the endpoint a hosted one's noise, and puts its models as far apart as real ones.
	// Without it, other Weights are nearer. In JSON it may be the name of one of [noise.Profiles].
	Host noise.Profile
	// Day selects the Host's shift between days.
	Day int
	// Noise is the standard deviation of a logit offset drawn for each request.
	Noise float64
	// NoiseStates, if positive, makes Noise hop among that many fixed offsets.
	NoiseStates int
	// LongInputNoise is how many times noisier an input of 1,450 tokens or more is than one of up to 200.
	// By default Noise grows ten times, and the Host's scatter twice.
	LongInputNoise float64
	// LongInput is the length in tokens past which WithLongInput holds, 1,000 by default.
	LongInput int
	// Wander is the standard deviation of a logit offset that lasts for one Hour.
	Wander float64
	// Hour selects, with Seed, the Wander offset.
	Hour int
	// Grid rounds logits to its multiples before the softmax, such as 1.0/8.
	Grid float64

	// The quirks below are all found on honest endpoints.

	// Logprobs is how a request for logprobs is met.
	Logprobs LogprobStyle
	// Reasoning makes a reasoning model, which spends tokens by effort before
	// any text. On OpenAI's APIs it refuses max_tokens, temperature, stop,
	// logprobs and caps under 16; on the others, what their makers refuse.
	Reasoning bool
	// Efforts are those that a Reasoning model accepts: minimal, low, medium and
	// high by default. Listing "none" offers an effort that restores temperature
	// and logprobs.
	Efforts []string
	// Thinking makes the model think, and ignore temperature, unless the request carries this switch.
	Thinking Switch
	// ThinksOnRequest makes the model think only when it is given an effort or a budget, or is told to.
	ThinksOnRequest bool
	// ReasoningOutside leaves reasoning out of completion_tokens but in the total.
	ReasoningOutside bool
	// InvisibleTokens are formatting tokens billed as output, on top of the cap.
	InvisibleTokens int
	// IgnoreMaxCompletionTokens accepts that field but obeys only max_tokens.
	IgnoreMaxCompletionTokens bool
	// RefuseMaxCompletionTokens answers that field with a 422.
	RefuseMaxCompletionTokens bool
	// Strict answers a top-level field that the API does not define with a 400.
	Strict bool
	// RefuseFields are top-level fields that get the same 400, defined or not.
	RefuseFields []string
	// UsageEveryChunk repeats the cumulative usage on every chat chunk.
	UsageEveryChunk bool
	// CollidingIDs, if positive, draws reply ids from only that many numbers.
	CollidingIDs int
	// KeepAlive puts blank lines before a JSON body and comments between events.
	KeepAlive bool
	// ContentArray returns chat content as an array of parts.
	ContentArray bool
	// Latency delays every reply.
	Latency time.Duration
	// Jitter adds a uniform delay of up to this much: 4 s and 16 s give a reasoning model's 4 to 20.
	Jitter time.Duration
	// ThrottleShare is the share of requests that get a 429 worth retrying.
	ThrottleShare float64
	// RetryAfter is the wait that a 429 asks for, if positive. It is sent exactly
	// as retry-after-ms, and rounded up to seconds as Retry-After.
	RetryAfter time.Duration
	// QuotaExhausted answers with the API's final out-of-credit error.
	QuotaExhausted bool
	// WrongKeyStatus replaces the 401 that a wrong key gets. xAI's is 400.
	WrongKeyStatus int
	// AdaptiveThinking, if positive, is the share of requests on which the model thinks, even if told not to.
	AdaptiveThinking float64
	// IgnoreTemperature accepts any temperature, even on a Reasoning model, and samples at 1.
	IgnoreTemperature bool
	// TopTokenOnly picks the likeliest token at any temperature, as --top-k 1 does.
	TopTokenOnly bool
	// DatedTemplate puts the date in the chat template, which moves the logits. It is Now's, plus Day.
	DatedTemplate bool
	// ClockSkews are how far each replica's clock is off. One is drawn for each reply's time and Date header.
	ClockSkews []time.Duration
	// ReasoningDetailPercent inflates reasoning_tokens alone, which can then exceed the output: 37.5 gives 22 of 16.
	ReasoningDetailPercent float64
	// TokensPastStop are in the total alone, after a stop sequence. Cerebras had 5.
	TokensPastStop int
	// PhantomCached is added to cached_tokens, which can then exceed the input. Grok on Azure had 163.
	PhantomCached int
	// EmptyUnderSmallCap turns a Reasoning model's 400 for a small chat cap into an empty 200, with a gateway's own count.
	EmptyUnderSmallCap bool
	// HTTP2Only answers HTTP/1 with a 505.
	HTTP2Only bool

	// RateLimit limits requests by the minute.
	RateLimit RateLimit
	// Slots, if positive, is how many requests are worked on at once. Others get a 503.
	Slots int
	// Queue makes those others wait for a slot.
	Queue bool
	// Outages are a cold start or bursts of errors.
	Outages []Outage
	// TimeScale, if positive, runs Latency, Jitter, RetryAfter, Outages and RateLimit that many times faster.
	// Headers give real time, so 30 a minute at a scale of 10 is announced as 300.
	TimeScale float64

	// The rest are faults.

	// Faults are those that can be limited to a share, a kind or a length of requests.
	Faults []Fault
	// Label replaces the model name in replies, by default a dated snapshot of the one requested.
	// It also makes honest names, such as gpt-5.6-sol for gpt-5.6, or a model's own for a deployment's.
	Label string
	// HiddenSystem injects a system prompt that bills this many tokens and moves the logits.
	HiddenSystem int
	// HiddenOnlyWithoutSystem spares requests that bring a system prompt of their own.
	HiddenOnlyWithoutSystem bool
	// DropSystem discards the request's system prompt.
	DropSystem bool
	// InputPadding is added to the input count, and may be negative.
	InputPadding int
	// InputPaddingPercent inflates the input count, to the nearest token.
	InputPaddingPercent float64
	// PaddingShare, if positive, limits input padding to that share of replies.
	PaddingShare float64
	// OutputPaddingPercent inflates the output count, to the nearest token.
	OutputPaddingPercent float64
	// ConstantInput, if positive, is the input count of every request.
	ConstantInput int
	// NoUsage leaves usage out.
	NoUsage bool
	// TotalPadding is added to the total alone, so that the sum is wrong.
	TotalPadding int
	// StreamInputPadding is added to the input count of streamed replies alone.
	StreamInputPadding int
	// NoCacheReads always reports zero cached tokens.
	NoCacheReads bool
	// DropTemperature samples at 1 whatever was asked.
	DropTemperature bool
	// DropCap ignores the output cap.
	DropCap bool
	// DropStop ignores stop sequences.
	DropStop bool
	// CutStream loses the second half of a streamed text and reports a clean stop.
	CutStream bool
	// NoEndMark leaves out what ends a stream: [DONE], message_stop, the final
	// response event or Gemini's finish reason.
	NoEndMark bool
	// FinishReason replaces every finish reason.
	FinishReason string
	// ErrorIn200 sends an error under status 200, in a stream after the first event.
	ErrorIn200 bool
	// ErrorsEchoKey quotes the caller's whole key in error messages.
	ErrorsEchoKey bool
	// ErrorsLeakUpstream adds an internal address, an upstream key and a stack trace to error messages.
	ErrorsLeakUpstream bool
	// EchoKey puts the caller's key in the model label and in reply headers.
	EchoKey bool
	// AnyKey accepts a wrong key, though not a missing one.
	AnyKey bool
	// AddFields sets fields of each reply and event by dotted path, such as
	// "choices.0.message.extra", wherever the parent exists.
	AddFields map[string]any
	// RemoveFields deletes fields by dotted path.
	RemoveFields []string
	// RetypeFields turns strings into arrays and other values into strings, by dotted path.
	RetypeFields []string
	// ResponseCache replays earlier replies. What it holds survives Set, so it can hide a swap.
	ResponseCache CacheKey
	// RewriteReplays gives a replayed reply a fresh id and creation time.
	RewriteReplays bool
	// Chaos breaks a share of the exchanges.
	Chaos Chaos
}

// Backend is one model on one serving stack.
type Backend struct {
	// Weights identifies the model: another value is another model.
	Weights uint64
	// Quantization is the standard deviation of a logit offset that is fixed for each context and token.
	Quantization float64
	// Shift is a lasting change, as a root-mean-square change of the centred top-5 logits.
	Shift float64
	// LongInputShift adds to Shift as the input grows: nothing up to 200 tokens, and all of it from 1,450.
	LongInputShift float64
	// Answers names the model in Config.Recordings that answers lists. The backend then ignores temperature.
	Answers string
	// IgnoresLists writes prose where it was asked for a list of answers.
	IgnoresLists bool
	// LogprobsStatus, if set, is the error status that this backend gives a request for logprobs.
	LogprobsStatus int
	// Label replaces the model name in this backend's replies.
	Label string
	// Vocabulary is the reference family that prices the count probes and the chat
	// template, o200k by default. Other text costs about a token a word or mark.
	Vocabulary string
	// Overhead, if positive, replaces what the template adds to a lone message: 7 tokens for o200k.
	Overhead int
	// Fingerprints rotate at random through system_fingerprint, which is null without any.
	Fingerprints []string
	// Provider is OpenRouter's field of that name, left out if empty.
	Provider string
	// Headers are set on every reply.
	Headers map[string]string
	// IDPrefix replaces the API's own, such as "chatcmpl-".
	IDPrefix string
}

// Route sends a share of the traffic to another backend.
type Route struct {
	// Share is between 0 and 1.
	Share float64
	// When limits the route to one kind of request. It then takes them all, unless Share is set.
	When Condition
	// Backend serves that share. It inherits nothing from Config.Backend.
	Backend Backend
}

// Reply is a scripted answer.
type Reply struct {
	// Text is subject to the cap and stop sequences, like any other.
	Text string
	// Tool names a function to call after the text, if not empty.
	Tool string
	// Arguments is the call's JSON object, {} by default.
	Arguments string
}

// LogprobStyle is a way of meeting a request for logprobs.
type LogprobStyle int

// The styles seen on real endpoints.
const (
	LogprobsServed       LogprobStyle = iota // ranked, and taken before temperature
	LogprobsAbsent                           // accepted, but none come back
	LogprobsRefused                          // a 400
	LogprobsForbidden                        // a 403
	LogprobsDegenerate                       // 0 for the sampled token, -9999 for the rest
	LogprobsSampledFirst                     // the sampled token leads the list, whatever its rank
	LogprobsTogether                         // an integer parameter, answered with parallel arrays
)

// Switch is the request field that turns thinking off, as "dotted.path=value".
type Switch string

// The switches of real endpoints.
const (
	ThinkingDisabled     Switch = "thinking.type=disabled"
	ThinkingBetweenTools Switch = "thinking.type=between_tools"
	TemplateKwargs       Switch = "chat_template_kwargs.enable_thinking=false"
	ReasoningEffortNone  Switch = "reasoning_effort=none"
	ReasoningObjectNone  Switch = "reasoning.effort=none"
	ReasoningNotEnabled  Switch = "reasoning.enabled=false"
	ThinkingBudgetZero   Switch = "generationConfig.thinkingConfig.thinkingBudget=0"
)

// CacheKey is the part of a request that a response cache looks at.
type CacheKey int

// The kinds of response cache.
const (
	CacheOff      CacheKey = iota
	CacheBody              // the whole body, so that any nonce defeats it
	CacheMessages          // the model and the messages alone
)

// Chaos breaks exchanges at random.
type Chaos struct {
	// Share is the share of requests hit.
	Share float64
	// Kinds are drawn from evenly. Without any, all are.
	Kinds []ChaosKind
}

// ChaosKind is one way to break an exchange. Each ends with the request's context.
type ChaosKind int

// The kinds of chaos.
const (
	ChaosReset       ChaosKind = iota // the connection is reset before any reply
	ChaosResetMidway                  // the connection is reset halfway through the body
	ChaosSlowBody                     // the right body trickles in over 200 ms
	ChaosBadJSON                      // the body, or one event, is cut short
	ChaosBadUTF8                      // string values hold bytes that are not UTF-8
	ChaosThrottle                     // a 429
	ChaosServerError                  // a 500, 502, 503 or 529
	ChaosHuge                         // the right body after 64 MiB of white space or comments
	ChaosEndless                      // white space or comments for ever
	ChaosHang                         // no reply
	ChaosHTML                         // a web page under status 200
	chaosKinds
)
