package tokenizer

import (
	"slices"
	"strings"
	"unicode"
)

// AddedToken is a literal, such as a chat control token, that is never split.
type AddedToken struct {
	ID      int    `json:"id"`
	Content string `json:"content"`
	// LStrip and RStrip make the token swallow the white space on that side.
	LStrip bool `json:"lstrip"`
	RStrip bool `json:"rstrip"`
	// Normalized makes the token match after normalization, in normalized form.
	Normalized bool `json:"normalized"`
	SingleWord bool `json:"single_word"`
}

// addedTokens finds the leftmost, longest token in a text.
type addedTokens struct {
	byLiteral map[string]*AddedToken
	// lengths lists, for each first byte, the literals' lengths in ascending order.
	lengths map[byte][]int
}

// add registers tokens. Of two with the same content, the later one holds.
func (t *Tokenizer) add(tokens []AddedToken) error {
	seen := map[string]bool{"": true}
	for _, token := range slices.Backward(tokens) {
		if seen[token.Content] {
			continue
		}
		seen[token.Content] = true
		switch {
		case token.SingleWord:
			return unsupported("single_word on the added token %q", token.Content)
		case token.Normalized:
			literal, err := t.normalize(token.Content)
			if err != nil {
				return err
			}
			t.normalizedTokens.put(literal, &token)
		default:
			t.rawTokens.put(token.Content, &token)
		}
	}
	return nil
}

// HasAddedToken reports whether literal is the content of an added token.
func (t *Tokenizer) HasAddedToken(literal string) bool {
	normalized, err := t.normalize(literal)
	return t.rawTokens.byLiteral[literal] != nil || (err == nil && t.normalizedTokens.byLiteral[normalized] != nil)
}

func (a *addedTokens) put(literal string, token *AddedToken) {
	if literal == "" {
		return
	}
	if a.byLiteral == nil {
		a.byLiteral, a.lengths = map[string]*AddedToken{}, map[byte][]int{}
	}
	a.byLiteral[literal] = token
	lengths := a.lengths[literal[0]]
	if at, found := slices.BinarySearch(lengths, len(literal)); !found {
		a.lengths[literal[0]] = slices.Insert(lengths, at, len(literal))
	}
}

func (a *addedTokens) longestPrefix(text string) (*AddedToken, int) {
	for _, length := range slices.Backward(a.lengths[text[0]]) {
		if length <= len(text) && a.byLiteral[text[:length]] != nil {
			return a.byLiteral[text[:length]], length
		}
	}
	return nil, 0
}

// split cuts the added tokens out of p. It returns no empty piece.
func (a *addedTokens) split(p piece) []piece {
	var pieces []piece
	consumed := 0
	keepUpTo := func(end int) {
		if consumed < end {
			pieces = append(pieces, piece{text: p.text[consumed:end], first: p.first && consumed == 0})
		}
	}
	for at := 0; at < len(p.text); {
		token, length := a.longestPrefix(p.text[at:])
		if token == nil {
			at++
			continue
		}
		start := at
		if token.LStrip {
			start = len(strings.TrimRightFunc(p.text[:at], unicode.IsSpace))
		}
		keepUpTo(start)
		pieces = append(pieces, piece{token: token})
		at += length
		consumed = at
		if token.RStrip {
			consumed = len(p.text) - len(strings.TrimLeftFunc(p.text[at:], unicode.IsSpace))
		}
	}
	keepUpTo(len(p.text))
	return pieces
}
