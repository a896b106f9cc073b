package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"
)

const (
	maxTemplateBytes = 256 << 10
	maxPromptBytes   = 64 << 10
)

// ErrChatRefused marks a chat that the template itself turns down with
// raise_exception, such as a system message for a model that has no such role.
var ErrChatRefused = errors.New("the chat template refuses the chat")

// Message is one turn of a chat.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Chat is the input of a chat template.
type Chat struct {
	Messages []Message
	// Now is the time that the template sees. The clock is never read.
	Now time.Time
	// Switches holds optional variables, such as enable_thinking.
	Switches map[string]bool
}

// Template is a compiled chat template.
type Template struct {
	compiled      *jinja.Template
	specialTokens map[string]string
	readsClock    bool
}

// CompileTemplate prepares a Jinja chat template. specialTokens holds the
// variables that templates expect, such as bos_token.
func CompileTemplate(source string, specialTokens map[string]string) (_ *Template, err error) {
	defer recoverEngine(&err)
	if len(source) > maxTemplateBytes {
		return nil, fmt.Errorf("the chat template is larger than the limit of %d KiB", maxTemplateBytes>>10)
	}
	tags, err := lexTemplate(source)
	if err != nil {
		return nil, unsupported("chat template: %v", err)
	}
	if slices.ContainsFunc(tags, usesHook) {
		return nil, unsupported("chat template: it uses a name that is reserved for the sandbox")
	}
	compiled, err := jinja.Compile(rewriteTemplate(tags))
	if err != nil {
		return nil, unsupported("chat template: %q", err)
	}
	return &Template{compiled, specialTokens, strings.Contains(source, "strftime_now")}, nil
}

// ReadsClock reports whether Chat.Now can have any effect on the prompt.
func (t *Template) ReadsClock() bool { return t.readsClock }

// Render returns the prompt for chat, ending where the assistant's turn begins.
func (t *Template) Render(chat Chat) (prompt string, err error) {
	defer recoverEngine(&err)
	messages := make([]jinja.Value, len(chat.Messages))
	for i, message := range chat.Messages {
		messages[i] = jinja.NewDict()
		messages[i].AsDict().Set("role", jinja.NewString(message.Role))
		messages[i].AsDict().Set("content", jinja.NewString(message.Content))
	}
	variables := (&sandbox{now: chat.Now}).functions()
	variables["messages"] = jinja.NewList(messages)
	variables["add_generation_prompt"] = jinja.NewBool(true)
	variables["tools"], variables["documents"] = jinja.None(), jinja.None()
	for name, token := range t.specialTokens {
		variables[name] = jinja.NewString(token)
	}
	for name, on := range chat.Switches {
		variables[name] = jinja.NewBool(on)
	}
	prompt, err = t.compiled.RenderValues(variables)
	switch {
	case errors.Is(err, ErrChatRefused):
		return "", err
	case err != nil:
		return "", unsupported("chat template: %.200q", err)
	case len(prompt) > maxPromptBytes:
		return "", fmt.Errorf("the chat template writes more than the limit of %d KiB", maxPromptBytes>>10)
	}
	return prompt, nil
}

// recoverEngine turns the engine's panics on ill-typed templates into refusals.
func recoverEngine(err *error) {
	if cause := recover(); cause != nil {
		*err = unsupported("chat template: the engine failed with %.200q", fmt.Sprint(cause))
	}
}
