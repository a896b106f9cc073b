package probes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

// Limits on one reply. Honest replies to probes are a hundredth of them.
const (
	maxReplyBytes = 2 << 20
	maxNesting    = 32
)

// parseJSON checks a body before gjson reads it, because gjson guesses at broken input.
func parseJSON(raw []byte) (gjson.Result, error) {
	raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff")))
	switch {
	case bytes.HasPrefix(raw, []byte("<")):
		return gjson.Result{}, errors.New("the reply is an HTML page, not JSON")
	case !utf8.Valid(raw):
		return gjson.Result{}, errors.New("the reply is not valid UTF-8")
	case nesting(raw) > maxNesting:
		return gjson.Result{}, fmt.Errorf("the reply nests deeper than %d levels", maxNesting)
	case !gjson.ValidBytes(raw):
		return gjson.Result{}, errors.New("the reply is not valid JSON")
	}
	return gjson.ParseBytes(raw), nil
}

// nesting measures depth without recursion, so that a hostile body cannot grow the stack.
func nesting(raw []byte) int {
	depth, deepest, quoted := 0, 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
			deepest = max(deepest, depth)
		case c == '}' || c == ']':
			depth--
		}
	}
	return deepest
}

// exchange is everything that one attempt brought back.
type exchange struct {
	reply  Reply
	header http.Header
	body   gjson.Result
	// errorBody is kept to look for leaks.
	errorBody                    []byte
	incidents                    []Incident
	started, firstToken, settled time.Time
}

func readFailure(err error) *setback {
	if excess, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return failed(CauseMalformed, "the reply is larger than %d MiB", excess.Limit>>20)
	}
	return failed(CauseNetwork, "reading the reply: %v", err)
}

// readDocument reads a buffered JSON reply, or the error that came in its place.
func (x *exchange) readDocument(status int, body io.Reader) *setback {
	raw, err := io.ReadAll(body)
	if err != nil {
		return readFailure(err)
	}
	if status != http.StatusOK {
		x.errorBody = raw
		return refusal(status, x.header, raw)
	}
	var problem *setback
	x.body, problem = x.parse(raw)
	return problem
}

// parse reads one JSON document of a 200 reply.
func (x *exchange) parse(raw []byte) (gjson.Result, *setback) {
	document, err := parseJSON(raw)
	if err != nil {
		return document, failed(CauseMalformed, "%v", err)
	}
	if _, isError := errorIn(document); isError {
		x.errorBody, x.incidents = raw, append(x.incidents, ErrorIn200)
		return document, refusal(http.StatusOK, x.header, raw)
	}
	return document, nil
}

func (x *exchange) readBuffered(a adapter, status int, body io.Reader) *setback {
	if problem := x.readDocument(status, body); problem != nil {
		return problem
	}
	if x.reply = a.decode(x.body); !x.reply.ended {
		return failed(CauseMalformed, "the reply is JSON, but not of the %s API", a.api)
	}
	return nil
}

func (x *exchange) readStream(a adapter, body io.Reader) *setback {
	// The blank line closes a last event that the server left open.
	closed := io.MultiReader(body, strings.NewReader("\n\n"))
	events := 0
	for event, err := range sse.Read(closed, &sse.ReadConfig{MaxEventSize: maxReplyBytes}) {
		if err != nil {
			return readFailure(err)
		}
		data := strings.TrimSpace(event.Data)
		if data == "[DONE]" {
			x.reply.ended = x.reply.ended || a.api == OpenAI
			break
		}
		if data == "" {
			continue
		}
		chunk, problem := x.parse([]byte(data))
		if problem != nil {
			if problem.Cause == CauseMalformed {
				x.incidents = append(x.incidents, BadFraming)
			}
			return problem
		}
		events++
		a.fold(&x.reply, chunk)
		if x.firstToken.IsZero() && x.reply.Text != "" {
			x.firstToken = time.Now()
		}
	}
	if events == 0 {
		return failed(CauseMalformed, "the stream has no events")
	}
	if !x.reply.ended {
		x.incidents = append(x.incidents, NoEndMark)
	}
	return nil
}
