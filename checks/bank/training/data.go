// Package training builds a bank from the public lists, and measures it on lists that it has not seen.
package training

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"driftgate/checks/bank"
	"driftgate/checks/internal/list"
	"driftgate/probes/families"
)

// Settings is how many kinds of prompt each model answered.
const Settings = 12

// Data is every model's lists.
type Data struct {
	Date   string
	Models []string
	Runs   []Run
}

// Run is the lists that one model wrote under one prompt setting, as many as a lookup has.
type Run struct {
	Model, Setting int
	Lists          []families.NumberFeatures
}

const floatBytes = 4

var errLayout = errors.New("it is not lmfpd's data/shared_detector.bin, or it is damaged")

// Decode reads lmfpd's data/shared_detector.bin: the length of a JSON
// header, the header, and float32 values as one plane for each of their bytes.
func Decode(file []byte) (Data, error) {
	if len(file) < floatBytes {
		return Data{}, errLayout
	}
	end := floatBytes + int(binary.LittleEndian.Uint32(file))
	start := (end + floatBytes - 1) / floatBytes * floatBytes
	var header struct {
		Built  time.Time `json:"bank_built_at"`
		Models []string  `json:"model_ids"`
		Spans  []struct {
			From   int `json:"$f32"`
			Length int `json:"n"`
		} `json:"rerank"`
	}
	if start > len(file) || json.Unmarshal(file[floatBytes:end], &header) != nil || len(header.Models) == 0 || len(header.Spans) != len(header.Models) {
		return Data{}, errLayout
	}
	values := integersIn(file[start:])
	data := Data{Date: header.Built.Format(time.DateOnly), Models: header.Models}
	for model, span := range header.Spans {
		if span.From < 0 || span.Length < 1 || span.Length > len(values)-span.From {
			return Data{}, errLayout
		}
		runs, err := runsIn(values[span.From:][:span.Length])
		if err != nil {
			return Data{}, fmt.Errorf("%s: %w", header.Models[model], err)
		}
		for i, setting := range settingsOf(runs) {
			data.Runs = append(data.Runs, Run{model, setting, list.Each(runs[i], families.FeaturesOf)})
		}
	}
	return data, nil
}

func integersIn(planes []byte) []int {
	values := make([]int, len(planes)/floatBytes)
	for i := range values {
		var word [floatBytes]byte
		for plane := range word {
			word[plane] = planes[plane*len(values)+i]
		}
		values[i] = int(math.Float32frombits(binary.LittleEndian.Uint32(word[:])))
	}
	return values
}

// runsIn reads the number of runs, and then each list after its length.
func runsIn(values []int) ([][][]int, error) {
	var lists [][]int
	for rest := values[1:]; len(rest) > 0; rest = rest[1+rest[0]:] {
		if rest[0] < families.FewestNumbers || rest[0] >= len(rest) {
			return nil, errLayout
		}
		numbers := rest[1:][:rest[0]]
		if slices.Min(numbers) < 1 || slices.Max(numbers) > families.LargestNumber {
			return nil, errLayout
		}
		lists = append(lists, numbers)
	}
	if values[0] < Settings || len(lists) != values[0]*bank.Replies {
		return nil, errLayout
	}
	return slices.Collect(slices.Chunk(lists, bank.Replies)), nil
}

// settingsOf numbers the settings of runs, which the file orders by setting but does not label. Nearly all
// models have equally many under each. Otherwise a setting ends where the lengths, which it fixes, change most.
func settingsOf(runs [][][]int) []int {
	if len(runs)%Settings == 0 {
		return list.Each(list.Indexes(len(runs)), func(i int) int { return i * Settings / len(runs) })
	}
	change := func(i int) (sum int) {
		for reply, numbers := range runs[i] {
			step := len(numbers) - len(runs[i-1][reply])
			sum += max(step, -step)
		}
		return sum
	}
	starts := list.Indexes(len(runs))[1:]
	slices.SortStableFunc(starts, func(a, b int) int { return cmp.Compare(change(b), change(a)) })
	return list.Each(list.Indexes(len(runs)), func(i int) int {
		return len(list.Where(starts[:Settings-1], func(start int) bool { return start <= i }))
	})
}
