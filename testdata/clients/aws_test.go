package clients

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/document"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/cloud"
	"driftgate/probes/sim"
)

const profile = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc"

var static = aws.Credentials{AccessKeyID: "AKIDTEST", SecretAccessKey: "test-secret", SessionToken: "test-session"}

func bedrock(r *rig) *bedrockruntime.Client {
	return bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: &r.url, Credentials: credentials.StaticCredentialsProvider{Value: static}, Retryer: aws.NopRetryer{},
	})
}

func converseInput() *bedrockruntime.ConverseInput {
	return &bedrockruntime.ConverseInput{
		ModelId: new(profile),
		System: []types.SystemContentBlock{
			&types.SystemContentBlockMemberText{Value: "S"}, &types.SystemContentBlockMemberCachePoint{Value: types.CachePointBlock{Type: types.CachePointTypeDefault}},
		},
		InferenceConfig: &types.InferenceConfiguration{MaxTokens: new(int32(99)), Temperature: new(float32(0)), StopSequences: []string{"END"}},
		ToolConfig: &types.ToolConfiguration{Tools: []types.Tool{&types.ToolMemberToolSpec{Value: types.ToolSpecification{
			Name: new("f"), Description: new("D"), InputSchema: &types.ToolInputSchemaMemberJson{Value: document.NewLazyDocument(map[string]any{"type": "object"})},
		}}}},
		OutputConfig: &types.OutputConfig{TextFormat: &types.OutputFormat{
			Type: types.OutputFormatTypeJsonSchema, Structure: &types.OutputFormatStructureMemberJsonSchema{Value: types.JsonSchemaDefinition{Name: new("r"), Schema: new(schema)}},
		}},
		Messages: []types.Message{
			{Role: types.ConversationRoleUser, Content: []types.ContentBlock{
				&types.ContentBlockMemberImage{Value: types.ImageBlock{Format: types.ImageFormatPng, Source: &types.ImageSourceMemberBytes{Value: file}}},
				&types.ContentBlockMemberDocument{Value: types.DocumentBlock{Name: new("a pdf"), Format: types.DocumentFormatPdf, Source: &types.DocumentSourceMemberBytes{Value: file}}},
				&types.ContentBlockMemberText{Value: "U"},
			}},
			{Role: types.ConversationRoleAssistant, Content: []types.ContentBlock{
				&types.ContentBlockMemberText{Value: "A"},
				&types.ContentBlockMemberToolUse{Value: types.ToolUseBlock{ToolUseId: new("c"), Name: new("f"), Input: document.NewLazyDocument(map[string]any{"x": 1})}},
			}},
			{Role: types.ConversationRoleUser, Content: []types.ContentBlock{&types.ContentBlockMemberToolResult{Value: types.ToolResultBlock{
				ToolUseId: new("c"), Content: []types.ToolResultContentBlock{&types.ToolResultContentBlockMemberText{Value: "T"}},
			}}}},
		},
	}
}

func converse(t *testing.T, r *rig) (got read, err error) {
	reply, err := bedrock(r).Converse(t.Context(), converseInput())
	if err != nil {
		return got, err
	}
	for _, block := range reply.Output.(*types.ConverseOutputMemberMessage).Value.Content {
		switch block := block.(type) {
		case *types.ContentBlockMemberText:
			got.Text += block.Value
		case *types.ContentBlockMemberToolUse:
			arguments, err := block.Value.Input.MarshalSmithyDocument()
			require.NoError(t, err)
			got.Tool, got.Arguments = *block.Value.Name, string(arguments)
		}
	}
	got.input, got.output = int(*reply.Usage.InputTokens), int(*reply.Usage.OutputTokens)
	return got, nil
}

func converseStream(t *testing.T, r *rig) (got read, err error) {
	in := converseInput()
	reply, err := bedrock(r).ConverseStream(t.Context(), &bedrockruntime.ConverseStreamInput{
		ModelId: in.ModelId, System: in.System, InferenceConfig: in.InferenceConfig, ToolConfig: in.ToolConfig, OutputConfig: in.OutputConfig, Messages: in.Messages,
	})
	if err != nil {
		return got, err
	}
	defer reply.GetStream().Close()
	for event := range reply.GetStream().Events() {
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockStart:
			got.Tool = *event.Value.Start.(*types.ContentBlockStartMemberToolUse).Value.Name
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			switch delta := event.Value.Delta.(type) {
			case *types.ContentBlockDeltaMemberText:
				got.Text += delta.Value
			case *types.ContentBlockDeltaMemberToolUse:
				got.Arguments += *delta.Value.Input
			}
		case *types.ConverseStreamOutputMemberMetadata:
			got.input, got.output = int(*event.Value.Usage.InputTokens), int(*event.Value.Usage.OutputTokens)
		}
	}
	return got, reply.GetStream().Err()
}

// assertSigned signs again what arrived, as AWS does to verify it.
func assertSigned(t *testing.T, r *rig, arrived request) {
	again, err := http.NewRequest(http.MethodPost, r.url+arrived.uri, strings.NewReader(arrived.body))
	require.NoError(t, err)
	authorization := arrived.header.Get("Authorization")
	for name := range strings.SplitSeq(regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(authorization)[1], ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, arrived.header.Get(name))
		}
	}
	at, err := time.Parse("20060102T150405Z", arrived.header.Get("X-Amz-Date"))
	require.NoError(t, err)
	require.NoError(t, v4.NewSigner().SignHTTP(t.Context(), static, again, fmt.Sprintf("%x", sha256.Sum256([]byte(arrived.body))), "bedrock", "us-east-1", at))
	assert.Equal(t, again.Header.Get("Authorization"), authorization)
}

func TestAWSClientAgrees(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_DEFAULT_PROFILE": "", "AWS_BEARER_TOKEN_BEDROCK": "", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
		"AWS_ACCESS_KEY_ID": static.AccessKeyID, "AWS_SECRET_ACCESS_KEY": static.SecretAccessKey, "AWS_SESSION_TOKEN": static.SessionToken,
	} {
		t.Setenv(name, value)
	}
	signer, err := cloud.AWS.Find(t.Context(), "us-east-1")
	require.NoError(t, err)
	each(t, func(t *testing.T, r *rig, answer sim.Reply, stream bool) {
		ours, seen := r.ours(t, probes.Endpoint{BaseURL: r.url, API: apis.Bedrock, Model: profile, Signer: signer}, stream)
		ask := converse
		if stream {
			ask = converseStream
		}
		got, err := ask(t, r)
		require.NoError(t, err)
		theirs := <-r.requests
		assertAgree(t, ours, theirs, seen, answer, got)
		assertSigned(t, r, theirs)
		assertSigned(t, r, ours)
	})
}

func TestAWSClientReadsTheSimulatorsErrors(t *testing.T) {
	_, err := converse(t, serve(t, sim.Config{ThrottleShare: 1}))
	assert.ErrorAs(t, err, new(*types.ThrottlingException))
	_, err = converse(t, serve(t, sim.Config{Key: "another"}))
	assert.ErrorAs(t, err, new(*types.AccessDeniedException))
	_, err = converseStream(t, serve(t, sim.Config{ErrorIn200: true}))
	assert.ErrorAs(t, err, new(*types.InternalServerException))
}
