package tokenizer

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// tinyFile returns a tokenizer.json over tokens, whose ids are their positions.
// model and top hold further JSON members, each with a leading comma.
func tinyFile(tokens []string, merges, model, top string) string {
	ids := map[string]int{}
	for id, token := range tokens {
		ids[token] = id
	}
	vocabulary, _ := json.Marshal(ids)
	return fmt.Sprintf(`{"model":{"vocab":%s,"merges":%s%s}%s}`, vocabulary, merges, model, top)
}

func byteTokens(merged ...string) []string {
	var tokens []string
	for b := range 256 {
		tokens = append(tokens, string([]byte{byte(b)}))
	}
	return append(tokens, merged...)
}

func ranksFile(tokens []string) string {
	var file strings.Builder
	for rank, token := range tokens {
		fmt.Fprintf(&file, "%s %d\r\n", base64.StdEncoding.EncodeToString([]byte(token)), rank)
	}
	return file.String()
}

// spelled encodes text and returns its tokens, joined by bars.
func spelled(t require.TestingT, vocabulary *Tokenizer, tokens []string, text string) string {
	ids, err := vocabulary.Encode(text)
	require.NoError(t, err)
	var parts []string
	for _, id := range ids {
		parts = append(parts, tokens[id])
	}
	return strings.Join(parts, "|")
}

func TestTokenizerJSON(t *testing.T) {
	tokens := []string{"a", "b", "c", "ab", "bc", "abc", "aa", "1", "11", "▁", "▁a", "Ġ", "Ġa", " ", "é", "?", "<0xC3>", "<0xB1>", "<s>", "<s>>"}
	added := func(flags string) string {
		return `,"added_tokens":[{"id":18,"content":"<s>"` + flags + `},{"id":19,"content":"<s>>"}]`
	}
	const (
		spaceToBar = `,"normalizer":{"type":"Sequence","normalizers":[{"type":"Prepend","prepend":"▁"},{"type":"Replace","pattern":{"String":" "},"content":"▁"}]}`
		metaspace  = `,"pre_tokenizer":{"type":"Metaspace","replacement":"▁","prepend_scheme":`
	)
	for name, c := range map[string]struct{ merges, model, top, text, want string }{
		"lowest rank first":      {merges: `["b c","a b"]`, text: "abc", want: "a|bc"},
		"merges as pairs":        {merges: `[["a","b"],["ab","c"]]`, text: "abcab", want: "abc|ab"},
		"leftmost first":         {merges: `["a a"]`, text: "aaa", want: "aa|a"},
		"ignore_merges":          {model: `,"ignore_merges":true`, text: "abc", want: "abc"},
		"byte fallback":          {model: `,"byte_fallback":true,"unk_token":"?"`, text: "ñü", want: "<0xC3>|<0xB1>|?"},
		"unknown":                {model: `,"unk_token":"?"`, text: "xya", want: "?|?|a"},
		"fused unknown":          {model: `,"unk_token":"?","fuse_unk":true`, text: "xyax", want: "?|a|?"},
		"no unknown token":       {text: "xa", want: "a"},
		"NFC":                    {top: `,"normalizer":{"type":"NFC"}`, text: "e\u0301", want: "é"},
		"longest added token":    {top: added(""), text: "a<s>><s> ", want: "a|<s>>|<s>| "},
		"lstrip":                 {top: added(`,"lstrip":true`), text: "a  <s> b", want: "a|<s>| |b"},
		"rstrip":                 {top: added(`,"rstrip":true`), text: "a <s>  b", want: "a| |<s>|b"},
		"prepend after a token":  {merges: `["▁ a"]`, top: spaceToBar + added(""), text: "a<s>a", want: "▁a|<s>|▁a"},
		"normalized added token": {merges: `["▁ a"]`, top: spaceToBar + added(`,"normalized":true`), text: "a <s>a", want: "▁a|<s>|a"},
		"metaspace first":        {merges: `["▁ a"]`, top: metaspace + `"first"}` + added(""), text: "a a<s>a", want: "▁a|▁a|<s>|a"},
		"metaspace always":       {merges: `["▁ a"]`, top: metaspace + `"always"}` + added(""), text: "<s>a", want: "<s>|▁a"},
		"single digits":          {merges: `["1 1"]`, top: `,"pre_tokenizer":{"type":"Digits","individual_digits":true}`, text: "11", want: "1|1"},
		"byte level":             {merges: `["Ġ a"]`, top: `,"pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"ByteLevel"}]}`, text: "a  a", want: "Ġa|Ġ|Ġa"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.merges == "" {
				c.merges = "[]"
			}
			vocabulary, err := Parse("tokenizer.json", tinyFile(tokens, c.merges, c.model, c.top), "", Config{})
			require.NoError(t, err)
			assert.Equal(t, c.want, spelled(t, vocabulary, tokens, c.text))
		})
	}
}

