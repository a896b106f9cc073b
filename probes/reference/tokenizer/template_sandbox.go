package tokenizer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ardanlabs/jinja"
)

const (
	// maxDepth bounds macro calls and nested values. A stack overflow cannot be recovered from.
	maxDepth = 64
	// maxWork bounds a rendering, in bytes handled. Each step and value costs stepCost more.
	maxWork  = 4 << 20
	stepCost = 32

	namespaceMark = "is a namespace"
)

var errTooMuchWork = errors.New("it loops or grows past the work limit")

// sandbox holds the limits and the clock of one rendering.
type sandbox struct {
	now         time.Time
	depth, work int
}

// functions returns what transformers offers to templates, and the hooks that rewriteTemplate calls.
func (s *sandbox) functions() map[string]jinja.Value {
	nothing := jinja.Undefined()
	values := map[string]jinja.Value{}
	define := func(name string, call func(args []jinja.Value) (jinja.Value, error)) {
		values[name] = jinja.NewCallable(name, func(args []jinja.Value, _ map[string]jinja.Value) (jinja.Value, error) {
			if err := s.spend(args, 0); err != nil {
				return nothing, err
			}
			return call(args)
		})
	}
	define("raise_exception", func(args []jinja.Value) (jinja.Value, error) {
		return nothing, fmt.Errorf("%w: %.200q", ErrChatRefused, jinja.NewList(args).String())
	})
	define("strftime_now", func(args []jinja.Value) (jinja.Value, error) {
		text, err := strftime(args[0].AsString(), s.now)
		return jinja.NewString(text), err
	})
	define("range", s.numbers)
	define("_spend", func([]jinja.Value) (jinja.Value, error) { return nothing, nil })
	define("_enter", func([]jinja.Value) (jinja.Value, error) {
		if s.depth++; s.depth > maxDepth {
			return nothing, fmt.Errorf("macros recurse deeper than %d", maxDepth)
		}
		return nothing, nil
	})
	define("_leave", func([]jinja.Value) (jinja.Value, error) {
		s.depth--
		return nothing, nil
	})
	define("_refuse", func(args []jinja.Value) (jinja.Value, error) {
		return nothing, errors.New(args[len(args)-1].AsString())
	})
	// The engine makes up a result where Python would raise a type error.
	require := func(name, problem string, accepts func(jinja.Value) bool) {
		define(name, func(args []jinja.Value) (jinja.Value, error) {
			if !accepts(args[0]) {
				return nothing, errors.New(problem)
			}
			return args[0], nil
		})
	}
	require("_number", "* or % on something other than numbers", jinja.Value.IsNumber)
	require("_defined", "+ on none or an undefined value", func(v jinja.Value) bool { return !v.IsNone() && !v.IsUndefined() })
	require("_iterable", "loop over none or a number", func(v jinja.Value) bool { return !v.IsNone() && !v.IsNumber() })
	require("_namespace", "set on an attribute outside a namespace", func(v jinja.Value) bool {
		return v.IsDict() && v.AsDict().Has(namespaceMark)
	})
	values["namespace"] = jinja.NewCallable("namespace", newNamespace)
	define("_text", asText)
	define("_charged", func(args []jinja.Value) (jinja.Value, error) { return args[0], nil })
	values["_filter"] = jinja.NewCallable("_filter", s.filter)
	values["_method"] = jinja.NewCallable("_method", s.replaceMethod)
	return values
}

// newNamespace marks its result, which to the engine is a dict like any other.
func newNamespace(args []jinja.Value, attributes map[string]jinja.Value) (jinja.Value, error) {
	if len(args) > 0 {
		return jinja.Undefined(), errors.New("namespace with a positional argument")
	}
	namespace := jinja.NewDict()
	namespace.AsDict().Set(namespaceMark, jinja.None())
	for name, value := range attributes {
		namespace.AsDict().Set(name, value)
	}
	return namespace, nil
}

// asText spells none as Python does. The engine prints nothing for it.
func asText(args []jinja.Value) (jinja.Value, error) {
	switch {
	case len(args) != 1:
		return jinja.Undefined(), errors.New("printing a tuple")
	case args[0].IsNone():
		return jinja.NewString("None"), nil
	}
	return args[0], nil
}

// spend charges for the size of values, which also catches a value that contains itself.
func (s *sandbox) spend(values []jinja.Value, depth int) error {
	if s.work += stepCost; s.work > maxWork || depth > maxDepth {
		return errTooMuchWork
	}
	for _, value := range values {
		var children []jinja.Value
		switch {
		case value.IsString():
			s.work += len(value.AsString())
		case value.IsList():
			children = value.AsList().Items
		case value.IsDict():
			for _, child := range value.AsDict().Data {
				children = append(children, child)
			}
		}
		if err := s.spend(children, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// numbers is Python's range, charged as it grows.
func (s *sandbox) numbers(args []jinja.Value) (jinja.Value, error) {
	start, stop, step := int64(0), args[0].AsInt(), int64(1)
	if len(args) > 1 {
		start, stop = stop, args[1].AsInt()
	}
	if len(args) > 2 {
		step = args[2].AsInt()
	}
	var items []jinja.Value
	for n := start; (step >= 0 && n < stop) || (step < 0 && n > stop); n += step {
		if err := s.spend(nil, 0); err != nil {
			return jinja.Undefined(), err
		}
		items = append(items, jinja.NewInt(n))
	}
	return jinja.NewList(items), nil
}

func strftime(format string, now time.Time) (string, error) {
	layouts := map[string]string{
		"%Y": "2006", "%y": "06", "%m": "01", "%-m": "1", "%B": "January", "%b": "Jan",
		"%d": "02", "%-d": "2", "%e": "_2", "%j": "002", "%A": "Monday", "%a": "Mon", "%F": "2006-01-02",
		"%H": "15", "%I": "03", "%M": "04", "%S": "05", "%p": "PM", "%T": "15:04:05", "%%": "%",
	}
	var text strings.Builder
	for {
		at := strings.IndexByte(format, '%')
		if at < 0 {
			return text.String() + format, nil
		}
		end := at + 2
		if strings.HasPrefix(format[at:], "%-") {
			end++
		}
		directive := format[at:min(end, len(format))]
		layout, ok := layouts[directive]
		if !ok {
			return "", fmt.Errorf("date directive %s", directive)
		}
		text.WriteString(format[:at] + now.Format(layout))
		format = format[end:]
	}
}
