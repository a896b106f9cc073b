package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/sim"
	"driftgate/reporters"
)

func TestAnOutputReplacesOnlyItsOwnFormat(t *testing.T) {
	p, _ := approvedProject(t)
	p.expect(0, "", "check --json r.json")
	victims := map[string]string{
		"conflicted": "<<<<<<< HEAD\n" + p.read(lockName),
		"commented":  strings.Repeat("# a comment\n", 10_000) + p.read("driftgate.yaml"),
		"spaced":     strings.Repeat("\n", 100_000) + p.read("driftgate.yaml"),
		"flow.conf":  "{suite: quick}",
		"README.md":  "# Notes on driftgate\n",
		"index.html": "<!doctype html>\n<title>Ours</title>\n",
		"ours.json":  `{"version": 1, "name": "ours"}`,
	}
	for _, format := range reporters.Formats() {
		p.write(format.Name, "\n")
		p.expect(0, "", fmt.Sprintf("report --%s %[1]s r.json", format.Name))
		victims[format.Name] = "\ufeff" + strings.ReplaceAll(p.read(format.Name), "\n", "\r\n")
	}
	for _, format := range reporters.Formats() {
		for name, content := range victims {
			p.write(name, content)
			if commandLine := fmt.Sprintf("report --%s %s r.json", format.Name, name); name == format.Name {
				p.expect(0, "", commandLine)
			} else {
				p.expect(2, "would overwrite", commandLine)
				assert.Equal(t, content, p.read(name), commandLine)
			}
		}
	}
	for _, filter := range []string{"", "--until 2001-01-01", ""} {
		p.expect(0, "", "history --json past "+filter+" r.json")
	}
	p.expect(2, "would overwrite", "history --json ours.json r.json")
}

func TestALinkToAFileYetToBeWrittenIsThatFile(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.configure("prod", e.url)
	for link, target := range map[string]string{"link": "new", "chain": "link", "here": ".", "loop": "absent/../loop"} {
		require.NoError(t, os.Symlink(target, p.path(link)))
	}
	for _, flags := range []string{"--lock new --json link", "--lock link --json new", "--lock new --json here/chain", "--json new --html link", "--json new/r --html here/new/r"} {
		p.expect(2, "would overwrite", "approve "+flags)
		assert.NoFileExists(t, p.path("new"), flags)
		assert.NoDirExists(t, p.path("new"), flags)
	}
	p.expect(2, "--json", "approve --json loop")
	p.expect(2, "--html", "approve --csv link --html here")
	assert.NoFileExists(t, p.path("new"))
	assert.Zero(t, e.Stats().Requests)
	p.expect(0, "", "check --no-baseline --json link")
	p.expect(0, "ADMITTED", "report new")
}

func TestAnEndlessFileIsRefusedAtItsFirstBytes(t *testing.T) {
	if _, err := os.Stat("/dev/zero"); err != nil {
		t.Skip("this system has no /dev/zero")
	}
	// Reading on would end at the size limit instead.
	newProject(t).expect(2, "line 1: invalid character", "report /dev/zero")
}

func TestAChatTemplateCannotFillTheMemory(t *testing.T) {
	p := newProject(t)
	var ranks strings.Builder
	for b := range 256 {
		fmt.Fprintln(&ranks, base64.StdEncoding.EncodeToString([]byte{byte(b)}), b)
	}
	require.NoError(t, os.Mkdir(p.path("model"), 0o777))
	p.write("model/tokenizer.model", ranks.String())
	const build, messages = "reference build --from model --pattern llama3 --out ", "{% for m in messages %}{{ m.content }}{% endfor %}"
	for i, expression := range []string{`"a\nb"|indent(%d)`, `[[1]]|tojson(indent=%d)`} {
		out := fmt.Sprint(i, ".json")
		p.write("model/chat_template.jinja", messages+"{{ "+fmt.Sprintf(expression, int64(3_000_000_000))+" }}")
		p.expect(2, "chat template.*(limit|MiB|large|long)", build+out)
		assert.NoFileExists(t, p.path(out))
		p.write("model/chat_template.jinja", messages+"{{ "+fmt.Sprintf(expression, 2)+" }}")
		p.expect(0, "wrote", build+out)
	}
}

func TestNoFileHoldsASecretThatAnErrorEchoes(t *testing.T) {
	p := newProject(t)
	e := p.serve(sim.Config{})
	p.env = append(p.env, "COOKIE=session=hush1a7Kq92xZ; theme=dark", `CLAIMS={"token": "hush2b8Lr03yA", "tier": "gold"}`)
	url := e.url + "/v1?apikey=hush3c9Ms14zB&access_token=hush4d0Nt25aC&code=hush5e1%2Bu36bD&subscription-key=hush6f2Pv47cE&unheard-of=hush7g3Qw58dF"
	const config = "targets: {a: {model: gpt-4o, base-url: %q, header-env: {Cookie: COOKIE, X-Claims: CLAIMS}, headers: {%s}}}"
	p.write("driftgate.yaml", fmt.Sprintf(config, url, "X-Api-Token: hush8h4Rx69eG"))
	assert.NotContains(t, p.expect(2, "looks like a secret", "check --no-baseline").text(), "hush")
	p.write("driftgate.yaml", fmt.Sprintf(config, url, "X-Tenant: hush8h4Rx69eG7Tz1Kc5Vb3Nm9Qw2Ly6"))
	commandLine, files := "check --no-baseline --observations log", []string{"log"}
	for _, format := range reporters.Formats() {
		commandLine, files = fmt.Sprintf("%s --%s %[2]s", commandLine, format.Name), append(files, format.Name)
	}
	for _, echo := range []func(*http.Request) any{
		func(r *http.Request) any { return r.Header.Get("Cookie") },
		func(r *http.Request) any { return r.Cookies()[0].Value },
		func(r *http.Request) any { return r.Header.Get("X-Claims") },
		func(r *http.Request) any { return r.Header.Get("X-Tenant") },
		func(r *http.Request) any { return r.URL.RawQuery },
		func(r *http.Request) any { return r.URL.Query() },
	} {
		e.intercept(func(_ int, w http.ResponseWriter, r *http.Request) bool {
			assert.Contains(t, fmt.Sprint(echo(r)), "hush")
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":{"message":%q}}`, fmt.Sprint("we got ", echo(r)))
			return true
		})
		assert.NotContains(t, p.expect(3, "we got", commandLine).text(), "hush")
		for _, name := range files {
			assert.NotContains(t, p.read(name), "hush", name)
		}
	}
}