func TestSplitBehaviors(t *testing.T) {
	for how, want := range map[behavior]string{
		removed: "a|b|c", isolated: "a|-|b|-|-|c", mergedWithPrevious: "a-|b-|-|c", mergedWithNext: "a|-b|-|-c", contiguous: "a|-|b|--|c",
	} {
		pieces, err := splitter(literalFinder("-"), how, false)(piece{text: "a-b--c"})
		require.NoError(t, err)
		var texts []string
		for _, p := range pieces {
			texts = append(texts, p.text)
		}
		assert.Equal(t, want, strings.Join(texts, "|"), how)
	}
}

func TestUnsupportedComponentsAreNamed(t *testing.T) {
	split := func(pattern string) string {
		return fmt.Sprintf(`,"pre_tokenizer":{"type":"Split","behavior":"Isolated","pattern":{"Regex":%q}}`, pattern)
	}
	for named, c := range map[string]struct{ model, top string }{
		"Unigram":            {model: `,"type":"Unigram"`},
		"dropout":            {model: `,"dropout":0.1`},
		"end_of_word_suffix": {model: `,"end_of_word_suffix":"</w>"`},
		"Precompiled":        {top: `,"normalizer":{"type":"Sequence","normalizers":[{"type":"Precompiled"}]}`},
		"Whitespace":         {top: `,"pre_tokenizer":{"type":"Whitespace"}`},
		"Sideways":           {top: `,"pre_tokenizer":{"type":"Split","behavior":"Sideways"}`},
		"single_word":        {top: `,"added_tokens":[{"content":"x","single_word":true}]`},
		"&&":                 {top: split(`[\p{L}&&[^a]]`)},
		"[:":                 {top: split(`[[:alpha:]]`)},
		`\\w`:                {top: split(`\w+`)},
		"$":                  {top: split(`a$`)},
		"}+":                 {top: split(`a{1,3}+`)},
		"(?m":                {top: split(`(?m:.)`)},
	} {
		_, err := Parse("tokenizer.json", tinyFile([]string{"a"}, "[]", c.model, c.top), "", Config{})
		assert.ErrorIs(t, err, ErrUnsupported, named)
		assert.ErrorContains(t, err, named)
	}
}

func TestBadVocabularies(t *testing.T) {
	for want, c := range map[string]struct{ name, content, pattern string }{
		"unexpected end":           {"tokenizer.json", `{"model":{`, ""},
		"there is no model":        {"tokenizer.json", `{}`, ""},
		"exceeded max depth":       {"tokenizer.json", strings.Repeat("[", 20000), ""},
		`merge of "a" and "b"`:     {"tokenizer.json", tinyFile([]string{"a", "b"}, `["a b"]`, "", ""), ""},
		"leave out --pattern":      {"tokenizer.json", tinyFile([]string{"a"}, `[]`, "", ""), "o200k"},
		"SentencePiece":            {"tokenizer.model", "\n\x0e\n\x05<unk>", ""},
		"line 2 is not":            {"a.tiktoken", "YQ== 0\nnonsense\n", "o200k"},
		"byte 0x00 has no rank":    {"a.tiktoken", "YQ== 0\n", "o200k"},
		"one of cl100k, gpt2, kim": {"a.tiktoken", ranksFile(byteTokens()), ""},
		"config needs a pattern":   {"tekken.json", `{}`, ""},
	} {
		_, err := Parse(c.name, c.content, c.pattern, Config{})
		assert.ErrorContains(t, err, want)
	}
}

