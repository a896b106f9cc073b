package tokenizer

import "strings"

// preTokenizer cuts a piece into smaller ones, none of them empty.
type preTokenizer func(piece) ([]piece, error)

// behavior says what a split does with its delimiters.
type behavior string

const (
	removed            behavior = "Removed"
	isolated           behavior = "Isolated"
	mergedWithPrevious behavior = "MergedWithPrevious"
	mergedWithNext     behavior = "MergedWithNext"
	contiguous         behavior = "Contiguous"
)

// joins reports whether a span stays attached to the span before it.
func (b behavior) joins(previousIsDelimiter, isDelimiter bool) bool {
	switch b {
	case mergedWithPrevious:
		return isDelimiter && !previousIsDelimiter
	case mergedWithNext:
		return previousIsDelimiter && !isDelimiter
	case contiguous:
		return previousIsDelimiter == isDelimiter
	default:
		return false
	}
}

// splitter treats the matches as delimiters or, with invert, the text between them.
func splitter(find finder, how behavior, invert bool) preTokenizer {
	return func(p piece) ([]piece, error) {
		matches, err := find(p.text)
		if err != nil {
			return nil, err
		}
		var (
			pieces              []piece
			pieceStart, at      int
			previousIsDelimiter bool
		)
		take := func(end int, isDelimiter bool) {
			switch {
			case end == at:
				return
			case isDelimiter && how == removed:
			case at > 0 && how.joins(previousIsDelimiter, isDelimiter):
				pieces[len(pieces)-1].text = p.text[pieceStart:end]
			default:
				pieceStart = at
				pieces = append(pieces, piece{text: p.text[at:end], first: p.first && at == 0})
			}
			at, previousIsDelimiter = end, isDelimiter
		}
		for _, match := range matches {
			take(match[0], invert)
			take(match[1], !invert)
		}
		take(len(p.text), invert)
		return pieces, nil
	}
}

// rewriter changes a piece's text and keeps it whole.
func rewriter(rewrite func(piece) string) preTokenizer {
	return func(p piece) ([]piece, error) {
		p.text = rewrite(p)
		return []piece{p}, nil
	}
}

func withPrefix(prefix, text string) string { return prefix + strings.TrimPrefix(text, prefix) }

// byteAlphabet maps each byte to the character that stands for it in a
// byte-level vocabulary: itself if it prints, else the next one from U+0100.
func byteAlphabet() [256]rune {
	var alphabet [256]rune
	spare := rune(0x100)
	for b := range rune(256) {
		alphabet[b] = b
		if b <= ' ' || (0x7f <= b && b <= 0xa0) || b == 0xad {
			alphabet[b] = spare
			spare++
		}
	}
	return alphabet
}

func byteSpeller() preTokenizer {
	alphabet := byteAlphabet()
	return rewriter(func(p piece) string {
		spelled := make([]rune, len(p.text))
		for i := range len(p.text) {
			spelled[i] = alphabet[p.text[i]]
		}
		return string(spelled)
	})
}
