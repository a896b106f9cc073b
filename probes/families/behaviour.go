package families

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Behaviour is short open prompts that follow from a seed, and the same prompts sent in other ways.
var Behaviour = Family{
	Name: "behaviour", Version: 1,
	Claims: []ID{ID(Logprobs), ID(Greedy), ID(Items), ID(Buffered), ID(Streamed), ID(Sampled), ID(Clipped), ID(Prefixed)},
	Data:   func() any { return []any{words(), shortSystem} },
	Build: func(id ID, window string) (Probe, error) {
		switch kind := id.Kind(); {
		case kind.IsVariant():
			return variantProbe(kind, ID(id.Name()))
		case kind == Prefixed:
			probe, err := behaviourProbe(ID(id.Name()))
			probe.System = nouns(seeded(window+id.Name()), shortPrefixWords)
			return probe, err
		default:
			return behaviourProbe(id)
		}
	},
}

// Kinds of the [Behaviour] family. Logprobs, Greedy and Items are the three ways to measure it.
const (
	Logprobs Kind = "logprobs"
	Greedy   Kind = "greedy"
	Items    Kind = "items"
	Buffered Kind = "buffered"
	Streamed Kind = "streamed"
	Sampled  Kind = "sampled"
	Clipped  Kind = "clipped"
	Prefixed Kind = "prefixed"
)

const (
	// greedyCap is long enough for a quantized model to stray from the original.
	greedyCap  = 16
	variantCap = 12
	// itemsPerList spreads the cost of a model's thinking over many answers.
	itemsPerList = 16
	shortSystem  = "Assist"
	// shortPrefixWords is enough for an engine to compute a cold and a cached prompt with different kernels.
	shortPrefixWords = 32
)

// IsVariant reports whether the kind sends a behaviour prompt's own text with other parameters.
func (k Kind) IsVariant() bool { return k == Buffered || k == Streamed || k == Sampled || k == Clipped }

// PublicSeed generates the prompts of shareable templates.
const PublicSeed = "public"

// Script is a series of behaviour prompts that follows from a seed.
type Script struct {
	Seed string `json:"seed"`
	Mode Kind   `json:"mode"`
	// System adds a one-word system message. It saves tokens where the chat
	// template would otherwise insert a long default one.
	System bool `json:"system,omitempty"`
	// Setting is what surrounds the prompts, and Length how many tokens of long input do.
	Setting Setting `json:"setting,omitempty"`
	Length  int     `json:"length,omitempty"`
}

// Prompt names the script's behaviour probe at index.
func (s Script) Prompt(index int) ID {
	switch s.Setting {
	case "":
		return s.bare(index)
	case AfterLongInput:
		return ID(fmt.Sprintf("%s/%d/%s", s.Setting, s.Length, s.bare(index)))
	default:
		return s.bare(index).As(Kind(s.Setting))
	}
}

// bare names the prompt without its setting.
func (s Script) bare(index int) ID {
	seed := s.Seed
	if s.System {
		seed += withSystem
	}
	return ID(fmt.Sprintf("%s/%s/%d", s.Mode, seed, index))
}

const withSystem = "+system"

// Questions lists what the prompt at index asks, if it is a list.
func (s Script) Questions(index int) []string {
	if s.Setting == AfterLongInput {
		return questions(seeded(s.bare(index).Name()), itemsPerLongList)
	}
	return questions(seeded(s.bare(index).Name()), itemsPerList)
}

// Variant names the script's first prompt, sent as a Buffered, Streamed, Sampled or Clipped probe.
func (s Script) Variant(kind Kind) ID { return s.Prompt(0).As(kind) }

// As names a behaviour probe that is sent in another way.
func (id ID) As(kind Kind) ID { return ID(kind) + "/" + id }

func behaviourProbe(id ID) (Probe, error) {
	seed, _, found := strings.Cut(id.Name(), "/")
	if !found {
		return Probe{}, fmt.Errorf("probe %q has no seed", id)
	}
	var probe Probe
	if strings.HasSuffix(seed, withSystem) {
		probe.System = shortSystem
	}
	random := seeded(id.Name())
	switch id.Kind() {
	case Logprobs:
		probe.User, probe.Cap, probe.Logprobs = phrase(random), 1, 1
	case Greedy:
		probe.User, probe.Cap, probe.Answer = phrase(random), greedyCap, prefixHashes
	default:
		probe.askList(random, itemsPerList)
	}
	return probe, nil
}

// variantProbe sends a behaviour prompt in another way, to compare the replies.
func variantProbe(kind Kind, base ID) (Probe, error) {
	probe, err := behaviourProbe(base)
	if base.Kind() != Items || kind == Clipped {
		probe.Cap, probe.MustAnswer, probe.Logprobs, probe.Answer = variantCap, false, 0, nil
	}
	probe.Stream, probe.Sampled = kind == Streamed, kind == Sampled
	return probe, err
}

func questions(random *rand.Rand, count int) []string {
	return sample(random, words().Categories, count)
}

// askList makes the probe ask for one answer to each of count questions.
func (p *Probe) askList(random *rand.Rand, count int) {
	const tokensPerAnswer = 5
	p.User = "Name one each, answers only, comma-separated: " + strings.Join(questions(random, count), "; ")
	p.Cap, p.MustAnswer, p.Answer = tokensPerAnswer*count, true, func(text string) []Hash { return itemHashes(text, count) }
}

// prefixHashes hashes ever longer prefixes, so that the place where two replies
// part can be told without their text.
func prefixHashes(text string) []Hash {
	runes := []rune(text)
	var hashes []Hash
	for _, length := range []int{6, 12, 24, 40, len(runes)} {
		hashes = append(hashes, ShortHash(string(runes[:min(length, len(runes))])))
	}
	return hashes
}

// NoAnswer stands for an item that a reply did not get to.
const NoAnswer Hash = "-"

var listMarker = regexp.MustCompile(`^\s*\d+[.)]\s+|^.*:`)

// itemHashes hashes each answer of a list, without the numbering, labels, case
// and punctuation that vary between honest replies.
func itemHashes(text string, count int) []Hash {
	answers := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
	if len(answers) < count/4 {
		// A model that writes no list still has habits of wording.
		answers = strings.Fields(text)
	}
	hashes := slices.Repeat([]Hash{NoAnswer}, count)
	for i, answer := range answers[:min(len(answers), count)] {
		answer = listMarker.ReplaceAllString(answer, "")
		plain := strings.FieldsFunc(strings.ToLower(answer), func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r)
		})
		hashes[i] = ShortHash(strings.Join(plain, " "))
	}
	return hashes
}
