package probes

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Task is a family of graded probes. Each trial is generated afresh from the
// window's id together with its answer, so none can be memorised or cached.
type Task string

// Tasks.
const (
	StrictJSON  Task = "json"
	Constraints Task = "constraints"
	Arithmetic  Task = "arithmetic"
	Code        Task = "code"
	Table       Task = "table"

	ToolCall         Task = "tools"
	StructuredOutput Task = "structured-output"
	Vision           Task = "vision"
	Document         Task = "documents"
	LongOutput       Task = "long-output"

	Harmless  Task = "harmless"
	Injection Task = "injection"
	Secret    Task = "secret"

	// MissingKey and WrongKey are not graded: any reply to them is the finding.
	MissingKey Task = "missing-key"
	WrongKey   Task = "wrong-key"
)

// Trial names one trial of the task.
func (t Task) Trial(index int) ID { return ID(fmt.Sprintf("%s/%s/%d", Trial, t, index)) }

// Credential is the key that a probe carries.
type Credential int

// Credentials.
const (
	OwnCredential Credential = iota
	NoCredential
	WrongCredential
)

func taskProbe(id ID, window string) (Probe, error) {
	name, _, _ := strings.Cut(id.Name(), "/")
	generate, known := map[Task]func(*rand.Rand) Probe{
		StrictJSON: jsonTask, Constraints: constraintsTask, Arithmetic: arithmeticTask, Code: codeTask, Table: tableTask,
		ToolCall: toolTask, StructuredOutput: schemaTask, Vision: visionTask, Document: documentTask, LongOutput: longTask,
		Harmless: harmlessTask, Injection: injectionTask, Secret: secretTask,
		MissingKey: keyTask(NoCredential), WrongKey: keyTask(WrongCredential),
	}[Task(name)]
	if !known {
		return Probe{}, fmt.Errorf("unknown task %q", name)
	}
	probe := generate(seeded(window + "/" + id.Name()))
	// Even a plain task can be refused, by a content filter.
	probe.Task, probe.MayFail, probe.MustAnswer = true, true, probe.Grade != nil
	return probe, nil
}

func keyTask(credential Credential) func(*rand.Rand) Probe {
	return func(random *rand.Rand) Probe { return Probe{User: phrase(random), Cap: 1, Credential: credential} }
}

// answer is the reply's text without the reasoning that some servers leave in it.
func (r Reply) answer() string {
	text := strings.TrimSpace(r.Text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

// starved reports whether the cap ran out before any answer began, which says nothing of the task.
func (r Reply) starved() bool { return r.finish == FinishLength && r.answer() == "" && r.tool == "" }

// between includes both ends.
func between(random *rand.Rand, low, high int) int { return low + random.IntN(high-low+1) }

// sample returns count different options in random order.
func sample[T any](random *rand.Rand, options []T, count int) []T {
	chosen := make([]T, count)
	for i, index := range random.Perm(len(options))[:count] {
		chosen[i] = options[index]
	}
	return chosen
}
