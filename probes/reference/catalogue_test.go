package reference

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestForModelKnowsHostsSpellings(t *testing.T) {
	for family, names := range map[string][]string{
		"o200k":  {"gpt-4o", " GPT-4o-mini ", "openai/gpt-4o-2024-08-06", "gpt-4.1-nano-2025-04-14", "o3-mini", "gpt-5-mini", "gpt-5.1", "gpt-5.1-codex-max", "gpt-5.6-sol", "gpt-6.2-astra", "gpt-oss:20b", "openai.gpt-oss-120b-1:0"},
		"cl100k": {"gpt-4", "gpt-4-0613", "gpt-4-turbo-2024-04-09", "gpt-4-1106-preview", "gpt-3.5-turbo", "azure/gpt-35-turbo-16k"},
		"Qwen 3": {
			"qwen3", "qwen3:8b", "Qwen/Qwen3-235B-A22B-Thinking-2507-FP8", "Qwen_Qwen3-0.6B-UD-Q4_K_XL.gguf", "qwen2.5-coder:7b-instruct-q8_0",
			"accounts/fireworks/models/qwen2p5-72b-instruct", "qwen/qwq-32b:free", "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B",
		},
		"DeepSeek V3": {"deepseek-ai/DeepSeek-V3.1", "deepseek/deepseek-chat-v3-0324:free", "deepseek-r1:671b", "deepseek-ai/DeepSeek-R1", "DeepSeek-R1-0528"},
		"Llama 3": {
			"meta-llama/Meta-Llama-3.1-8B-Instruct-Turbo", "llama3.2:3b", "llama3-70b-8192", "llama-3.3-70b-versatile", "us.meta.llama3-1-8b-instruct-v1:0",
			"llama-v3p1-8b-instruct", `C:\models\Meta-Llama-3-8B-Instruct.Q4_K_M.gguf`, "deepseek-r1-distill-llama-70b", "hf.co/bartowski/Llama-3.2-1B-Instruct-GGUF:IQ4_XS",
		},
		"Claude 3": {
			"claude-3-haiku-20240307", "anthropic/claude-3.7-sonnet:thinking", "claude-3-5-sonnet-v2@20241022", "claude-sonnet-4-20250514",
			"us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic.claude-opus-4-6-v1", "claude-4-opus",
		},
		"Claude 4.7":     {"claude-opus-4-7", "anthropic/claude-opus-4.8", "claude-sonnet-5", "claude-fable-5-1"},
		"Llama 4":        {"meta-llama/Llama-4-Scout-17B-16E-Instruct", "meta-llama/llama-4-maverick"},
		"Gemma 3":        {"google/gemma-3-27b-it", "gemma3:4b-it-qat", "google_gemma-3-1b-it-Q8_0.gguf", "models/gemini-2.0-flash-001", "gemini-2.5-pro-preview-03-25", "gemini-3.5-flash-lite"},
		"Kimi K2":        {"moonshotai/Kimi-K2-Instruct-0905", "kimi-k2-0711-preview", "kimi-k2-thinking"},
		"Mistral 7B":     {"mistralai/Mistral-7B-Instruct-v0.3", "mistral:7b", "mixtral:8x7b"},
		"Mistral Tekken": {"mistralai/Mistral-Nemo-Instruct-2407", "ministral-8b-2410", "pixtral-12b-2409"},
		"SmolLM2":        {"HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2:1.7b"},
		"SmolLM3":        {"HuggingFaceTB/SmolLM3-3B"},
		"GPT-2":          {"openai-community/gpt2", "distilgpt2"},
		"Phi-2":          {"microsoft/phi-2"},
	} {
		for _, name := range names {
			expected, _ := ForModel(name)
			assert.Equal(t, family, expected.Family, name)
		}
	}
}

func TestForModelDeclinesWhenUnsure(t *testing.T) {
	for _, name := range []string{
		"", "/", "claude-opus-6", "claude-opus-4-9", "claude-sonnet-5-7", "gemini-4-argon", "gemini-1.5-pro", "gemini-flash-latest", "gemini-2.5-flash-image", "grok-4", "my-deployment", "not-gpt-4o",
		"gpt-5.7", "gpt-6.4", "gpt-7", "gpt-5-search-api", "gpt-4-1", "gpt-4o-audio-preview", "gpt-4o-search-preview", "gpt-3.5-turbo-0301", "gpt-3.5-turbo-instruct", "o1-mini",
		"qwen3.5-4b", "qwen3.5:9b", "qwen3-5-4b", "qwen3p5-397b-a17b", "qwen3-max", "qwen3-coder-plus", "qwen-plus", "qwen3-embedding-8b",
		"deepseek-r1", "deepseek-r1:8b", "deepseek-chat", "deepseek-v4", "deepseek-v2.5", "deepseek-ai/DeepSeek-R1-0528-Qwen3-8B", "deepseek/deepseek-r1-0528-qwen3-8b",
		"llama2:7b", "llama4:scout", "llama-3.1-nemotron-70b-instruct", "hermes-3-llama-3.1-8b", "llama-guard-3-8b", "tinyllama", "llama-30b", "llama-3b", "llama3.4",
		"gemma-2-9b-it", "gemma-4-31b-it", "gemma-3n-e4b-it", "kimi-k3",
		"mistral", "mistral-large-latest", "mistral-small-2409", "mistral-nemotron", "open-mistral-7b", "ministral-8b-latest",
		"phi-4", "phi-3-small-8k-instruct", "phi3:mini", "meta-llama/llama-3.1-8b-instruct:online",
	} {
		expected, found := ForModel(name)
		assert.False(t, found, "%s was taken for %s", name, expected.Family)
	}
}

