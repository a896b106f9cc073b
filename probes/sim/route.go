package sim

import (
	"cmp"
	"net/http"
	"strings"
)

func (x *exchange) route() *Backend {
	draw := x.random.Float64()
	switch value := x.http.Header.Get(x.BindHeader); {
	case value != "":
		draw = uniform(mixText(x.Seed, value))
	case x.BindConnection:
		draw = uniform(mix(mixText(x.Seed, "connection"), x.connection))
	case x.BindPrompt:
		draw = uniform(mixText(x.Seed, strings.Join(x.texts(), "\x00")))
	}
	for i, route := range x.Others {
		if !x.meets(route.When) {
			continue
		}
		if route.When != "" {
			route.Share = cmp.Or(route.Share, 1)
		}
		if draw -= route.Share; draw < 0 {
			return &x.Others[i].Backend
		}
	}
	return &x.Backend
}

// refuseAtBackend returns the error that the backend itself gives, after the gateway has accepted the request.
func (x *exchange) refuseAtBackend() *failure {
	switch b := x.backend; {
	case x.hit(RefuseInput):
		return invalid("context_length_exceeded", "messages",
			"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", x.faults[RefuseInput].Over, x.sentTokens)
	case x.hit(RefuseTools) && len(x.tools) > 0:
		return unsupported("tools", "")
	case !x.logprobs || b.LogprobsStatus == 0:
		return nil
	case b.LogprobsStatus == http.StatusBadRequest:
		return unsupported("logprobs", "")
	case b.LogprobsStatus == http.StatusTooManyRequests:
		return throttled()
	default:
		return serverError(b.LogprobsStatus)
	}
}
