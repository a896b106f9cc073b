package modelname

import (
	"slices"
	"strings"
)

// fillers are words that one host adds to a model's name and another does not.
// "sol" is the tier that OpenAI's bare names stand for; its other tiers are other models.
var fillers = []string{"latest", "preview", "beta", "exp", "instruct", "it", "v", "sol"}

// floatingAliases maps names that makers upgrade in place to the family that they stay within.
var floatingAliases = map[string]string{"deepseek-chat": "deepseek", "deepseek-reasoner": "deepseek"}

// parts is a name taken apart for comparison.
type parts struct {
	// words are sorted, because makers move them around the version: "claude-4-opus", "claude-opus-4".
	words, numbers []string
	// snapshot is the date or revision, as digits.
	snapshot string
}

func (n Name) parts() parts {
	p := patterns()
	split := parts{snapshot: strings.Join(p.part.FindAllString(p.snapshot.FindString(n.Model), -1), "")}
	afterNumber := false
	for _, part := range p.part.FindAllString(p.snapshot.ReplaceAllString(n.Model, ""), -1) {
		number := part[0] <= '9'
		switch {
		case part == "0" && afterNumber, slices.Contains(fillers, part):
		case number:
			split.numbers = append(split.numbers, part)
		default:
			split.words = append(split.words, part)
		}
		afterNumber = number
	}
	slices.Sort(split.words)
	split.words = slices.Compact(split.words)
	return split
}

// Same reports whether a reply's label can be the declared model. Names are
// compared part by part and never by substring: gpt-4o-mini is not gpt-4o.
func Same(declared, label string) bool {
	asked, named := Parse(declared), Parse(label)
	// A reseller's effort is a parameter by the time the maker answers.
	return same(asked, named) || same(asked.WithoutEffort(), named)
}

func same(asked, named Name) bool {
	if family, floats := floatingAliases[asked.Model]; floats {
		return strings.HasPrefix(named.Model, family+"-")
	}
	want, got := asked.parts(), named.parts()
	if want.snapshot != "" && len(want.snapshot) == len(got.snapshot) && want.snapshot != got.snapshot {
		return false
	}
	// A family and a tier with no version, such as deepseek-flash, stand for whichever version is current.
	anyVersion := len(want.numbers) == 0 && strings.HasSuffix(asked.Model, "latest") ||
		len(want.words) > 1 && (len(want.numbers) == 0 || len(got.numbers) == 0)
	return slices.Equal(want.words, got.words) && (anyVersion || slices.Equal(want.numbers, got.numbers))
}
