package apis

import (
	"slices"
)

// TopLogprobs is the longest list of rivals that every host with logprobs serves.
const TopLogprobs = 5

// Request is a prompt fitted to what an endpoint accepts.
type Request struct {
	Prompt
	Model   string
	Dialect Dialect
	// Caller goes in the API's field for the end user, which gateways route by.
	Caller string
}

// Fit leaves out of a prompt what the API and the dialect do not take.
func (a Adapter) Fit(prompt Prompt, model string, dialect Dialect) Request {
	if prompt.Effort != Curbed {
		dialect = dialect.Without(FeatureTemperature, FeatureLogprobs, FeatureStop)
	}
	r := Request{Prompt: prompt, Model: model, Dialect: dialect}
	r.Cap = max(r.Cap, r.Logprobs, dialect.MinCap)
	// Closing a stream cannot bound thinking that it does not show.
	r.Uncapped = r.Uncapped && r.Stream && !dialect.Reasoning
	if !r.accepts(FeatureLogprobs) {
		r.Logprobs = 0
	}
	if !r.accepts(FeatureStop) {
		r.Stop = nil
	}
	r.History = slices.Clone(r.History)
	if !a.takesReasoning {
		for i := range r.History {
			r.History[i].Reasoning = ""
		}
	}
	if !r.accepts(FeatureSystem) && r.System != "" {
		first := &r.User
		if len(r.History) > 0 {
			first = &r.History[0].Text
		}
		r.System, *first = "", r.System+"\n"+*first
	}
	return r
}

func (r Request) accepts(feature Feature) bool { return r.Dialect.Accepts(feature) }

// Greedy reports whether the request asks for greedy decoding.
func (r Request) Greedy() bool { return !r.Sampled && r.accepts(FeatureTemperature) }

func (r Request) temperature() float64 {
	if r.Sampled {
		return 1
	}
	return 0
}

// messages spells each turn as the API's messages for it.
func (r Request) messages(withSystem bool, spell func(Turn) []object) []object {
	messages := []object{}
	if withSystem && r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	for _, turn := range r.Turns() {
		messages = append(messages, spell(turn)...)
	}
	return messages
}

// content is a turn's text, or where it has files, a list of those and then the text.
func (t Turn) content(textType string, file func(Attachment) object) any {
	if len(t.Attachments) == 0 {
		return t.Text
	}
	return t.parts(object{"type": textType, "text": t.Text}, file)
}

// parts lists a turn's files, and then its text if it has any.
func (t Turn) parts(text object, file func(Attachment) object) []object {
	var parts []object
	for _, attachment := range t.Attachments {
		parts = append(parts, file(attachment))
	}
	if t.Text != "" {
		parts = append(parts, text)
	}
	return parts
}
