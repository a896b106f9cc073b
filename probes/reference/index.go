package reference

// entry ties model names to a catalogue artifact.
type entry struct {
	// artifact is a file in catalogue/, without its extension.
	artifact string
	// names must match the whole of a [modelname.Name]'s Model. Without it the entry serves only Families.
	names string
	// hello and shortSystem span the templates of honest hosts. Without them
	// the artifact's own template is the only one in use.
	hello, shortSystem Range
	embedsDate         bool
}

const (
	snapshot = `(-\d{4}-\d\d-\d\d)?`

	// variants matches the endings that change neither vocabulary nor template:
	// sizes, releases and kinds of tuning. Any other word may mean a fine-tune,
	// and leaves the name unknown.
	variants = `([-.]((\d+x)?\d+(\.\d+)?[bm]|a\d+b|\d+e|\d+k|\d{4}|v\d(\.\d)?|instruct|chat|it|latest|turbo))*`
)

// index is searched in order, and a vocabulary's first entry stands for it in Families.
func index() []entry {
	return []entry{
		// OpenAI frames one user message in 7 tokens, and each further message in 4.
		{"o200k", `gpt-(4o(-mini)?|4\.1(-mini|-nano)?)` + snapshot, Range{8, 8}, Range{13, 13}, false},
		{"o200k", `(o1|o3|o3-mini|o4-mini|gpt-5(-mini|-nano)?)` + snapshot, Range{6, 12}, Range{10, 18}, false},
		// The template gives 68 and 77. Servers that write the system turn themselves word it differently.
		{"o200k", `gpt-oss` + variants, Range{7, 90}, Range{12, 100}, true},
		// gpt-3.5-turbo-0301 framed messages differently.
		{"cl100k", `gpt-4(-32k|-turbo)?(-0314|-0613|-1106|-0125|-2024-04-09)?(-preview)?|gpt-3\.5-turbo(-16k)?(-0613|-1106|-0125)?`, Range{8, 8}, Range{14, 14}, false},

		// 9 and 16, plus 4 with thinking off, plus the switch that some servers append to the text.
		{"qwen3", `qwen-?3(-coder|-next|-vl)?` + variants + `(-thinking` + variants + `)?|qwq(-32b` + variants + `)?`, Range{9, 18}, Range{15, 25}, false},
		// Hello is 30 with the default system prompt.
		{"qwen3", `qwen-?2(\.5)?(-coder|-vl)?` + variants, Range{9, 31}, Range{15, 17}, false},
		{"qwen3", `deepseek-r1-distill-qwen` + variants, Range{3, 10}, Range{5, 12}, false},

		// A bare deepseek-r1 is a distilled Qwen on Ollama, so it needs its size, release or maker.
		{"deepseek-v3", `deepseek-((chat-)?v3(\.[12])?(-terminus|-exp)?|r1-(671b|0528))` + variants, Range{3, 10}, Range{5, 12}, false},

		// 11 and 18, or 36 and 38 with the date header. A server may drop or double the BOS token.
		{"llama3", `llama-?v?3[.-][13]` + variants, Range{10, 38}, Range{17, 40}, false},
		{"llama3", `llama-?v?3[.-]2` + variants, Range{10, 38}, Range{17, 40}, true},
		{"llama3", `llama-?v?3` + variants, Range{10, 12}, Range{17, 19}, false},
		{"llama3", `deepseek-r1-distill-llama` + variants, Range{3, 10}, Range{5, 12}, false},
		// Ollama's llama4 tags are left out, since their default system prompt is not known here.
		{"llama4", `(llama-4-(scout|maverick)|llama4-(scout|maverick)-17b)` + variants, Range{10, 13}, Range{16, 20}, false},

		// 10 and 12. A server may count the bare text, or give the system message a turn of its own.
		{"gemma3", `gemma-?3` + variants, Range{1, 11}, Range{2, 18}, false},

		// Hello is 8 without a default system prompt, and 17 to 27 with one.
		{"kimi-k2", `kimi-k2(\.5)?(-thinking)?` + variants + `(-preview)?`, Range{8, 29}, Range{12, 16}, false},

		// [INST] is three tokens in the first vocabulary and one in the later ones.
		{"mistral7b", `(mistral-7b|mixtral-8x(7|22)b)` + variants, Range{3, 11}, Range{6, 18}, false},
		{"tekken", `((open-)?mistral-nemo|pixtral-12b|ministral-8b(-instruct)?-2410)` + variants, Range{3, 6}, Range{5, 10}, false},

		{artifact: "smollm2", names: `smollm2-135m-instruct` + variants},
		{"smollm2", `smollm2` + variants, Range{9, 32}, Range{16, 18}, false},
		// The template gives 69 to 249, and ChatML alone 9.
		{"smollm3", `smollm3` + variants, Range{9, 251}, Range{16, 57}, true},

		// These have no template, so servers count the bare text or fall back on one of their own.
		{"gpt2", `(distil)?gpt-?2(-medium|-large|-xl)?` + variants, Range{1, 40}, Range{3, 65}, false},
		{"phi2", `phi-2` + variants, Range{1, 60}, Range{3, 65}, false},

		// Phi-3 and Llama 2 share this vocabulary. Its deltas move by one when no
		// space precedes the text, and Microsoft's own copies disagree on that.
		{artifact: "phi3"},
	}
}
