package apis

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"driftgate/probes/transport"
)

// Embeddings is the API of every embedding endpoint. Its URL says which wire format it speaks.
const Embeddings API = "embeddings"

// embeddingFormat is a wire format for embeddings.
type embeddingFormat int

const (
	// openAIEmbeddings is also Voyage's.
	openAIEmbeddings embeddingFormat = iota
	geminiEmbeddings
	vertexEmbeddings
	cohereEmbeddings
)

// embeddingFormatOf goes by the end of a whole URL, which gateways keep, and else by the maker's host.
func embeddingFormatOf(base url.URL) embeddingFormat {
	for _, format := range []embeddingFormat{openAIEmbeddings, geminiEmbeddings, vertexEmbeddings, cohereEmbeddings} {
		if regexp.MustCompile(format.adapter().suffix).MatchString(base.Path) {
			return format
		}
	}
	switch host := transport.HostName(&base); {
	case strings.Contains(base.Path, "/openai"), strings.Contains(base.Path, "/compatibility"), strings.Contains(base.Path, "/endpoints/"):
		return openAIEmbeddings
	case vertexPath().MatchString(base.Path):
		return vertexEmbeddings
	case host == "generativelanguage.googleapis.com", strings.HasSuffix(base.Path, "/v1beta"):
		return geminiEmbeddings
	case host == "api.cohere.com", host == "api.cohere.ai":
		return cohereEmbeddings
	default:
		return openAIEmbeddings
	}
}

var nativeEmbeddingPath = regexp.MustCompile(`(^/embed|/api/embed(dings)?|/embedding)$`)

// trimEmbeddingPath leaves the base of a URL for embeddings, and reports whether it was a whole one.
func (a Adapter) trimEmbeddingPath(base *url.URL) (complete bool, err error) {
	if nativeEmbeddingPath.MatchString(base.Path) {
		return false, errors.New("the base URL ends like an engine's own API for embeddings: end it in /v1 instead")
	}
	if strings.HasSuffix(base.Path, ":embedContent") && strings.Contains(base.Path, "/publishers/") {
		return false, errors.New("on Vertex AI, embedContent takes one text at a time, and driftgate sends batches: use a model that has :predict")
	}
	suffix := regexp.MustCompile(a.suffix).FindString(base.Path)
	base.Path = strings.TrimSuffix(base.Path, suffix)
	return suffix != "", nil
}

func (f embeddingFormat) adapter() Adapter {
	a := Adapter{api: Embeddings, version: "/v1", authorize: bearer, listing: openAIListing()}
	fixed := func(path string) func(string, bool) string { return func(string, bool) string { return path } }
	method := func(name string) func(string, bool) string {
		return func(model string, _ bool) string { return "/models/" + url.PathEscape(path.Base(model)) + name }
	}
	switch f {
	case openAIEmbeddings:
		a.suffix, a.path, a.decode = `/embeddings$`, fixed("/embeddings"), decodeOpenAIEmbeddings
		a.embed = func(model string, texts []string, extra object) object {
			return merged(object{"model": model, "input": texts}, extra)
		}
	case geminiEmbeddings:
		gemini := geminiAdapter()
		a.version, a.authorize, a.listing = gemini.version, gemini.authorize, gemini.listing
		a.suffix, a.path = `/models/[^/]+:(embedContent|batchEmbedContents)$`, method(":batchEmbedContents")
		a.embed = func(model string, texts []string, extra object) object {
			var requests []object
			for _, text := range texts {
				// The task type and the dimensions belong to each text.
				requests = append(requests, merged(object{"model": "models/" + path.Base(model), "content": object{"parts": []object{{"text": text}}}}, extra))
			}
			return object{"requests": requests}
		}
		a.decode = func(body gjson.Result) Reply {
			return embedded(body.Get("embeddings"), "values", tokens(body, "usageMetadata.promptTokenCount"))
		}
	case vertexEmbeddings:
		a.publisher, a.authorize = "google", geminiOnVertex(geminiAdapter()).authorize
		a.suffix, a.path = `/models/[^/]+:predict$`, method(":predict")
		a.embed = func(_ string, texts []string, extra object) object {
			var instances []object
			for _, text := range texts {
				instances = append(instances, object{"content": text})
			}
			return merged(object{"instances": instances}, extra)
		}
		a.decode = func(body gjson.Result) Reply {
			billed := 0
			for _, prediction := range body.Get("predictions").Array() {
				billed += tokens(prediction, "embeddings.statistics.token_count")
			}
			return embedded(body.Get("predictions"), "embeddings.values", billed)
		}
	case cohereEmbeddings:
		a.version, a.listing = "/v2", Listing{instead: "Cohere's /v1/models"}
		a.suffix, a.path = `/embed$`, fixed("/embed")
		a.embed = func(model string, texts []string, extra object) object {
			return merged(object{"model": model, "texts": texts, "input_type": "search_document", "embedding_types": []string{"float"}}, extra)
		}
		a.decode = decodeCohereEmbeddings
	}
	return a
}

