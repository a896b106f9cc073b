package apis

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestTheURLPicksTheFormatOfEmbeddings(t *testing.T) {
	const google, vertex = "https://generativelanguage.googleapis.com", "https://us-aiplatform.googleapis.com/v1/projects/p/locations/us"
	a, _ := For(Embeddings)
	for base, want := range map[string]string{
		"https://api.voyageai.com":                          "https://api.voyageai.com/v1/embeddings",
		"https://gateway.example/v1/embeddings/":            "https://gateway.example/v1/embeddings",
		"https://api.cohere.com":                            "https://api.cohere.com/v2/embed",
		"https://api.cohere.ai/compatibility/v1":            "https://api.cohere.ai/compatibility/v1/embeddings",
		"https://r.openai.azure.com?api-version=2024-10-21": "https://r.openai.azure.com/openai/deployments/m/embeddings?api-version=2024-10-21",
		google:                                 google + "/v1beta/models/m:batchEmbedContents",
		google + "/v1beta/openai":              google + "/v1beta/openai/embeddings",
		vertex:                                 vertex + "/publishers/google/models/m:predict",
		"http://localhost/api/embed":           "end it in /v1",
		"http://localhost/v1/chat/completions": "set the API to openai",
	} {
		parsed, err := url.Parse(base)
		require.NoError(t, err)
		if address, err := a.Locate(*parsed, "m"); err != nil {
			assert.ErrorContains(t, err, want)
		} else {
			assert.Equal(t, want, a.At(address).URL(address, Request{Model: "m"}))
		}
	}
}

func TestEmbeddingsDecodeByTheirIndexAndEncoding(t *testing.T) {
	for data, want := range map[string][][]float64{
		`[{"index":1,"embedding":[2]},{"embedding":[1]}]`:           {{1}, {2}},
		`[{"embedding":[1]},{"embedding":[2]}]`:                     {{1}, {2}},
		`[{"index":1,"embedding":[1]},{"index":1,"embedding":[2]}]`: {nil, {2}},
		`[{"embedding":"AACAPw=="},{"embedding":"/wECcA=="}]`:       {{1}, {-1, 1, 2, 112}},
		`[{"embedding":[1,null]},{"embedding":"?"}]`:                {nil, nil},
	} {
		reply := decodeOpenAIEmbeddings(gjson.Parse(`{"usage":{"total_tokens":7},"data":` + data + `}`))
		assert.Equal(t, want, reply.Vectors, data)
		assert.Equal(t, 7, reply.Usage.Input)
	}
}

func TestBedrocksEffortsPinThinking(t *testing.T) {
	for _, extra := range []object{
		{"outputConfig": object{"effort": "high"}},
		{"additionalModelRequestFields": object{"reasoning_effort": "low"}},
		{"additionalModelRequestFields": object{"reasoning_config": "high"}},
		{"additionalModelRequestFields": object{"reasoningConfig": object{"type": "enabled"}}},
	} {
		assert.True(t, PinsThinking(extra), extra)
	}
	assert.False(t, PinsThinking(object{"additionalModelRequestFields": object{"reasoningConfig": object{"type": "disabled"}}}))
}
