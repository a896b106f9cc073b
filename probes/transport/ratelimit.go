package transport

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// allowance is what a reply's headers say about one limit.
type allowance struct {
	// limit is zero, and remaining negative, where the headers do not give it.
	limit, remaining float64
	// window is the time that limit is for, and reset how soon there is more. Zero is unknown.
	window, reset time.Duration
}

// perMinute is the limit as a rate, or zero if it is for a longer time, such as Groq's for a day.
func (a allowance) perMinute() float64 {
	if a.window <= 0 || max(a.window, a.reset) > limitWindow {
		return 0
	}
	return a.limit / a.window.Minutes()
}

// allowances reads the limits on requests and on tokens, in the forms of OpenAI (which
// Azure and Groq share), Anthropic, Mistral, and each draft of the IETF.
func allowances(header http.Header, now time.Time) (requests, tokens allowance) {
	read := func(window time.Duration, forms ...string) allowance {
		for _, form := range forms {
			field := func(name string) string { return header.Get(fmt.Sprintf(form, name)) }
			if field("limit")+field("remaining") != "" {
				return allowance{number(field("limit"), 0), number(field("remaining"), -1), window, untilReset(field("reset"), now)}
			}
		}
		return allowance{remaining: -1}
	}
	tokens = read(time.Minute, "x-ratelimit-%s-tokens", "anthropic-ratelimit-tokens-%s")
	requests = read(time.Minute, "x-ratelimit-%s-requests", "anthropic-ratelimit-requests-%s", "x-ratelimit-%s-req-minute")
	if requests.window != 0 {
		requests.window = cmp.Or(untilReset(header.Get("x-ratelimit-renewalperiod-requests"), now), requests.window)
		return requests, tokens
	}
	requests = read(0, "ratelimit-%s", "x-ratelimit-%s")
	// Of several policies, the first is taken.
	policy, _, _ := strings.Cut(cmp.Or(header.Get("RateLimit-Policy"), header.Get("RateLimit-Limit")), ",")
	requests.limit = cmp.Or(requests.limit, number(policy, 0))
	for _, parameter := range slices.Backward(limitParameter().FindAllStringSubmatch(policy+";"+header.Get("RateLimit"), -1)) {
		switch value := parameter[2]; parameter[1] {
		case "q", "limit":
			requests.limit = number(value, 0)
		case "r", "remaining":
			requests.remaining = number(value, -1)
		case "w":
			requests.window = untilReset(value, now)
		default:
			requests.reset = untilReset(value, now)
		}
	}
	return requests, tokens
}

var limitParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(q|w|r|t|limit|remaining|reset)=(\d+)`)
})

// number reads the first item of a header, or returns otherwise.
func number(text string, otherwise float64) float64 {
	if end := strings.IndexAny(text, ",;"); end >= 0 {
		text = text[:end]
	}
	value, err := strconv.ParseUint(strings.TrimSpace(text), 10, 63)
	if err != nil {
		return otherwise
	}
	return float64(value)
}

// untilReset reads a duration, seconds, a date, or Unix time in seconds or milliseconds.
func untilReset(text string, now time.Time) time.Duration {
	// No delay is as long as Unix time has been since 2001.
	const unixSeconds, unixMilliseconds = 1e9, 1e12
	date, err := time.Parse(time.RFC3339, text)
	switch value := number(text, 0); {
	case value >= unixMilliseconds:
		date = time.UnixMilli(int64(value))
	case value >= unixSeconds:
		date = time.Unix(int64(value), 0)
	case err != nil:
		withUnit, _ := time.ParseDuration(text)
		seconds, _ := time.ParseDuration(text + "s")
		return max(cmp.Or(withUnit, seconds), 0)
	}
	return max(date.Sub(now), 0)
}
