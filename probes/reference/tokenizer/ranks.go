package tokenizer

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// rankModel is a tiktoken vocabulary: a token's rank is both its id and its merge order.
type rankModel map[string]int32

func (m rankModel) appendIDs(ids []int, word string) []int {
	if rank, ok := m[word]; ok {
		return append(ids, int(rank))
	}
	symbols := make([]symbol, len(word))
	for i := range len(word) {
		symbols[i] = symbol{m[word[i:i+1]], i, i + 1}
	}
	return appendMerged(ids, symbols, func(left, right symbol) (merge, bool) {
		rank, ok := m[word[left.start:right.end]]
		return merge{rank, rank}, ok
	})
}

// tokenizer checks that every byte has a rank, and pairs the ranks with their pattern.
func (m rankModel) tokenizer(pattern string) (*Tokenizer, error) {
	for b := range 256 {
		if _, ok := m[string([]byte{byte(b)})]; !ok {
			return nil, fmt.Errorf("damaged: the byte %#02x has no rank", b)
		}
	}
	find, err := compilePattern(pattern)
	if err != nil {
		return nil, err
	}
	return &Tokenizer{preTokenizers: []preTokenizer{splitter(find, removed, true)}, model: m}, nil
}

// parseRanks reads lines of a base64 token and its rank.
func parseRanks(content, patternName string) (*Tokenizer, error) {
	// SentencePiece uses the name tokenizer.model too. Its protobuf opens with the first piece.
	if len(content) > 2 && content[0] == '\n' && content[2] == '\n' {
		return nil, unsupported("SentencePiece model: use a copy of the model that has tokenizer.json")
	}
	ranks := rankModel{}
	number := 0
	for line := range strings.Lines(content) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		encoded, digits, _ := strings.Cut(line, " ")
		token, tokenErr := base64.StdEncoding.DecodeString(encoded)
		rank, rankErr := strconv.ParseInt(digits, 10, 32)
		if tokenErr != nil || rankErr != nil || rank < 0 {
			return nil, fmt.Errorf("damaged: line %d is not a base64 token and its rank", number)
		}
		ranks[string(token)] = int32(rank)
	}
	pattern, ok := namedPatterns()[patternName]
	if !ok {
		return nil, fmt.Errorf("tiktoken ranks need a known split pattern, not %q; set --pattern to one of %s",
			patternName, strings.Join(PatternNames(), ", "))
	}
	return ranks.tokenizer(pattern)
}

// parseTekken reads Mistral's JSON wrapping of tiktoken ranks. Control tokens
// take the lowest ids, and the ranks that no longer fit go unused.
func parseTekken(content string) (*Tokenizer, []AddedToken, error) {
	var file struct {
		Config struct {
			Pattern  string `json:"pattern"`
			Size     int32  `json:"default_vocab_size"`
			Controls int32  `json:"default_num_special_tokens"`
		} `json:"config"`
		Vocab []struct {
			Rank  int32  `json:"rank"`
			Bytes []byte `json:"token_bytes"`
		} `json:"vocab"`
		Controls []struct {
			Rank int    `json:"rank"`
			Text string `json:"token_str"`
		} `json:"special_tokens"`
	}
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		return nil, nil, fmt.Errorf("damaged: %w", err)
	}
	if file.Config.Pattern == "" || file.Config.Controls < 0 {
		return nil, nil, errors.New("damaged: config needs a pattern and a number of special tokens")
	}
	ranks := rankModel{}
	for _, token := range file.Vocab {
		if token.Rank >= 0 && token.Rank < file.Config.Size-file.Config.Controls {
			ranks[string(token.Bytes)] = token.Rank + file.Config.Controls
		}
	}
	var added []AddedToken
	for _, control := range file.Controls {
		added = append(added, AddedToken{ID: control.Rank, Content: control.Text})
	}
	t, err := ranks.tokenizer(file.Config.Pattern)
	return t, added, err
}
