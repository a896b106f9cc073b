package apis

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"driftgate/probes/transport"
)

// Prompt is a conversation and what is asked of its reply, in terms that hold for every API.
type Prompt struct {
	// Inputs are texts to embed, in place of a conversation.
	Inputs []string
	System string
	// History holds the turns between System and User.
	History []Turn
	// User is the last message, and Attachments go with it. It may be empty
	// after a History that ends in a tool's result.
	User        string
	Attachments []Attachment
	// Tools are offered to the model, and Format is demanded of the reply.
	Tools  []Schema
	Format *Schema
	// Cap limits the output.
	Cap int
	// Uncapped leaves the cap out of a streamed request, where the API allows that. The stream is closed instead if it runs on.
	Uncapped bool
	// Sampled asks for temperature 1. All other prompts ask for greedy decoding.
	Sampled bool
	// Logprobs is how many of the reply's first tokens should come with their likeliest rivals.
	Logprobs int
	Stream   bool
	Stop     []string
	Effort   Effort
	// CachePrefix asks the provider to cache System.
	CachePrefix bool
	// Malformed sends no messages at all.
	Malformed bool
	// Own is set for one of the user's own requests.
	Own *OwnBody
}

// Effort says how much a model should think.
type Effort string

// Efforts. All but Curbed leave out temperature, logprobs and stop sequences, which thinking models refuse.
const (
	// Curbed is as little as the endpoint's [Dialect] can get.
	Curbed Effort = ""
	// AsConfigured leaves it to the endpoint and the target's extra body fields, as the user runs it.
	AsConfigured Effort = "as-configured"
	LowEffort    Effort = "low"
	MediumEffort Effort = "medium"
	HighEffort   Effort = "high"
)

// Role says who speaks.
type Role string

// Roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Turn is one message of a conversation.
type Turn struct {
	Role Role
	Text string
	// Reasoning and Calls are the assistant's. Reasoning is left out where the API wants it signed.
	Reasoning string
	Calls     []ToolCall
	// Results and Attachments are the user's. Results answer the calls of the turn before.
	Results     []ToolResult
	Attachments []Attachment
}

// speaks is false for a turn of nothing but calls or results.
func (t Turn) speaks() bool {
	return t.Text != "" || len(t.Attachments) > 0 || len(t.Calls)+len(t.Results) == 0
}

// ToolCall is a model's use of a tool. Arguments should be a JSON object.
type ToolCall struct{ ID, Name, Arguments string }

// Parses reports whether the call names a tool and its arguments are a JSON object.
func (c ToolCall) Parses() bool {
	arguments, err := transport.ParseJSON([]byte(c.Arguments))
	return c.Name != "" && err == nil && arguments.IsObject()
}

// Repeats reports whether a client would take the two for one call, or do the same thing twice.
func (c ToolCall) Repeats(other ToolCall) bool {
	return c.ID != "" && c.ID == other.ID || c.Name == other.Name && c.Arguments == other.Arguments
}

// ToolResult is what a tool gave back for the call with that id and name.
type ToolResult struct{ ID, Name, Content string }

// Schema is a named JSON Schema, for a tool's arguments or a whole reply.
type Schema struct {
	Name, Description string
	Document          json.RawMessage
	// Lenient is for a reply's schema that does not meet the rules of OpenAI's strict mode.
	Lenient bool
}

// functions declares schemas as tools, under the API's name for their arguments.
func functions(tools []Schema, argumentsField string) []object {
	var declared []object
	for _, tool := range tools {
		declared = append(declared, object{"name": tool.Name, "description": tool.Description, argumentsField: tool.Document})
	}
	return declared
}

// format is the schema as both of OpenAI's APIs take a reply's format.
func (s *Schema) format() object {
	return object{"name": s.Name, "strict": !s.Lenient, "schema": s.Document}
}

// Attachment is a file that goes with a user's message.
type Attachment struct {
	// Name is for the APIs that want a document to have one.
	Name, MediaType string
	Data            []byte
}

func (a Attachment) isImage() bool { return strings.HasPrefix(a.MediaType, "image/") }

func (a Attachment) base64() string { return base64.StdEncoding.EncodeToString(a.Data) }

func (a Attachment) dataURL() string { return "data:" + a.MediaType + ";base64," + a.base64() }

// Turns returns the conversation after System.
func (p Prompt) Turns() []Turn {
	if p.Malformed || p.User == "" && len(p.Attachments) == 0 && len(p.History) > 0 {
		return p.History
	}
	return append(slices.Clip(p.History), Turn{Role: User, Text: p.User, Attachments: p.Attachments})
}

// Texts returns every piece of the conversation that a model reads as text.
func (p Prompt) Texts() []string {
	if p.Inputs != nil {
		return p.Inputs
	}
	texts := []string{p.System}
	for _, turn := range p.Turns() {
		texts = append(texts, turn.Text, turn.Reasoning)
		for _, call := range turn.Calls {
			texts = append(texts, call.Arguments)
		}
		for _, result := range turn.Results {
			texts = append(texts, result.Content)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// HasExtras reports whether the prompt has parts that each provider prices in its own way.
func (p Prompt) HasExtras() bool {
	return p.Own != nil || len(p.Tools) > 0 || p.Format != nil ||
		slices.ContainsFunc(p.Turns(), func(t Turn) bool { return len(t.Attachments)+len(t.Calls) > 0 })
}
