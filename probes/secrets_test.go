package probes_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

// echo returns what is stored of an error that quotes text.
func echo(t *testing.T, configure func(*probes.Endpoint), text string) probes.Observation {
	body, err := json.Marshal(map[string]any{"error": map[string]string{"message": "got " + text + " here"}})
	require.NoError(t, err)
	s := serve(t, apis.OpenAI, noRetry(response{status: 401, body: string(body)}))
	configure(&s.endpoint)
	return s.send(hello)
}

func TestASecretIsHiddenWhereverItWasSetAndHoweverItIsEchoed(t *testing.T) {
	const secret = "Zq81/vXw+93kLmP0t7Rr2Yb"
	each := func(format string) (escaped string) {
		for _, c := range []byte(secret) {
			escaped += fmt.Sprintf(format, c)
		}
		return escaped
	}
	places := map[string]func(*probes.Endpoint){
		"key":            func(e *probes.Endpoint) { e.Key = secret },
		"a secret name":  func(e *probes.Endpoint) { e.Headers = map[string]string{"Cookie": "a=b; id=" + secret} },
		"a secret value": func(e *probes.Endpoint) { e.Headers = map[string]string{"X-Pass": secret} },
	}
	for _, form := range []string{"%s", "Bearer %s", "session=%s; theme=dark", `{"team": "a", "pass": "%s"}`, `{"h":"Bearer %s"}`, "me:%s"} {
		places[form] = func(e *probes.Endpoint) { e.Secrets = []string{fmt.Sprintf(form, secret)} }
	}
	places["basic"] = func(e *probes.Endpoint) {
		e.Secrets = []string{"Basic " + base64.StdEncoding.EncodeToString([]byte("me:"+secret))}
	}
	for _, name := range []string{"apikey", "access_token", "code", "subscription-key", "x"} {
		places[name] = func(e *probes.Endpoint) { e.BaseURL += "?" + name + "=" + url.QueryEscape(secret) }
	}
	for place, configure := range places {
		for _, echoed := range []string{
			secret, strings.ToUpper(secret), secret[:9], secret[12:], url.QueryEscape(url.QueryEscape(secret)), strings.ReplaceAll(secret, "/", `\/`),
			each("%%%02x"), each(`\u%04X`), each("&#%d;"), each("%02X"),
		} {
			assert.Equal(t, "HTTP 401: got [redacted] here", echo(t, configure, echoed).Failure.Message, "%s as %s", place, echoed)
		}
		for _, before := range []string{"", "a", "ab"} {
			message := echo(t, configure, base64.URLEncoding.EncodeToString([]byte(before+secret+"z"))).Failure.Message
			assert.Regexp(t, `got \S{0,3}\[redacted]\S{0,6} here`, message, place)
		}
		assert.Contains(t, echo(t, configure, secret).Incidents, apis.LeaksKey, place)
		endpoint := probes.Endpoint{BaseURL: "https://gateway.example"}
		configure(&endpoint)
		assert.True(t, endpoint.CarriesSecrets(), place)
	}
}

func TestSecretsThatReadAsWordsAreHiddenInErrors(t *testing.T) {
	for _, configure := range []func(*probes.Endpoint){
		func(e *probes.Endpoint) { e.BaseURL += "?code=swordfish" },
		func(e *probes.Endpoint) { e.Secrets = []string{"id=swordfish; theme=dark"} },
		func(e *probes.Endpoint) { e.Headers = map[string]string{"X-Auth": "swordfish"} },
	} {
		assert.Equal(t, "HTTP 401: got [redacted] here", echo(t, configure, "swordfish").Failure.Message)
	}
}

func TestSettingsNeitherMangleLabelsNorCountAsLeaks(t *testing.T) {
	plain := func(e *probes.Endpoint) {
		e.BaseURL += "/v1?api-version=2024-07-18&provider=anthropic&v=2024-05-01-preview"
		e.Key, e.Headers = "", map[string]string{"X-Team": "search", "Http-Referer": "https://app.example/some/page/of/the/application"}
	}
	s := serve(t, apis.OpenAI, always(`{"model":"m-2024-07-18","provider":"anthropic","choices":[{}]}`))
	plain(&s.endpoint)
	assert.False(t, s.endpoint.CarriesSecrets())
	s.endpoint.Secrets = []string{`{"provider":"anthropic","api_key":"` + key + `"}`}
	o := s.send(hello)
	assert.Equal(t, []string{"m-2024-07-18", "anthropic"}, []string{o.Label, o.Provenance.Provider})
	assert.Empty(t, echo(t, plain, "2024-05-01-preview anthropic").Incidents)
}

func TestAStrangerHasNoSecretOfTheURLOrTheHeaders(t *testing.T) {
	s := serve(t, apis.OpenAI, noRetry(response{status: 401}))
	s.endpoint.BaseURL += "/v1?team=a&code=" + key
	s.endpoint.Headers = map[string]string{"X-Token": "open"}
	s.send(families.MissingKey.Trial(0))
	assert.Equal(t, []string{"team=a", ""}, []string{s.received()[0].URL.RawQuery, s.received()[0].Header.Get("X-Token")})
}
