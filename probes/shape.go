package probes

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// HeaderPath starts the shape path of a header's name.
const HeaderPath = "header:"

// mostPaths bounds what a reply with generated keys can add to a lock.
const mostPaths = 150

// transportHeaders come and go with the connection and the size of the body.
var transportHeaders = []string{"connection", "content-encoding", "content-length", "keep-alive", "transfer-encoding", "set-cookie", "vary"}

// shape lists the paths and types of a reply, and never a value.
func (c *Client) shape(body gjson.Result, header http.Header) map[string]string {
	shape := map[string]string{}
	var walk func(path string, value gjson.Result)
	walk = func(path string, value gjson.Result) {
		if path != "" {
			shape[c.redactor.Name(path, longestValue)] = jsonType(value)
		}
		if value.Type != gjson.JSON {
			return
		}
		value.ForEach(func(key, inner gjson.Result) bool {
			if value.IsArray() {
				walk(path+"[]", inner)
			} else {
				walk(strings.TrimPrefix(path+"."+key.String(), "."), inner)
			}
			return len(shape) < mostPaths
		})
	}
	walk("", body)
	for name := range header {
		if name = strings.ToLower(name); !slices.Contains(transportHeaders, name) && len(shape) < 2*mostPaths {
			shape[HeaderPath+c.redactor.Name(name, longestValue)] = "header"
		}
	}
	return shape
}

func jsonType(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	default:
		return strings.ToLower(value.Type.String())
	}
}
