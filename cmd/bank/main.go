// Command bank rebuilds the built-in bank of models, and prints its held-out evaluation.
//
//	go run ./cmd/bank package/data/shared_detector.bin
//
// The file is in the npm package lmfpd. See docs/identity.md.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"driftgate/checks/bank"
	"driftgate/checks/bank/training"
	"driftgate/probes/versioned"
)

func main() {
	log.SetFlags(0)
	out := flag.String("out", "checks/bank/weights.json", "the file to write")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: go run ./cmd/bank [-out FILE] shared_detector.bin")
	}
	if err := rebuild(flag.Arg(0), *out); err != nil {
		log.Fatal("bank: ", err)
	}
}

func rebuild(from, to string) error {
	file, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	data, err := training.Decode(file)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	built, outcomes := training.Build(data)
	printBank(built, len(outcomes))
	printEvaluation(outcomes)
	document, err := json.Marshal(built)
	if err != nil {
		return err
	}
	return versioned.Replace(to, append(document, '\n'))
}

func printBank(b *bank.Bank, runs int) {
	fmt.Printf("%d models of %s, %d runs of %d lists. Limits: %+.2f\n\n", len(b.Models), b.Date, runs, bank.Replies, b.Limits)
	for i, model := range b.Models {
		if twins := b.Twins(i); len(twins) > 1 && twins[0] == model.Name {
			fmt.Println("Twins:", strings.Join(twins, ", "))
		}
	}
}

func printEvaluation(outcomes []training.Outcome) {
	// The method was chosen on the first, third and every further odd setting.
	fresh := slices.DeleteFunc(slices.Clone(outcomes), func(o training.Outcome) bool { return o.Setting%2 == 0 })
	runsOf := map[int]float64{}
	for _, o := range outcomes {
		runsOf[o.Model]++
	}
	fmt.Printf("\n| | All %d runs | The %d of even settings | Each model weighted alike |\n|---|--:|--:|--:|\n", len(outcomes), len(fresh))
	row := func(title string, value func(training.Outcome) float64) {
		mean := func(outcomes []training.Outcome, byModel bool) float64 {
			var values, weights []float64
			for _, o := range outcomes {
				if values = append(values, value(o)); byModel {
					weights = append(weights, 1/runsOf[o.Model])
				}
			}
			return 100 * stat.Mean(values, weights)
		}
		fmt.Printf("| %s | %.1f%% | %.1f%% | %.1f%% |\n", title, mean(outcomes, false), mean(fresh, false), mean(outcomes, true))
	}
	share := func(title string, holds func(training.Outcome) bool) {
		row(title, func(o training.Outcome) float64 { return map[bool]float64{true: 1}[holds(o)] })
	}
	share("The nearest model is the right one", func(o training.Outcome) bool { return o.Right })
	share("It is the right one or its twin", func(o training.Outcome) bool { return o.RightGroup })
	share("A listed model is named", func(o training.Outcome) bool { return o.Confirmed })
	share("It is undecided", func(o training.Outcome) bool { return o.Undecided })
	share("It looks like another", func(o training.Outcome) bool { return o.Misnamed })
	share(`It is "not in the bank"`, func(o training.Outcome) bool { return o.Unlisted })
	share("It gets a false warning", func(o training.Outcome) bool { return o.Doubted })
	row("Sold as any other listed model, it gets a warning", func(o training.Outcome) float64 { return o.OthersRuledOut })
	share("Sold as its nearest look-alike, it gets a warning", func(o training.Outcome) bool { return o.LookAlikeRuledOut })
	share("An unlisted model passes as a listed one", func(o training.Outcome) bool { return o.Passes })
	share(`An unlisted model is "not in the bank"`, func(o training.Outcome) bool { return o.Noticed })
}
