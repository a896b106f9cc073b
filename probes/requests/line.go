package requests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const (
	// MostOutput bounds each reply, thinking included, whatever the line allows.
	MostOutput = 2048
	// openingRunes is about two tokens. Honest noise parts replies ever more often after that.
	openingRunes = 6
	// A reply this short is a label, which an application compares as a whole.
	labelWords, labelBytes = 3, 36
	// mostDepth is far above any real schema, and keeps the walks over a line short.
	mostDepth = 64
)

func (f form) read(line []byte, number int) (Request, error) {
	if !utf8.Valid(line) {
		return Request{}, errors.New("it is not UTF-8: save the file as UTF-8, or as UTF-16 with a byte order mark")
	}
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(line, new(json.RawMessage))); bad {
		return Request{}, fmt.Errorf("it is not JSON, at byte %d: write each request whole on one line, as `jq -c` does", syntax.Offset)
	}
	whole := gjson.ParseBytes(line)
	if !whole.IsObject() {
		return Request{}, errors.New("it is not a JSON object: write one request on each line, as `jq -c '.[]'` does for a list")
	}
	if tooDeep(whole, mostDepth) {
		return Request{}, fmt.Errorf("its values are nested more than %d deep", mostDepth)
	}
	body := whole
	// These are the batch lines of OpenAI, Anthropic and Gemini.
	if inner := firstOf(whole, "body", "params", "request"); inner.IsObject() && !whole.Get(f.conversation).Exists() {
		body = inner
		if url, _, _ := strings.Cut(whole.Get("url").Str, "?"); url != "" && !strings.HasSuffix(strings.TrimRight(url, "/"), f.url) {
			return Request{}, fmt.Errorf("its url is not that of the target's API, %s", f.api)
		}
	}
	if err := f.refuse(body); err != nil {
		return Request{}, err
	}
	name := fmt.Sprint("line ", number)
	if id := firstOf(whole, "custom_id", "key").String(); id != "" && (body.Raw != whole.Raw || whole.Get("custom_id").Exists()) {
		name = fmt.Sprintf("%.64q", id)
	}
	probe, canonical, err := f.probe(body)
	return Request{ID: families.ID(families.LongHash(canonical)).As(families.OwnRequest), Name: name, probe: probe}, err
}

func tooDeep(value gjson.Result, left int) bool {
	if value.Type == gjson.JSON {
		for _, inner := range value.ForEach {
			if left == 0 || tooDeep(inner, left-1) {
				return true
			}
		}
	}
	return false
}

// probe also returns the request in a form that is the same however its line was spaced and escaped.
func (f form) probe(body gjson.Result) (probe families.Probe, canonical string, err error) {
	fields := map[string]any{}
	limit := firstOf(body, capFields...)
	for name, value := range body.ForEach {
		switch {
		case name.Str == "custom_id" || slices.Contains(strippedFields, name.Str):
		case f.api == apis.Gemini && (name.Str == "generationConfig" || name.Str == "generation_config"):
			limit = firstOf(value, capFields...)
			config := members(value)
			maps.DeleteFunc(config, func(name string, _ any) bool { return slices.Contains(strippedFields, name) })
			fields["generationConfig"] = config
		case value.IsObject():
			fields[name.Str] = members(value)
		default:
			fields[name.Str] = json.RawMessage(value.Raw)
		}
	}
	encoded, err := json.Marshal(fields)
	sent := gjson.ParseBytes(encoded)
	probe = families.Probe{MayFail: true, Private: true, Grade: f.grader(sent), Prompt: apis.Prompt{
		Own: &apis.OwnBody{Fields: fields}, Effort: apis.AsConfigured, Cap: MostOutput, Stream: body.Get("stream").Bool(),
	}}
	if limit.Num >= 1 {
		probe.Cap = int(min(limit.Num, MostOutput))
	}
	var text strings.Builder
	fmt.Fprintln(&text, probe.Cap, probe.Stream)
	for name, value := range sent.ForEach {
		// A message means the same in any order of its fields, which a schema does not.
		if name.Str == f.conversation {
			value = value.Get(`@pretty:{"sortKeys":true,"indent":""}`)
		}
		fmt.Fprintf(&text, "%q:", name.Str)
		probe.Own.Bytes += spell(&text, value)
	}
	// The salt keeps a short answer from being guessed by someone who has only the lock.
	salt := string(families.LongHash("salt" + text.String()))
	probe.Answer = func(answer string) []families.Hash {
		answer = apis.Reply{Text: answer}.Answer()
		if len(strings.Fields(answer)) > labelWords || len(answer) > labelBytes {
			answer = fmt.Sprintf("%.*s", openingRunes, answer)
		}
		return []families.Hash{families.ShortHash(salt + answer)}
	}
	return probe, text.String(), err
}

// members opens one level of an object, so that the target's fields can be merged in. Deeper
// ones stay as they were written, since the order of a schema's properties steers the reply.
func members(object gjson.Result) map[string]any {
	fields := map[string]any{}
	for name, value := range object.ForEach {
		if value.Type == gjson.Number {
			fields[name.Str] = json.Number(value.Raw)
		} else if object.IsObject() {
			fields[name.Str] = json.RawMessage(value.Raw)
		}
	}
	return fields
}

// spell writes a value out in order, and returns about how many bytes of it a model reads.
func spell(text *strings.Builder, value gjson.Result) (bytes int) {
	if value.Type != gjson.JSON {
		fmt.Fprintf(text, "%#v,", value.Value())
		// A long string without a space is an encoded file, which costs about as much as this much text.
		const fileBytes = 6000
		if len(value.Str) > fileBytes && !strings.Contains(value.Str, " ") && utf8.RuneCountInString(value.Str) == len(value.Str) {
			return fileBytes
		}
		return cmp.Or(len(value.Str), len(value.Raw))
	}
	text.WriteByte(value.Raw[0])
	for name, inner := range value.ForEach {
		fmt.Fprintf(text, "%q:", name.Str)
		bytes += len(name.Str) + spell(text, inner)
	}
	text.WriteByte(';')
	return bytes
}
