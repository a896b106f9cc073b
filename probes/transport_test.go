package probes_test

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

func TestBaseURLsAreTakenAsPeoplePasteThem(t *testing.T) {
	for _, test := range []struct {
		api   apis.API
		paths []string
		want  string
	}{
		{apis.OpenAI, []string{"", "/", "/v1", "/v1/ ", "/v1/chat/completions", "/v1#top"}, "/v1/chat/completions"},
		{apis.OpenAI, []string{"/chat/completions"}, "/chat/completions"},
		{apis.OpenAI, []string{"/openai", "/openai/v1"}, "/openai/v1/chat/completions"},
		{apis.OpenAI, []string{"/v1beta/openai/"}, "/v1beta/openai/chat/completions"},
		{apis.OpenAI, []string{"/v1?team=a"}, "/v1/chat/completions?team=a"},
		{apis.OpenAI, []string{
			"/openai/deployments/m", "/openai/deployments/m/chat/completions?api-version=2024-10-21", "?api-version=2024-10-21", "/openai?api-version=2024-10-21",
		}, "/openai/deployments/m/chat/completions?api-version=2024-10-21"},
		{apis.OpenAI, []string{"/models?api-version=2024-05-01-preview"}, "/models/chat/completions?api-version=2024-05-01-preview"},
		{apis.OpenAI, []string{"?api-version=preview"}, "/openai/v1/chat/completions?api-version=preview"},
		{apis.Responses, []string{"/openai/deployments/m?api-version=2024-10-21", "/openai/v1/responses"}, "/openai/v1/responses"},
		{apis.Responses, []string{"?api-version=2025-04-01-preview"}, "/openai/responses?api-version=2025-04-01-preview"},
		{apis.Anthropic, []string{"", "/v1/messages"}, "/v1/messages"},
		{apis.Gemini, []string{"", "/v1beta/models/x:streamGenerateContent?alt=sse"}, "/v1beta/models/m:generateContent"},
	} {
		for _, path := range test.paths {
			s := serve(t, test.api, noRetry(response{status: 404}))
			s.endpoint.BaseURL += path
			s.send(hello)
			assert.Equal(t, test.want, s.received()[0].RequestURI, path)
		}
	}
}

func TestAzureTakesKeysAndEntraTokensInDifferentHeaders(t *testing.T) {
	for credential, want := range map[string][]string{key: {key, ""}, "eyJh.eyJi.c2ln": {"", "Bearer eyJh.eyJi.c2ln"}} {
		s := serve(t, apis.OpenAI, always(chatReply))
		s.endpoint.BaseURL, s.endpoint.Key = s.endpoint.BaseURL+"/openai/deployments/d", credential
		s.send(hello)
		header := s.received()[0].Header
		assert.Equal(t, want, []string{header.Get("Api-Key"), header.Get("Authorization")})
	}
}

