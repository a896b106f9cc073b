package modelname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSame(t *testing.T) {
	same := [][2]string{
		{"gpt-4o-mini", "gpt-4o-mini-2024-07-18"},
		{"gpt-4o-mini-2024-07-18", "gpt-4o-mini"},
		{"openai/gpt-4o", "GPT-4o"},
		{"gpt-4", "gpt-4-0613"},
		{"gpt-3.5-turbo", "gpt-35-turbo"},
		{"gpt-4.1", "gpt-4.1-2025-04-14"},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022"},
		{"claude-sonnet-4-0", "claude-sonnet-4-20250514"},
		{"anthropic/claude-sonnet-4.5", "anthropic/claude-4.5-sonnet-20250929"},
		{"claude-sonnet-4-5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"},
		{"claude-sonnet-4-5", "claude-sonnet-4-5@20250929"},
		{"gemini-2.5-flash", "models/gemini-2.5-flash-preview-05-20"},
		{"gemini-2.0-flash", "gemini-2.0-flash-001"},
		{"gemini-flash-latest", "gemini-2.5-flash"},
		{"mistral-large-latest", "mistral-large-2411"},
		{"deepseek-chat", "deepseek-v4-flash"},
		{"meta-llama/llama-3.1-8b-instruct:free", "meta-llama/Meta-Llama-3.1-8B-Instruct"},
		{"llama3.1:8b", "accounts/fireworks/models/llama-v3p1-8b-instruct"},
		{"qwen3:latest", "qwen3"},
		{"gpt-5.6", "gpt-5.6-sol"},
		{"deepseek-v4-flash", "deepseek-flash"},
		{"deepseek-flash", "deepseek-v4-flash"},
		{"Qwen/Qwen3-4B", "Qwen/Qwen3-4B-fast"},
		{"deepseek-ai/DeepSeek-V3-0324", "deepseek-ai/DeepSeek-V3-0324-fast"},
		{"meta-llama/Llama-3.3-70B-Instruct:together", "meta-llama/Llama-3.3-70B-Instruct-Turbo"},
		{"openai/gpt-oss-120b:fireworks-ai", "accounts/fireworks/models/gpt-oss-120b"},
		{"anthropic/claude-3.7-sonnet:thinking", "anthropic/claude-3.7-sonnet"},
		{"openai.gpt-oss-120b-1:0", "gpt-oss-120b"},
		{"us.deepseek.r1-v1:0", "deepseek-r1"},
		{"us-gov.anthropic.claude-3-haiku-20240307-v1:0:200k", "claude-3-haiku-20240307"},
		{"compound-beta", "groq/compound"},
		{"SmolLM2-135M-Instruct", `C:\models\SmolLM2-135M-Instruct-Q4_K_M.gguf`},
	}
	different := [][2]string{
		{"gpt-4o", "gpt-4o-mini"},
		{"gpt-4o-mini", "gpt-4o"},
		{"gpt-4o", "gpt-4"},
		{"gpt-4", "gpt-4.1"},
		{"gpt-5", "gpt-5.1"},
		{"gpt-5.6", "gpt-5.6-mini"},
		{"gpt-5.6", "gpt-5.6-luna"},
		{"gpt-5.6-sol", "gpt-5.6-terra"},
		{"gpt-5.6", "gpt-5.5-sol"},
		{"gpt-5", "gpt"},
		{"gpt-4-turbo", "gpt-4"},
		{"x-ai/grok-4", "x-ai/grok-4-fast"},
		{"deepseek-v4-pro", "deepseek-flash"},
		{"deepseek-v4-flash", "deepseek-v3-flash"},
		{"llama4:maverick", "llama4:scout"},
		{"Qwen/Qwen3-32B:nebius", "Qwen/Qwen3-4B-fast"},
		{"meta-llama/Llama-3.1-8B-Instruct", "meta-llama/llama-3.2-1b-instruct"},
		{"gpt-5", "gpt-5-chat-latest"},
		{"o3", "o3-mini-2025-01-31"},
		{"gpt-4o-2024-05-13", "gpt-4o-2024-08-06"},
		{"claude-opus-4", "claude-opus-4-1-20250805"},
		{"claude-sonnet-4-5", "claude-haiku-4-5"},
		{"gemini-2.5-flash", "gemini-2.5-flash-lite"},
		{"gemini-2.0-flash", "gemini-2.5-flash"},
		{"gemini-flash-latest", "gemini-2.5-pro"},
		{"llama3.1:70b", "llama3.1:8b"},
		{"deepseek-chat", "qwen-plus"},
		{"deepseek-r1", "deepseek-r1-distill-qwen-7b"},
		{"SmolLM2-360M-Instruct", "SmolLM2-135M-Instruct"},
		{"模型甲", "模型乙"},
	}
	for _, pair := range same {
		assert.True(t, Same(pair[0], pair[1]), "%q", pair)
	}
	for _, pair := range different {
		assert.False(t, Same(pair[0], pair[1]), "%q", pair)
	}
}

func FuzzSame(f *testing.F) {
	f.Add("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "")
	f.Fuzz(func(t *testing.T, name, other string) {
		Same(name, other)
		assert.True(t, Same(name, name))
	})
}
