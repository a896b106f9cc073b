package tokenizer

import (
	"fmt"
	"slices"
	"strings"
)

// openLoop is a for statement whose end has not been reached.
type openLoop struct {
	// header is the position of the statement in the output.
	header int
	// names holds the loop's own variables and those already reset on each turn.
	names []string
}

// rewriteTemplate writes tags as source that the engine renders as Jinja
// would, with calls into the sandbox. A construct that the engine gets wrong
// becomes a refusal that fires only when reached, since most stand in branches
// for tools, which probes never take.
func rewriteTemplate(tags []tag) string {
	var (
		out   []string
		loops []openLoop
	)
	for _, t := range tags {
		code := strings.Join(rewriteWords(t.words), " ")
		if t.kind == expressionTag {
			out = append(out, "{{ _text("+code+") }}")
			continue
		}
		statement := "{% " + code + " %}"
		switch keyword, arguments := t.words[0], t.words[1:]; {
		case keyword == "for":
			loop := openLoop{header: len(out)}
			statement, loop.names = rewriteFor(t.words)
			loops = append(loops, loop)
		case keyword == "endfor" && len(loops) > 0:
			loops = loops[:len(loops)-1]
		case keyword == "macro", keyword == "call":
			statement += "{{ _enter(" + strings.Join(parameterNames(t.words), ", ") + ") }}"
		case keyword == "endmacro", keyword == "endcall":
			statement = "{{ _leave() }}" + statement
		case keyword == "filter" && (len(arguments) != 1 || !slices.Contains(plainBlockFilters, arguments[0])):
			statement = refusal("filter block with arguments, or one that can grow") + statement
		case keyword == "set" && len(arguments) > 0:
			statement = rewriteSet(arguments)
			if name := arguments[0]; len(loops) > 0 && !slices.Contains(loops[len(loops)-1].names, name) {
				loops[len(loops)-1].resetEachTurn(out, name)
			}
		}
		out = append(out, statement)
	}
	return strings.Join(out, "")
}

// resetEachTurn gives name its outer value at the start of every turn. The
// engine would let a value set in one turn live on into the next.
func (l *openLoop) resetEachTurn(out []string, name string) {
	l.names = append(l.names, name)
	outer := fmt.Sprintf("_outer%d_%s", l.header, name)
	out[l.header] = "{% set " + outer + " = " + name + " %}" + out[l.header] + "{% set " + name + " = " + outer + " %}"
}

func rewriteSet(arguments []string) string {
	equals := slices.Index(arguments, "=")
	switch {
	case len(arguments) == 1:
		return "{% set " + arguments[0] + " %}"
	case equals < 0:
		return refusal("set block with a filter or a namespace") + "{% set _ %}"
	case slices.Contains(arguments[:equals], ","):
		return refusal("set with several targets")
	}
	target, value := strings.Join(arguments[:equals], ""), strings.Join(rewriteWords(arguments[equals+1:]), " ")
	statement := "{% set " + target + " = " + value + " %}{{ _spend(" + arguments[0] + ") }}"
	if equals > 1 {
		return "{{ _spend(" + arguments[0] + " | _namespace) }}" + statement
	}
	return statement
}

// parameterNames lists a macro's parameters, so that their size can be charged.
func parameterNames(words []string) []string {
	var names []string
	depth := 0
	for i, word := range words {
		if depth == 1 && isWordByte(word[0]) && (words[i-1] == "(" || words[i-1] == ",") {
			names = append(names, word)
		}
		depth += bracketStep(word)
	}
	return names
}

func refusal(construct string) string { return "{{ _refuse(" + quote(construct) + ") }}" }

// rewriteWords passes operands through the sandbox's filters, which bind
// tighter than any operator, and defuses the methods that the engine misreads.
func rewriteWords(words []string) []string {
	out := guardGrowth(words)
	for i, word := range words {
		filter := ""
		switch {
		case word == "*", word == "%":
			filter = " | _number"
		case word == "+":
			filter = " | _defined"
		case word == "~":
			filter = " | _text"
		case word == "." && i+2 < len(words) && words[i+2] == "(" && isMisreadMethod(words[i+1], words[i+3:]):
			out[i] = "| _refuse(" + quote("method "+words[i+1]+" as called here") + ") ."
		}
		if filter != "" && i > 0 {
			out[i-1] += filter
			out[operandEnd(words, i+1)] += filter
		}
	}
	return out
}

// operandEnd returns the index of the last word of the operand that begins at
// start, its attributes, subscripts, calls and filters included.
func operandEnd(words []string, start int) int {
	depth := 0
	for i := start; i+1 < len(words); i++ {
		depth += bracketStep(words[i])
		if depth == 0 && !slices.Contains([]string{".", "|", "-"}, words[i]) && !slices.Contains([]string{".", "|", "(", "["}, words[i+1]) {
			return i
		}
	}
	return len(words) - 1
}

// rewriteFor checks what a loop runs over. The engine treats none as an empty list.
func rewriteFor(words []string) (statement string, variables []string) {
	in, out := slices.Index(words, "in"), rewriteWords(words)
	if in >= 0 && in+1 < len(words) {
		out[operandEnd(words, in+1)] += " | _iterable"
	}
	return "{% " + strings.Join(out, " ") + " %}{{ _spend() }}", slices.Clone(words[1:max(in, 1)])
}

// isMisreadMethod reports calls that the engine answers otherwise than
// transformers, whose sandbox forbids the ones that change a list or a dict.
// rest holds the words after the opening bracket.
func isMisreadMethod(method string, rest []string) bool {
	depth, severalArguments := 0, false
	for _, word := range rest {
		if depth += bracketStep(word); depth < 0 {
			break
		}
		severalArguments = severalArguments || (word == "," && depth == 0)
	}
	switch method {
	case "append", "insert", "pop", "update", "format":
		return true
	case "split", "find", "count":
		return severalArguments
	case "startswith", "endswith":
		return severalArguments || (len(rest) > 0 && bracketStep(rest[0]) > 0)
	}
	return false
}
