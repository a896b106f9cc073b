package sim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes/sim"
	"driftgate/probes/sim/answers"
	"driftgate/probes/sim/noise"
)

const itemList = "Name one each: color; fruit; bird; fish"

func TestHostsServeTheirNoise(t *testing.T) {
	config := sim.Config{Host: noise.Profiles()[0]}
	e := serve(t, config)
	lists := func() map[string]int {
		return tally(300, func(int) string { return e.chat(story, scored).get(topLogprobs).Raw })
	}
	today := lists()
	assert.InDelta(t, 32, len(today), 6)
	for name, change := range map[string]func(*sim.Config){
		"day":     func(c *sim.Config) { c.Day, c.Host.MedianShift = 1, 0.1 },
		"shift":   func(c *sim.Config) { c.Backend.Shift = 0.3 },
		"weights": func(c *sim.Config) { c.Backend.Weights = 1 },
	} {
		changed := config
		change(&changed)
		e.Set(changed)
		for list := range lists() {
			assert.Zero(t, today[list], name)
		}
	}
}

func TestRoutingByPrompt(t *testing.T) {
	e := serve(t, sim.Config{BindPrompt: true, Others: []sim.Route{{Share: 0.3, Backend: sim.Backend{Label: "other"}}}})
	labels := tally(200, func(i int) string {
		label := e.chat(fmt.Sprint(story, i), scored).get("model").Str
		assert.Equal(t, label, e.chat(fmt.Sprint(story, i), `,"user":"nonce"`).get("model").Str)
		return label
	})
	assert.InDelta(t, 60, labels["other"], 20)
}

func TestABackendMayRefuseLogprobs(t *testing.T) {
	for _, status := range []int{400, 429, 500} {
		e := serve(t, sim.Config{Others: []sim.Route{{Share: 0.3, Backend: sim.Backend{LogprobsStatus: status}}}})
		statuses := tally(100, func(int) string {
			assert.Equal(t, http.StatusOK, e.chat("Hello", "").status)
			return fmt.Sprint(e.chat("Hello", scored).status)
		})
		assert.InDelta(t, 30, statuses[fmt.Sprint(status)], 14)
	}
}

func TestRecordedAnswersIgnoreTemperature(t *testing.T) {
	e := serve(t, sim.Config{Backend: sim.Backend{Answers: "loose-1"}})
	counts := tally(500, func(int) string { return strings.Split(e.chat(itemList, greedy).get(content).Str, ", ")[1] })
	for _, answer := range answers.Synthetic(0)["loose-1"].Distribution("fruit") {
		assert.InDelta(t, answer.Share, float64(counts[answer.Text])/500, 0.07)
	}
}

func TestAModelMayIgnoreLists(t *testing.T) {
	text := serve(t, sim.Config{Backend: sim.Backend{IgnoresLists: true}}).chat(itemList, "").get(content).Str
	assert.NotContains(t, text, ",")
	assert.Greater(t, len(strings.Fields(text)), 20)
}
