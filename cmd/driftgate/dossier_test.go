package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
	"driftgate/probes/sim/noise"
)

// privateText returns all the text below a folder, which only its owner may read.
func privateText(t *testing.T, folder string) (text string) {
	require.NoError(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, _ := entry.Info()
		if runtime.GOOS != "windows" {
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		}
		if !entry.IsDir() {
			text += read(t, path)
		}
		return nil
	}))
	return text
}

func (p *project) dossier(pattern string) string {
	found, _ := filepath.Glob(p.path(pattern))
	require.Len(p, found, 1)
	relative, _ := filepath.Rel(p.folder, found[0])
	return relative
}

func (p *project) curl(script string, variables ...string) (string, error) {
	for _, tool := range []string{"sh", "curl"} {
		if _, err := exec.LookPath(tool); err != nil {
			p.Skipf("there is no %s", tool)
		}
	}
	command := exec.CommandContext(p.Context(), "sh", script)
	command.Dir, command.Env = p.folder, append([]string{"PATH=" + os.Getenv("PATH")}, variables...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestACurlCommandFromTheEvidenceReproducesTheBill(t *testing.T) {
	for api, bill := range map[string]string{"openai": "usage.prompt_tokens", "anthropic": "usage.input_tokens", "gemini": "usageMetadata.promptTokenCount"} {
		t.Run(api, func(t *testing.T) {
			p := newProject(t)
			config := sim.Config{Key: testKey, Backend: sim.Backend{Headers: map[string]string{"X-Request-Id": "req_7f3a"}}}
			e := p.serve(config)
			flags := fmt.Sprintf(" --suite quick --model house --api %s --base-url %s", api, e.url)
			p.expect(0, "", "approve --evidence clean"+flags)
			assert.Contains(t, p.read("clean/index.md"), "no findings")
			config.InputPaddingPercent = 12
			e.Set(config)
			p.expect(1, "Overbilled", "check --evidence ev --observations log.jsonl"+flags)
			assert.Contains(t, p.read("log.jsonl"), `"request_id":"req_7f3a"`)
			assert.Regexp(t, `(?s)## Overbilled.*were expected and \d+ billed.*req_7f3a.*requests/001`, p.read("ev/1-house/summary.md"))
			assert.NotContains(t, privateText(t, p.path("ev")), testKey[8:])

			first := p.get("ev/1-house/findings.json", `#(rule=="input-count-changed").observations.0`)
			script := "ev/1-house/" + first.Get("files").Str + ".sh"
			reply, err := p.curl(script, "API_KEY="+testKey)
			require.NoError(t, err, reply)
			assert.Equal(t, first.Get("billed.input").Int(), gjson.Get(reply, bill).Int(), reply)
			assert.Greater(t, gjson.Get(reply, bill).Int(), first.Get("expected_input").Int())
			config.InputPaddingPercent = 0
			e.Set(config)
			reply, _ = p.curl(script, "API_KEY="+testKey)
			assert.Equal(t, first.Get("expected_input").Int(), gjson.Get(reply, bill).Int(), "an honest endpoint bills what was expected")
			reply, err = p.curl(script)
			assert.Error(t, err)
			assert.Contains(t, reply, "API_KEY")
		})
	}
}

func TestEvidenceHoldsNoSecretAndTextStaysText(t *testing.T) {
	const tenant, signature, account, inBody, cookie = "tn-40c2be91d7aa", "q8Zr41xVb7Lm", "acct9f31c07be2d4", "bd-77e1a09c35f2", "session=51c7e0aa92"
	const hostile = `it's $(touch pwned) ` + "`touch pwned`" + ` "\`
	p := newProject(t)
	p.env = append(p.env, "TENANT="+tenant)
	e := p.serve(sim.Config{Key: testKey, EchoKey: true, InputPaddingPercent: 30, Backend: sim.Backend{Headers: map[string]string{"Set-Cookie": cookie, "X-Request-Id": "id-" + testKey}}})
	var seen *http.Request
	failing := true
	hook := func(nth int, w http.ResponseWriter, r *http.Request) bool {
		if !failing {
			seen = r.Clone(r.Context())
		} else if nth > 30 {
			http.Error(w, fmt.Sprint(r.URL, r.Header, inBody), http.StatusUnauthorized)
			return true
		}
		r.URL.Path = strings.TrimPrefix(r.URL.Path, "/"+account)
		return false
	}
	e.intercept(hook)
	p.write("driftgate.yaml", fmt.Sprintf("targets:\n  ../../up:\n    model: gpt-4o-mini\n    base-url: %s/%s/v1?sig=%s\n    header-env: {X-Tenant: TENANT}\n"+
		"    headers: {X-Note: %q}\n    body: {note: %[4]q, api_key: %s}\n  down: {model: gpt-4o-mini, base-url: '%[1]s/%[2]s/v1?sig=%[3]s', body: {api_key: %[5]s}}\n",
		e.url, account, signature, hostile, inBody))
	p.expect(1, "", "check --no-baseline --suite quick --target ../../up --evidence ev")
	e.intercept(func(_ int, w http.ResponseWriter, r *http.Request) bool { return hook(99, w, r) })
	p.expect(3, "", "check --no-baseline --target down --evidence errors")
	text := privateText(t, p.path("ev")) + privateText(t, p.path("errors"))
	assert.Contains(t, text, `"status": 401`)
	for _, secret := range []string{testKey[8:], tenant, signature, account, inBody, cookie} {
		assert.NotContains(t, text, secret)
	}

	failing = false
	e.intercept(hook)
	reply, err := p.curl("ev/1-up/requests/001.sh", "API_KEY="+testKey, "HEADER_X_TENANT="+tenant, "QUERY_SIG="+signature, "URL_PART_A="+account)
	require.NoError(t, err, reply)
	e.intercept(nil)
	assert.Equal(t, []string{hostile, tenant, "/" + account + "/v1/chat/completions?sig=" + signature}, []string{seen.Header.Get("X-Note"), seen.Header.Get("X-Tenant"), seen.URL.String()})
	assert.Equal(t, hostile, p.get("ev/1-up/requests/001.json", "request.note").Str)
	assert.NoFileExists(t, p.path("pwned"))
}

func TestEvidenceSetsFarRepliesBesideTheExpectedOnes(t *testing.T) {
	p := newProject(t)
	maker := p.reseller("maker", sim.Config{})
	swapping := p.reseller("swapping", sim.Config{Others: []sim.Route{{Share: 0.3, Backend: sim.Backend{Weights: 9, IDPrefix: "chatcmpl-other"}}}})
	flags := " --suite quick --model gpt-4o-mini --json r.json" + maker.flags + swapping.flags
	for name, command := range map[string]string{"trace": "trace", "compare": "compare --trust " + maker.name} {
		p.expect(1, "", command+flags+" --evidence "+name)
		far := p.get(p.dossier(name+"/*/findings.json"), `#(rule=="gray-routing").observations`).Array()
		require.NotEmpty(t, far)
		for _, o := range far {
			assert.Contains(t, o.Get("reply_id").Str, "chatcmpl-other", "only swapped replies are evidence")
			assert.Regexp(t, `^".+" at [\d.]+%`, o.Get("expected").Str)
		}
	}
	swapping.Set(sim.Config{Host: noise.Gaussian(0.05, 0), Others: []sim.Route{{Share: 0.2, Backend: sim.Backend{Weights: 9, IDPrefix: "chatcmpl-other"}}}})
	p.expect(1, "", "approve --suite quick --model gpt-4o-mini --evidence mixed"+swapping.flags)
	pair := p.get(p.dossier("mixed/*/findings.json"), `#(rule=="mixed-endpoint").observations.#.reply_id`).Array()
	assert.NotEqual(t, strings.Contains(pair[0].Str, "other"), strings.Contains(pair[1].Str, "other"))
}

func TestOnlyTheEvidenceFolderHoldsText(t *testing.T) {
	const said = "zebra crossing ahead"
	p := newProject(t)
	e := p.serve(sim.Config{InputPaddingPercent: 30, Answer: func(string, string, []byte) (sim.Reply, bool) { return sim.Reply{Text: said}, true }})
	out := p.expect(1, "", "check --no-baseline --model gpt-4o-mini --evidence ev --observations log.jsonl --json r.json --html r.html --base-url "+e.url)
	assert.Contains(t, privateText(t, p.path("ev")), "zebra")
	assert.NotContains(t, out.text()+p.read("log.jsonl")+p.read("r.json")+p.read("r.html"), "zebra")
}

func TestTheEvidenceFolderIsCheckedFirstAndNeverMixed(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{InputPaddingPercent: 30})
	command := "check --no-baseline --suite quick --model gpt-4o-mini --base-url " + e.url
	p.write("notes", "mine")
	p.expect(2, "--evidence notes", command+" --evidence notes")
	p.expect(2, "for the evidence alone", command+" --evidence .")
	p.expect(2, "for the evidence alone", command+" --evidence ev --markdown ev/index.md")
	p.expect(2, "would overwrite", command+" --evidence ev --json notes")
	assert.Zero(t, e.Stats().Requests)

	arrived, release := e.holdNext()
	slow := p.start(command + " --evidence ev")
	<-arrived
	p.expect(1, "", command+" --evidence ev")
	first := privateText(t, p.path("ev"))
	release()
	slow.wait().require(t, 1, `its evidence is in ev-\d+`, "the slower run")
	assert.Contains(t, privateText(t, p.path(p.dossier("ev-*"))), "Overbilled")
	p.expect(2, "not empty", command+" --evidence ev")
	assert.Equal(t, first, privateText(t, p.path("ev")))
	assert.Equal(t, "mine", p.read("notes"))
}

func TestEvidenceOfSignedRequestsHoldsNoCredential(t *testing.T) {
	inClouds(t)
	url, headers := watched(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, fmt.Sprint(r.Header), http.StatusForbidden)
	}))
	expect(t, 3, "", "check --no-baseline --evidence ev"+cloudFlags("bedrock", url))
	text := privateText(t, "ev")
	assert.Contains(t, text, "--aws-sigv4")
	_, signature, signed := strings.Cut(headers()[0].Get("Authorization"), "Signature=")
	require.True(t, signed)
	for _, secret := range []string{signature, os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")} {
		assert.NotContains(t, text, secret)
	}
}
