package families

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"driftgate/probes/apis"
)

// halfCredit is for a right answer in the wrong form.
const halfCredit = 0.5

func jsonTask(random *rand.Rand) Probe {
	item, count, tags := pick(random, words().Nouns), between(random, 11, 99), sample(random, words().Adjectives, 2)
	want := object{"item": item, "count": float64(count), "tags": []any{tags[0], tags[1]}}
	matches := func(text string) bool {
		var got object
		return json.Unmarshal([]byte(text), &got) == nil && reflect.DeepEqual(got, want)
	}
	return Probe{
		Prompt: apis.Prompt{
			User: fmt.Sprintf("Reply with one JSON object and no code fence. Its item is %s, its count is the number %d, "+
				"and its tags are the list %s, %s. Use only those three keys.", item, count, tags[0], tags[1]),
			Cap: 64,
		},
		Grade: func(reply apis.Reply) float64 {
			text := reply.Answer()
			if matches(text) {
				return 1
			}
			start, end := strings.Index(text, "{"), strings.LastIndex(text, "}")
			return halfCredit * credit(0 <= start && start < end && matches(text[start:end+1]))
		},
	}
}

func constraintsTask(random *rand.Rand) Probe {
	given := sample(random, words().Nouns, 4)
	if slices.IsSorted(given) {
		slices.Reverse(given)
	}
	want := slices.Sorted(slices.Values(given))
	return Probe{
		Prompt: apis.Prompt{
			User: "Write these words in alphabetical order, in capitals, joined by + with no spaces, and nothing else: " + strings.Join(given, ", "),
			Cap:  32,
		},
		Grade: func(reply apis.Reply) float64 {
			text := reply.Answer()
			lower := strings.ToLower(text)
			got := runsOf(lower, unicode.IsLetter)
			if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
				return 0
			}
			return (credit(slices.Equal(got, want)) + credit(text == strings.ToUpper(text)) + credit(lower == strings.Join(got, "+"))) / 3
		},
	}
}

func arithmeticTask(random *rand.Rand) Probe {
	a, b, c := between(random, 12, 49), between(random, 3, 9), between(random, 101, 499)
	return numberTask(fmt.Sprintf("What is %d * %d + %d?", a, b, c), a*b+c)
}

func codeTask(random *rand.Rand) Probe {
	var values []string
	limit, total := between(random, 4, 6), between(random, 20, 80)
	start := total
	for _, value := range sample(random, []int{1, 2, 3, 7, 8, 9}, 4) {
		if values = append(values, strconv.Itoa(value)); value > limit {
			total += value
		}
	}
	const program = "What does this Python print?\nt = %d\nfor v in [%s]:\n    if v > %d:\n        t += v\nprint(t)\n"
	return numberTask(fmt.Sprintf(program, start, strings.Join(values, ", "), limit), total)
}

func tableTask(random *rand.Rand) Probe {
	shelves := sample(random, []string{"A", "A", "B", "B", "C"}, 5)
	table, total := "item,shelf,stock\n", 0
	for i, item := range sample(random, words().Nouns, len(shelves)) {
		stock := between(random, 11, 49)
		if table += fmt.Sprintf("%s,%s,%d\n", item, shelves[i], stock); shelves[i] == "A" {
			total += stock
		}
	}
	return numberTask(table+"What is the total stock on shelf A?", total)
}

func numberTask(question string, want int) Probe {
	return Probe{
		Prompt: apis.Prompt{User: question + " Reply with the number only.", Cap: 24},
		Grade: func(reply apis.Reply) float64 {
			text, digits := reply.Answer(), strconv.Itoa(want)
			if text == digits {
				return 1
			}
			numbers := runsOf(text, unicode.IsDigit)
			return halfCredit * credit(len(numbers) > 0 && numbers[len(numbers)-1] == digits)
		},
	}
}

// runsOf returns the longest runs of one class of character.
func runsOf(text string, class func(rune) bool) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !class(r) })
}