func TestRanksFollowTheirPattern(t *testing.T) {
	tokens := byteTokens("aB", "a中", "12", "123", "1234")
	for pattern, want := range map[string]string{
		"gpt2": "aB|,|a中|,|1234", "cl100k": "aB|,|a中|,|123|4", "o200k": "a|B|,|a中|,|123|4", "kimi": "a|B|,|a|中|,|123|4",
	} {
		tokens := append(slices.Clone(tokens), "中"[:2], "中")
		vocabulary, err := Parse("a.tiktoken", ranksFile(tokens), pattern, Config{})
		require.NoError(t, err)
		assert.Equal(t, want, spelled(t, vocabulary, tokens, "aB,a中,1234"), pattern)
	}
}

func TestTekkenShiftsIDsAndDropsSurplusRanks(t *testing.T) {
	var vocab []map[string]any
	for rank, token := range byteTokens("ab", "cd") {
		vocab = append(vocab, map[string]any{"rank": rank, "token_bytes": []byte(token)})
	}
	list, _ := json.Marshal(vocab)
	vocabulary, err := Parse("tekken.json", `{"config":{"pattern":"\\S+","default_vocab_size":267,"default_num_special_tokens":10},
		"special_tokens":[{"rank":3,"token_str":"[INST]"}],"vocab":`+string(list)+`}`, "", Config{})
	require.NoError(t, err)
	ids, err := vocabulary.Encode("[INST]abcd")
	require.NoError(t, err)
	assert.Equal(t, []int{3, 266, 'c' + 10, 'd' + 10}, ids)
}

func TestNamedPatternsLoseNoText(t *testing.T) {
	tokens := byteTokens()
	for _, pattern := range PatternNames() {
		vocabulary, err := Parse("a.tiktoken", ranksFile(tokens), pattern, Config{})
		require.NoError(t, err)
		rapid.Check(t, func(t *rapid.T) {
			text := rapid.String().Draw(t, "text")
			ids, err := vocabulary.Encode(text)
			require.NoError(t, err)
			var decoded strings.Builder
			for _, id := range ids {
				decoded.WriteString(tokens[id])
			}
			assert.Equal(t, text, decoded.String())
		})
	}
}

func TestQueuedMergingEqualsTheDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tokens := byteTokens(rapid.SliceOfDistinct(rapid.StringMatching(`[ab]{2,4}`), rapid.ID).Draw(t, "tokens")...)
		text := rapid.StringMatching(`[ab]{5,40}`).Draw(t, "text")
		parts := strings.Split(text, "")
		for {
			ranks := map[int]int{}
			for i := len(parts) - 2; i >= 0; i-- {
				if rank := slices.Index(tokens, parts[i]+parts[i+1]); rank >= 0 {
					ranks[rank] = i
				}
			}
			if len(ranks) == 0 {
				break
			}
			at := ranks[slices.Min(slices.Collect(maps.Keys(ranks)))]
			parts = slices.Replace(parts, at, at+2, parts[at]+parts[at+1])
		}
		vocabulary, err := Parse("a.tiktoken", ranksFile(tokens), "gpt2", Config{})
		require.NoError(t, err)
		assert.Equal(t, strings.Join(parts, "|"), spelled(t, vocabulary, tokens, text))
	})
}

func TestConfig(t *testing.T) {
	config, err := ParseConfig(`{"bos_token":{"content":"<s>"},"eos_token":"</s>","pad_token":null,"add_bos_token":true,
		"added_tokens_decoder":{"1":{"content":"<s>","rstrip":true}},
		"chat_template":[{"name":"tool_use","template":"T"},{"name":"default","template":"D"}]}`)
	require.NoError(t, err)
	assert.Equal(t, Config{"D", map[string]string{"bos_token": "<s>", "eos_token": "</s>"}, []AddedToken{{ID: 1, Content: "<s>", RStrip: true}}, true}, config)

	tokens := []string{" ", "<s>"}
	vocabulary, err := Parse("tokenizer.json", tinyFile(tokens, "[]", "", `,"added_tokens":[{"id":1,"content":"<s>"}]`), "", config)
	require.NoError(t, err)
	assert.Equal(t, "<s>", spelled(t, vocabulary, tokens, "<s> "), "the configuration's rstrip overrides the file")

	_, err = ParseConfig(`{"chat_template":[{"name":"rag","template":"R"}]}`)
	assert.ErrorIs(t, err, ErrUnsupported)
}
