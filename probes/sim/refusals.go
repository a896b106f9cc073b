package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxTopLogprobs   = 20
	minimumCap       = 16
	statusOverloaded = 529
	quotaCode        = "insufficient_quota"
)

// failure is an error reply in OpenAI's terms, which the other dialects translate.
type failure struct {
	status               int
	code, param, message string
}

func invalid(code, param, format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, code, param, fmt.Sprintf(format, args...)}
}

func unsupported(param, advice string) *failure {
	return invalid("unsupported_parameter", param, "Unsupported parameter: '%s' is not supported with this model.%s", param, advice)
}

func belowMinimum(param string, minimum int, got gjson.Result) *failure {
	return invalid("integer_below_min_value", param,
		"Invalid '%s': integer below minimum value. Expected a value >= %d, but got %d instead.", param, minimum, got.Int())
}

func throttled() *failure {
	return &failure{status: http.StatusTooManyRequests, code: "rate_limit_exceeded", message: "Rate limit reached for requests. Please try again later."}
}

func serverError(status int) *failure {
	return &failure{status: status, message: "The server had an error while processing your request."}
}

// admit makes the checks that come before the body is looked at.
func (x *exchange) admit(method string) *failure {
	switch key := x.api.key(x); {
	case method != x.http.Method:
		return &failure{status: http.StatusNotFound, message: fmt.Sprintf("Invalid URL (%s %s)", x.http.Method, x.http.URL.Path)}
	case x.Key != "" && key == "":
		return &failure{status: http.StatusUnauthorized, message: "You didn't provide an API key."}
	case x.Key != "" && key != x.Key && !x.AnyKey:
		return &failure{status: cmp.Or(x.WrongKeyStatus, http.StatusUnauthorized), code: "invalid_api_key", message: "Incorrect API key provided."}
	case x.QuotaExhausted && method == http.MethodPost:
		return &failure{status: http.StatusTooManyRequests, code: quotaCode, message: "You exceeded your current quota, please check your plan and billing details."}
	case x.chance(x.ThrottleShare):
		return throttled()
	}
	return nil
}

// validate parses the body and makes the checks that all APIs share.
func (x *exchange) validate() *failure {
	if x.json = gjson.ParseBytes(x.raw); !gjson.ValidBytes(x.raw) || !x.json.IsObject() {
		return invalid("", "", "We could not parse the JSON body of your request.")
	}
	x.model = cmp.Or(x.model, x.json.Get("model").Str)
	x.stream = x.stream || x.json.Get("stream").Bool()
	if f := cmp.Or(x.refuseFields(), x.api.parse(x)); f != nil {
		return f
	}
	switch {
	case x.model == "":
		return invalid("", "", "you must provide a model parameter")
	case len(x.Models) > 0 && !slices.Contains(x.Models, x.model):
		return &failure{status: http.StatusNotFound, code: "model_not_found", message: fmt.Sprintf("The model `%s` does not exist or you do not have access to it.", x.model)}
	case len(x.turns) == 0:
		return invalid("missing_required_parameter", "messages", "At least one message is required.")
	case x.hasStrayResult():
		return invalid("", "messages", "A tool result must follow a message with a tool call.")
	case x.top < 0 || x.top > maxTopLogprobs:
		return invalid("integer_above_max_value", "top_logprobs", "Invalid 'top_logprobs': expected a value from 0 to %d.", maxTopLogprobs)
	case x.temperature.Num < 0 || x.temperature.Num > 2:
		return invalid("invalid_value", "temperature", "Invalid 'temperature': expected a value from 0 to 2.")
	}
	return nil
}

func (x *exchange) refuseFields() *failure {
	if !x.Strict && len(x.RefuseFields) == 0 {
		return nil
	}
	known := strings.Fields(x.api.fields())
	if end := strings.IndexAny(string(x.Thinking), ".="); end > 0 {
		known = append(known, string(x.Thinking[:end]))
	}
	if x.Reasoning {
		known = append(known, "reasoning_effort")
	}
	for name := range x.json.Keys() {
		if slices.Contains(x.RefuseFields, name.Str) || x.Strict && !slices.Contains(known, name.Str) {
			return invalid("", "", "Unrecognized request argument supplied: %s", name.Str)
		}
	}
	return nil
}

// refuseSampling holds what both of OpenAI's APIs refuse.
func (x *exchange) refuseSampling(effortParam string) *failure {
	efforts := x.Efforts
	if len(efforts) == 0 {
		efforts = []string{"minimal", "low", "medium", "high"}
	}
	restricted := x.Reasoning && x.effort != "none"
	switch {
	case x.Reasoning && x.effort != "" && !slices.Contains(efforts, x.effort):
		return invalid("unsupported_value", effortParam, "Unsupported value: '%s' does not support '%s' with this model. Supported values are: '%s'.",
			effortParam, x.effort, strings.Join(efforts, "', '"))
	case restricted && x.refusesTemperature():
		return invalid("unsupported_value", "temperature",
			"Unsupported value: 'temperature' does not support %s with this model. Only the default (1) value is supported.", x.temperature.Raw)
	case x.logprobs && x.Logprobs == LogprobsForbidden:
		return &failure{status: http.StatusForbidden, message: "You are not allowed to request logprobs from this model"}
	case x.logprobs && (restricted || x.Logprobs == LogprobsRefused):
		return unsupported("logprobs", "")
	}
	return nil
}
