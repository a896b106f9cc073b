package sim_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/stat"

	"driftgate/probes/sim"
)

// filler is a text of that many tokens.
func filler(tokens int) string { return strings.Repeat(" word", tokens) }

func TestInputIsCutWhereTheFaultSays(t *testing.T) {
	document := "The first key is 1." + filler(600) + ". The middle pin is 2." + filler(600) + ". The final tag is 3."
	onEveryAPI(t, func(t *testing.T, a talk, e endpoint) {
		recalled := func(config sim.Config) (digits string, billed int64) {
			e.Set(config)
			for _, name := range []string{"first key", "middle pin", "final tag"} {
				r := a.buffered(e, a.history, "$FIRST", document, "$LAST", "What is the "+name+"?")
				if fact, ok := strings.CutPrefix(r.get(a.text).Str, "The "+name+" is "); ok {
					digits += fact[:1]
				}
				billed = r.get(a.input).Int()
			}
			return digits, billed
		}
		digits, whole := recalled(faulty())
		assert.Equal(t, "123", digits)
		assert.Equal(t, fmt.Sprint("123", whole), fmt.Sprint(recalled(faulty(sim.Fault{Kind: sim.CutInputStart, Over: int(whole), Tokens: 500}))))
		// A cut of the end takes the question with it.
		for kind, want := range map[sim.FaultKind]string{sim.CutInputStart: "23", sim.CutInputMiddle: "13", sim.CutInputEnd: ""} {
			digits, billed := recalled(faulty(sim.Fault{Kind: kind, Over: 1000}))
			assert.Equal(t, want, digits, kind)
			assert.InDelta(t, 1000, billed, 4, kind)
			assert.Equal(t, fmt.Sprint(want, whole), fmt.Sprint(recalled(faulty(sim.Fault{Kind: kind, Over: 1000, BilledWhole: true}))), kind)
		}
		e.Set(faulty(sim.Fault{Kind: sim.RefuseInput, Over: 1000}))
		a.buffered(e, a.history)
		assert.Contains(t, e.do(a.path, fill(a.history, "$FIRST", document)+"}").get("error.message").Str, "context length is 1000")
	})
}

func TestFaultsOfTheBillAndTheLength(t *testing.T) {
	const counts = "[usage.prompt_tokens,usage.completion_tokens," + reasoningTokens + "]"
	for _, c := range []struct {
		fault       sim.Fault
		short, long string
	}{
		{sim.Fault{Kind: sim.DropTools}, "[10,6,0]", "[1010,2001,0]"},
		{sim.Fault{Kind: sim.InflateInput, Over: 200, Percent: 100}, "[10,6,0]", "[2020,2001,0]"},
		{sim.Fault{Kind: sim.InflateInput, Percent: 3}, "[10,6,0]", "[1040,2001,0]"},
		{sim.Fault{Kind: sim.InflateInput, Percent: -4, When: sim.Streamed}, "[10,6,0]", "[1010,2001,0]"},
		{sim.Fault{Kind: sim.InflateOutput, Over: 50, Percent: 100}, "[10,6,0]", "[1010,4002,0]"},
		{sim.Fault{Kind: sim.BillCap}, "[10,4000,0]", "[1010,4000,0]"},
		{sim.Fault{Kind: sim.InventReasoning}, "[10,306,300]", "[1010,2301,300]"},
		{sim.Fault{Kind: sim.ChangeTemplate}, "[15,6,0]", "[1015,2001,0]"},
		{sim.Fault{Kind: sim.ClampOutput}, "[10,6,0]", "[1010,1024,0]"},
		{sim.Fault{Kind: sim.EmptyReply, Over: 500}, "[10,6,0]", "[1010,0,0]"},
	} {
		e := serve(t, faulty(c.fault))
		assert.Equal(t, c.short, e.chat("Write 5 words", `,"max_tokens":4000`).get(counts).Raw, c.fault)
		assert.Equal(t, c.long, e.chat("Write 2000 words"+filler(1000), `,"max_tokens":4000`).get(counts).Raw, c.fault)
	}
}

func TestAFaultHitsItsShare(t *testing.T) {
	e := serve(t, faulty(sim.Fault{Kind: sim.LoseCache, Share: 0.2}))
	cached := tally(200, func(int) string { return e.chat(filler(1100), scored).get(apis()["chat"].cached).Raw })
	assert.InDelta(t, 40, cached["0"], 17)
	assert.Equal(t, 200, cached["0"]+cached["1024"])
}

func TestRoutingOnACondition(t *testing.T) {
	system := `{"model":"m","messages":[{"role":"system","content":"Assist"},{"role":"user","content":"Hello"}]}`
	turns := `{"model":"m","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hi"},{"role":"user","content":"Hello"}]}`
	plain := chatBody("Hello", "")
	for condition, bodies := range map[sim.Condition][2]string{
		sim.Streamed: {chatBody("Hello", streamed), plain}, sim.Buffered: {plain, chatBody("Hello", streamed)},
		sim.WithSystem: {system, turns}, sim.WithoutSystem: {plain, system}, sim.WithTurns: {turns, system},
		sim.WithTools:    {chatBody("Hello", `,"tools":[{"function":{"name":"f"}}]`), plain},
		sim.WithLogprobs: {chatBody("Hello", scored), plain}, sim.WithoutLogprobs: {plain, chatBody("Hello", scored)},
		sim.WithLongInput: {chatBody(filler(1000), ""), chatBody(filler(900), "")},
	} {
		e := serve(t, sim.Config{Others: []sim.Route{{When: condition, Backend: sim.Backend{Label: "routed"}}}})
		assert.Contains(t, e.do(chatPath, bodies[0]).body, `"routed"`, condition)
		assert.NotContains(t, e.do(chatPath, bodies[1]).body, `"routed"`, condition)
	}
}

func TestLongInputIsNoisier(t *testing.T) {
	e := serve(t, sim.Config{Noise: 0.002})
	for tokens, want := range map[int]float64{10: 0.002, 1450: 0.02} {
		var gaps []float64
		for range 100 {
			top := e.chat(filler(tokens), scored).get(topLogprobs)
			gaps = append(gaps, top.Get("0.logprob").Num-top.Get("1.logprob").Num)
		}
		assert.InEpsilon(t, want, stat.StdDev(gaps, nil)/math.Sqrt2, 0.2)
	}
}

func TestWhatMovesShortAndLongInput(t *testing.T) {
	moved := func(config sim.Config, tokens int) bool {
		return serve(t, config).chat(filler(tokens), scored).get(topLogprobs).Raw != serve(t, faulty()).chat(filler(tokens), scored).get(topLogprobs).Raw
	}
	rope := sim.Config{Capable: true, Backend: sim.Backend{LongInputShift: 0.08}}
	assert.False(t, moved(rope, 150))
	assert.True(t, moved(rope, 1450))
	assert.True(t, moved(faulty(sim.Fault{Kind: sim.ChangeTemplate}), 1))
}
