package families

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"driftgate/probes/apis"
)

// Tasks is the graded probes of the scorecard.
var Tasks = Family{
	Name: "tasks", Version: 1, Claims: []ID{ID(Trial)},
	Data:  func() any { return []any{words().Frames, words().Adjectives, words().Nouns} },
	Build: taskProbe,
}

// Trial is the kind of the [Tasks] family.
const Trial Kind = "trial"

// Task is one sort of graded probes. Each trial is generated afresh from the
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
	return func(random *rand.Rand) Probe {
		return Probe{Prompt: apis.Prompt{User: phrase(random), Cap: 1}, Credential: credential}
	}
}
