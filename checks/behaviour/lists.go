package behaviour

import (
	"errors"
	"fmt"
	"maps"
	"math"

	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// lists reads one-word answers to many questions, at whatever temperature the endpoint
// samples. The shift between two models is half the squared distance between their
// distributions of answers, which grows with too many favourites as with too many rarities.
type lists struct{}

func (lists) traits() traits {
	return traits{
		description: "lists of short answers", scale: "of the answers", lacking: "the lists are empty or cut short, or their temperature is refused",
		rival: "a model with clearly other answers", blind: "quantization passes, and a close sibling shows only on most of the traffic",
		// On recorded answers, the lists of GPT-5's and Claude's siblings lie beyond the bands at least this often.
		share: 0.2, farPower: 0.6, foreignPower: 0.25, widest: 12, anotherModel: 0.45, leastSpread: 0.25,
		// One answer that tips over at temperature 0 can take enough later ones with it.
		forkRate: 0.15,
	}
}

func (lists) read(o probes.Observation) (Sample, bool) {
	// The answers that a clamp cut off say nothing of the model.
	clamped := o.Finish == apis.FinishLength && o.Usage != nil && o.Usage.Output > 0 && o.Usage.Output < o.Sent.Cap/2
	return Sample{Answer: o.Answer}, o.Answer != nil && !clamped
}

func (lists) divergence(a, b Sample) float64 { return differing(a.Answer, b.Answer) }

func (m lists) steady(samples []Sample) bool {
	// Recorded models repeat 40% of their answers or more, and one that writes no list next to none.
	const mostDiffering = 0.75
	answered := tally(samples[0].Answer, func(answer probes.Hash) bool { return answer != families.NoAnswer })
	scatter, _ := within(m.divergence, samples)
	return answered.Rate() > 0.5 && scatter < mostDiffering
}

// suits asks that a question gets the same answer in other lists now and then. A model that
// writes something else can repeat that exactly, but one near-tie then changes all that follows.
func (lists) suits(pilot *Signature) error {
	// The least sure of the recorded models repeats 40% of its answers.
	const leastAgreement = 0.2
	m := newAnswerModel(pilot)
	var agreement stats.Tally
	for _, prompt := range pilot.Prompts {
		for position, answer := range prompt.Samples[0].Answer {
			if elsewhere := m.elsewhere[prompt.Index][position]; len(elsewhere) > 0 {
				agreement.Add(answer != families.NoAnswer && elsewhere[answer] > 0)
			}
		}
	}
	if agreement.Rate() < leastAgreement {
		return errors.New("the model does not answer lists of questions")
	}
	return nil
}

func (lists) limits(Noise) limits {
	// Logits that move by 0.23 change 3% of the answers at most. The bands are logs of likelihood ratios.
	return limits{shift: root(0.05), far: 2.5, foreign: 4.5}
}

func (lists) size(shift float64) string {
	return fmt.Sprintf("%.0f%%", 100*shift*shift)
}

// answerCounts says how often each answer was given.
type answerCounts map[probes.Hash]float64

func (c answerCounts) add(samples []Sample, position int, weight float64) {
	for _, sample := range samples {
		if position < len(sample.Answer) {
			c[sample.Answer[position]] += weight * float64(sample.Count)
		}
	}
}

// poolings are the weights that a question's answers in other lists may get. Some models
// answer it alike wherever it stands, and others by what comes before it.
var poolings = []float64{1, 0.3, 0.05}

// answerModel predicts each answer of a list from the enrolled ones.
type answerModel struct {
	// elsewhere holds, by prompt index and position, the answers to that question in the other prompts.
	elsewhere map[int][]answerCounts
	pooling   float64
}

func newAnswerModel(s *Signature) answerModel {
	pooled, questions := map[string]answerCounts{}, map[int][]string{}
	for _, prompt := range s.Prompts {
		questions[prompt.Index] = s.Questions(prompt.Index)
		for position, question := range questions[prompt.Index] {
			if pooled[question] == nil {
				pooled[question] = answerCounts{}
			}
			pooled[question].add(prompt.Samples, position, 1)
		}
	}
	if s.main != nil && s.main.Mode == s.Mode {
		for _, prompt := range s.main.Prompts {
			for position, question := range s.main.Questions(prompt.Index) {
				if pooled[question] != nil {
					pooled[question].add(prompt.Samples, position, 1)
				}
			}
		}
	}
	m := answerModel{elsewhere: map[int][]answerCounts{}, pooling: s.Range.Pooling}
	for _, prompt := range s.Prompts {
		for position, question := range questions[prompt.Index] {
			counts := maps.Clone(pooled[question])
			counts.add(prompt.Samples, position, -1)
			maps.DeleteFunc(counts, func(_ probes.Hash, count float64) bool { return count <= 0 })
			m.elsewhere[prompt.Index] = append(m.elsewhere[prompt.Index], counts)
		}
	}
	return m
}

// odds is one answer's probability under the enrolled model, and under two rivals:
// one with other tastes, and one that keeps to the favourites.
type odds struct{ enrolled, other, narrow float64 }

func (m answerModel) odds(prompt *Prompt, position int, answer probes.Hash, enrolled []Sample) odds {
	const (
		// unseenPrior is the count that Good and Turing's estimate starts from, so that no answer is impossible.
		unseenPrior = 0.3
		// On recorded answers, a sibling shares two fifths of a model's distribution. A quarter of the rest
		// is new, and the remainder goes to the known answers almost evenly.
		sharedTaste, newAnswers = 0.4, 0.25
	)
	counts := answerCounts{}
	counts.add(enrolled, position, 1)
	singles := 0.0
	elsewhere := m.elsewhere[prompt.Index][position]
	for seen, count := range counts {
		if count == 1 && elsewhere[seen] == 0 {
			singles++
		}
	}
	for seen, count := range elsewhere {
		if count == 1 && counts[seen] == 0 {
			singles += m.pooling
		}
		counts[seen] += m.pooling * count
	}
	total, roots, squares := 0.0, 0.0, 0.0
	for _, count := range counts {
		total, roots, squares = total+count, roots+math.Sqrt(math.Sqrt(count)), squares+count*count
	}
	unseen := (singles + unseenPrior) / (total + 1)
	own, flat, sharp := unseen, max(unseen, newAnswers), 0.0
	if count := counts[answer]; count > 0 {
		own, flat, sharp = (1-unseen)*count/total, (1-flat)*math.Sqrt(math.Sqrt(count))/roots, count*count/squares
	}
	const narrowSlip = 0.15
	return odds{own, sharedTaste*own + (1-sharedTaste)*flat, narrowSlip*own + (1-narrowSlip)*sharp}
}

// logOdds sums the logs of a whole list's odds.
func (m answerModel) logOdds(prompt *Prompt, reply Sample, enrolled []Sample) (sum odds) {
	for position, answer := range reply.Answer[:min(len(reply.Answer), len(m.elsewhere[prompt.Index]))] {
		o := m.odds(prompt, position, answer, enrolled)
		sum = odds{sum.enrolled + math.Log(o.enrolled), sum.other + math.Log(o.other), sum.narrow + math.Log(o.narrow)}
	}
	return sum
}

// gauge is the log of one plus the rivals' likelihood ratio.
func (lists) gauge(s *Signature) gauge {
	// A sure model's own lists often hold nothing but favourites, so there that rival gets little of the weight.
	const onOther, sureScatter = 0.5, 0.45
	m, onNarrow := newAnswerModel(s), onOther
	if s.Noise.Scatter < sureScatter {
		onNarrow = 0.02
	}
	return func(prompt *Prompt, reply Sample, enrolled []Sample) float64 {
		o := m.logOdds(prompt, reply, enrolled)
		if !s.design().sampling {
			// A few samples overstate how many answers are still unseen, so every reply would look narrow.
			o.narrow = math.Inf(-1)
		}
		return math.Log1p(onOther*math.Exp(o.other-o.enrolled) + onNarrow*math.Exp(o.narrow-o.enrolled))
	}
}

// bestPooling is the weight under which held-out lists are likeliest.
func bestPooling(s *Signature) float64 {
	m := newAnswerModel(s)
	best, highest := 0.0, math.Inf(-1)
	for _, m.pooling = range poolings {
		likelihood := stats.Mean(s.heldOut(func(prompt *Prompt, reply Sample, enrolled []Sample) float64 {
			return m.logOdds(prompt, reply, enrolled).enrolled
		}))
		if likelihood > highest {
			best, highest = m.pooling, likelihood
		}
	}
	return best
}