func TestAnUnknownWordMakesANameUnknown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"gpt-4o", "qwen3-8b", "llama-3.1-8b", "deepseek-v3", "gemma-3"}).Draw(t, "name")
		word := rapid.StringMatching(`z[a-z]{2,8}`).Draw(t, "word")
		for _, changed := range []string{name + "-" + word, word + "-" + name} {
			_, found := ForModel(changed)
			assert.False(t, found, changed)
		}
	})
}

func TestHostedOverheadIsExactOnlyWhereKnown(t *testing.T) {
	for name, artifact := range map[string]string{"gpt-4o": "o200k", "gpt-4": "cl100k"} {
		text := entry{artifact: artifact}.expectation()
		hosted, _ := ForModel(name)
		assert.Equal(t, Range{text.Hello.Min + 7, text.Hello.Min + 7}, hosted.Hello)
		assert.Equal(t, Range{text.ShortSystem.Min + 11, text.ShortSystem.Min + 11}, hosted.ShortSystem)
		assert.Nil(t, hosted.Exact)
	}
	reasoning, _ := ForModel("gpt-5")
	assert.Less(t, reasoning.Hello.Min, reasoning.Hello.Max)
	certain, _ := ForModel("smollm2-135m-instruct-f16.gguf")
	assert.Equal(t, 31, certain.Exact["hello"])
	dated, _ := ForModel("gpt-oss-20b")
	assert.True(t, dated.EmbedsDate)
}

func TestRangesAdmitTheMakersOwnTemplates(t *testing.T) {
	for _, name := range []string{"qwen3", "deepseek-v3", "gemma3", "smollm2", "smollm3"} {
		hosted, found := ForModel(name)
		require.True(t, found, name)
		own := entry{artifact: name}.expectation()
		assert.Equal(t, hosted.Hello, hosted.Hello.including(own.Hello.Min).including(own.Hello.Max), name)
		assert.Equal(t, hosted.ShortSystem, hosted.ShortSystem.including(own.ShortSystem.Min).including(own.ShortSystem.Max), name)
	}
}

func TestFamiliesDifferOnSeveralProbes(t *testing.T) {
	families := Families()
	require.Len(t, families, 15)
	for i, a := range families {
		for _, b := range families[:i] {
			differences := 0
			for probe, delta := range a.Deltas {
				if delta != b.Deltas[probe] {
					differences++
				}
			}
			assert.GreaterOrEqual(t, differences, 5, "%s and %s", a.Family, b.Family)
		}
	}
}

func TestCatalogueFilesAreIndexedAndAsSaveWritesThem(t *testing.T) {
	paths, err := fs.Glob(catalogue, "catalogue/*")
	require.NoError(t, err)
	for _, path := range paths {
		assert.True(t, slices.ContainsFunc(index(), func(e entry) bool { return path == "catalogue/"+e.artifact+".json" }), path)
		r, err := Load(path)
		require.NoError(t, err)
		assert.NotEmpty(t, r.Revision, path)
		assert.False(t, filepath.IsAbs(r.Source), path)
		written, err := Save(filepath.Join(t.TempDir(), "copy.json"), r)
		require.NoError(t, err)
		original, _ := catalogue.ReadFile(path)
		saved, _ := os.ReadFile(written)
		assert.Equal(t, strings.ReplaceAll(string(original), "\r\n", "\n"), string(saved))
	}
}

func TestOnlyAModeThatWasAskedForMakesRoom(t *testing.T) {
	type object = map[string]any
	for _, tc := range []struct {
		model string
		body  object
		most  int
	}{
		{"gpt-5.6", nil, 9},
		{"gpt-5.6", object{"reasoning": object{"effort": "high"}}, 9},
		{"gpt-5.6", object{"reasoning": object{"mode": "pro"}}, 9 + gptProMode},
		{"openai/gpt-5.6-sol-pro", nil, 9 + gptProMode},
		{"gemini-2.5-pro", nil, 4},
		{"google/gemini-2.5-pro", object{"preset": "@preset/poet"}, 4 + storedPrompt},
		{"claude-sonnet-4-5", nil, 11},
		{"claude-sonnet-4-5", object{"thinking": object{"type": "enabled"}}, 11 + claudeThinking},
		{"anthropic/claude-3.7-sonnet:thinking", nil, 11 + claudeThinking},
		{"claude-opus-5", object{"thinking": object{"type": "adaptive"}}, 12},
		{"claude-opus-4-7", object{"output_config": object{"task_budget": object{}}}, 17 + claudeTaskBudget},
	} {
		expected, _ := ForRequest(tc.model, tc.body)
		assert.Equal(t, tc.most, expected.Hello.Max, "%s %v", tc.model, tc.body)
	}
}

func TestOpenModelsHaveNoClosedMaker(t *testing.T) {
	for _, name := range []string{"gpt-oss-120b", "gpt2", "gpt-j-6b", "gpt-neox-20b", "gemma-3-27b", "qwen3-14b-claude-4.5-opus-distill", "claude-code", "o1-open", "grok-2"} {
		_, closed := MakerOf(name)
		assert.False(t, closed, name)
	}
}
