package sim

import (
	"net/http"
	"slices"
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
		draw = uniform(mixText(x.Seed, strings.Join(slices.Concat(x.system, x.turns), "\x00")))
	}
	for i := range x.Others {
		if draw -= x.Others[i].Share; draw < 0 {
			return &x.Others[i].Backend
		}
	}
	return &x.Backend
}

// refuse returns the error that the backend itself gives, after the gateway has accepted the request.
func (b *Backend) refuse(r *request) *failure {
	switch {
	case !r.logprobs || b.LogprobsStatus == 0:
		return nil
	case b.LogprobsStatus == http.StatusBadRequest:
		return unsupported("logprobs", "")
	case b.LogprobsStatus == http.StatusTooManyRequests:
		return throttled()
	default:
		return serverError(b.LogprobsStatus)
	}
}
