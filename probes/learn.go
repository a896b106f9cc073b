package probes

import (
	"context"
	"slices"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// Learn finds the dialect in which the endpoint gives the most evidence for the
// fewest tokens. It returns what it sent, and the ways to measure behaviour
// that are worth trying, best first.
func (c *Client) Learn(ctx context.Context) ([]Observation, []families.Kind, *transport.Failure) {
	l := learner{client: c, ctx: ctx}
	reply := l.try(c.Dialect())
	if !reply.OK() && reply.Failure.Cause == transport.CauseRefused {
		reply = l.isolateRefusal(reply)
	}
	if !reply.OK() {
		return l.sent, nil, reply.Failure
	}
	if c.endpoint.API == apis.OpenAI && reply.Text.Words > reply.Sent.Cap {
		reply = l.keepIf(c.Dialect().WithOtherCapField(), reply, func(o Observation) bool { return o.Text.Words <= o.Sent.Cap })
	}
	if thinks(reply) || !c.Dialect().Accepts(apis.FeatureTemperature) {
		reply = l.curbThinking(reply)
	}
	if dialect := c.Dialect(); reply.wantsIntegerLogprobs && !dialect.IntegerLogprobs {
		dialect.IntegerLogprobs = true
		reply = l.keepIf(dialect, reply, func(o Observation) bool { return o.Top != nil })
	}
	var modes []families.Kind
	if reply.Top != nil {
		modes = append(modes, families.Logprobs)
	}
	if c.Dialect().Greedy() {
		modes = append(modes, families.Greedy)
	}
	return l.sent, append(modes, families.Items), l.outage
}

type learner struct {
	client *Client
	ctx    context.Context
	sent   []Observation
	outage *transport.Failure
}

func (l *learner) use(dialect apis.Dialect) {
	_, revision := l.client.currentDialect()
	l.client.revise(revision, dialect)
}

// try sends the learning probe in a dialect, which the client goes on to adapt to named refusals.
func (l *learner) try(dialect apis.Dialect) Observation {
	const rounds = 3
	var o Observation
	for range rounds {
		l.use(dialect)
		o = l.client.send(l.ctx, families.LearnID)
		l.sent = append(l.sent, o)
		if o.OK() || o.Failure.Cause == transport.CauseRefused {
			return o
		}
		if o.Failure.Cause.EndsWindow() {
			break
		}
	}
	l.outage = o.Failure
	return o
}

// keepIf adopts a dialect whose reply is better, and otherwise keeps the current one and its reply.
func (l *learner) keepIf(dialect apis.Dialect, current Observation, better func(Observation) bool) Observation {
	before := l.client.Dialect()
	if l.outage == nil {
		if o := l.try(dialect); o.OK() && better(o) {
			return o
		}
	}
	l.use(before)
	return current
}

func anyReply(Observation) bool { return true }

// isolateRefusal handles an error that names nothing: it starts from the plainest
// request and adds features back one at a time.
func (l *learner) isolateRefusal(refused Observation) Observation {
	optional := []apis.Feature{apis.FeatureTemperature, apis.FeatureLogprobs, apis.FeatureStop, apis.FeatureUser}
	plainest := l.client.Dialect().Without(optional...)
	plainest.MinCap = max(plainest.MinCap, apis.CommonMinCap)
	reply := l.keepIf(plainest, refused, anyReply)
	for _, feature := range optional {
		if reply.OK() && l.client.adapter.Dialect().Accepts(feature) {
			richer := l.client.Dialect()
			richer.Refuses = slices.DeleteFunc(slices.Clone(richer.Refuses), func(f apis.Feature) bool { return f == feature })
			reply = l.keepIf(richer, reply, anyReply)
		}
	}
	return reply
}

// curbThinking tries each switch. Turning reasoning off can bring temperature and logprobs back.
func (l *learner) curbThinking(reply Observation) Observation {
	thought := thinks(reply)
	for _, curb := range l.client.adapter.Curbs() {
		dialect := l.client.Dialect()
		dialect.Thinking = curb.Name
		if !curb.Lowers {
			dialect.Refuses = slices.DeleteFunc(slices.Clone(dialect.Refuses), func(f apis.Feature) bool {
				return f == apis.FeatureTemperature || f == apis.FeatureLogprobs
			})
		}
		reply = l.keepIf(dialect, reply, func(o Observation) bool { return curb.Lowers || !thinks(o) })
		if l.client.Dialect().Thinking == curb.Name {
			thought = curb.Lowers
			break
		}
	}
	dialect := l.client.Dialect()
	dialect.Reasoning = thought
	l.use(dialect)
	return reply
}

func thinks(o Observation) bool {
	return o.Thought || o.Usage != nil && o.Usage.Reasoning > 0 || o.Text.Bytes == 0 && o.Finish != apis.FinishStop
}
