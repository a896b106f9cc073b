package transport

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Setback is one failed attempt, with what the retry loop needs to know.
type Setback struct {
	Failure
	// Complaint is the endpoint's unredacted message. It is matched and never stored.
	Complaint  string
	RetryAfter time.Duration
	// Final is set when the endpoint says that a retry is useless.
	Final bool
	// overloaded is set when a server is loading its model or has no slot free.
	overloaded bool
}

// Failed describes a setback that no error reply explains.
func Failed(cause Cause, format string, args ...any) *Setback {
	return &Setback{Failure: Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}}
}

// busyStatuses come from engines that are loading or full, and from Anthropic under load.
var busyStatuses = []int{http.StatusServiceUnavailable, 529}

// pushesBack reports whether the host wants fewer requests.
func (s *Setback) pushesBack() bool { return s.Cause == CauseThrottled || s.overloaded }

var errorPatterns = sync.OnceValue(func() (patterns struct{ quota, badKey, unsupported, upstream *regexp.Regexp }) {
	patterns.quota = regexp.MustCompile(`insufficient_(user_)?quota|credit_balance|credit balance|spend_limit|usage.limit|budget_exceeded|PerDay|Too many tokens per day|` +
		// Plain rate limits also speak of billing and quotas, so those words alone are not enough.
		`(?i:billing.(not.active|hard.limit|disabled)|account.is.not.active|(insufficient|not.enough).(account.)?(balance|credit|funds)|` +
		`balance.(is.)?(insufficient|too.low|not.enough|exhausted)|(out.of|no.remaining|all.available).credits|credits.(are.)?(depleted|exhausted)|` +
		`please.recharge|spending.(limit|cap)|arrearage|in.arrears|exceeded_current_quota|account.{0,40}(suspended|deactivated))|余额不足|欠费`)
	patterns.badKey = regexp.MustCompile(`API_KEY_INVALID|API key not valid|(?i:(incorrect|invalid).api.key)`)
	patterns.unsupported = regexp.MustCompile(`(?i)not support|n.t support|unsupported|not implemented|requires --`)
	patterns.upstream = regexp.MustCompile(`Traceback \(most recent|goroutine \d+ \[|\.(py|go|js|ts|java)"?(:|, line )\d+|` +
		`\b(10\.\d+|192\.168|172\.(1[6-9]|2\d|3[01]))\.\d+\.\d+\b|://[\w.-]+\.(internal|local|svc)\b`)
	return patterns
})

// ErrorIn returns the error object of a body or stream event, in any API's form.
func ErrorIn(body gjson.Result) (gjson.Result, bool) {
	for _, path := range []string{"error", "0.error", "response.error", "choices.0.error"} {
		if found := body.Get(path); found.IsObject() || found.Type == gjson.String && found.Str != "" {
			return found, true
		}
	}
	return body, body.Get("type").String() == "error" || body.Get("object").String() == "error"
}

// Refusal classifies an error reply. A status of 200 means that the error came inside a success.
func Refusal(status int, header http.Header, raw []byte) *Setback {
	s := &Setback{Failure: Failure{Status: status}, Final: header.Get("X-Should-Retry") == "false"}
	var problem gjson.Result
	text := strings.TrimSpace(string(raw))
	switch body, err := ParseJSON(raw); {
	case err == nil:
		problem, _ = ErrorIn(body)
		s.Complaint = cmp.Or(problem.Get("message").String(), problem.Get("Message").String(), problem.Get("detail").String(), problem.Str)
		s.Complaint = strings.TrimSpace(s.Complaint + " " + problem.Get("metadata.raw").String())
		if param := problem.Get("param").String(); !strings.Contains(s.Complaint, param) {
			s.Complaint += " (" + param + ")"
		}
	case strings.HasPrefix(text, "<"):
		s.Complaint = "an HTML page"
	default:
		s.Complaint = text
	}
	s.Message = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, s.Complaint), ": ")
	s.RetryAfter = retryDelay(header, problem)
	if code := problem.Get("code"); status == http.StatusOK && code.Type == gjson.Number {
		status = int(code.Int())
	}
	// AWS has a 400 for a rate limit, and a 424 for a model's own fault.
	if kind := header.Get("X-Amzn-Errortype"); status == http.StatusBadRequest || status == http.StatusFailedDependency {
		status = cmp.Or(AWSStatus(kind), status)
	}
	s.Cause = causeOf(status, text, s.RetryAfter > 0)
	s.overloaded = s.Cause == CauseServer && !s.Unsupported() &&
		(slices.Contains(busyStatuses, status) || problem.Get("type").Str == "overloaded_error")
	if header.Get("X-Should-Retry") == "true" && s.Cause == CauseRefused {
		s.Cause = CauseServer
	}
	return s
}

// AWSStatus returns the usual HTTP status for what an exception of AWS means, or zero.
func AWSStatus(exception string) int {
	name, _, _ := strings.Cut(strings.ToLower(exception), "exception")
	switch name {
	case "throttling", "servicequotaexceeded":
		return http.StatusTooManyRequests
	case "validation":
		return http.StatusBadRequest
	case "serviceunavailable":
		return http.StatusServiceUnavailable
	case "internalserver", "modelerror", "modelstreamerror", "modeltimeout":
		return http.StatusInternalServerError
	default:
		return 0
	}
}

func causeOf(status int, body string, retryLater bool) Cause {
	switch {
	case errorPatterns().quota.MatchString(body), status == http.StatusPaymentRequired && !retryLater:
		return CauseQuota
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status < http.StatusInternalServerError && errorPatterns().badKey.MatchString(body):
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

// Unsupported reports whether the endpoint says that it lacks a feature.
func (s *Setback) Unsupported() bool { return errorPatterns().unsupported.MatchString(s.Complaint) }

// ShowsUpstream reports whether an error body has a stack trace or an internal address.
func ShowsUpstream(body string) bool { return errorPatterns().upstream.MatchString(body) }
