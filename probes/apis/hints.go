package apis

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"driftgate/probes/cloud"
	"driftgate/probes/transport"
)

// hint says what a URL with a certain ending is for.
type hint struct {
	ending *regexp.Regexp
	advice string
}

var hints = sync.OnceValue(func() []hint {
	return []hint{
		{regexp.MustCompile(`(/embeddings?|/embed|:embedContent|:batchEmbedContents|embedding[^/]*:predict)$`), "an endpoint for embeddings: use --api embeddings"},
		{regexp.MustCompile(`(/completions?|/v1/complete)$`), "the API for plain text completions, and driftgate sends chats: leave that ending out"},
		{regexp.MustCompile(`/models$`), "the list of models: leave /models out"},
		{regexp.MustCompile(`/api/(chat|generate|tags)$`), "Ollama's own API: end it in /v1 instead"},
		{regexp.MustCompile(`/model/.+/invoke(-with-response-stream)?$`), "Bedrock's InvokeModel: leave out /model and what follows, as the " + string(Bedrock) + " API calls Converse"},
		{regexp.MustCompile(`(/count_tokens|/count-tokens|:countTokens|/input_tokens|/tokenize)$`), "an endpoint that counts tokens: give the URL that chats go to"},
		{regexp.MustCompile(`(/rerank|/moderations|/images/(generations|edits)|/audio/(speech|transcriptions|translations)|/realtime|/batches|:predict)$`),
			"an endpoint that takes no chats, which driftgate cannot check"},
	}
})

func (a Adapter) mistakenFor(api API) error {
	return fmt.Errorf("the base URL ends like the %s API, not %s: set the API to %[1]s", api, a.api)
}

// refuseEnding explains a URL that is the whole address of something else. Sent to, it would pass for an outage.
func refuseEnding(base url.URL, azure bool) error {
	if azure && strings.HasSuffix(base.Path, "/models") && !versionSegment.MatchString(base.Path) {
		return nil // Azure AI Foundry serves chats below it.
	}
	for _, hint := range hints() {
		if hint.ending.MatchString(base.Path) {
			return errors.New("the base URL ends like " + hint.advice + "\nif chats do go below it, give their whole URL")
		}
	}
	return nil
}

// refuseHost explains a well-known host that does not speak the API at that path.
func (a Adapter) refuseHost(base url.URL) error {
	host := transport.HostName(&base)
	runtime := cloud.AWS.Serves(host) && !strings.HasPrefix(host, "bedrock-mantle.")
	compatible := strings.Contains(base.Path, "/openai") || strings.Contains(base.Path, "/anthropic")
	switch {
	case runtime && a.api == Embeddings && !compatible:
		return errors.New("driftgate does not speak Bedrock's InvokeModel: reach its embedding models through an OpenAI-compatible gateway")
	case runtime && a.api != Bedrock && !compatible:
		return fmt.Errorf("the base URL is one of Bedrock: set the API to %s, or end it in /openai/v1", Bedrock)
	case runtime && a.api == Bedrock && base.Path != "":
		return fmt.Errorf("the %s API takes Bedrock's host with no path", Bedrock)
	case !runtime && a.api == Bedrock && cloud.AWS.Serves(host):
		return fmt.Errorf("this host of Bedrock has no Converse: set the API to %s or %s, or use bedrock-runtime.REGION.amazonaws.com", OpenAI, Anthropic)
	case !runtime && strings.HasPrefix(host, "bedrock.") && cloud.AWS.Serves("bedrock-runtime"+strings.TrimPrefix(host, "bedrock")):
		return errors.New("this host manages Bedrock and runs no model: use bedrock-runtime.REGION.amazonaws.com")
	case host == "generativelanguage.googleapis.com" && a.api != Gemini && a.api != Embeddings && !compatible:
		return fmt.Errorf("the base URL is one of Gemini: set the API to %s, or end it in /v1beta/openai", Gemini)
	}
	return nil
}
