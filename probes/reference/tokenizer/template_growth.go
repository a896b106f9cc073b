package tokenizer

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ardanlabs/jinja"
)

// builtinFilter starts the names under which the engine keeps its filters.
const builtinFilter = "__filter_"

// hooks are the names that rewritten templates call. A template that used one could switch a limit off.
var hooks = []string{"_spend", "_enter", "_leave", "_refuse", "_number", "_text", "_charged", "_filter", "_method", "_defined"}

// plainBlockFilters cannot multiply the size of a block, however deeply blocks nest.
var plainBlockFilters = []string{"trim", "upper", "lower", "title", "capitalize", "safe", "string"}

func usesHook(t tag) bool {
	return slices.ContainsFunc(t.words, func(word string) bool {
		return strings.HasPrefix(word, builtinFilter) || slices.Contains(hooks, word)
	})
}

// guardGrowth routes all that can make a large value from small ones through the
// sandbox, which charges for it first: filters, replace, and literals that repeat a value.
func guardGrowth(words []string) []string {
	out := slices.Clone(words)
	for i, word := range words {
		following := func(n int) string { return strings.Join(words[min(i+n, len(words)):min(i+n+1, len(words))], "") }
		switch name := following(1); {
		case word == "|" && name != "":
			call := "_filter(" + quote(name) + ", " + builtinFilter + name
			switch {
			case following(2) != "(":
				out[i+1] = call + ")"
			case following(3) == ")":
				out[i+1], out[i+2] = call, ""
			default:
				out[i+1], out[i+2] = call, ","
			}
		case word == "." && name == "replace":
			out[i], out[i+1] = "|", "_method()"
		case bracketStep(word) > 0 && opensLiteral(words, i):
			if end, several := closing(words, i); several {
				out[i], out[end] = "_charged("+out[i], out[end]+")"
			}
		}
	}
	return out
}

// opensLiteral tells a list, tuple or dict from a call or a subscript.
func opensLiteral(words []string, at int) bool {
	if at == 0 {
		return true
	}
	before := words[at-1]
	operand := isWordByte(before[0]) || bracketStep(before) < 0 || strings.ContainsAny(before[:1], `"'`)
	return !operand || slices.Contains([]string{"in", "not", "and", "or", "if", "elif", "else"}, before)
}

// closing finds the bracket that closes the one at open, and whether it holds several items.
func closing(words []string, open int) (end int, several bool) {
	depth := 0
	for i := open; i < len(words); i++ {
		if depth += bracketStep(words[i]); depth == 0 {
			return i, several
		}
		several = several || depth == 1 && words[i] == ","
	}
	return open, false
}

// filter runs one of the engine's filters once the budget has allowed for its result.
// Its arguments are the input, the filter's name, the filter, and the filter's own.
func (s *sandbox) filter(args []jinja.Value, named map[string]jinja.Value) (jinja.Value, error) {
	input, name, builtin, rest := args[0], args[1].AsString(), args[2], args[3:]
	if !builtin.IsCallable() {
		return jinja.Undefined(), fmt.Errorf("unknown filter %s", name)
	}
	if err := s.afford(name, input, slices.AppendSeq(slices.Clone(rest), maps.Values(named))); err != nil {
		return jinja.Undefined(), err
	}
	return builtin.AsCallable().Fn(append([]jinja.Value{input}, rest...), named)
}

// replaceMethod returns a text's replace method.
func (s *sandbox) replaceMethod(receiver []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
	return jinja.NewCallable("replace", func(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
		if len(args) < 2 || !receiver[0].IsString() || !args[0].IsString() || !args[1].IsString() {
			return jinja.Undefined(), errors.New("method replace on something other than texts")
		}
		if err := s.afford("replace", receiver[0], args); err != nil {
			return jinja.Undefined(), err
		}
		count := -1
		if len(args) > 2 {
			count = int(args[2].AsInt())
		}
		return jinja.NewString(strings.Replace(receiver[0].AsString(), args[0].AsString(), args[1].AsString(), count)), nil
	}), nil
}

// afford charges for a filter's operands, and for each time that it may copy an argument into its result.
func (s *sandbox) afford(filter string, input jinja.Value, arguments []jinja.Value) error {
	before := s.work
	if err := s.spend(arguments, 0); err != nil {
		return err
	}
	copySize := float64(s.work - before)
	if err := s.spend([]jinja.Value{input}, 0); err != nil {
		return err
	}
	copies := 0
	switch {
	case filter == "replace" && len(arguments) > 0:
		copies = strings.Count(plain(input), plain(arguments[0]))
	case filter == "indent", filter == "tojson":
		copies = 1 + strings.Count(plain(input), "\n") + strings.Count(plain(input), ",")
		for _, width := range arguments {
			// The engine takes a width in any form that reads as a number.
			number, _ := strconv.ParseFloat(strings.TrimSpace(plain(width)), 64)
			copySize += math.Abs(number)
		}
	case input.IsList():
		copies = input.AsList().Len()
	case filter == "join":
		copies = len(plain(input))
	}
	growth := float64(copies) * copySize
	if math.IsNaN(growth) || float64(s.work)+growth > maxWork {
		return errTooMuchWork
	}
	s.work += int(growth)
	return nil
}

// plain is a value as it prints, without the quotes around a text.
func plain(value jinja.Value) string {
	if value.IsString() {
		return value.AsString()
	}
	return value.String()
}
