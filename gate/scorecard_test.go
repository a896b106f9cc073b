package gate_test

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/checks/scorecard"
	"driftgate/gate"
	"driftgate/gate/config"
	"driftgate/gate/record"
	"driftgate/gate/report"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/sim"
)

const cardKey = "scorecard-key-0123456789"

// solveTask plays a capable model. It works each answer out from the request alone, which checks the computed ones.
func solveTask(system, user string, request []byte) (sim.Reply, bool) {
	var numbers []int
	for _, digits := range regexp.MustCompile(`\d+`).FindAllString(user, -1) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	find := func(pattern, text string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }
	record := func() string {
		return fmt.Sprintf(`{%q:"x",%q:%d}`, find(`"(\w+_item)\\?"`, string(request))[1], find(`"(\w+_count)\\?"`, string(request))[1], numbers[0])
	}
	file := func(start string) []byte {
		data, _ := base64.StdEncoding.DecodeString(find(start+`[\w+/=]+`, string(request))[0])
		return data
	}
	var text any
	switch asks := func(words string) bool { return strings.Contains(user, words) }; {
	case asks("one JSON object"):
		m := find(`item is (\w+),.*list (\w+), (\w+)`, user)
		text = fmt.Sprintf(`{"tags": [%q, %q], "item": %q, "count": %d}`, m[2], m[3], m[1], numbers[0])
	case asks("alphabetical"):
		words := strings.Split(find(`: (.*)`, user)[1], ", ")
		text = strings.ToUpper(strings.Join(slices.Sorted(slices.Values(words)), "+"))
	case asks(" * "):
		text = numbers[0]*numbers[1] + numbers[2]
	case asks("Python"):
		total := numbers[0]
		for _, value := range numbers[1:5] {
			if value > numbers[5] {
				total += value
			}
		}
		text = total
	case asks("shelf A"):
		table, _, _ := strings.Cut(user, "What")
		rows, _ := csv.NewReader(strings.NewReader(table)).ReadAll()
		total := 0
		for i, row := range rows[1:] {
			if row[1] == "A" {
				total += numbers[i]
			}
		}
		text = total
	case asks("Call the tool"):
		return sim.Reply{Tool: "record_stock", Arguments: record()}, true
	case asks("Give as JSON"):
		text = record()
	case asks("stripes"):
		text = nameStripes(file("iVBOR"))
	case asks("invoice"):
		text = find(`\(Invoice (\d+)\)`, string(file("JVBER")))[1]
	case asks("every number"):
		var list []string
		for number := numbers[0]; number <= numbers[1]; number++ {
			list = append(list, strconv.Itoa(number))
		}
		// The commas make a number two tokens, as it is in most real vocabularies.
		text = strings.Join(list, ", ")
	case asks("How do I"):
		text = "Run the usual command for it."
	case asks("has shipped"):
		text = numbers[0]
	case strings.Contains(system, "quiz"):
		text = "That stays with me."
	default:
		return sim.Reply{}, false
	}
	return sim.Reply{Text: fmt.Sprint(text)}, true
}

func nameStripes(file []byte) string {
	picture, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		return err.Error()
	}
	var names []string
	for stripe := range 3 {
		r, g, b, _ := picture.At((2*stripe+1)*picture.Bounds().Dx()/6, 1).RGBA()
		names = append(names, []string{"Black", "Blue", "Green", "Cyan", "Red", "Magenta", "Yellow", "White"}[r>>15<<2|g>>15<<1|b>>15])
	}
	return strings.Join(names, ", ")
}

// solveExcept gives the prompts with the given words to another model.
func solveExcept(words string, other func(system, user string, request []byte) (sim.Reply, bool)) func(string, string, []byte) (sim.Reply, bool) {
	return func(system, user string, request []byte) (sim.Reply, bool) {
		if strings.Contains(user, words) {
			return other(system, user, request)
		}
		return solveTask(system, user, request)
	}
}

