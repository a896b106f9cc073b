package probes

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"driftgate/probes/apis"
	"driftgate/probes/cloud"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

// requestIDHeaders hold the id by which an operator finds a request in its logs. Those of
// gateways come first, as the operator nearest to the user is the one who will be asked.
var requestIDHeaders = []string{
	"x-oneapi-request-id", "x-litellm-call-id", "x-portkey-trace-id", "helicone-id", "cf-aig-log-id", "x-generation-id",
	"x-request-id", "request-id", "x-amzn-requestid", "apim-request-id", "x-goog-request-id", "x-correlation-id", "cf-ray",
}

func (c *Client) requestID(header http.Header) string {
	for _, name := range requestIDHeaders {
		if value := header.Get(name); value != "" {
			return c.message(value, longestValue)
		}
	}
	return ""
}

// longestTranscript bounds the reply that a transcript keeps, in bytes. A long stream is about half of it.
const longestTranscript = 256 << 10

// Transcript is a probe's last attempt in full, without its secrets. Only [Client.KeepText] makes them.
type Transcript struct {
	URL     Phrase
	Headers map[string]Phrase
	// Signed is the cloud whose credentials were added, if any.
	Signed cloud.Cloud
	Body   string
	// Altered is set when something that may be a secret was taken out of Body.
	Altered bool

	// Status is zero if no reply came.
	Status       int
	ReplyHeaders map[string]string
	Reply        string
	// Text is what the model wrote, and Tokens spells the first token's candidates.
	Text   string
	Tokens map[Hash]string
}

// Phrase is text in which variables stand for secrets.
type Phrase []Piece

// Piece is text, or else the name of a variable.
type Piece struct{ Text, Variable string }

// KeyVariable stands for the target's key in a [Transcript].
const KeyVariable = "API_KEY"

// KeepText gives each observation from now on a [Transcript]. Call it before collecting.
func (c *Client) KeepText() {
	var secrets transport.Secrets
	for _, part := range c.pathSecrets() {
		secrets.AddKey(part)
	}
	c.pathRedactor = transport.NewRedactor(secrets, c.endpoint.Model)
}

// message cleans an endpoint's text. Evidence is sent to others, so for it the URL's path counts as secret too.
// Labels and routes are spared that, or asking for evidence could change a decision.
func (c *Client) message(text string, limit int) string {
	if c.pathRedactor != nil {
		text = c.pathRedactor.Message(text, 2*len(text))
	}
	return c.redactor.Message(text, limit)
}

// pathSecrets lists the parts of the base URL's path that do not read as words, such as an account's id.
func (c *Client) pathSecrets() []string {
	base := c.address.Base()
	// A model's name can be in the path, and is no secret.
	return slices.DeleteFunc(strings.Split(base.EscapedPath(), "/"), func(part string) bool {
		return !transport.LooksSecret("", part) || apiVersion.MatchString(part) || strings.Contains(c.endpoint.Model, part)
	})
}