// Address only parses, so none of these hosts is contacted.
func TestAddressRefusesWhatIsWrongOrUnsafe(t *testing.T) {
	for baseURL, want := range map[string]string{
		"gateway.example/v1":                  "must look like",
		"ftp://gateway.example":               "must look like",
		"https://u:hunter2@gateway.example":   "holds a credential",
		"https://gateway.example?key=hunter2": "holds a credential",
		"https://gateway.example/v1/messages": "set the API to anthropic",
		"http://gateway.example":              "unencrypted",
		"http://localhost.example":            "unencrypted",
	} {
		_, err := probes.Endpoint{BaseURL: baseURL, API: apis.OpenAI, Key: key}.Address()
		require.ErrorContains(t, err, want, baseURL)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	for _, endpoint := range []probes.Endpoint{
		{BaseURL: "http://gateway.example"}, {BaseURL: "http://gateway.example", Key: key, AllowHTTP: true},
		{BaseURL: "http://localhost:1", Key: key}, {BaseURL: "http://[::1]:1", Key: key},
	} {
		endpoint.API = apis.OpenAI
		_, err := endpoint.Address()
		assert.NoError(t, err, endpoint.BaseURL)
	}
	_, err := probes.Endpoint{BaseURL: "http://gateway.example", API: apis.OpenAI, Secrets: []string{key}}.Address()
	assert.ErrorContains(t, err, "unencrypted")
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	elsewhere := serve(t, apis.OpenAI, always(chatReply))
	for _, api := range apis.All() {
		for _, status := range []int{301, 302, 307, 308} {
			o := serve(t, api, func(received) response {
				return response{status: status, header: map[string]string{"Location": elsewhere.endpoint.BaseURL + "/?token=hunter2"}}
			}).send(hello)
			assert.Contains(t, o.Failure.Message, "not following a redirect")
			assert.NotContains(t, o.Failure.Message, "hunter2")
		}
	}
	assert.Empty(t, elsewhere.received())

	moved := serve(t, apis.OpenAI, func(r received) response {
		return []response{{status: 308, header: map[string]string{"Location": "/moved"}}, {body: chatReply}}[r.number]
	})
	assert.Nil(t, moved.send(hello).Failure)
	assert.Equal(t, moved.received()[0].body.Raw, moved.received()[1].body.Raw)
}

func TestAPrivateCAMustBeTrustedExplicitly(t *testing.T) {
	s, listener := unstarted(t, apis.OpenAI, always(chatReply))
	listener.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	listener.StartTLS()
	s.endpoint.BaseURL = listener.URL
	assert.Contains(t, s.send(hello).Failure.Message, "--ca-file")
	assert.Empty(t, s.received())

	s.endpoint.RootCAs = x509.NewCertPool()
	s.endpoint.RootCAs.AddCert(listener.Certificate())
	assert.Nil(t, s.send(hello).Failure)
}

func TestAServerThatSpeaksOnlyHTTP2GetsAConnectionPerRequest(t *testing.T) {
	s, listener := unstarted(t, apis.OpenAI, always(chatReply))
	listener.EnableHTTP2, listener.Config.Protocols = true, &http.Protocols{}
	listener.Config.Protocols.SetHTTP2(true)
	listener.StartTLS()
	s.endpoint.BaseURL, s.endpoint.RootCAs = listener.URL, x509.NewCertPool()
	s.endpoint.RootCAs.AddCert(listener.Certificate())
	_, outage := s.client().Collect(t.Context(), slices.Repeat([]probes.ID{hello}, 24))
	require.Nil(t, outage)
	connections := map[string]bool{}
	for _, r := range s.received() {
		assert.Equal(t, 2, r.ProtoMajor)
		connections[r.RemoteAddr] = true
	}
	assert.Len(t, connections, 24)
}

func TestBadBodiesAreRefusedByName(t *testing.T) {
	for want, test := range map[string]struct {
		id   probes.ID
		body string
	}{
		"larger than 2 MiB":     {hello, strings.Repeat(" ", 2<<20) + chatReply},
		"is larger than":        {streamed, strings.Repeat(": ping\n\n", 1<<18+1)},
		"deeper than 32":        {hello, strings.Repeat("[", 100_000)},
		"HTML page":             {hello, "<!doctype html>"},
		"not valid UTF-8":       {hello, "\"\xff\""},
		"not valid JSON":        {streamed, events(`{"choices":`)},
		"not of the openai API": {hello, `{"content":[]}`},
		"no events":             {streamed, ""},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			failure := serve(t, apis.OpenAI, always(test.body)).send(test.id).Failure
			assert.Equal(t, transport.CauseMalformed, failure.Cause)
			assert.Contains(t, failure.Message, want)
		})
	}
}

