package tokenizer

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func render(source string) (string, error) {
	template, err := CompileTemplate(source, map[string]string{"bos_token": "<s>"})
	if err != nil {
		return "", err
	}
	return template.Render(Chat{
		Messages: []Message{{"system", "S"}, {"user", "U"}},
		Now:      time.Date(2027, time.March, 4, 0, 0, 0, 0, time.UTC),
		Switches: map[string]bool{"enable_thinking": false},
	})
}

// Each expected value is what jinja2 renders with transformers' settings.
func TestTemplatesRenderAsInJinja(t *testing.T) {
	for source, want := range map[string]string{
		`{{ bos_token }}{% for m in messages %}[{{ m.role }}]{{ m['content'] }}{% endfor %}`: "<s>[system]S[user]U",
		`{% if add_generation_prompt and enable_thinking is false %}yes{% endif %}`:          "yes",

		`a {{ 1 }}{%- if true %}b{% endif %}`:                "a 1b",
		`{% if true -%}{{ 1 }} b{% endif %}`:                 "1 b",
		"a\n  {{ 1 }}{% if true %}{{ 2 }}\nb{% endif %}":     "a\n  12\nb",
		"  {% if true %}\n  {# note #}\n a\n {% endif %}\nb": " a\nb",
		" {%+ if true +%}\na{% endif %}":                     " \na",
		"a \n{{- 1 -}} \n b\r\nc\n\n":                        "a1b\nc\n",

		`{{ '\r\x41\u00e9\q\'"' }}\n"`:                 "\rAé\\q'\"\\n\"",
		`{{ {'a': {'b': 1.5}}['a'].b }} {{ '}}' }}`:    "1.5 }}",
		`{{ tools }} {{ 'a' ~ none ~ 'b' }}{{ x }}`:    "None aNoneb",
		`{{ 1 + -2 * 3 }} {{ 7 % 2 }}`:                 "-5 1",
		`{{ 'a' + messages[0].content|lower + 'b' }}`:  "asb",
		`{{ strftime_now('%d %b %Y, %A %-d 100%%') }}`: "04 Mar 2027, Thursday 4 100%",

		`{% set x = 0 %}{% for i in range(1, 3) %}{{ x }}{% set x = i %}{{ x }}{% endfor %}{{ x }}`:                                "01020",
		`{% set n = namespace(x=0) %}{% for i in range(4) if i > 1 %}{% set n.x = n.x + i %}{% endfor %}{{ n.x }}`:                 "5",
		`{% macro down(n) %}{{ n }}{% if n %}{{ down(n - 1) }}{% endif %}{% endmacro %}{{ down(2) }}`:                              "210",
		`{% set x %}a{% endset %}{{ x }}{% if tools %}{{ 'a b'.split(' ', 1) }}{{ '%s' % 1 }}{% endif %}{{ 'b c'.split(' ')[1] }}`: "ac",
	} {
		got, err := render(source)
		assert.NoError(t, err, source)
		assert.Equal(t, want, got, source)
	}
}

func TestWhatTheEngineGetsWrongIsRefused(t *testing.T) {
	for source, named := range map[string]string{
		`{{ 'a b c'.split(' ', 1)[1] }}`:         "method split",
		`{{ 'a'.startswith(('a', 'b')) }}`:       "method startswith",
		`{{ messages.append(messages) }}`:        "method append",
		`{{ '%s' % 'a' }}`:                       "other than numbers",
		`{{ 'a' * 99999999999 }}`:                "other than numbers",
		`{{ 'a' + missing }}`:                    "undefined value",
		`{% for t in tools %}{% endfor %}`:       "loop over none",
		`{% set a, b = 1, 2 %}`:                  "several targets",
		`{% set m = {} %}{% set m.x = 1 %}`:      "outside a namespace",
		`{% filter indent(2) %}a{% endfilter %}`: "filter block",
		`{% raw %}a{% endraw %}`:                 "raw block",
		`{% include 'other' %}`:                  "include",
		`{{ 'a' | wordwrap }}`:                   "wordwrap",
		`{{ strftime_now('%Z') }}`:               "%Z",
		`{{ strftime_now() }}`:                   "engine failed",
		`{{ a ! b }}`:                            "stray character",
		"a\n{{ b":                                "line 2",
		`{{ ` + strings.Repeat("(", 100) + ` }}`: "nest deeper",

		`{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}`:                                             "recurse deeper",
		`{% macro f(s) %}{{ f(s + s) }}{% endmacro %}{{ f('a') }}`:                                    "work limit",
		`{% for i in range(99999999999) %}{% endfor %}`:                                               "work limit",
		`{% set r = range(999) %}{% for i in r %}{% for j in r %}{% endfor %}{% endfor %}`:            "work limit",
		`{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s + n.s %}{% endfor %}`: "work limit",
		`{% set n = namespace() %}{% set n.self = n %}{{ n | string }}`:                               "work limit",
	} {
		_, err := render(source)
		assert.ErrorIs(t, err, ErrUnsupported, source)
		assert.ErrorContains(t, err, named, source)
	}
}