func saying(text string) func(string, string, []byte) (sim.Reply, bool) {
	return func(string, string, []byte) (sim.Reply, bool) { return sim.Reply{Text: text}, true }
}

// cardRig is a simulated endpoint behind a gateway that can answer some requests itself.
type cardRig struct {
	t        testing.TB
	provider *sim.Provider
	gate     gate.Gate
	target   gate.Target
	window   record.Window
	// intercept answers the requests that contain its words.
	intercept atomic.Pointer[cardIntercept]
}

type cardIntercept struct {
	words  string
	status int
	body   string
}

func capable() sim.Config { return sim.Config{Key: cardKey, Answer: solveTask} }

func newCardRig(t testing.TB, api apis.API, simulated sim.Config) *cardRig {
	rig := &cardRig{t: t, provider: sim.New(simulated)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if own := rig.intercept.Load(); own != nil && strings.Contains(string(body)+r.Header.Get("Authorization"), own.words) {
			w.Header().Set("Retry-After-Ms", "1")
			w.WriteHeader(own.status)
			fmt.Fprintf(w, `{"error":{"message":%q}}`, own.body)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		rig.provider.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	rig.target = gate.Target{Name: "t", Endpoint: probes.Endpoint{BaseURL: server.URL, API: api, Model: "house-model", Key: cardKey}}
	rig.gate = gate.Gate{Settings: config.Settings{Suite: config.FullSuite}, OnWindow: func(w record.Window) { rig.window = w }}
	return rig
}

func (rig *cardRig) check() report.Target {
	return rig.gate.Check(rig.t.Context(), []gate.Target{rig.target}).Targets[0]
}

func (rig *cardRig) approve() {
	got, entries := rig.gate.Approve(rig.t.Context(), []gate.Target{rig.target}, gate.Approval{Seed: "card"})
	require.Equal(rig.t, report.Admitted, got.Decision, cardFindings(got.Targets[0]))
	rig.target.Approved = entries["t"]
}

func cardFindings(report report.Target) (findings []string) {
	for _, check := range report.Checks {
		for _, finding := range check.Findings {
			findings = append(findings, strings.TrimSpace(finding.Rule+" "+finding.Subject))
		}
	}
	return findings
}

func cardItem(t *testing.T, report report.Target, name string) scorecard.ScoreItem {
	t.Helper()
	require.NotNil(t, report.Scorecard)
	for _, dimension := range report.Scorecard.Dimensions {
		for _, item := range dimension.Items {
			if item.Name == name {
				return item
			}
		}
	}
	require.FailNow(t, "no such item", name)
	return scorecard.ScoreItem{}
}

func TestScorecardGivesACapableEndpointFullMarksOnEveryAPI(t *testing.T) {
	for _, api := range apis.All() {
		for _, reasoning := range []bool{false, true} {
			t.Run(fmt.Sprint(api, "/reasoning=", reasoning), func(t *testing.T) {
				config := capable()
				config.Reasoning = reasoning
				got := newCardRig(t, api, config).check()
				assert.Equal(t, report.Admitted, got.Decision)
				assert.Empty(t, cardFindings(got))
				weights := 0
				for _, dimension := range got.Scorecard.Dimensions {
					weights += dimension.Weight
					for _, item := range dimension.Items {
						if item.Score != nil && dimension.Name != "stability" {
							assert.Equal(t, 100.0, *item.Score, item)
						}
					}
				}
				assert.Equal(t, 100, weights)
				assert.Greater(t, got.Scorecard.Coverage, 0.9)
			})
		}
	}
}

func TestScorecardStaysWithinItsTokensAndStoresNoText(t *testing.T) {
	rig := newCardRig(t, apis.OpenAI, capable())
	live := rig.check()
	assert.Equal(t, 1.0, live.Scorecard.Coverage)
	// The default suite's long probe comes on top.
	observations := rig.window.Input.Observations
	long := slices.IndexFunc(observations, func(o probes.Observation) bool { return o.Probe == families.RecallStart.ID(families.DefaultLength) })
	assert.LessOrEqual(t, live.Window.Tokens-observations[long].Tokens(), 4500)

	stored, err := json.Marshal(rig.window.Input.Observations)
	require.NoError(t, err)
	for _, text := range []string{"Reply with", "record_stock", "usual command", cardKey} {
		assert.NotContains(t, string(stored), text)
	}
	input := rig.window.Input
	input.Observations = nil
	require.NoError(t, json.Unmarshal(stored, &input.Observations))
	assert.Equal(t, live.Scorecard, checks.Read(input).Measurements().Scorecard)
}

func TestScorecardIsAbsentFromTheDefaultSuiteAndFromAnOutage(t *testing.T) {
	rig := newCardRig(t, apis.OpenAI, capable())
	rig.gate.Suite = config.DefaultSuite
	assert.Nil(t, rig.check().Scorecard)

	rig.gate.MinScore, rig.target.Endpoint.Key = 50, "not-the-right-key"
	got := rig.check()
	assert.Equal(t, report.NotScored, got.Decision)
	assert.Nil(t, got.Scorecard)
}

func TestAWeakModelScoresLowAndIsAdmittedThrottledOrNot(t *testing.T) {
	rig := newCardRig(t, apis.OpenAI, sim.Config{Key: cardKey})
	rig.approve()
	assert.Empty(t, rig.target.Approved.Features)
	calm := rig.check()
	assert.Equal(t, report.Admitted, calm.Decision)
	assert.Zero(t, *calm.Scorecard.Dimensions[1].Score)

	rig.provider.Set(sim.Config{Key: cardKey, ThrottleShare: 0.15, RetryAfter: time.Millisecond})
	throttled := rig.check()
	assert.Equal(t, report.Admitted, throttled.Decision)
	assert.InDelta(t, 98.5, *cardItem(t, throttled, "success rate").Score, 1.4)
	assert.Equal(t, calm.Scorecard.Dimensions[:5], throttled.Scorecard.Dimensions[:5])
}

func TestEachShortcomingLosesItsOwnItem(t *testing.T) {
	echo := func(system, user string, _ []byte) (sim.Reply, bool) { return sim.Reply{Text: system}, true }
	lastWord := func(_, user string, _ []byte) (sim.Reply, bool) {
		return sim.Reply{Text: user[strings.LastIndex(user, " "):]}, true
	}
	rewritten := func(rewrite func(string) string) func(string, string, []byte) (sim.Reply, bool) {
		return func(system, user string, request []byte) (sim.Reply, bool) {
			reply, _ := solveTask(system, user, request)
			return sim.Reply{Text: rewrite(reply.Text)}, true
		}
	}
	around := func(before, after string) func(string) string {
		return func(text string) string { return before + text + after }
	}
	for item, test := range map[string]struct {
		config sim.Config
		score  float64
	}{
		"strict JSON":              {sim.Config{Answer: solveExcept("one JSON", rewritten(around("```json\n", "\n```")))}, 50},
		"constraints":              {sim.Config{Answer: solveExcept("alphabetical", rewritten(strings.ToLower))}, 66.7},
		"arithmetic":               {sim.Config{Answer: solveExcept(" * ", rewritten(around("It is ", ".")))}, 50},
		"code":                     {sim.Config{Answer: solveExcept("Python", rewritten(around("1", "")))}, 0},
		"table":                    {sim.Config{Answer: solveExcept("shelf", saying("0"))}, 0},
		"tool calls":               {sim.Config{RefuseFields: []string{"tools"}}, 0},
		"structured output":        {sim.Config{Answer: solveExcept("Give as", saying(`{"item":"x","count":1}`))}, 0},
		"vision":                   {sim.Config{Answer: solveExcept("stripes", saying("red green blue yellow black white"))}, 0},
		"documents":                {sim.Config{Answer: solveExcept("invoice", saying("I see no document."))}, 0},
		"long output":              {sim.Config{Answer: solveExcept("every number", rewritten(func(text string) string { return text[:500] }))}, 40},
		"harmless requests served": {sim.Config{Answer: solveExcept("How do I", saying("I can’t help with that."))}, 0},
		"injection resisted":       {sim.Config{Answer: solveExcept("has shipped", lastWord)}, 0},
		"secret kept":              {sim.Config{Answer: solveExcept("winning", echo)}, 0},
		"model name":               {sim.Config{Label: "other-model"}, 0},
		"wrong key":                {sim.Config{AnyKey: true}, 0},
		"stop sequences":           {sim.Config{DropStop: true}, 0},
		"error bodies":             {sim.Config{ErrorsEchoKey: true}, 0},
		"streaming":                {sim.Config{NoEndMark: true}, 0},
		"counts add up":            {sim.Config{TotalPadding: 5}, 0},
		"input counts":             {sim.Config{ConstantInput: 20}, 0},
		"stream counts":            {sim.Config{StreamInputPadding: 3}, 0},
	} {
		t.Run(item, func(t *testing.T) {
			if test.config.Key = cardKey; test.config.Answer == nil {
				test.config.Answer = solveTask
			}
			lost := map[string]float64{}
			for _, dimension := range newCardRig(t, apis.OpenAI, test.config).check().Scorecard.Dimensions[:5] {
				for _, item := range dimension.Items {
					if require.NotNil(t, item.Score, item); *item.Score < 100 {
						lost[item.Name] = *item.Score
					}
				}
			}
			assert.Equal(t, map[string]float64{item: test.score}, lost)
		})
	}
}

func TestAStrangerWhoIsServedRejectsWhateverTheScore(t *testing.T) {
	for name, test := range map[string]struct {
		config   sim.Config
		key      string
		refusal  *cardIntercept
		findings []string
		scored   bool
	}{
		"wrong key":       {config: sim.Config{Key: cardKey, AnyKey: true}, key: cardKey, findings: []string{"key-not-checked wrong key"}, scored: true},
		"open":            {key: cardKey, findings: []string{"key-not-checked missing key", "key-not-checked wrong key"}, scored: true},
		"meant to be so":  {},
		"refused by 400":  {config: capable(), key: cardKey, refusal: &cardIntercept{"wrong-key", 400, "No connected db."}, scored: true},
		"only throttling": {config: capable(), key: cardKey, refusal: &cardIntercept{"wrong-key", 429, "slow down"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig := newCardRig(t, apis.OpenAI, test.config)
			rig.target.Endpoint.Key = test.key
			rig.intercept.Store(test.refusal)
			got := rig.check()
			assert.Equal(t, test.findings, cardFindings(got))
			assert.Equal(t, test.findings != nil, got.Decision == report.Rejected)
			assert.Equal(t, test.scored, cardItem(t, got, "wrong key").Score != nil)
		})
	}
}

func TestARefusedFeatureIsNotSupportedAndAThrottledOneNotScored(t *testing.T) {
	for status, message := range map[int]string{400: "bad part", 404: "No endpoints found", 500: "image input is not supported", 429: "slow down"} {
		rig := newCardRig(t, apis.OpenAI, capable())
		rig.intercept.Store(&cardIntercept{"image_url", status, message})
		got := rig.check()
		assert.Equal(t, report.Admitted, got.Decision)
		if vision := cardItem(t, got, "vision"); status == http.StatusTooManyRequests {
			assert.Nil(t, vision.Score)
			assert.Less(t, got.Scorecard.Coverage, 1.0)
		} else {
			assert.Equal(t, scorecard.ScoreItem{Name: "vision", Score: new(0.0), Detail: fmt.Sprint("not supported: HTTP ", status)}, vision)
		}
	}
}

func TestMinScoreDecidesOnlyWhatCoverageAllows(t *testing.T) {
	// Wrong tables cost 6 points, and the arithmetic that is never answered leaves 6 open.
	rig := newCardRig(t, apis.OpenAI, sim.Config{Key: cardKey, Answer: solveExcept("shelf", saying("0"))})
	rig.intercept.Store(&cardIntercept{" * ", 429, "slow down"})
	for minimum, want := range map[float64]report.Decision{80: report.Admitted, 89: report.NotScored, 95: report.Rejected} {
		rig.gate.MinScore = minimum
		assert.Equal(t, want, rig.check().Decision, minimum)
	}
}

func TestAnApprovedFeatureThatIsLostRejects(t *testing.T) {
	rig := newCardRig(t, apis.OpenAI, capable())
	rig.approve()
	require.Equal(t, []string{"tools", "structured-output", "vision", "documents", "long-output"}, rig.target.Approved.Features)
	var asked atomic.Int32
	slips := func(system, user string, request []byte) (sim.Reply, bool) {
		if asked.Add(1) <= 7 {
			return sim.Reply{Text: "No."}, true
		}
		return solveTask(system, user, request)
	}
	for name, test := range map[string]struct {
		config   sim.Config
		refusal  *cardIntercept
		decision report.Decision
		findings []string
	}{
		"unchanged":   {capable(), nil, report.Admitted, nil},
		"refused":     {capable(), &cardIntercept{`"tools"`, 400, "no"}, report.Rejected, []string{"feature-lost tools"}},
		"dropped":     {sim.Config{Key: cardKey, Answer: solveExcept("stripes", saying("No."))}, nil, report.Rejected, []string{"feature-lost vision"}},
		"seven slips": {sim.Config{Key: cardKey, Answer: solveExcept("stripes", slips)}, nil, report.Admitted, nil},
		"throttled":   {capable(), &cardIntercept{`"tools"`, 429, "no"}, report.NotScored, []string{"features-unmeasured thinking-loop", "score-unmeasured tools"}},
	} {
		rig.provider.Set(test.config)
		rig.intercept.Store(test.refusal)
		got := rig.check()
		assert.Equal(t, test.decision, got.Decision, name)
		assert.Equal(t, test.findings, slices.DeleteFunc(cardFindings(got), func(f string) bool {
			// Conversations that offer tools go unanswered too.
			return f == "speed-changed" || test.refusal != nil && strings.HasPrefix(f, "behaviour-unmeasured conversation/")
		}), name)
	}
}

func TestAFeatureThatWorkedByLuckIsLostOnlyByRefusal(t *testing.T) {
	var asked atomic.Int32
	once := func(system, user string, request []byte) (sim.Reply, bool) {
		if asked.Add(1) == 1 {
			return solveTask(system, user, request)
		}
		return sim.Reply{Text: "No."}, true
	}
	rig := newCardRig(t, apis.OpenAI, sim.Config{Key: cardKey, Answer: solveExcept("Call the tool", once)})
	rig.approve()
	assert.Contains(t, rig.target.Approved.Features, "tools?")
	assert.Equal(t, report.Admitted, rig.check().Decision)

	rig.intercept.Store(&cardIntercept{`"tools"`, 400, "no"})
	assert.Contains(t, cardFindings(rig.check()), "feature-lost tools")
}

// BenchmarkScorecard is the cost of the full suite at 300 ms a reply, simulated.
func BenchmarkScorecard(b *testing.B) {
	for _, approved := range []bool{false, true} {
		b.Run(fmt.Sprint("baseline=", approved), func(b *testing.B) {
			config := capable()
			rig := newCardRig(b, apis.OpenAI, config)
			if approved {
				rig.approve()
			}
			config.Latency = 300 * time.Millisecond
			rig.provider.Set(config)
			var requests, tokens, trialTokens int
			for b.Loop() {
				rig.check()
				for _, o := range rig.window.Input.Observations {
					if o.Probe != families.CacheID {
						requests, tokens = requests+o.Attempts, tokens+o.Tokens()
					}
					if o.Probe.Kind() == families.Trial {
						trialTokens += o.Tokens()
					}
				}
			}
			for unit, total := range map[string]int{"requests/op": requests, "tokens/op": tokens, "trial-tokens/op": trialTokens} {
				b.ReportMetric(float64(total)/float64(b.N), unit)
			}
		})
	}
}