func merged(body, extra object) object {
	merge(body, extra)
	return body
}

func decodeOpenAIEmbeddings(body gjson.Result) Reply {
	reply := embedded(body.Get("data"), "embedding", cmp.Or(tokens(body, "usage.prompt_tokens"), tokens(body, "usage.total_tokens")))
	reply.Label = body.Get("model").String()
	if reply.Usage != nil {
		reply.Usage.Total = tokens(body, "usage.total_tokens")
	}
	// Some servers leave out an index of zero, and some number nothing.
	entries := body.Get("data").Array()
	if reply.ended && slices.ContainsFunc(entries, func(entry gjson.Result) bool { return entry.Get("index").Int() != 0 }) {
		ordered := make([][]float64, len(entries))
		for i, entry := range entries {
			if index := entry.Get("index").Int(); index >= 0 && index < int64(len(ordered)) {
				ordered[index] = reply.Vectors[i]
			}
		}
		reply.Vectors = ordered
	}
	return reply
}

func decodeCohereEmbeddings(body gjson.Result) Reply {
	vectors := body.Get("embeddings")
	for _, kind := range []string{"float", "base64", "int8", "uint8"} {
		if typed := vectors.Get(kind); typed.IsArray() {
			vectors = typed
			break
		}
	}
	return embedded(vectors, "@this", tokens(body, "meta.billed_units.input_tokens"))
}

// embedded reads the vector at path in each entry.
func embedded(entries gjson.Result, path string, billed int) Reply {
	reply := Reply{ended: entries.IsArray()}
	for _, entry := range entries.Array() {
		reply.Vectors = append(reply.Vectors, readVector(entry.Get(path)))
	}
	if billed != 0 {
		reply.Usage = &Usage{Input: billed}
	}
	return reply
}

// readVector takes numbers or base64. It returns nil for anything else.
func readVector(value gjson.Result) []float64 {
	if value.Type == gjson.String {
		raw, err := base64.StdEncoding.DecodeString(value.Str)
		if err != nil {
			return nil
		}
		return unpack(raw)
	}
	var vector []float64
	for _, component := range value.Array() {
		if component.Type != gjson.Number {
			return nil
		}
		vector = append(vector, component.Num)
	}
	return vector
}

// unpack reads little-endian 32-bit floats, or the signed bytes that Perplexity sends with nothing
// to mark them. Read as floats, a good part of those would be astronomical, which no embedding is.
func unpack(raw []byte) []float64 {
	const floatBytes, astronomical = 4, 1e9
	var floats, signed []float64
	for i, b := range raw {
		if signed = append(signed, float64(int8(b))); i%floatBytes == floatBytes-1 {
			floats = append(floats, float64(math.Float32frombits(binary.LittleEndian.Uint32(raw[i+1-floatBytes:]))))
		}
	}
	if len(raw)%floatBytes != 0 || slices.ContainsFunc(floats, func(f float64) bool { return math.Abs(f) > astronomical && !math.IsInf(f, 0) }) {
		return signed
	}
	return floats
}
