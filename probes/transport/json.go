package transport

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const maxNesting = 32

// ParseJSON checks a body before gjson reads it, because gjson guesses at broken input.
func ParseJSON(raw []byte) (gjson.Result, error) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	switch {
	case bytes.HasPrefix(raw, []byte("<")):
		return gjson.Result{}, errors.New("the reply is an HTML page, not JSON")
	case !utf8.Valid(raw):
		return gjson.Result{}, errors.New("the reply is not valid UTF-8")
	case nesting(raw) > maxNesting:
		return gjson.Result{}, fmt.Errorf("the reply nests deeper than %d levels", maxNesting)
	case !gjson.ValidBytes(raw):
		return gjson.Result{}, errors.New("the reply is not valid JSON")
	}
	return gjson.ParseBytes(raw), nil
}

// nesting measures depth without recursion, so that a hostile body cannot grow the stack.
func nesting(raw []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}