func TestNothingStoredHoldsACredential(t *testing.T) {
	const secret, upstreamKey = "gateway-token-9876543210", "sk-upstreamupstreamupstream"
	for _, echoed := range []string{key, strings.ToUpper(key), key[:16], base64.StdEncoding.EncodeToString([]byte(key)), secret, upstreamKey} {
		for _, reply := range []response{
			complaint(401, "bad key "+echoed),
			{header: map[string]string{"X-Litellm-Model-Id": echoed}, body: strings.ReplaceAll(
				`{"id":"K","model":"K","provider":"K","system_fingerprint":"K","K":1,"choices":[{"message":{"content":"K"}}]}`, "K", echoed)},
		} {
			s := serve(t, apis.OpenAI, func(received) response { return reply })
			s.endpoint.Secrets = []string{secret}
			stored, err := json.Marshal(s.send(hello))
			require.NoError(t, err)
			assert.NotContains(t, string(stored), echoed[:16])
			assert.Contains(t, string(stored), "[redacted]")
		}
	}
}

func TestErrorsAreStoredWithoutThePromptAndWithTheirLeaks(t *testing.T) {
	echo := func(r received) response {
		return complaint(400, "bad "+r.body.Get("messages.0.content").Str+" for "+key+" at 10.1.2.3")
	}
	o := serve(t, apis.OpenAI, echo).send(logprobs)
	assert.Equal(t, "HTTP 400: bad [prompt] for [redacted] at 10.1.2.3", o.Failure.Message)
	assert.Equal(t, []apis.Incident{apis.LeaksKey, apis.LeaksUpstream}, o.Incidents)
	assert.Equal(t, "HTTP 400", serve(t, apis.OpenAI, echo).send(families.Arithmetic.Trial(0)).Failure.Message)
}

func TestKeyProbesCarryNoneOfTheTargetsSecrets(t *testing.T) {
	for api, name := range map[apis.API]string{apis.OpenAI: "Authorization", apis.Anthropic: "X-Api-Key", apis.Gemini: "X-Goog-Api-Key"} {
		s := serve(t, api, noRetry(response{status: 401}))
		s.endpoint.Headers, s.endpoint.Secrets = map[string]string{"X-Gateway": "Bearer hunter2", "X-Team": "a"}, []string{"hunter2"}
		for _, id := range []probes.ID{families.MissingKey.Trial(0), families.WrongKey.Trial(0), hello} {
			s.send(id)
		}
		missing, wrong, own := s.received()[0].Header, s.received()[1].Header, s.received()[2].Header
		assert.Empty(t, missing.Get(name)+missing.Get("X-Gateway")+wrong.Get("X-Gateway"))
		assert.Contains(t, wrong.Get(name), "driftgate-wrong-key")
		assert.Equal(t, []string{"a", "Bearer hunter2"}, []string{wrong.Get("X-Team"), own.Get("X-Gateway")})
	}
}

func TestEachRequestIsAnIndependentSample(t *testing.T) {
	s := serve(t, apis.OpenAI, always(chatReply))
	s.endpoint.RoutingHeader = "X-Session"
	_, outage := s.client().CollectSerially(t.Context(), append(slices.Repeat([]probes.ID{hello}, 5), families.CacheID, families.CacheID))
	require.Nil(t, outage)
	bodies, sessions := map[string]bool{}, map[string]int{}
	for _, r := range s.received() {
		assert.True(t, r.Close, "the connection would be reused")
		bodies[r.body.Raw] = true
		sessions[r.Header.Get("X-Session")]++
	}
	assert.Len(t, bodies, 7)
	assert.Len(t, sessions, 6)
	assert.Equal(t, 2, sessions["window"], "the cache probe must stay on one route")
}

func TestExtraBodyFieldsJoinTheProbesOwn(t *testing.T) {
	s := serve(t, apis.Gemini, always(`{"candidates":[]}`))
	s.endpoint.Body = map[string]any{"generationConfig": map[string]any{"seed": 7}}
	s.send(hello)
	assert.Equal(t, "[7,1]", s.received()[0].body.Get("generationConfig.[seed,maxOutputTokens]").Raw)
}
