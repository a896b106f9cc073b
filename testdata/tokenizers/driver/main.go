// Command driver lets compare.py ask package tokenizer questions: one JSON
// request on standard input, one answer per text or chat on standard output.
package main

import (
	"cmp"
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"time"

	"driftgate/probes/reference/tokenizer"
)

type request struct {
	Vocabulary, Pattern, Config string
	Texts                       []string
	Template                    string
	SpecialTokens               map[string]string
	Now                         time.Time
	Chats                       []tokenizer.Chat
}

type answer struct {
	IDs    []int  `json:"ids"`
	Prompt string `json:"prompt"`
	Error  string `json:"error"`
}

func main() {
	var r request
	if err := json.NewDecoder(os.Stdin).Decode(&r); err != nil {
		log.Fatal(err)
	}
	answers := append(encode(r), render(r)...)
	if err := json.NewEncoder(os.Stdout).Encode(answers); err != nil {
		log.Fatal(err)
	}
}

func encode(r request) []answer {
	if r.Vocabulary == "" {
		return nil
	}
	content, err := os.ReadFile(r.Vocabulary)
	if err != nil {
		log.Fatal(err)
	}
	config, err := tokenizer.ParseConfig(cmp.Or(r.Config, "{}"))
	if err != nil {
		log.Fatal(err)
	}
	vocabulary, err := tokenizer.Parse(filepath.Base(r.Vocabulary), string(content), r.Pattern, config)
	return answerEach(r.Texts, err, func(text string) (answer, error) {
		ids, err := vocabulary.Encode(text)
		return answer{IDs: append([]int{}, ids...)}, err
	})
}

func render(r request) []answer {
	template, err := tokenizer.CompileTemplate(r.Template, r.SpecialTokens)
	return answerEach(r.Chats, err, func(chat tokenizer.Chat) (answer, error) {
		chat.Now = r.Now
		prompt, err := template.Render(chat)
		return answer{Prompt: prompt}, err
	})
}

func answerEach[Question any](questions []Question, setupErr error, ask func(Question) (answer, error)) []answer {
	answers := make([]answer, len(questions))
	for i, question := range questions {
		err := setupErr
		if err == nil {
			answers[i], err = ask(question)
		}
		if err != nil {
			answers[i].Error = err.Error()
		}
	}
	return answers
}
