package reporters

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	gmhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"pgregory.net/rapid"

	"driftgate/gate/report"
)

// forAnyText checks a property on each known trick alone, then on random mixtures of them.
func forAnyText(t *testing.T, property func(t require.TestingT, text string)) {
	tricks := []string{
		"\n", "\r", "\t", " ", "\u0085", "\u2028", "\u00a0", "\x00", "\x1b[2J", "\u009b", "\u202e", "\xff", "\uffff",
		":", "::", "::error::x", "#", "##[", "##vso[", "[", "section_start:1:x", "[[ATTACHMENT|/x]]", "%0A",
		"=1+1", "x;=1+1", `;" =1`, "+", "-", "@x", ";", ",", `"`, "'", "`", "```", "|", `\`, "*x*", "_x_", "~~x~~", "# ", "1. ", "> ", "(", ")",
		"![x](//example.com)", "https://example.com", "www.example.com", "a@example.com", "&lt;",
		"<script>", "</td>", "<!--", "]]>", "</svg>", strings.Repeat("x", 90) + " ::error::x",
	}
	check := func(t require.TestingT, text string) {
		if strings.TrimSpace(text) == "" {
			text += "x" // A blank field leaves its markup out, which is no forgery.
		}
		property(t, text)
	}
	for _, trick := range tricks {
		check(t, trick)
	}
	piece := rapid.OneOf(rapid.SampledFrom(tricks), rapid.StringN(0, 3, -1))
	rapid.Check(t, func(t *rapid.T) {
		check(t, strings.Join(rapid.SliceOfN(piece, 2, 8).Draw(t, "pieces"), ""))
	})
}

// saying returns the fullest sample with text in every free-text field, those added later too.
func saying(text string) *report.Report {
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Pointer:
			fill(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				fill(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				if field := v.Type().Field(i); field.IsExported() && field.Name != "Rule" {
					fill(v.Field(i))
				}
			}
		case reflect.String:
			if v.Type() == reflect.TypeFor[string]() && v.Len() > 0 {
				v.SetString(text)
			}
		}
	}
	r := samples()["fleet"]
	fill(reflect.ValueOf(r))
	return r
}

var obeyed = regexp.MustCompile(`(?im)^\s*::|##(vso)?\[|section_(start|end):\d|\[\[ATTACHMENT\||[\x00-\x09\x0b-\x1f\x7f-\x9f\x{2028}\x{202e}]`)

func requireInert(t require.TestingT, log string) {
	require.True(t, utf8.ValidString(log))
	require.Empty(t, obeyed.FindString(log), log)
}

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"héllo 你好 [::1]:80":   "héllo 你好 [::1]:80",
		"a\r\nb":              "a  b",
		"\x1b[31mred":         "\ufffd[31mred",
		"gpt\u200b-4\xff":     "gpt\ufffd-4\ufffd",
		" ::error::x":         " : :error::x",
		"a ##[error] ##vso[x": "a ## [error] ## vso[x",
		"section_end:1:x":     "section_end :1:x",
	} {
		assert.Equal(t, want, Plain(text))
	}
	forAnyText(t, func(t require.TestingT, text string) {
		cleaned := Plain(text)
		requireInert(t, cleaned)
		require.NotContains(t, cleaned, "\n")
		require.Equal(t, cleaned, Plain(cleaned))
	})
}

func TestTextForgesNoWorkflowCommand(t *testing.T) {
	command := regexp.MustCompile(`^::(error|warning) (file=[^:,]*,line=\d+,)?title=[^:,]*::(.*)\n$`)
	lines := strings.Count(render(t, "annotations", saying("x")), "\n")
	forAnyText(t, func(t require.TestingT, text string) {
		r := saying(text)
		requireInert(t, render(t, "terminal", r))
		requireInert(t, render(t, "verbose", r))
		annotations := render(t, "annotations", r)
		require.Equal(t, lines, strings.Count(annotations, "\n"))
		for line := range strings.Lines(annotations) {
			require.Regexp(t, command, line)
			require.NotContains(t, line, "%0A")
			requireInert(t, line[len("::"):])
		}
	})
}

func TestJSONIsExactAndInert(t *testing.T) {
	forAnyText(t, func(t require.TestingT, text string) {
		text = strings.ToValidUTF8(text, "?")
		out := render(t, "json", saying(text))
		require.NotRegexp(t, `##|[\x7f-\x9f\x{202e}]`, out)
		var back report.Report
		require.NoError(t, json.Unmarshal([]byte(out), &back))
		require.Equal(t, text, back.Targets[0].Identity.Claimed.Labels[0])
	})
}

func TestTextForgesNoFormula(t *testing.T) {
	formula := regexp.MustCompile(`(^|;)[\s"]*[-=+@]`)
	forAnyText(t, func(t require.TestingT, text string) {
		rows, err := csv.NewReader(strings.NewReader(render(t, "csv", saying(text)))).ReadAll()
		require.NoError(t, err)
		for _, row := range rows {
			for _, cell := range row {
				require.NotRegexp(t, formula, cell)
			}
		}
	})
}

// htmlShape lists a page's elements and attribute names, without its text.
func htmlShape(t require.TestingT, page string, skip string) []string {
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	var shape []string
	for node := range root.Descendants() {
		if node.Type != html.TextNode && node.Data != skip {
			shape = append(shape, node.Data)
			for _, attribute := range node.Attr {
				shape = append(shape, attribute.Key)
			}
		}
	}
	return shape
}

func markdownShape(t require.TestingT, source string) []string {
	var page bytes.Buffer
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(gmhtml.WithUnsafe()))
	require.NoError(t, parser.Convert([]byte(source), &page))
	return htmlShape(t, page.String(), "code")
}

func xmlShape(t require.TestingT, document string) []string {
	var shape []string
	for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return shape
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			shape = append(shape, token.Name.Local)
		case xml.CharData:
			requireInert(t, strings.ReplaceAll(string(token), "\t", ""))
		}
	}
}

func TestTextForgesNoMarkup(t *testing.T) {
	for format, shape := range map[string]func(require.TestingT, string) []string{
		"markdown": markdownShape,
		"junit":    xmlShape,
		"html":     func(t require.TestingT, page string) []string { return htmlShape(t, page, "") },
	} {
		t.Run(format, func(t *testing.T) {
			want := shape(t, render(t, format, saying("harmless")))
			forAnyText(t, func(t require.TestingT, text string) {
				require.Equal(t, want, shape(t, render(t, format, saying(text))))
			})
		})
	}
}

func TestTextForgesNoSARIFLink(t *testing.T) {
	forAnyText(t, func(t require.TestingT, text string) {
		for _, result := range runsOf(t, saying(text))[0].Results {
			require.NotRegexp(t, `(^|[^\\])(\\\\)*\[`, *result.Message.Text)
		}
	})
}

func TestAnyTextVerifies(t *testing.T) {
	forAnyText(t, func(t require.TestingT, text string) {
		r := saying(text)
		for _, format := range Formats() {
			require.NoError(t, format.Verify([]byte(render(t, format.Name, r)), r), format.Name)
		}
	})
}

func TestPageIsSelfContained(t *testing.T) {
	page := render(t, "html", samples()["fleet"])
	assert.NotRegexp(t, `<script|<link|src=|url\(|@import|href="[^#]|ZgotmplZ|NaN`, page)
	assert.Contains(t, page, "prefers-color-scheme")
}
