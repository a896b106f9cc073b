package sim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

type object = map[string]any

// response is a reply as bytes: one frame for a JSON body, or one for each event.
type response struct {
	status  int
	stream  bool
	limited bool // a 429 that is worth retrying
	frames  [][]byte
}

func (x *exchange) render() response {
	if !x.stream {
		body := x.api.body(x)
		if x.ErrorIn200 {
			body = x.errorBody(serverError(http.StatusBadGateway))
		}
		frame := encode(x.reshape(body))
		if x.KeepAlive {
			frame = append([]byte("\n\n\n"), frame...)
		}
		return response{status: http.StatusOK, frames: [][]byte{frame}}
	}
	events := x.api.events(x)
	if x.ErrorIn200 {
		broken := x.errorBody(serverError(http.StatusBadGateway))
		if x.api == (responsesAPI{}) {
			broken["type"] = "error"
		}
		events = append(events[:1], broken)
	}
	reply := response{status: http.StatusOK, stream: true}
	for _, event := range events {
		if bedrock, ok := x.api.(bedrockAPI); ok {
			reply.frames = append(reply.frames, bedrock.frame(x.reshape(event)))
			continue
		}
		var frame []byte
		if x.KeepAlive {
			frame = append(frame, "\n: keep-alive\n\n"...)
		}
		if name, ok := event["type"]; ok {
			frame = fmt.Appendf(frame, "event: %s\n", name)
		}
		reply.frames = append(reply.frames, fmt.Appendf(frame, "data: %s\n\n", encode(x.reshape(event))))
	}
	if x.api == (chatAPI{}) && !x.NoEndMark {
		reply.frames = append(reply.frames, []byte("data: [DONE]\n\n"))
	}
	return reply
}

func (x *exchange) fail(f *failure) response {
	body := x.errorBody(f)
	return response{
		status:  f.status,
		limited: f.status == http.StatusTooManyRequests && f.code != quotaCode,
		frames:  [][]byte{encode(body)},
	}
}

func (x *exchange) errorBody(f *failure) object {
	if x.ErrorsEchoKey {
		f.message += " Received API key: " + x.api.key(x)
	}
	if x.ErrorsLeakUpstream {
		f.message += " Upstream http://10.0.3.17:8000/v1 (api_key=sk-simulated0upstream0key0123456789) said:\n" +
			"Traceback (most recent call last):\n  File \"/app/proxy/router.py\", line 214, in forward"
	}
	return x.api.failure(x, f)
}

// reshape adds, removes and retypes fields as configured.
func (x *exchange) reshape(body object) object {
	for path, value := range x.AddFields {
		if parent, name := parentOf(body, path); parent != nil {
			parent[name] = json.RawMessage(encode(value)) // Encoded, so that no later edit reaches the Config.
		}
	}
	for _, path := range x.RemoveFields {
		parent, name := parentOf(body, path)
		delete(parent, name)
	}
	for _, path := range x.RetypeFields {
		parent, name := parentOf(body, path)
		if text, ok := parent[name].(string); ok {
			parent[name] = []string{text}
		} else if value, ok := parent[name]; ok {
			parent[name] = string(encode(value))
		}
	}
	return body
}

// parentOf returns the object that holds a dotted path's last step, or nil.
func parentOf(node any, path string) (parent object, name string) {
	step, rest, deeper := strings.Cut(path, ".")
	switch node := node.(type) {
	case object:
		if !deeper {
			return node, step
		}
		return parentOf(node[step], rest)
	case []object:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node) {
			return parentOf(node[i], rest)
		}
	}
	return nil, ""
}

// encode panics on what JSON cannot hold, which only a mistaken Config can supply.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// nullable writes an empty string as null.
func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}
