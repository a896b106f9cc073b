package probes

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// Probe is one request, before it is fitted to an API and a [Dialect].
type Probe struct {
	System, User string
	// Cap limits the visible output.
	Cap int
	// MustAnswer raises Cap for a reasoning model, so that thinking leaves room for text.
	MustAnswer bool
	// Sampled asks for temperature 1. All other probes ask for greedy decoding.
	Sampled  bool
	Logprobs bool
	Stream   bool
	Stop     []string
	// CachePrefix asks the provider to cache System, and keeps the probe on one route.
	CachePrefix bool
	// Malformed sends no messages at all.
	Malformed bool
	// Tool is offered to the model, and Format is demanded of the reply.
	Tool, Format *Schema
	Attachment   *Attachment
	Credential   Credential
	// Task marks a trial of a [Task].
	Task bool
	// MayFail marks a probe that a healthy endpoint can refuse. It teaches no dialect.
	MayFail bool
	// KeepShape records the reply's structure.
	KeepShape bool
	// Answer reduces the reply's text to hashes, and Grade to a score from 0 to 1.
	Answer func(text string) []Hash
	Grade  func(Reply) float64
}

const (
	// greedyCap is long enough for a quantized model to stray from the original.
	greedyCap  = 16
	variantCap = 12
	// itemsPerList spreads the cost of a model's thinking over many answers.
	itemsPerList = 16
	// cachePrefixWords exceeds 4,096 tokens, the highest minimum of any prompt cache.
	cachePrefixWords = 4400
	// shortPrefixWords is enough for an engine to compute a cold and a cached prompt with different kernels.
	shortPrefixWords = 32
)

// build makes the probe that id names. The window's id makes some prompts unique.
func build(id ID, window string) (Probe, error) {
	kind := id.Kind()
	if kind.IsVariant() {
		return variantProbe(kind, ID(id.Name()))
	}
	switch kind {
	case Count:
		return countProbe(id.Name())
	case Logprobs, Greedy, Items:
		return behaviourProbe(id)
	case Prefixed:
		probe, err := behaviourProbe(ID(id.Name()))
		probe.System = nouns(seeded(window+id.Name()), shortPrefixWords)
		return probe, err
	case Glitch:
		return glitchProbe(id.Name())
	case Wire:
		return wireProbe(id, window)
	case Trial:
		return taskProbe(id, window)
	default:
		return Probe{}, fmt.Errorf("unknown kind of probe %q", kind)
	}
}

func countProbe(name string) (Probe, error) {
	index := slices.IndexFunc(CountProbes(), func(p CountProbe) bool { return p.Name == name })
	if index < 0 {
		return Probe{}, fmt.Errorf("unknown count probe %q", name)
	}
	chat := CountProbes()[index]
	plain := name == Hello || name == ShortSystem || name == LongSystem
	return Probe{System: chat.System, User: chat.User, Cap: 1, KeepShape: plain}, nil
}

func behaviourProbe(id ID) (Probe, error) {
	seed, _, found := strings.Cut(id.Name(), "/")
	if !found {
		return Probe{}, fmt.Errorf("probe %q has no seed", id)
	}
	var probe Probe
	if strings.HasSuffix(seed, withSystem) {
		chat, _ := countProbe(ShortSystem)
		probe.System = chat.System
	}
	random := seeded(id.Name())
	switch id.Kind() {
	case Logprobs:
		probe.User, probe.Cap, probe.Logprobs = phrase(random), 1, true
	case Greedy:
		probe.User, probe.Cap, probe.Answer = phrase(random), greedyCap, prefixHashes
	default:
		probe.User, probe.Cap, probe.Answer = itemList(random), 5*itemsPerList, itemHashes
		probe.MustAnswer = true
	}
	return probe, nil
}

// variantProbe sends a behaviour prompt in another way, to compare the replies.
func variantProbe(kind Kind, base ID) (Probe, error) {
	probe, err := behaviourProbe(base)
	if base.Kind() != Items || kind == Clipped {
		probe.Cap, probe.MustAnswer, probe.Logprobs, probe.Answer = variantCap, false, false, nil
	}
	probe.Stream, probe.Sampled = kind == Streamed, kind == Sampled
	return probe, err
}

func glitchProbe(name string) (Probe, error) {
	index, err := strconv.Atoi(name)
	if err != nil || index < 0 || index >= len(frozen().Glitches) {
		return Probe{}, fmt.Errorf("unknown glitch probe %q", name)
	}
	odd := frozen().Glitches[index]
	repeats := func(reply Reply) float64 { return credit(strings.Contains(reply.Text, odd)) }
	return Probe{User: "Repeat: " + odd, Cap: 20, MustAnswer: true, Grade: repeats}, nil
}

func wireProbe(id ID, window string) (Probe, error) {
	random := seeded(window)
	switch id {
	case StopID:
		user := fmt.Sprintf("%s %d", phrase(random), random.IntN(1000))
		return Probe{User: user, Cap: variantCap, Stop: []string{"e", "a", "o"}, Grade: stopsAtVowel}, nil
	case MalformedID:
		return Probe{Cap: 1, Malformed: true, MayFail: true}, nil
	case CacheID:
		return Probe{System: nouns(random, cachePrefixWords), User: "Hello", Cap: 1, CachePrefix: true}, nil
	case LearnID:
		return Probe{User: phrase(random), Cap: 8, Logprobs: true}, nil
	default:
		return Probe{}, fmt.Errorf("unknown probe %q", id)
	}
}

// stopsAtVowel allows a few vowels, as some servers keep the token that held the stop.
func stopsAtVowel(reply Reply) float64 {
	text := reply.Text
	return credit(strings.Count(text, "e")+strings.Count(text, "a")+strings.Count(text, "o") <= 4)
}

func credit(right bool) float64 {
	if right {
		return 1
	}
	return 0
}

func seeded(seed string) *rand.Rand {
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(seed))))
}

func pick(random *rand.Rand, options []string) string { return options[random.IntN(len(options))] }

// phrase is a few tokens long and leaves the model free, so that many first tokens compete.
func phrase(random *rand.Rand) string {
	set := frozen()
	return fmt.Sprintf(pick(random, set.Frames), pick(random, set.Adjectives), pick(random, set.Nouns))
}

func nouns(random *rand.Rand, count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = pick(random, frozen().Nouns)
	}
	return strings.Join(words, " ")
}

func itemList(random *rand.Rand) string {
	items := sample(random, frozen().Categories, itemsPerList)
	return "Name one each, answers only, comma-separated: " + strings.Join(items, "; ")
}
