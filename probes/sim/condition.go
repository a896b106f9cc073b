package sim

import (
	"fmt"
	"maps"
	"slices"
)

// Condition limits a [Route] or a [Fault] to one kind of request. The empty one holds for all.
type Condition string

// The conditions, all of the request as it was sent.
const (
	Streamed        Condition = "streamed"
	Buffered        Condition = "buffered"
	WithSystem      Condition = "system"
	WithoutSystem   Condition = "no-system"
	WithTurns       Condition = "earlier-turns"
	WithTools       Condition = "tools"
	WithLogprobs    Condition = "logprobs"
	WithoutLogprobs Condition = "no-logprobs"
	Sampled         Condition = "sampled"
	WithHighCap     Condition = "high-cap"
	WithLongInput   Condition = "long-input" // over Config.LongInput tokens
)

const defaultLongInput, highCap = 1000, 200

var conditions = map[Condition]func(*exchange) bool{
	"":              func(*exchange) bool { return true },
	Streamed:        func(x *exchange) bool { return x.stream },
	Buffered:        func(x *exchange) bool { return !x.stream },
	WithSystem:      func(x *exchange) bool { return len(x.system) > 0 },
	WithoutSystem:   func(x *exchange) bool { return len(x.system) == 0 },
	WithTurns:       func(x *exchange) bool { return len(x.turns) > 1 },
	WithTools:       func(x *exchange) bool { return len(x.tools) > 0 },
	WithLogprobs:    func(x *exchange) bool { return x.logprobs },
	WithoutLogprobs: func(x *exchange) bool { return !x.logprobs },
	Sampled:         func(x *exchange) bool { return !given(x.temperature) || x.temperature.Num > 0 },
	WithHighCap:     func(x *exchange) bool { return !given(x.limit) || x.limit.Num > highCap },
	WithLongInput:   func(x *exchange) bool { return x.sentTokens > x.LongInput },
}

func (x *exchange) meets(condition Condition) bool { return conditions[condition](x) }

func (c Condition) check() error {
	if conditions[c] == nil {
		return fmt.Errorf("condition %q is not one of %v", c, slices.Sorted(maps.Keys(conditions))[1:])
	}
	return nil
}
