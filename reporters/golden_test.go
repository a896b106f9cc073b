package reporters

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate/report"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func assertGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
	}
	want, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if the change is meant, run go test ./reporters -update")
}

func TestGoldens(t *testing.T) {
	// Rule records and the stylesheet are masked, so that editing them touches no golden.
	masks := map[*regexp.Regexp]string{
		regexp.MustCompile(`("(?:shortDescription|fullDescription|help)": \{\s*"text": )".*"`): `$1"from the rule's record"`,
		regexp.MustCompile(`("defaultConfiguration": \{\s*"level": )".*"`):                     `$1"none"`,
		regexp.MustCompile(`(?s)<style>.*</style>`):                                            `<style></style>`,
	}
	endings := map[string]string{
		"terminal": ".txt", "verbose": ".verbose.txt", "annotations": ".annotations.txt", "junit": ".xml", "sarif": ".sarif",
		"markdown": ".md", "csv": ".csv", "watch": ".watch.json", "html": ".html", "json": ".json",
	}
	for name, r := range samples() {
		for format, ending := range endings {
			if (format == "html" && name != "fleet") || (format == "json" && name != "rejected") {
				continue // These are long, and one sample shows their layout.
			}
			t.Run(name+ending, func(t *testing.T) {
				got := render(t, format, r)
				for pattern, mask := range masks {
					got = pattern.ReplaceAllString(got, mask)
				}
				assertGolden(t, filepath.Join("testdata", name+ending), got)
			})
		}
	}
}

func TestGoldenOfTheSurveys(t *testing.T) {
	r := sampleReport("identify", report.Admitted, surveyedTarget("chat"))
	assertGolden(t, "testdata/identify.txt", render(t, "terminal", r))
}
