package sim

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"driftgate/probes/sim/noise"
)

const (
	candidates   = noise.Candidates
	weightSpread = 1.2 // how far models disagree on a logit
	certainLogit = 40  // far above any other
	systemSpread = 0.3 // how far a system prompt moves a logit
)

// Noise grows evenly with the input, between these lengths in tokens.
const (
	shortInput        = 200
	measuredLongInput = 1450
	// engineLongNoise was measured on llama-server, as 0.020 against 0.002.
	engineLongNoise = 10
	// hostedLongNoise is assumed. Ten times a hosted scatter would be as far as another model.
	hostedLongNoise = 2
)

// choice is a token that could come next.
type choice struct {
	text    string
	logprob float64 // a logit, until the softmax
}

// offset is one source of disagreement between logits. Equal keys give equal offsets.
type offset struct {
	key    uint64
	spread float64
}

// model computes one request's logits.
type model struct {
	weights uint64
	words   lexicon
	offsets []offset
	grid    float64
	host    noise.Host
	draw    uint64 // picks the request's state on the host
	source  rand.PCG
	normal  *rand.Rand
	buffer  [candidates]choice
}

func (x *exchange) newModel(system string, inputTokens int) *model {
	weights := mixText(x.backend.Weights, "weights")
	draw := x.random.Uint64()
	state := draw
	if x.NoiseStates > 0 {
		state %= uint64(x.NoiseStates)
	}
	host := noise.Host{Profile: x.Host, Model: x.backend.Weights, Day: x.Day, Shift: x.backend.Shift}
	long := min(1, max(0, float64(inputTokens-shortInput)/(measuredLongInput-shortInput)))
	louder := func(factor float64) float64 { return 1 + long*(cmp.Or(x.LongInputNoise, factor)-1) }
	host.Scatter, host.Shift = host.Scatter*louder(hostedLongNoise), host.Shift+long*x.backend.LongInputShift
	m := &model{weights: weights, words: english(), grid: x.Grid, host: host, draw: draw, offsets: []offset{
		{mix(mixText(weights, "quantization"), math.Float64bits(x.backend.Quantization)), x.backend.Quantization},
		{mix(mixText(weights, "noise"), state), x.Noise * louder(engineLongNoise)},
		{mix(mix(mixText(weights, "wander"), x.Seed), uint64(x.Hour)), x.Wander},
	}}
	if system != "" {
		m.offsets = append(m.offsets, offset{mixText(weights, system), systemSpread})
	}
	m.normal = rand.New(&m.source)
	return m
}

// prose returns logits for running text. As with real models, all weights find
// the same words plausible, and differ in how much they like each.
func (m *model) prose(context uint64, opening bool) []choice {
	choices := m.plausible(context, opening)
	if m.host.Profile != (noise.Profile{}) {
		for i, logit := range m.host.Logits(context) {
			choices[i].logprob = logit
		}
		return choices
	}
	confidence := 1.2 + 3*uniform(mix(context, 1))
	for i := range choices {
		choices[i].logprob = -confidence * math.Log(float64(i+1))
	}
	m.shift(choices, context, offset{m.weights, weightSpread})
	return choices
}

// answer returns logits for a one-word question. A model is 60 to 99% sure of
// its favourite, which is often the popular one.
func (m *model) answer(context uint64, opening bool) []choice {
	choices := m.plausible(context, opening)
	taste := mix(context, m.weights)
	favourite := int(-math.Log2(1-uniform(taste))) % 4
	choices[0], choices[favourite] = choices[favourite], choices[0]
	sure := 0.6 + 0.39*uniform(mix(taste, 1))
	for i := range choices {
		choices[i].logprob = math.Log(1-sure) - float64(i)*math.Ln2
	}
	choices[0].logprob = math.Log(sure)
	return choices
}

// certain returns logits that leave no practical doubt about text.
func (m *model) certain(context uint64, text string) []choice {
	choices := m.prose(context, false)
	choices[max(0, slices.IndexFunc(choices, func(c choice) bool { return c.text == text }))] = choice{text, certainLogit}
	return choices
}

func (m *model) plausible(context uint64, opening bool) []choice {
	list := m.words.inner
	if opening {
		list = m.words.opening
	}
	for i := range m.buffer {
		m.buffer[i].text = list[(context+uint64(i)*(context>>32|1))%uint64(len(list))]
	}
	return m.buffer[:]
}

func (m *model) shift(choices []choice, context uint64, by offset) {
	if by.spread == 0 {
		return
	}
	m.source.Seed(mix(context, by.key), by.key)
	for i := range choices {
		choices[i].logprob += by.spread * m.normal.NormFloat64()
	}
}

// settle applies what the serving stack does to logits.
func (m *model) settle(choices []choice, context uint64) {
	for _, by := range m.offsets {
		m.shift(choices, context, by)
	}
	var logits [candidates]float64
	for i, c := range choices {
		logits[i] = c.logprob
	}
	m.host.Disturb(logits[:], context, m.draw)
	noise.Round(logits[:], m.grid)
	for i, logit := range logits {
		choices[i].logprob = logit
	}
}

func mix(hash, value uint64) uint64           { return noise.Mix(hash, value) }
func mixText(hash uint64, text string) uint64 { return noise.MixText(hash, text) }
func uniform(hash uint64) float64             { return noise.Uniform(hash) }