func TestNothingBuildsAHugeValue(t *testing.T) {
	// s is 128 KiB, and r has 9,999 items.
	const large = `{% set n = namespace(s='a') %}{% for i in range(17) %}{% set n.s = n.s + n.s %}{% endfor %}{% set s = n.s %}{% set r = range(9999) %}`
	many := strings.Repeat("s, ", 20_000) + "s"
	for _, source := range []string{
		`'a\nb' | indent(3000000000)`, `'a\nb' | indent(width=3000000000.0)`, `'a\nb' | indent('3000000000')`, `'a\nb' | indent(10 ** 10)`,
		`[[1]] | tojson(indent=3000000000)`, `r | tojson(separators=(s, s))`, `__filter_indent('a', 3000000000)`,
		`'a' | center(3000000000)`, `'a'.center(3000000000)`, `'a'.ljust(3000000000)`, `'1'.zfill(3000000000)`, `'a b' | wordwrap(1, wrapstring=s)`,
		`'%3000000000s' | format('a')`, `'%3000000000s' % 'a'`, `'{:3000000000}'.format('a')`, `[1] * 3000000000`, `3000000000 * 'a'`,
		`range(3000000000) | list`, `r | join(s)`, `r | map(attribute='x', default=s) | string`,
		`s | replace('a', s)`, `s.replace('a', s)`, `s.replace('', s).strip()`, `s['replace']('a', s)`, `(s.replace)('a', s)`,
		`'"' ` + strings.Repeat("| tojson", 40), `[` + many + `] | string`, `'a'.strip((` + many + `))`,
	} {
		_, err := render(large + "{{ " + source + " }}")
		assert.ErrorIs(t, err, ErrUnsupported, "%.60s", source)
	}
	_, err := render(strings.Repeat("{% filter tojson %}", 40) + `"` + strings.Repeat("{% endfilter %}", 40))
	assert.ErrorContains(t, err, "filter block")

	got, err := render(large + `{{ 'a\nb' | indent(2) }} {{ ' a-b '.replace('-', '+').strip() ~ 1 }} {{ ['x', 'y'][1] | upper() }}` +
		`{{ [1, 2, 3] | batch(3000000000) | length }} {{ {'a': 1, 'b': 2} | tojson }}{% if 'a' in ('a', 'b') %}!{% endif %}`)
	require.NoError(t, err)
	assert.Equal(t, "a\n  b a+b1 Y1 {\"a\": 1, \"b\": 2}!", got)
}

func TestTemplateSizeLimits(t *testing.T) {
	_, err := render(strings.Repeat("a", maxTemplateBytes+1))
	assert.ErrorContains(t, err, "larger than the limit")
	_, err = render(strings.Repeat("a", maxPromptBytes+1))
	assert.ErrorContains(t, err, "writes more than the limit")
}

func TestATemplatesOwnRefusalIsToldApart(t *testing.T) {
	_, err := render(`{{ raise_exception('no system role') }}`)
	assert.ErrorIs(t, err, ErrChatRefused)
	assert.NotErrorIs(t, err, ErrUnsupported)
	assert.ErrorContains(t, err, "no system role")
}

func TestTextBetweenExpressionsIsKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[^{\r]*`).Draw(t, "text")
		got, err := render(`{% if true -%}{{ 1 }}` + text + `{{ 2 }}{%- endif %}`)
		require.NoError(t, err)
		assert.Equal(t, "1"+text+"2", got)
	})
}
