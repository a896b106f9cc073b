package probes

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// setback is one failed attempt, with what the retry loop needs to know.
type setback struct {
	Failure
	// complaint is the endpoint's unredacted message. It is matched and never stored.
	complaint  string
	retryAfter time.Duration
	// final is set when the endpoint says that a retry is useless.
	final bool
}

func failed(cause Cause, format string, args ...any) *setback {
	return &setback{Failure: Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}}
}

var errorPatterns = sync.OnceValue(func() (patterns struct{ quota, badKey, unsupported, upstream *regexp.Regexp }) {
	patterns.quota = regexp.MustCompile(`insufficient_(user_)?quota|credit_balance|credit balance|spend_limit|usage.limit|budget_exceeded|PerDay`)
	patterns.badKey = regexp.MustCompile(`API_KEY_INVALID|API key not valid`)
	patterns.unsupported = regexp.MustCompile(`(?i)not support|n.t support|unsupported|not implemented|requires --`)
	patterns.upstream = regexp.MustCompile(`Traceback \(most recent|goroutine \d+ \[|\.(py|go|js|ts|java)"?(:|, line )\d+|` +
		`\b(10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+\b|://[\w.-]+\.(internal|local|svc)\b`)
	return patterns
})

// errorIn returns the error object of a body or stream event, in any API's form.
func errorIn(body gjson.Result) (gjson.Result, bool) {
	for _, path := range []string{"error", "0.error", "response.error", "choices.0.error"} {
		if found := body.Get(path); found.IsObject() || found.Type == gjson.String && found.Str != "" {
			return found, true
		}
	}
	return body, body.Get("type").String() == "error" || body.Get("object").String() == "error"
}

// refusal classifies an error reply. A status of 200 means that the error came inside a success.
func refusal(status int, header http.Header, raw []byte) *setback {
	s := &setback{Failure: Failure{Status: status}, final: header.Get("X-Should-Retry") == "false"}
	var problem gjson.Result
	text := strings.TrimSpace(string(raw))
	switch body, err := parseJSON(raw); {
	case err == nil:
		problem, _ = errorIn(body)
		s.complaint = cmp.Or(problem.Get("message").String(), problem.Get("detail").String(), problem.Str)
		s.complaint = strings.TrimSpace(s.complaint + " " + problem.Get("metadata.raw").String())
		if param := problem.Get("param").String(); !strings.Contains(s.complaint, param) {
			s.complaint += " (" + param + ")"
		}
	case strings.HasPrefix(text, "<"):
		s.complaint = "an HTML page"
	default:
		s.complaint = text
	}
	s.Message = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, s.complaint), ": ")
	s.retryAfter = retryDelay(header, problem)
	if code := problem.Get("code"); status == http.StatusOK && code.Type == gjson.Number {
		status = int(code.Int())
	}
	s.Cause = causeOf(status, text, s.retryAfter > 0)
	if header.Get("X-Should-Retry") == "true" && s.Cause == CauseRefused {
		s.Cause = CauseServer
	}
	return s
}

func causeOf(status int, body string, retryLater bool) Cause {
	switch {
	case errorPatterns().quota.MatchString(body), status == http.StatusPaymentRequired && !retryLater:
		return CauseQuota
	case status == http.StatusUnauthorized, status == http.StatusForbidden, errorPatterns().badKey.MatchString(body):
		return CauseAuth
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return CauseThrottled
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status/100 == 3:
		return CauseNotFound
	case status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusConflict:
		return CauseRefused
	default:
		return CauseServer
	}
}

// retryDelay reads how long the endpoint wants to be left alone, or zero.
func retryDelay(header http.Header, problem gjson.Result) time.Duration {
	after := header.Get("Retry-After")
	for _, text := range []string{
		header.Get("Retry-After-Ms") + "ms", after + "s", problem.Get("details.#(retryDelay).retryDelay").String(),
	} {
		if delay, err := time.ParseDuration(text); err == nil {
			return max(delay, time.Millisecond)
		}
	}
	if date, err := http.ParseTime(after); err == nil {
		return max(time.Until(date), time.Millisecond)
	}
	return 0
}
