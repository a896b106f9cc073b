package apis

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Reply is a decoded reply. It holds text, so it is reduced to an observation and never stored.
type Reply struct {
	Text string
	// Reasoning is the thinking that the reply shows beside its text.
	Reasoning string
	// Thought is set when the reply carries reasoning, visible or not.
	Thought bool
	Calls   []ToolCall
	// Tokens has an entry for each generated token that came with logprobs.
	Tokens []Position
	// Vectors has the embedding of each input, or nil where that was unreadable.
	Vectors [][]float64

	ID, Label, Fingerprint, Provider string
	Created                          int64
	Finish                           Finish
	Usage                            *Usage
	// Declined is set when the text came in the API's field for refusals.
	Declined bool
	// ParallelLogprobs is set when logprobs came in the form of the hosts that take an integer.
	ParallelLogprobs bool

	cacheWrites int
	// callAt finds a call by the number that its stream gives it.
	callAt map[int64]int
	// aborted is set when the finish reason says that the server gave up.
	aborted bool
	// ended is set when a stream gave its API's end mark, or a body had the API's form.
	ended bool
}

// Token is a token's bytes and its logprob.
type Token struct {
	Text    string
	Logprob float64
}

// Position is one generated token, and the likeliest ones in its place in the endpoint's own order.
type Position struct {
	Chosen Token
	Top    []Token
}

const thinkOpens, thinkCloses = "<think>", "</think>"

// OpensWithThinkTag reports whether reasoning was left in the text.
func (r Reply) OpensWithThinkTag() bool {
	return strings.HasPrefix(strings.TrimSpace(r.Text), thinkOpens)
}

// split parts the text into the reasoning that some servers leave in it, and the rest.
func (r Reply) split() (reasoning, answer string) {
	if !r.OpensWithThinkTag() {
		return "", r.Text
	}
	reasoning, answer, _ = strings.Cut(strings.TrimSpace(r.Text)[len(thinkOpens):], thinkCloses)
	return reasoning, answer
}

// Answer is the text without any reasoning that was left in it.
func (r Reply) Answer() string {
	_, answer := r.split()
	return strings.TrimSpace(answer)
}

// VisibleReasoning is the thinking that can be read, beside the text or in it.
func (r Reply) VisibleReasoning() string {
	inline, _ := r.split()
	return strings.TrimSpace(r.Reasoning + inline)
}

// FirstCall returns the first tool call, or an empty one.
func (r Reply) FirstCall() ToolCall {
	if len(r.Calls) == 0 {
		return ToolCall{}
	}
	return r.Calls[0]
}

// Starved reports whether the cap ran out before any answer began.
func (r Reply) Starved() bool {
	return r.Finish == FinishLength && r.Answer() == "" && len(r.Calls) == 0
}

// Blocked reports whether the API itself marks the reply as withheld.
func (r Reply) Blocked() bool { return r.Declined || r.Finish == FinishFiltered }

// call adds a whole tool call. Its arguments are an object, or a string that holds one.
func (r *Reply) call(id, name, arguments gjson.Result) {
	if name.String() != "" {
		r.Calls = append(r.Calls, ToolCall{ID: id.String(), Name: name.String(), Arguments: arguments.String()})
	}
}

// callPiece adds a piece to the streamed call with that number. Some hosts
// number every call zero, so another id under another mention of a name begins another call.
func (r *Reply) callPiece(number int64, piece ToolCall) {
	at, begun := r.callAt[number]
	if !begun || piece.Name != "" && piece.ID != "" && r.Calls[at].Name != "" && piece.ID != r.Calls[at].ID {
		if r.callAt == nil {
			r.callAt = map[int64]int{}
		}
		at, r.Calls = len(r.Calls), append(r.Calls, ToolCall{})
		r.callAt[number] = at
	}
	call := &r.Calls[at]
	keepLast(&call.ID, piece.ID)
	keepLast(&call.Name, piece.Name)
	call.Arguments += piece.Arguments
}

// argumentsPiece adds to the arguments of a call that has begun. Those start as an empty object, which stands only if no piece follows.
func (r *Reply) argumentsPiece(number int64, piece string) {
	if at, begun := r.callAt[number]; begun && piece != "" {
		call := &r.Calls[at]
		if call.Arguments == "{}" {
			call.Arguments = ""
		}
		call.Arguments += piece
	}
}

func (r *Reply) think(text string) { r.Reasoning, r.Thought = r.Reasoning+text, true }

// decline adds text that came as a refusal. It is billed like any other.
func (r *Reply) decline(text string) { r.Text, r.Declined = r.Text+text, r.Declined || text != "" }

// readToken prefers bytes, because the text of a partial character is lossy.
func readToken(entry gjson.Result, logprobField string) Token {
	var text []byte
	for _, value := range entry.Get("bytes").Array() {
		text = append(text, byte(value.Int()))
	}
	return Token{cmp.Or(string(text), entry.Get("token").String()), entry.Get(logprobField).Float()}
}

// position adds a generated token and its list of {token, bytes, <logprobField>} objects.
func (r *Reply) position(chosen, top gjson.Result, logprobField string) {
	position := Position{Chosen: readToken(chosen, logprobField)}
	for _, entry := range top.Array() {
		position.Top = append(position.Top, readToken(entry, logprobField))
	}
	r.Tokens = append(r.Tokens, position)
}

// positions adds generated tokens in the form that both of OpenAI's APIs use.
func (r *Reply) positions(list gjson.Result) {
	for _, entry := range list.Array() {
		r.position(entry, entry.Get("top_logprobs"), "logprob")
	}
}

// Usage is a reply's bill, in terms that hold for every API.
type Usage struct {
	// Input includes Cached, and Output includes Reasoning.
	Input     int `json:"input"`
	Output    int `json:"output"`
	Cached    int `json:"cached,omitempty"`
	Reasoning int `json:"reasoning,omitempty"`
	// Total is the endpoint's own sum, or zero where it gives none.
	Total int `json:"total,omitempty"`
	// CacheSplit is cache hits plus misses, where the endpoint reports both.
	CacheSplit int `json:"cache_split,omitempty"`
}

// Billed is the number of tokens paid for.
func (u Usage) Billed() int { return max(u.Input+u.Output, u.Total, 0) }

// Finish is why generation ended.
type Finish string

// Finish reasons. The empty value means that the reply gave none.
const (
	FinishStop     Finish = "stop"
	FinishLength   Finish = "length"
	FinishTool     Finish = "tool"
	FinishFiltered Finish = "filtered"
	FinishUnknown  Finish = "unknown"
)

// keepLast takes a streamed value unless it is empty, as most chunks leave most fields out.
func keepLast[T comparable](field *T, value T) {
	var empty T
	if value != empty {
		*field = value
	}
}

// finishFrom maps an API's own word for why generation ended.
func finishFrom(word gjson.Result, known map[string]Finish) Finish {
	if word.String() == "" {
		return ""
	}
	if finish, ok := known[word.String()]; ok {
		return finish
	}
	return FinishUnknown
}

func tokens(usage gjson.Result, path string) int {
	// The bound keeps sums of absurd counts from overflowing.
	const most = 1 << 28
	return int(min(max(usage.Get(path).Int(), -most), most))
}
