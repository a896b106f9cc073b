package gate_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/requests"
	"driftgate/probes/sim"
)

// bill is a reply's counts. output leaves the reasoning out.
type bill struct{ input, output, reasoning float64 }

type biller func(request gjson.Result, b *bill)

// billing puts a gateway in front of the endpoint, which edits every bill, buffered or streamed.
func (e *endpoint) billing(edit biller) *endpoint {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sent, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(sent))
		upstream := httptest.NewRecorder()
		e.provider.ServeHTTP(upstream, r)
		body := upstream.Body.String()
		for _, event := range append(strings.Split(body, "data: "), body) {
			usage := gjson.Get(event, "usage")
			var counts document
			if !usage.IsObject() || json.Unmarshal([]byte(usage.Raw), &counts) != nil {
				continue
			}
			thought := usage.Get("completion_tokens_details.reasoning_tokens").Num
			b := bill{usage.Get("prompt_tokens").Num, usage.Get("completion_tokens").Num - thought, thought}
			edit(gjson.ParseBytes(sent), &b)
			maps.Copy(counts, document{
				"prompt_tokens": b.input, "completion_tokens": b.output + b.reasoning, "total_tokens": b.input + b.output + b.reasoning,
				"completion_tokens_details": document{"reasoning_tokens": b.reasoning},
			})
			edited, _ := json.Marshal(counts)
			body = strings.Replace(body, usage.Raw, string(edited), 1)
			break
		}
		maps.Copy(w.Header(), upstream.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(upstream.Code)
		_, _ = io.WriteString(w, body)
	}))
	e.t.Cleanup(gateway.Close)
	e.target.Endpoint.BaseURL = gateway.URL
	return e
}

func capOf(request gjson.Result) float64 {
	if limit := max(request.Get("max_tokens").Num, request.Get("max_completion_tokens").Num); limit > 0 {
		return limit
	}
	return math.Inf(1)
}

func hasTools(request gjson.Result) bool { return request.Get("tools").Exists() }
func hasRoom(request gjson.Result) bool  { return capOf(request) == families.PuzzleCap }
func isOwn(request gjson.Result) bool    { return strings.Contains(request.Raw, "order 7") }
func anyRequest(gjson.Result) bool       { return true }

func paddingOutput(when func(gjson.Result) bool, above, factor float64) biller {
	return func(request gjson.Result, b *bill) {
		if when(request) && b.output > above {
			b.output = min(capOf(request), math.Ceil(b.output*factor))
		}
	}
}

func inventingThought(when func(gjson.Result) bool) biller {
	return func(request gjson.Result, b *bill) {
		if when(request) {
			b.reasoning += 40
		}
	}
}

func paddingInput(when func(gjson.Result) bool) biller {
	return func(request gjson.Result, b *bill) {
		if when(request) {
			b.input = math.Ceil(b.input * 1.5)
		}
	}
}

// withOwnRequest adds a request whose reply is worded anew each time.
func (e *endpoint) withOwnRequest() *endpoint {
	const line = `{"custom_id":"order","body":{"messages":[{"role":"user","content":"Where is order 7?"}],"max_tokens":150}}`
	path := filepath.Join(e.t.TempDir(), "requests.jsonl")
	require.NoError(e.t, os.WriteFile(path, []byte(line), 0o600))
	file, err := requests.Load(path, apis.OpenAI)
	require.NoError(e.t, err)
	e.target.Requests = file
	random, words := rand.New(rand.NewPCG(1, 1)), strings.Fields("it left our depot today and will reach you by noon")
	return e.oneAtATime().set(func(c *sim.Config) {
		c.Answer = func(_, user string, _ []byte) (sim.Reply, bool) {
			if echo, asked := strings.CutPrefix(user, "Repeat: "); asked {
				// Real vocabularies take about a token to a character.
				return sim.Reply{Text: strings.Join(strings.Split(echo, ""), " ")}, true
			}
			text := "Well"
			for range 30 + random.IntN(10) {
				text += " " + words[random.IntN(len(words))]
			}
			return sim.Reply{Text: text}, strings.Contains(user, "order 7")
		}
	})
}

func TestPaddingOfOneKindOfRequestIsRejected(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools).withOwnRequest().approve().admits()
	sampled := func(request gjson.Result) bool { return request.Get("temperature").Raw != "0" && !isOwn(request) }
	for name, c := range map[string]struct {
		edit        biller
		rule, cause string
	}{
		"calls doubled":           {paddingOutput(hasTools, 0, 2), "output-padded", "Overbilled"},
		"calls five times":        {paddingOutput(hasTools, 0, 5), "output-padded", "[Oo]verbilled|at the cap"},
		"30% within the cap":      {paddingOutput(anyRequest, 16, 1.3), "output-padded", "Overbilled"},
		"an own request doubled":  {paddingOutput(isOwn, 0, 2), "output-padded", `your request \("order"\)`},
		"thinking under big caps": {inventingThought(hasRoom), "reasoning-invented", "about 40 tokens of thinking, against none"},
		"thinking on own request": {inventingThought(isOwn), "request-changed", "about 40 tokens of thinking, against none"},
		"input under big caps":    {paddingInput(hasRoom), "input-recounted", `Overbilled: input counts are 5\d% high on the reasoning probe`},
		"input when sampled":      {paddingInput(sampled), "input-recounted", "Overbilled"},
	} {
		assert.Regexp(t, c.cause, e.billing(c.edit).rejects(c.rule), name)
	}
}

func TestBillsThatHonestlyWanderAreAdmitted(t *testing.T) {
	e := serve(t, apis.OpenAI, canUseTools).withOwnRequest().approve()
	random := rand.New(rand.NewPCG(2, 2))
	sometimes := func(when func(gjson.Result) bool) func(gjson.Result) bool {
		return func(request gjson.Result) bool { return when(request) && random.IntN(2) == 0 }
	}
	for _, edit := range []biller{
		func(request gjson.Result, b *bill) { // Arguments are indented today.
			if hasTools(request) && capOf(request) > 100 {
				b.output += 6
			}
		},
		paddingOutput(sometimes(isOwn), 0, 2), // Half the replies are in a dearer language.
		inventingThought(sometimes(hasRoom)),  // The model thinks adaptively.
	} {
		e.billing(edit).admits().admits()
	}
}

func TestHalvedThinkingIsRejectedOrWarnedOf(t *testing.T) {
	const locks, checks = 3, 6
	random, typical := rand.New(rand.NewPCG(3, 3)), 0.0
	rejected, silent := 0, 0
	for range locks {
		e := serve(t, apis.OpenAI).oneAtATime().billing(func(request gjson.Result, b *bill) {
			if hasRoom(request) {
				b.reasoning = math.Round(typical * math.Exp(0.3*random.NormFloat64()))
			}
		})
		typical = 400
		e.approve().admits().admits()
		typical = 200
		for range checks {
			r, sent := e.countSent(families.Puzzle)
			switch {
			case r.Decision == report.Rejected:
				assert.Equal(t, []string{"effort-lowered"}, rulesWith(r, finding.Reject))
				rejected++
			case sent > 3:
				assert.Contains(t, messages(r)[finding.Unreproduced.ID], "Effort is lowered")
			default:
				silent++
			}
		}
	}
	t.Logf("of %d: %d rejected, %d silent", locks*checks, rejected, silent)
	assert.GreaterOrEqual(t, rejected, locks*checks*2/3)
	assert.LessOrEqual(t, silent, 2)
}
