package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Jinja's white-space control is applied here and not by the engine, in which a
// tag's trimming reaches past neighbouring tags to the nearest text. In
// `a {{ x }}{%- if y %}` it would lose the space after "a".

const maxBracketDepth = 64

// tagKind is the second character of a tag's opening delimiter.
type tagKind byte

const (
	expressionTag tagKind = '{'
	statementTag  tagKind = '%'
	commentTag    tagKind = '#'
)

func (k tagKind) closer() string {
	if k == expressionTag {
		return "}}"
	}
	return string(k) + "}"
}

// tag is an expression or a statement. Literal text becomes an expression of one string.
type tag struct {
	kind  tagKind
	words []string
}

// lexTemplate reads source as Jinja does with trim_blocks and lstrip_blocks.
func lexTemplate(source string) ([]tag, error) {
	source = strings.TrimSuffix(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n")
	var tags []tag
	addText := func(text string) {
		if text != "" {
			tags = append(tags, tag{expressionTag, []string{quote(text)}})
		}
	}
	for rest := source; ; {
		at := indexTag(rest)
		if at < 0 {
			addText(rest)
			return tags, nil
		}
		consumed := source[:len(source)-len(rest)]
		text, kind, body := rest[:at], tagKind(rest[at+1]), rest[at+2:]
		switch {
		case strings.HasPrefix(body, "-"):
			text, body = strings.TrimRightFunc(text, unicode.IsSpace), body[1:]
		case strings.HasPrefix(body, "+"):
			body = body[1:]
		case kind != expressionTag:
			text = trimIndent(text, consumed == "" || strings.HasSuffix(consumed, "\n"))
		}
		addText(text)

		words, end, err := lexTag(kind, body)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", 1+strings.Count(consumed+rest[:at], "\n"), err)
		}
		if kind != commentTag {
			tags = append(tags, tag{kind, words})
		}
		rest = body[end+len(kind.closer()):]
		switch {
		case strings.HasSuffix(body[:end], "-"):
			rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		case kind != expressionTag && !strings.HasSuffix(body[:end], "+"):
			rest = strings.TrimPrefix(rest, "\n")
		}
	}
}

func indexTag(text string) int {
	for i := range len(text) - 1 {
		if text[i] == '{' && strings.IndexByte("{%#", text[i+1]) >= 0 {
			return i
		}
	}
	return -1
}

// trimIndent drops the white space before a block tag that opens its line.
func trimIndent(text string, startsLine bool) string {
	lineStart := strings.LastIndexByte(text, '\n') + 1
	if (lineStart > 0 || startsLine) && strings.TrimSpace(text[lineStart:]) == "" {
		return text[:lineStart]
	}
	return text
}

// lexTag returns the words of a tag's body and the offset of its closing delimiter.
func lexTag(kind tagKind, body string) (words []string, end int, err error) {
	closer := kind.closer()
	unclosed := fmt.Errorf("a tag lacks its %s", closer)
	if kind == commentTag {
		if end = strings.Index(body, closer); end < 0 {
			return nil, 0, unclosed
		}
		return nil, end, nil
	}
	depth := 0
	for at := 0; at < len(body); {
		rest, length := body[at:], 1
		if depth == 0 && (strings.HasPrefix(rest, "-"+closer) || strings.HasPrefix(rest, "+%}")) {
			at, rest = at+1, rest[1:]
		}
		switch c := rest[0]; {
		case depth == 0 && strings.HasPrefix(rest, closer):
			if len(words) == 0 || (kind == statementTag && words[0] == "raw") {
				return nil, 0, errors.New("empty tag or raw block")
			}
			return words, at, nil
		case c == ' ' || c == '\t' || c == '\n':
			at++
			continue
		case c == '"' || c == '\'':
			text, length, err := lexString(rest)
			if err != nil {
				return nil, 0, err
			}
			words, at = append(words, quote(text)), at+length
			continue
		case isWordByte(c):
			length = wordLength(rest)
		case len(rest) > 1 && slices.Contains([]string{"==", "!=", "<=", ">=", "**", "//"}, rest[:2]):
			length = 2
		case !strings.ContainsAny(rest[:1], "()[]{}.,:|~+-*/%<>="):
			// The engine would skip it in silence.
			return nil, 0, fmt.Errorf("stray character %.1q in a tag", rest)
		}
		if depth += bracketStep(rest[:1]); depth < 0 || depth > maxBracketDepth {
			return nil, 0, fmt.Errorf("brackets are unbalanced or nest deeper than %d", maxBracketDepth)
		}
		words, at = append(words, rest[:length]), at+length
	}
	return nil, 0, unclosed
}

func bracketStep(word string) int {
	switch word {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// wordLength measures a name or a number, whose decimal point belongs to it.
func wordLength(text string) int {
	isDigit := func(i int) bool { return i < len(text) && '0' <= text[i] && text[i] <= '9' }
	length := 0
	for length < len(text) && (isWordByte(text[length]) || (text[length] == '.' && isDigit(0) && isDigit(length+1))) {
		length++
	}
	return length
}

// lexString decodes a string literal. The engine knows few of Python's escapes.
func lexString(literal string) (text string, length int, err error) {
	var decoded strings.Builder
	for rest := literal[1:]; rest != ""; {
		switch {
		case rest[0] == literal[0]:
			return decoded.String(), len(literal) - len(rest) + 1, nil
		case rest[0] != '\\' || len(rest) == 1:
			decoded.WriteByte(rest[0])
			rest = rest[1:]
		case rest[1] == '\n':
			rest = rest[2:]
		case strings.ContainsAny(rest[1:2], `\'"abfnrtvxuUN01234567`):
			// Passing the escaped character as the quote allows both \' and \".
			char, _, tail, err := strconv.UnquoteChar(rest, rest[1])
			if err != nil {
				return "", 0, fmt.Errorf("string escape %q", rest[:2])
			}
			decoded.WriteRune(char)
			rest = tail
		default:
			decoded.WriteByte('\\')
			rest = rest[1:]
		}
	}
	return "", 0, errors.New("a string lacks its closing quote")
}

// quote writes text as a literal that the engine reads back unchanged.
func quote(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}
