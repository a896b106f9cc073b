package sim

import (
	"errors"
	"fmt"
	"sync"

	"driftgate/probes/sim/answers"
)

var standInAnswers = sync.OnceValue(func() answers.Bank { return answers.Synthetic(0) })

// Check reports names that mean nothing and faults without a size, which would leave the endpoint honest.
func (c *Config) Check() error {
	var problems []error
	for _, route := range append([]Route{{Backend: c.Backend}}, c.Others...) {
		if route.Backend.vocabulary() == nil {
			problems = append(problems, fmt.Errorf("vocabulary %q is not a reference family", route.Backend.Vocabulary))
		}
		if name := route.Backend.Answers; name != "" && c.recordings()[name] == nil {
			problems = append(problems, fmt.Errorf("the answers of %q are not among the recordings", name))
		}
		problems = append(problems, route.When.check())
	}
	for _, fault := range c.Faults {
		problems = append(problems, fault.check())
	}
	return errors.Join(problems...)
}

func (c *Config) recordings() answers.Bank {
	if c.Recordings == nil {
		return standInAnswers()
	}
	return c.Recordings
}
