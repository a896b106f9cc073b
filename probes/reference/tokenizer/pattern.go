package tokenizer

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	gpt2Pattern = `'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+`

	// hanExclusion is the one class intersection in use, in Kimi's pattern.
	hanExclusion = `&&[^\p{Han}]]`

	// matchTimeout stops a pattern that backtracks without end.
	matchTimeout = 2 * time.Second
)

// namedPatterns holds the split patterns that go with published tiktoken ranks.
func namedPatterns() map[string]string {
	const (
		contraction = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
		lead        = `[^\r\n\p{L}\p{N}]?`
		upper       = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}`
		lower       = `[\p{Ll}\p{Lm}\p{Lo}\p{M}`
		signs       = `|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+`
		spaces      = `|\s*[\r\n]+|\s+(?!\S)|\s+`
	)
	casedWords := func(classEnd string) string {
		return lead + upper + classEnd + `*` + lower + classEnd + `+` + contraction + `?|` +
			lead + upper + classEnd + `+` + lower + classEnd + `*` + contraction + `?`
	}
	plainWords := contraction + `|` + lead + `\p{L}+`
	o200k := casedWords(`]`) + signs + `[\r\n/]*` + spaces
	return map[string]string{
		"gpt2":   gpt2Pattern,
		"cl100k": plainWords + signs + `[\r\n]*|\s+\z` + spaces,
		"o200k":  o200k,
		"llama3": plainWords + signs + `[\r\n]*` + spaces,
		"llama4": o200k,
		"kimi":   `[\p{Han}]+|` + casedWords(hanExclusion) + signs + `[\r\n]*` + spaces,
	}
}

// PatternNames lists the split patterns that Parse knows for tiktoken ranks.
func PatternNames() []string { return slices.Sorted(maps.Keys(namedPatterns())) }

// finder returns the byte offsets of the non-empty matches in text.
type finder func(text string) ([][2]int, error)

func literalFinder(literal string) finder {
	return func(text string) ([][2]int, error) {
		var matches [][2]int
		for at := 0; ; {
			offset := strings.Index(text[at:], literal)
			if offset < 0 {
				return matches, nil
			}
			at += offset + len(literal)
			matches = append(matches, [2]int{at - len(literal), at})
		}
	}
}

func compilePattern(pattern string) (finder, error) {
	if construct := foreignConstruct(strings.ReplaceAll(pattern, hanExclusion, `]`)); construct != "" {
		return nil, unsupported("construct %q in a split pattern", construct)
	}
	// regexp2 writes the intersection as a subtraction.
	compiled, err := regexp2.Compile(strings.ReplaceAll(pattern, hanExclusion, `-[\p{Han}]]`))
	if err != nil {
		return nil, unsupported("split pattern: %q", err)
	}
	compiled.MatchTimeout = matchTimeout
	return func(text string) ([][2]int, error) {
		found, err := compiled.FindAllStringIndex(text, -1)
		if err != nil {
			return nil, errors.New("the split pattern takes too long to match")
		}
		matches := make([][2]int, len(found))
		for i, match := range found {
			if match[0] == match[1] {
				return nil, unsupported("split pattern that matches the empty string")
			}
			matches[i] = [2]int(match)
		}
		return matches, nil
	}, nil
}

// foreignConstruct returns the first construct that regexp2 would accept but
// might read otherwise than the engines that tokenizer files are written for.
func foreignConstruct(pattern string) string {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		opens := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
		}
		switch {
		case opens(`\p{`, `\P{`, `\x{`):
			i += max(strings.IndexByte(rest, '}'), 1)
		case opens(`\`) && len(rest) > 1:
			if isWordByte(rest[1]) && !strings.ContainsAny(rest[1:2], "dDsSfnrtuvz") {
				return rest[:2]
			}
			i++
		case inClass && opens("[", "&&"), !inClass && opens("}+"):
			return rest[:min(2, len(rest))]
		case inClass:
			inClass = !opens("]")
		case opens("["):
			inClass = true
		case opens("^", "$"):
			return rest[:1]
		case opens("(?") && !opens("(?:", "(?i:", "(?=", "(?!", "(?<=", "(?<!", "(?>"):
			return rest[:min(3, len(rest))]
		}
	}
	return ""
}

func isWordByte(b byte) bool {
	return b == '_' || ('0' <= b && b <= '9') || ('a' <= b && b <= 'z') || ('A' <= b && b <= 'Z')
}
