package tokenizer

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const noToken = -1

// bpeModel is the model of tokenizer.json: a vocabulary and an ordered list of merges.
type bpeModel struct {
	vocabulary map[string]int32
	merges     map[[2]int32]merge
	unknown    int32

	fuseUnknown, byteFallback, ignoreMerges bool
}

// parseBPE walks the model with gjson, whose strings share the file's memory.
// Decoding half a million merges into slices would double the peak.
func parseBPE(model map[string]gjson.Result) (*bpeModel, error) {
	// Old files carry no type, and only BPE has merges.
	switch kind := model["type"].Str; {
	case kind == "" && !model["merges"].Exists():
		return nil, unsupported("model without merges (Unigram or WordPiece): only BPE can be counted")
	case kind != "" && kind != "BPE":
		return nil, unsupported("model %q: only BPE can be counted", kind)
	}
	for _, option := range []string{"dropout", "continuing_subword_prefix", "end_of_word_suffix"} {
		if model[option].Str != "" || model[option].Num != 0 {
			return nil, unsupported("BPE option %s", option)
		}
	}
	m := &bpeModel{
		vocabulary:   map[string]int32{},
		merges:       map[[2]int32]merge{},
		unknown:      noToken,
		fuseUnknown:  model["fuse_unk"].Bool(),
		byteFallback: model["byte_fallback"].Bool(),
		ignoreMerges: model["ignore_merges"].Bool(),
	}
	if !model["vocab"].IsObject() || !model["merges"].IsArray() {
		return nil, errors.New("damaged: the model needs a vocab object and a merges list")
	}
	for token, id := range model["vocab"].ForEach {
		if id.Type != gjson.Number || id.Num < 0 || id.Num > math.MaxInt32 {
			return nil, fmt.Errorf("damaged: the token %q has no valid id", token.Str)
		}
		m.vocabulary[token.Str] = int32(id.Num)
	}
	if len(m.vocabulary) == 0 {
		return nil, errors.New("damaged: the vocabulary is empty")
	}
	if name := model["unk_token"].Str; name != "" {
		id, ok := m.vocabulary[name]
		if !ok {
			return nil, fmt.Errorf("damaged: the unknown token %q is not in the vocabulary", name)
		}
		m.unknown = id
	}
	var rank int32
	for _, entry := range model["merges"].ForEach {
		left, right := mergeSides(entry)
		leftID, hasLeft := m.vocabulary[left]
		rightID, hasRight := m.vocabulary[right]
		id, hasJoined := m.vocabulary[left+right]
		if !hasLeft || !hasRight || !hasJoined {
			return nil, fmt.Errorf("damaged: the merge of %q and %q is not in the vocabulary", left, right)
		}
		m.merges[[2]int32{leftID, rightID}] = merge{rank, id}
		rank++
	}
	return m, nil
}

// mergeSides reads a merge in either spelling: "a b" or ["a", "b"].
func mergeSides(entry gjson.Result) (left, right string) {
	if entry.IsArray() {
		return entry.Get("0").Str, entry.Get("1").Str
	}
	left, right, _ = strings.Cut(entry.Str, " ")
	return left, right
}

func (m *bpeModel) appendIDs(ids []int, word string) []int {
	if id, ok := m.vocabulary[word]; ok && m.ignoreMerges {
		return append(ids, int(id))
	}
	var symbols []symbol
	afterUnknown := false
	for at, char := range word {
		known := m.spell(word[at : at+utf8.RuneLen(char)])
		symbols = append(symbols, known...)
		// Without an unknown token the character is dropped, as in tokenizers.
		if known == nil && m.unknown != noToken && (!m.fuseUnknown || !afterUnknown) {
			symbols = append(symbols, symbol{id: m.unknown})
		}
		afterUnknown = known == nil
	}
	return appendMerged(ids, symbols, func(left, right symbol) (merge, bool) {
		found, ok := m.merges[[2]int32{left.id, right.id}]
		return found, ok
	})
}

// spell returns the tokens of one character, or nil if the vocabulary cannot write it.
func (m *bpeModel) spell(char string) []symbol {
	if id, ok := m.vocabulary[char]; ok {
		return []symbol{{id: id}}
	}
	if !m.byteFallback {
		return nil
	}
	var symbols []symbol
	for _, b := range []byte(char) {
		id, ok := m.vocabulary[fmt.Sprintf("<0x%02X>", b)]
		if !ok {
			return nil
		}
		symbols = append(symbols, symbol{id: id})
	}
	return symbols
}
