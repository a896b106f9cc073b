package probes

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Learn finds the dialect in which the endpoint gives the most evidence for the
// fewest tokens. It returns what it sent, and the ways to measure behaviour
// that are worth trying, best first. Alternatives are tried side by side, as
// each round costs a reply's latency.
func (c *Client) Learn(ctx context.Context) ([]Observation, []families.Kind, *transport.Failure) {
	l := learner{client: c, ctx: ctx}
	first := c.Dialect()
	first.Unpinned = apis.PinsThinking(c.endpoint.Body)
	best := l.try(families.LearnID, first)[0]
	if c.endpoint.API == apis.Embeddings {
		return l.embeddings(best)
	}
	if !best.OK() && best.Failure.Cause == transport.CauseRefused {
		best = l.isolateRefusal(best)
	}
	if !best.OK() {
		return l.sent, nil, best.Failure
	}
	if c.endpoint.API == apis.OpenAI && best.Text.Words > best.Sent.Cap {
		best = l.keepIf(best.dialect.WithOtherCapField(), best, func(o Observation) bool { return o.Text.Words <= o.Sent.Cap })
	}
	if thinks(best.Observation) || !best.dialect.Accepts(apis.FeatureTemperature) {
		best = l.curbThinking(best)
	}
	if dialect := best.dialect; best.wantsIntegerLogprobs && !dialect.IntegerLogprobs {
		dialect.IntegerLogprobs = true
		best = l.keepIf(dialect, best, func(o Observation) bool { return o.Top != nil })
	}
	if dialect := best.dialect; best.viaLiteLLM && !dialect.Accepts(apis.FeatureStop) && dialect.Accepts(apis.FeatureUser) {
		dialect.CacheSwitch = true
		best = l.keepIf(dialect, best, Observation.OK)
	}
	if best.Top == nil && best.dialect.Greedy() && l.ignoresTemperature(best.dialect) {
		best.dialect = best.dialect.Without(apis.FeatureTemperature)
	}
	_, revision := c.learning.current()
	c.learning.revise(revision, best.dialect)

	var modes []families.Kind
	if best.Top != nil {
		modes = append(modes, families.Logprobs)
	}
	if best.dialect.Greedy() {
		modes = append(modes, families.Greedy)
	}
	return l.sent, append(modes, families.Items), l.outage
}

// embeddings have one thing to learn: how to get past LiteLLM's cache of single texts.
func (l *learner) embeddings(first outcome) ([]Observation, []families.Kind, *transport.Failure) {
	if !first.OK() {
		return l.sent, nil, first.Failure
	}
	if dialect := first.dialect; first.viaLiteLLM {
		dialect.CacheSwitch = true
		best := l.keepIf(dialect, first, Observation.OK)
		_, revision := l.client.learning.current()
		l.client.learning.revise(revision, best.dialect)
	}
	return l.sent, []families.Kind{families.Vectors}, l.outage
}

type learner struct {
	client *Client
	ctx    context.Context
	sent   []Observation
	outage *transport.Failure
}

// outcome is a reply, and the dialect that named refusals led to on the way.
type outcome struct {
	Observation
	dialect apis.Dialect
}

// try sends a probe in each dialect, in one round. After an outage it sends nothing.
func (l *learner) try(id ID, dialects ...apis.Dialect) []outcome {
	const triesOnOutage = 3
	outcomes, sent := make([]outcome, len(dialects)), make([][]Observation, len(dialects))
	var group errgroup.Group
	group.SetLimit(l.client.limits.Concurrency)
	for i, dialect := range dialects {
		outcomes[i].Failure = l.outage
		group.Go(func() error {
			own := &learning{dialect: dialect}
			for ended := l.outage != nil; !ended && len(sent[i]) < triesOnOutage; {
				o := l.client.send(l.ctx, id, own)
				sent[i], outcomes[i] = append(sent[i], o), outcome{o, own.dialect}
				ended = answered(outcomes[i]) || o.Failure.Cause.EndsWindow() || l.client.patience.Exhausted()
			}
			return nil
		})
	}
	_ = group.Wait()
	l.sent = append(l.sent, slices.DeleteFunc(slices.Concat(sent...), unsent)...)
	// A switch that breaks the server is no outage, as long as another is answered.
	if !slices.ContainsFunc(outcomes, answered) {
		l.outage = outcomes[0].Failure
	}
	return outcomes
}

func answered(o outcome) bool { return o.OK() || o.Failure.Cause == transport.CauseRefused }

// keepIf adopts a dialect whose reply is better, and otherwise keeps the current one.
func (l *learner) keepIf(dialect apis.Dialect, current outcome, better func(Observation) bool) outcome {
	if o := l.try(families.LearnID, dialect)[0]; o.OK() && better(o.Observation) {
		return o
	}
	return current
}

// isolateRefusal handles an error that names nothing. It tries the plainest request
// beside those with one feature more, and then all the features that passed together.
func (l *learner) isolateRefusal(refused outcome) outcome {
	optional := slices.DeleteFunc(
		[]apis.Feature{apis.FeatureTemperature, apis.FeatureLogprobs, apis.FeatureStop, apis.FeatureUser},
		func(feature apis.Feature) bool { return !l.client.adapter.Dialect().Accepts(feature) })
	plainest := refused.dialect.Without(optional...)
	plainest.MinCap = max(plainest.MinCap, apis.CommonMinCap)
	dialects := []apis.Dialect{plainest}
	for _, feature := range optional {
		dialects = append(dialects, plainest.With(feature))
	}
	outcomes := l.try(families.LearnID, dialects...)
	if !outcomes[0].OK() {
		return refused
	}
	best, richest := outcomes[0], outcomes[0].dialect
	for i, feature := range slices.Backward(optional) {
		if o := outcomes[i+1]; o.OK() && o.dialect.Accepts(feature) {
			best, richest = o, richest.With(feature)
		}
	}
	return l.keepIf(richest, best, Observation.OK)
}

// curbThinking takes the first switch that works. Turning reasoning off can bring temperature and logprobs back.
func (l *learner) curbThinking(current outcome) outcome {
	curbs := l.client.adapter.Curbs()
	dialects := make([]apis.Dialect, len(curbs))
	for i, curb := range curbs {
		if dialects[i] = current.dialect; !curb.Lowers {
			dialects[i] = current.dialect.With(apis.FeatureTemperature, apis.FeatureLogprobs)
		}
		dialects[i].Thinking = curb.Name
	}
	for i, o := range l.try(families.LearnID, dialects...) {
		if o.OK() && (curbs[i].Lowers || !thinks(o.Observation)) {
			o.dialect.Reasoning = curbs[i].Lowers
			return o
		}
	}
	current.dialect.Reasoning = thinks(current.Observation)
	return current
}

// ignoresTemperature reports whether greedy replies to one open prompt all differ. Noise
// parts some of them, but an endpoint on which it parts all is no use greedy either.
func (l *learner) ignoresTemperature(dialect apis.Dialect) bool {
	const replies = 4
	texts := map[Hash]bool{}
	for _, o := range l.try(families.TemperatureID, slices.Repeat([]apis.Dialect{dialect}, replies)...) {
		if o.OK() {
			texts[o.Text.Hash] = true
		}
	}
	return len(texts) == replies
}

func thinks(o Observation) bool {
	return o.Thought || o.Usage != nil && o.Usage.Reasoning > 0 || o.Text.Bytes == 0 && o.Finish != apis.FinishStop
}
