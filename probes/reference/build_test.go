package reference_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/families"
	"driftgate/probes/reference"
	"driftgate/probes/reference/tokenizer"
)

// turns frames each message in one control token, and ends with one more.
const turns = `{% for m in messages %}<|turn|>{{ m.content }}{% endfor %}<|turn|>`

// byteModel returns the files of a model with one token per byte, so that counts can be worked out by hand.
func byteModel(template string) map[string]string {
	vocabulary := map[string]int{}
	for b := range 256 {
		vocabulary[fmt.Sprintf("<0x%02X>", b)] = b
	}
	encoded, _ := json.Marshal(vocabulary)
	return map[string]string{
		"tokenizer.json":        `{"model":{"type":"BPE","byte_fallback":true,"merges":[],"vocab":` + string(encoded) + `}}`,
		"tokenizer_config.json": `{"added_tokens_decoder":{"256":{"content":"<|turn|>"}}}`,
		"chat_template.jinja":   template,
	}
}

func byteRanks() string {
	var ranks strings.Builder
	for b := range 256 {
		fmt.Fprintln(&ranks, base64.StdEncoding.EncodeToString([]byte{byte(b)}), b)
	}
	return ranks.String()
}

func write(t testing.TB, dir string, files map[string]string) string {
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func build(t *testing.T, files map[string]string) reference.Reference {
	r, err := reference.Build(t.Context(), reference.Source{From: write(t, t.TempDir(), files), Name: "tiny"})
	require.NoError(t, err)
	return r
}

func between(low, high int) reference.Range { return reference.Range{Min: low, Max: high} }

func TestBuildCountsEveryProbe(t *testing.T) {
	r := build(t, byteModel(turns))
	expected := r.Expectation()
	for _, probe := range families.CountProbes() {
		want := len(probe.User) + 2
		if probe.System != "" {
			want += len(probe.System) + 1
		}
		assert.Equal(t, want, expected.Exact[probe.Name], probe.Name)
		if probe.Separates {
			assert.Equal(t, len(probe.User)-len("Hello"), expected.Deltas[probe.Name], probe.Name)
		}
	}
	assert.Len(t, expected.Deltas, 8)
	assert.Equal(t, between(7, 7), expected.Hello)
	assert.Equal(t, "tiny", expected.Family)
	assert.Equal(t, families.SetHash(), r.ProbeSet)
	assert.Empty(t, r.Notes())
}

func TestWhatHonestServersVaryWidensTheRange(t *testing.T) {
	for note, c := range map[string]struct {
		template, config   string
		hello, shortSystem reference.Range
	}{
		"embeds the date":  {template: `{{ strftime_now('%B') }}` + turns, hello: between(7+len("May"), 7+len("September")), shortSystem: between(17, 23)},
		"midnight":         {template: `{{ strftime_now('%Y') }}` + turns, hello: between(11, 11), shortSystem: between(18, 18)},
		"thinking":         {template: turns + `{% if enable_thinking is false %}off{% endif %}`, hello: between(7, 10), shortSystem: between(14, 17)},
		"no chat template": {hello: between(5, 305), shortSystem: between(11, 311)},
		"no BOS":           {template: turns, config: `{"add_bos_token":true,"bos_token":"^"}`, hello: between(21, 22), shortSystem: between(35, 36)},
		"system messages": {
			template: `{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}` + turns,
			hello:    between(7, 7), shortSystem: between(7, 27),
		},
	} {
		files := byteModel(c.template)
		if c.config != "" {
			files["tokenizer_config.json"] = c.config
		}
		r := build(t, files)
		require.Len(t, r.Notes(), 1, note)
		assert.Contains(t, r.Notes()[0], note)
		expected := r.Expectation()
		assert.Nil(t, expected.Exact, note)
		assert.Equal(t, strings.Contains(c.template, "strftime_now"), expected.EmbedsDate, note)
		assert.Equal(t, c.hello, expected.Hello, note)
		assert.Equal(t, c.shortSystem, expected.ShortSystem, note)
	}
}

func TestADateInABranchNotTakenIsNotFlagged(t *testing.T) {
	assert.Empty(t, build(t, byteModel(`{% if tools %}{{ strftime_now('%Y') }}{% endif %}`+turns)).Notes())
}

func TestFilesWithBOMAndCRLFCountLikeCleanOnes(t *testing.T) {
	files := byteModel("a\n" + turns + "\n")
	clean := build(t, files)
	for name, content := range files {
		files[name] = "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	}
	assert.Equal(t, clean.Counts, build(t, files).Counts)
}

func TestTemplateAndTokensComeFromOlderFilesToo(t *testing.T) {
	files := byteModel("")
	files["chat_template.json"] = fmt.Sprintf(`{"chat_template":%q}`, "{{ bos_token }}"+turns)
	files["special_tokens_map.json"] = `{"bos_token":{"content":"<|turn|>"}}`
	assert.Equal(t, between(8, 8), build(t, files).Hello)
}

func TestBuildFromRanks(t *testing.T) {
	files := byteModel(turns)
	want := build(t, files).Counts
	delete(files, "tokenizer.json")
	files["tiny.tiktoken"] = byteRanks()
	source := reference.Source{From: write(t, t.TempDir(), files), Pattern: "o200k"}
	r, err := reference.Build(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, want, r.Counts)

	write(t, source.From, map[string]string{"tokenizer_config.json": "{}"})
	_, err = reference.Build(t.Context(), source)
	assert.ErrorIs(t, err, tokenizer.ErrUnsupported)
	assert.ErrorContains(t, err, `"<|turn|>"`)
}

func TestBuildRefusals(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has no tokenizer.json":          {},
		"git lfs pull":                   {"tokenizer.json": "version https://git-lfs.github.com/spec/v1\n"},
		"several vocabularies":           {"a.tiktoken": byteRanks(), "b.tiktoken": byteRanks()},
		"set --pattern":                  {"tiktoken.model": byteRanks()},
		"tokenizer_config.json: damaged": {"tokenizer.json": "{}", "tokenizer_config.json": "{"},
		"limit of 8 MiB":                 {"tokenizer_config.json": strings.Repeat(" ", 8<<20+1)},
		"leaves out the user's text":     byteModel("nothing"),
		"always":                         byteModel("{{ raise_exception('always') }}"),
	} {
		_, err := reference.Build(t.Context(), reference.Source{From: write(t, t.TempDir(), files)})
		assert.ErrorContains(t, err, want)
	}
}

func TestVerifyAFolder(t *testing.T) {
	r := build(t, byteModel(turns))
	changed, err := reference.Verify(t.Context(), r, reference.Source{})
	require.NoError(t, err)
	assert.Empty(t, changed)

	write(t, r.Source, map[string]string{"chat_template.jinja": "new", "special_tokens_map.json": "{}"})
	require.NoError(t, os.Remove(filepath.Join(r.Source, "tokenizer_config.json")))
	changed, err = reference.Verify(t.Context(), r, reference.Source{})
	require.NoError(t, err)
	assert.Equal(t, []string{"chat_template.jinja", "special_tokens_map.json", "tokenizer_config.json"}, changed)

	require.NoError(t, os.RemoveAll(r.Source))
	_, err = reference.Verify(t.Context(), r, reference.Source{})
	assert.ErrorContains(t, err, "is not here")
	changed, err = reference.Verify(t.Context(), r, reference.Source{From: write(t, t.TempDir(), byteModel(turns))})
	require.NoError(t, err)
	assert.Empty(t, changed)
}

// BenchmarkBuild builds from the model folder in DRIFTGATE_BENCH_MODEL.
func BenchmarkBuild(b *testing.B) {
	source := reference.Source{From: os.Getenv("DRIFTGATE_BENCH_MODEL")}
	if source.From == "" {
		b.Skip("set DRIFTGATE_BENCH_MODEL to a folder that holds tokenizer.json")
	}
	for b.Loop() {
		_, err := reference.Build(b.Context(), source)
		require.NoError(b, err)
	}
}
