// Package tokenizer turns chats into token ids the way a model's published
// files say: byte-pair encoding from tokenizer.json, tekken.json or tiktoken
// ranks, and Jinja chat templates as the transformers library renders them.
//
// A wrong count would accuse an honest endpoint, so a component that is not
// implemented is refused by name with ErrUnsupported and never approximated.
package tokenizer

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ErrUnsupported marks a well-formed file that uses something this package cannot count.
var ErrUnsupported = errors.New("unsupported")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Tokenizer encodes text. It is safe for concurrent use.
type Tokenizer struct {
	// Added tokens are cut out twice: from the raw text, then from the normalized rest.
	rawTokens, normalizedTokens addedTokens
	normalizers                 []normalizer
	preTokenizers               []preTokenizer
	model                       wordModel
}

// wordModel encodes one pre-tokenized word.
type wordModel interface {
	appendIDs(ids []int, word string) []int
}

// piece is a stretch of text on its way to the model, or an added token.
type piece struct {
	text string
	// first marks the piece that starts the input, which Metaspace treats apart.
	first bool
	token *AddedToken
}

// Encode returns the ids of text. It adds no BOS or EOS, because chat templates
// write their own. The literal of an added token becomes that token.
func (t *Tokenizer) Encode(text string) ([]int, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("the text is not valid UTF-8")
	}
	var pieces []piece
	for _, raw := range t.rawTokens.split(piece{text: text, first: true}) {
		if raw.token != nil {
			pieces = append(pieces, raw)
			continue
		}
		normalized, err := t.normalize(raw.text)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, t.normalizedTokens.split(piece{text: normalized, first: raw.first})...)
	}
	for _, preTokenize := range t.preTokenizers {
		var words []piece
		for _, p := range pieces {
			if p.token != nil {
				words = append(words, p)
				continue
			}
			parts, err := preTokenize(p)
			if err != nil {
				return nil, err
			}
			words = append(words, parts...)
		}
		pieces = words
	}
	var ids []int
	for _, p := range pieces {
		if p.token != nil {
			ids = append(ids, p.token.ID)
		} else {
			ids = t.model.appendIDs(ids, p.text)
		}
	}
	return ids, nil
}

func (t *Tokenizer) normalize(text string) (string, error) {
	for _, step := range t.normalizers {
		var err error
		if text, err = step(text); err != nil {
			return "", err
		}
	}
	return text, nil
}

// Parse reads a vocabulary file, whose name tells its format: tokenizer.json,
// tekken.json, or tiktoken ranks under any other name. Ranks do not say how to
// split text, so they need one of PatternNames; the others take none. The
// tokens of tokenizer_config.json override the file's own, as in transformers.
func Parse(name, content, pattern string, config Config) (*Tokenizer, error) {
	var (
		t     *Tokenizer
		added []AddedToken
		err   error
	)
	switch {
	case !strings.HasSuffix(name, ".json"):
		t, err = parseRanks(content, pattern)
	case pattern != "":
		err = errors.New("it has its own split pattern; leave out --pattern")
	case name == "tekken.json":
		t, added, err = parseTekken(content)
	default:
		t, added, err = parseTokenizerJSON(content)
	}
	if err == nil {
		err = t.add(append(added, config.AddedTokens...))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}
