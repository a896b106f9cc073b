package apis

import (
	"io"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"driftgate/probes/transport"
)

// MaxReplyBytes bounds one reply. Honest replies to probes are a hundredth of it.
const MaxReplyBytes = 2 << 20

// Exchange is everything that one attempt brought back.
type Exchange struct {
	Reply  Reply
	Header http.Header
	// Body is a buffered reply's document.
	Body gjson.Result
	// ErrorBody is kept to look for leaks.
	ErrorBody  []byte
	Incidents  []Incident
	FirstToken time.Time
	// Enough, if set before reading, is how many bytes of output close a stream. The reply then has no usage.
	Enough int
}

// Read decodes the response to a request, which may have asked for a stream.
func (x *Exchange) Read(a Adapter, stream bool, response *http.Response) *transport.Setback {
	x.Header = response.Header
	var problem *transport.Setback
	switch stream = stream && response.StatusCode == http.StatusOK; {
	case stream && !strings.Contains(x.Header.Get("Content-Type"), "json"):
		problem = x.readStream(a, response.Body)
	case stream:
		x.Incidents = append(x.Incidents, BadFraming)
		fallthrough
	default:
		problem = x.readBuffered(a, response)
	}
	if problem == nil && x.Reply.aborted {
		// Its text is cut short by load, and would pass for another model's.
		return transport.Failed(transport.CauseServer, "the server gave up partway through the reply")
	}
	return problem
}

// ReadDocument reads a buffered JSON reply, or the error that came in its place.
func (x *Exchange) ReadDocument(response *http.Response) *transport.Setback {
	x.Header = response.Header
	raw, err := io.ReadAll(response.Body)
	if err != nil {
		return transport.ReadFailure(err)
	}
	if response.StatusCode != http.StatusOK {
		x.ErrorBody = raw
		return transport.Refusal(response.StatusCode, x.Header, raw)
	}
	var problem *transport.Setback
	x.Body, problem = x.parse(raw)
	return problem
}

func (x *Exchange) readBuffered(a Adapter, response *http.Response) *transport.Setback {
	if problem := x.ReadDocument(response); problem != nil {
		return problem
	}
	if x.Reply = a.decode(x.Body); !x.Reply.ended {
		return transport.Failed(transport.CauseMalformed, "the reply is JSON, but not of the %s API", a.api)
	}
	return nil
}

// serverSentEvents yields the data of each event.
func serverSentEvents(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		// The blank line closes a last event that the server left open.
		closed := io.MultiReader(body, strings.NewReader("\n\n"))
		for event, err := range sse.Read(closed, &sse.ReadConfig{MaxEventSize: MaxReplyBytes}) {
			if !yield(strings.TrimSpace(event.Data), err) {
				return
			}
		}
	}
}

// parse reads one JSON document of a 200 reply.
func (x *Exchange) parse(raw []byte) (gjson.Result, *transport.Setback) {
	document, err := transport.ParseJSON(raw)
	if err != nil {
		return document, transport.Failed(transport.CauseMalformed, "%v", err)
	}
	if _, isError := transport.ErrorIn(document); isError {
		x.ErrorBody, x.Incidents = raw, append(x.Incidents, ErrorIn200)
		return document, transport.Refusal(http.StatusOK, x.Header, raw)
	}
	return document, nil
}

func (x *Exchange) readStream(a Adapter, body io.Reader) *transport.Setback {
	events := 0
	for data, err := range a.frames(body) {
		if err != nil {
			return transport.ReadFailure(err)
		}
		if data == "[DONE]" {
			x.Reply.ended = x.Reply.ended || a.api == OpenAI
			break
		}
		if data == "" {
			continue
		}
		chunk, problem := x.parse([]byte(data))
		if problem != nil {
			if problem.Cause == transport.CauseMalformed {
				x.Incidents = append(x.Incidents, BadFraming)
			}
			return problem
		}
		events++
		a.fold(&x.Reply, chunk)
		if x.FirstToken.IsZero() && x.Reply.Text != "" {
			x.FirstToken = time.Now()
		}
		if x.Enough > 0 && len(x.Reply.Text)+len(x.Reply.Reasoning) > x.Enough {
			x.Reply.Finish, x.Reply.Usage = FinishLength, nil
			return nil
		}
	}
	if events == 0 {
		return transport.Failed(transport.CauseMalformed, "the stream has no events")
	}
	if !x.Reply.ended {
		x.Incidents = append(x.Incidents, NoEndMark)
	}
	return nil
}
