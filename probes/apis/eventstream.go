package apis

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"

	"driftgate/probes/transport"
)

// awsEvents yields each message of a binary event stream as {"TYPE": PAYLOAD}, and an exception as an error object.
func awsEvents(body io.Reader) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		reader, decoder := bufio.NewReader(body), eventstream.NewDecoder()
		for {
			// The decoder reports a message that is cut short as a plain end too.
			if _, err := reader.Peek(1); errors.Is(err, io.EOF) {
				return
			} else if err != nil {
				yield("", err)
				return
			}
			message, err := decoder.Decode(reader, nil)
			if !yield(awsEvent(message), err) || err != nil {
				return
			}
		}
	}
}

func awsEvent(message eventstream.Message) string {
	header := func(name string) string {
		if value := message.Headers.Get(name); value != nil {
			return value.String()
		}
		return ""
	}
	if kind := cmp.Or(header(":exception-type"), header(":error-code")); kind != "" {
		text := cmp.Or(gjson.GetBytes(message.Payload, "message").Str, header(":error-message"), kind)
		event, _ := json.Marshal(object{"error": object{"code": transport.AWSStatus(kind), "message": text}})
		return string(event)
	}
	name, _ := json.Marshal(header(":event-type"))
	return fmt.Sprintf("{%s:%s}", name, cmp.Or(string(message.Payload), "{}"))
}
