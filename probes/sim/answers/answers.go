// Package answers draws one-word answers as real models were recorded to give them, in memory.
//
// The recordings are the "One Token Is Enough" data (Bruckner, CC BY 4.0): the file
// results/distributions.json of the npm package llm-fingerprint 0.4.0. It has about 30 answers
// for each model and question, so it lacks rare answers, and overstates how far close models differ.
package answers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"driftgate/probes/sim/noise"
)

// Bank holds models by name.
type Bank map[string]*Model

// Model is one model's answers to each of its bank's questions.
type Model struct {
	// questions is the bank's, so that an item means the same question to every model.
	questions []string
	answers   map[string][]Answer
}

// Answer is a word and how often it is given.
type Answer struct {
	Text  string
	Share float64
}

// topics are the recorded questions that an item can ask, by its last word.
var topics = map[string]string{
	"color": "color-random/en", "colour": "color-random/en", "animal": "animal-random/en", "city": "city-random/en",
	"letter": "letter-random/en", "word": "word-random/en", "number": "num100-random/en", "digit": "num10-random/en",
}

// Load reads distributions.json.
func Load(path string) (Bank, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Distributions []struct {
			Model, Lang string
			Task        string `json:"task_id"`
			Dist        map[string]float64
		}
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &file); err != nil {
		return nil, fmt.Errorf("read the recorded answers in %s: %w", path, err)
	}
	bank := Bank{}
	for _, cell := range file.Distributions {
		for _, text := range slices.Sorted(maps.Keys(cell.Dist)) {
			bank.add(cell.Model, cell.Task+"/"+cell.Lang, Answer{text, cell.Dist[text]})
		}
	}
	if len(bank) == 0 {
		return nil, fmt.Errorf("%s holds no answers; it should be results/distributions.json of llm-fingerprint 0.4.0", path)
	}
	return bank.indexed(), nil
}

func (b Bank) add(model, question string, answer Answer) {
	if b[model] == nil {
		b[model] = &Model{answers: map[string][]Answer{}}
	}
	b[model].answers[question] = append(b[model].answers[question], answer)
}

func (b Bank) indexed() Bank {
	asked := map[string][]Answer{}
	for _, model := range b {
		maps.Copy(asked, model.answers)
	}
	questions := slices.Sorted(maps.Keys(asked))
	for _, model := range b {
		model.questions = questions
	}
	return b
}

// Distribution returns the answers to an item, such as "color". An item that was not recorded borrows
// a question that was, and a model that gave no valid answer to a question takes the next one.
func (m *Model) Distribution(item string) []Answer {
	item = strings.ToLower(item)
	index := slices.Index(m.questions, topics[item[strings.LastIndexByte(item, ' ')+1:]])
	if index < 0 {
		index = int(noise.MixText(0, item) % uint64(len(m.questions)))
	}
	for m.answers[m.questions[index]] == nil {
		index = (index + 1) % len(m.questions)
	}
	return m.answers[m.questions[index]]
}

// Draw answers an item. Give each request another draw; a counter will do, and its items may share it.
func (m *Model) Draw(item string, draw uint64) string {
	answers, left := m.Distribution(item), noise.Uniform(noise.MixText(draw, item))
	for _, answer := range answers {
		if left -= answer.Share; left < 0 {
			return answer.Text
		}
	}
	return answers[0].Text // Recorded shares are rounded, and can fall just short of 1.
}