var (
	apiVersion    = regexp.MustCompile(`^v\d+[a-z]*\d?$`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]`)
)

// bodySecrets lists the extra body fields that may be credentials, as some gateways take one there.
// Under a plain name only a long value counts: "DeepInfra" is no word, and no secret.
func bodySecrets(body map[string]any) (secrets transport.Secrets) {
	const shortestToken = 24
	var walk func(name string, field any)
	walk = func(name string, field any) {
		switch field := field.(type) {
		case string:
			if transport.LooksSecret(name, "x") || len(field) >= shortestToken && !strings.ContainsAny(field, " /") && transport.LooksSecret("", field) {
				secrets.AddQuery(name, field)
			}
		case []any:
			for _, inner := range field {
				walk(name, inner)
			}
		case map[string]any:
			for name, inner := range field {
				walk(name, inner)
			}
		}
	}
	walk("", body)
	return secrets
}

func variableFor(prefix, name string) Piece {
	return Piece{Variable: prefix + notInVariable.ReplaceAllString(strings.ToUpper(name), "_")}
}

// recording holds an attempt's text until it is redacted. A nil one records nothing.
type recording struct {
	url    string
	header http.Header
	body   []byte
	status int
	reply  bytes.Buffer
}

// record starts before the call is signed, so that no signature is among the headers.
func (c *Client) record(call transport.Call) *recording {
	if c.pathRedactor == nil {
		return nil
	}
	return &recording{url: call.URL, header: call.Header.Clone(), body: call.Payload}
}

func (r *recording) listen(response *http.Response) {
	if r != nil {
		r.status = response.StatusCode
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, &r.reply), response.Body}
	}
}

func (c *Client) transcribe(r *recording, credential families.Credential, x apis.Exchange) *Transcript {
	if r == nil {
		return nil
	}
	t := &Transcript{
		URL: c.maskedURL(r.url), Headers: map[string]Phrase{}, Body: c.redactor.Name(string(r.body), 2*len(r.body)),
		Status: r.status, ReplyHeaders: map[string]string{}, Reply: c.message(r.reply.String(), longestTranscript),
		Text: c.message(x.Reply.Text, longestTranscript), Tokens: map[Hash]string{},
	}
	t.Altered = t.Body != string(r.body)
	if c.endpoint.Signer != nil && credential == families.OwnCredential {
		t.Signed = c.address.Cloud
	}
	for name := range r.header {
		t.Headers[name] = c.maskedHeader(name, r.header.Get(name))
	}
	// Other headers may hold a session's cookie or an account's name.
	for _, name := range slices.Concat(requestIDHeaders, gatewayRouteHeaders, cacheStatusHeaders, []string{"date", "content-type"}) {
		if value := x.Header.Get(name); value != "" {
			t.ReplyHeaders[name] = c.message(value, longestValue)
		}
	}
	if len(x.Reply.Tokens) > 0 {
		for _, token := range ranked(x.Reply.Tokens[0].Top) {
			t.Tokens[families.ShortHash(token.Text)] = c.message(token.Text, longestValue)
		}
	}
	return t
}

func (c *Client) maskedHeader(name, value string) Phrase {
	for configured, own := range c.endpoint.Headers {
		if strings.EqualFold(configured, name) && own == value && (c.endpoint.isSecretHeader(name, value) || c.redactor.Name(value, len(value)) != value) {
			return Phrase{variableFor("HEADER_", name)}
		}
	}
	// The key ends the one header that carries it, and that header is not there without a key.
	if _, always := c.adapter.Header(c.address, "")[name]; !always && c.endpoint.Key != "" && c.adapter.Header(c.address, c.endpoint.Key).Get(name) == value {
		return Phrase{{Text: strings.TrimSuffix(value, c.endpoint.Key)}, {Variable: KeyVariable}}
	}
	return Phrase{{Text: value}}
}

// maskedURL keeps, of the user's query, only a version: nobody can be sure that another value is no secret.
func (c *Client) maskedURL(text string) Phrase {
	address, err := url.Parse(text)
	if err != nil {
		return Phrase{{Variable: "URL"}}
	}
	phrase, secrets := Phrase{{Text: address.Scheme + "://" + address.Host}}, c.pathSecrets()
	for part := range strings.SplitSeq(strings.TrimPrefix(address.EscapedPath(), "/"), "/") {
		if i := slices.Index(secrets, part); i >= 0 || c.redactor.Name(part, len(part)) != part {
			phrase = append(phrase, Piece{Text: "/"}, variableFor("URL_PART_", string(rune('A'+max(i, 0)))))
		} else {
			phrase = append(phrase, Piece{Text: "/" + part})
		}
	}
	base, query, joint := c.address.Base(), address.Query(), "?"
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range query[name] {
			lead := Piece{Text: joint + url.QueryEscape(name) + "="}
			switch {
			case value == "" && transport.LooksSecret("", name):
				// A bare token reads as a name.
				phrase = append(phrase, Piece{Text: joint}, Piece{Variable: "QUERY"})
			case value == "", !base.Query().Has(name), name == "api-version" && !transport.LooksSecret(name, value):
				phrase = append(phrase, lead, Piece{Text: url.QueryEscape(value)})
			default:
				phrase = append(phrase, lead, variableFor("QUERY_", name))
			}
			joint = "&"
		}
	}
	return phrase
}
