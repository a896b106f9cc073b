package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/text/unicode/norm"
)

const maxReplacedBytes = 16 << 20

type normalizer func(string) (string, error)

// component is a normalizer or pre-tokenizer as tokenizer.json describes it.
type component struct {
	Type          string      `json:"type"`
	Normalizers   []component `json:"normalizers"`
	PreTokenizers []component `json:"pretokenizers"`
	Pattern       struct {
		String string `json:"String"`
		Regex  string `json:"Regex"`
	} `json:"pattern"`
	Content          string   `json:"content"`
	Prepend          string   `json:"prepend"`
	Behavior         behavior `json:"behavior"`
	Invert           bool     `json:"invert"`
	IndividualDigits bool     `json:"individual_digits"`
	Replacement      string   `json:"replacement"`
	PrependScheme    string   `json:"prepend_scheme"`
	// These three are true when absent.
	AddPrefixSpace *bool `json:"add_prefix_space"`
	UseRegex       *bool `json:"use_regex"`
	Split          *bool `json:"split"`
}

func enabled(option *bool) bool { return option == nil || *option }

// parseTokenizerJSON ignores the post-processor, truncation and padding:
// servers apply none of them to a rendered chat.
func parseTokenizerJSON(content string) (*Tokenizer, []AddedToken, error) {
	var file struct {
		AddedTokens  []AddedToken `json:"added_tokens"`
		Normalizer   *component   `json:"normalizer"`
		PreTokenizer *component   `json:"pre_tokenizer"`
	}
	// This also validates the whole file, which gjson does not do.
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		return nil, nil, fmt.Errorf("damaged: %w", err)
	}
	fields := gjson.Get(content, "model").Map()
	if len(fields) == 0 {
		return nil, nil, errors.New("damaged: there is no model")
	}
	model, err := parseBPE(fields)
	if err != nil {
		return nil, nil, err
	}
	t := &Tokenizer{model: model}
	if file.Normalizer != nil {
		if t.normalizers, err = file.Normalizer.normalizers(); err != nil {
			return nil, nil, err
		}
	}
	if file.PreTokenizer != nil {
		if t.preTokenizers, err = file.PreTokenizer.preTokenizers(); err != nil {
			return nil, nil, err
		}
	}
	return t, file.AddedTokens, nil
}

func flatten[Step any](sequence []component, build func(component) ([]Step, error)) ([]Step, error) {
	var steps []Step
	for _, c := range sequence {
		built, err := build(c)
		if err != nil {
			return nil, err
		}
		steps = append(steps, built...)
	}
	return steps, nil
}

func (c component) finder() (finder, error) {
	switch {
	case c.Pattern.String != "":
		return literalFinder(c.Pattern.String), nil
	case c.Pattern.Regex != "":
		return compilePattern(c.Pattern.Regex)
	}
	return nil, unsupported("%s with an empty pattern", c.Type)
}

func (c component) normalizers() ([]normalizer, error) {
	switch c.Type {
	case "Sequence":
		return flatten(c.Normalizers, component.normalizers)
	case "NFC", "NFD", "NFKC", "NFKD":
		form := map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}[c.Type]
		return []normalizer{func(text string) (string, error) { return form.String(text), nil }}, nil
	case "Prepend":
		return []normalizer{func(text string) (string, error) {
			if text == "" {
				return "", nil
			}
			return c.Prepend + text, nil
		}}, nil
	case "Replace":
		find, err := c.finder()
		return []normalizer{replacer(find, c.Content)}, err
	}
	return nil, unsupported("normalizer %q", c.Type)
}

func replacer(find finder, replacement string) normalizer {
	return func(text string) (string, error) {
		matches, err := find(text)
		if len(text)+len(matches)*len(replacement) > maxReplacedBytes {
			return "", errors.New("a Replace normalizer grows the text past the limit of 16 MiB")
		}
		var replaced strings.Builder
		at := 0
		for _, match := range matches {
			replaced.WriteString(text[at:match[0]])
			replaced.WriteString(replacement)
			at = match[1]
		}
		return replaced.String() + text[at:], err
	}
}

func (c component) preTokenizers() ([]preTokenizer, error) {
	switch c.Type {
	case "Sequence":
		return flatten(c.PreTokenizers, component.preTokenizers)
	case "Split":
		if !slices.Contains([]behavior{removed, isolated, mergedWithPrevious, mergedWithNext, contiguous}, c.Behavior) {
			return nil, unsupported("Split behavior %q", c.Behavior)
		}
		find, err := c.finder()
		return []preTokenizer{splitter(find, c.Behavior, c.Invert)}, err
	case "Digits":
		how := contiguous
		if c.IndividualDigits {
			how = isolated
		}
		find, err := compilePattern(`\p{N}`)
		return []preTokenizer{splitter(find, how, false)}, err
	case "ByteLevel":
		return c.byteLevel()
	case "Metaspace":
		return c.metaspace()
	}
	return nil, unsupported("pre-tokenizer %q", c.Type)
}

func (c component) byteLevel() ([]preTokenizer, error) {
	var steps []preTokenizer
	if enabled(c.AddPrefixSpace) {
		steps = append(steps, rewriter(func(p piece) string { return withPrefix(" ", p.text) }))
	}
	if enabled(c.UseRegex) {
		find, err := compilePattern(gpt2Pattern)
		if err != nil {
			return nil, err
		}
		steps = append(steps, splitter(find, isolated, false))
	}
	return append(steps, byteSpeller()), nil
}

func (c component) metaspace() ([]preTokenizer, error) {
	scheme := c.PrependScheme
	if c.Replacement == "" || !slices.Contains([]string{"", "always", "first", "never"}, scheme) {
		return nil, unsupported("Metaspace with replacement %q and prepend_scheme %q", c.Replacement, scheme)
	}
	steps := []preTokenizer{rewriter(func(p piece) string {
		text := strings.ReplaceAll(p.text, " ", c.Replacement)
		if !enabled(c.AddPrefixSpace) || scheme == "never" || (scheme == "first" && !p.first) {
			return text
		}
		return withPrefix(c.Replacement, text)
	})}
	if enabled(c.Split) {
		steps = append(steps, splitter(literalFinder(c.Replacement), mergedWithNext, false))
	}
	return steps, nil
}
