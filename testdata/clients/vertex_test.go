package clients

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/vertex"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/genai"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

// local reaches the rig whatever the URL, so that no default of a client can lead elsewhere.
func (r *rig) local() *http.Client {
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	}
	return &http.Client{Transport: &oauth2.Transport{Source: tokens, Base: &http.Transport{DialContext: dial}}}
}

var tokens = oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token})

func TestGoogleClientAgrees(t *testing.T) {
	const model = "gemini-2.5-flash"
	// The stand-in for a signature is 24 bytes in base64's alphabet for URLs. The client writes them in the other alphabet.
	const unsigned = "skip_thought_signature_validator"
	signature, err := base64.URLEncoding.DecodeString(unsigned)
	require.NoError(t, err)
	contents := []*genai.Content{
		{Role: "user", Parts: []*genai.Part{genai.NewPartFromBytes(file, "image/png"), genai.NewPartFromBytes(file, "application/pdf"), {Text: "U"}}},
		{Role: "model", Parts: []*genai.Part{{Text: "A"}, {FunctionCall: &genai.FunctionCall{Name: "f", Args: map[string]any{"x": 1}}, ThoughtSignature: signature}}},
		{Role: "user", Parts: []*genai.Part{genai.NewPartFromFunctionResponse("f", map[string]any{"output": "T"})}},
	}
	settings := &genai.GenerateContentConfig{
		SystemInstruction: &genai.Content{Parts: []*genai.Part{{Text: "S"}}}, MaxOutputTokens: 99, Temperature: new(float32(0)), StopSequences: []string{"END"},
		Tools:            []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{{Name: "f", Description: "D", ParametersJsonSchema: json.RawMessage(schema)}}}},
		ResponseMIMEType: "application/json", ResponseJsonSchema: json.RawMessage(schema),
	}
	each(t, func(t *testing.T, r *rig, answer sim.Reply, stream bool) {
		ours, seen := r.ours(t, probes.Endpoint{BaseURL: r.url + location, API: apis.Gemini, Model: model, Key: token}, stream)
		// With an HTTP client of ours, the library looks for no credentials.
		client, err := genai.NewClient(t.Context(), &genai.ClientConfig{
			Backend: genai.BackendVertexAI, Project: "p", Location: "us-east5", HTTPClient: r.local(),
			HTTPOptions: genai.HTTPOptions{BaseURL: r.url, APIVersion: "v1"},
		})
		require.NoError(t, err)
		var got read
		add := func(reply *genai.GenerateContentResponse, err error) bool {
			require.NoError(t, err)
			for _, part := range reply.Candidates[0].Content.Parts {
				if got.Text += part.Text; part.FunctionCall != nil {
					arguments, _ := json.Marshal(part.FunctionCall.Args)
					got.Tool, got.Arguments = part.FunctionCall.Name, string(arguments)
				}
			}
			got.input, got.output = int(reply.UsageMetadata.PromptTokenCount), int(reply.UsageMetadata.CandidatesTokenCount)
			return true
		}
		if stream {
			client.Models.GenerateContentStream(t.Context(), model, contents, settings)(add)
		} else {
			add(client.Models.GenerateContent(t.Context(), model, contents, settings))
		}
		theirs := <-r.requests
		// The client gives the system instruction a role, which the API ignores.
		assertAgree(t, ours, theirs, seen, answer, got, base64.StdEncoding.EncodeToString(signature), unsigned, `[{"text":"S"}],"role":"user"`, `[{"text":"S"}]`)
		assert.Equal(t, theirs.header.Get("Authorization"), ours.header.Get("Authorization"))
	})
}

func TestAnthropicClientAgrees(t *testing.T) {
	const model = "claude-haiku-4-5@20251001"
	data := base64.StdEncoding.EncodeToString(file)
	message := anthropic.MessageNewParams{
		Model: model, MaxTokens: 99, StopSequences: []string{"END"},
		System:       []anthropic.TextBlockParam{{Text: "S", CacheControl: anthropic.NewCacheControlEphemeralParam()}},
		Tools:        []anthropic.ToolUnionParam{{OfTool: &anthropic.ToolParam{Name: "f", Description: anthropic.String("D"), InputSchema: anthropic.ToolInputSchemaParam{Type: "object"}}}},
		OutputConfig: anthropic.OutputConfigParam{Format: anthropic.JSONOutputFormatParam{Schema: map[string]any{"type": "object"}}},
		Messages: []anthropic.MessageParam{
			anthropic.NewUserMessage(anthropic.NewImageBlockBase64("image/png", data), anthropic.NewDocumentBlock(anthropic.Base64PDFSourceParam{Data: data}), anthropic.NewTextBlock("U")),
			anthropic.NewAssistantMessage(anthropic.NewTextBlock("A"), anthropic.NewToolUseBlock("c", map[string]any{"x": 1}, "f")),
			anthropic.NewUserMessage(anthropic.NewToolResultBlock("c", "T", false)),
		},
	}
	each(t, func(t *testing.T, r *rig, answer sim.Reply, stream bool) {
		ours, seen := r.ours(t, probes.Endpoint{BaseURL: r.url + location, API: apis.Anthropic, Model: model, Key: token}, stream)
		// The client has no field for a temperature, which its newest models refuse.
		client := anthropic.NewClient(option.WithHTTPClient(r.local()), vertex.WithCredentials(t.Context(), "us-east5", "p", &google.Credentials{TokenSource: tokens}),
			option.WithBaseURL(r.url), option.WithMaxRetries(0), option.WithJSONSet("temperature", 0))
		reply := &anthropic.Message{}
		var err error
		if stream {
			events := client.Messages.NewStreaming(t.Context(), message)
			for events.Next() {
				require.NoError(t, reply.Accumulate(events.Current()))
			}
			err = events.Err()
		} else {
			reply, err = client.Messages.New(t.Context(), message)
		}
		require.NoError(t, err)
		block, theirs := reply.Content[0], <-r.requests
		got := read{sim.Reply{Text: block.Text, Tool: block.Name, Arguments: string(block.Input)}, int(reply.Usage.InputTokens), int(reply.Usage.OutputTokens)}
		// A result may be a string or a list of blocks, and is no error by default.
		assertAgree(t, ours, theirs, seen, answer, got, `[{"text":"T","type":"text"}]`, `"T"`, `"is_error":false,`, "")
		assert.Equal(t, theirs.header.Get("Authorization"), ours.header.Get("Authorization"))
		assert.Equal(t, theirs.header.Get("Anthropic-Version"), ours.header.Get("Anthropic-Version"))
	})
}
