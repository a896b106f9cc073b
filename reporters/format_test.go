package reporters

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/gate/report"
)

func TestVerifyAcceptsWhatWasWritten(t *testing.T) {
	reports := samples()
	reports["empty"] = sampleReport("check", report.NotScored)
	reports["bare"] = sampleReport("collect", report.Admitted, report.Target{Name: "-a|b", Decision: report.Admitted})
	reports["approved"] = sampleReport("approve", report.Admitted, surveyedTarget("chat"))
	reports["large"] = fleetOf(25, admittedTarget)
	for _, format := range Formats() {
		for name, r := range reports {
			assert.NoError(t, format.Verify([]byte(render(t, format.Name, r)), r), "%s of %s", format.Name, name)
		}
	}
}

func TestVerifyFails(t *testing.T) {
	changes := map[string]func(r *report.Report){
		"another model":    func(r *report.Report) { r.Targets[0].Identity.Declared.Model = "gpt-4o" },
		"another decision": func(r *report.Report) { r.Targets[2].Decision = report.Admitted },
		"another name":     func(r *report.Report) { r.Targets[0].Name = "other" },
		"a lost target":    func(r *report.Report) { r.Targets = r.Targets[:2] },
	}
	for _, format := range Formats() {
		t.Run(format.Name, func(t *testing.T) {
			want := samples()["fleet"]
			for name, change := range changes {
				wrong := samples()["fleet"]
				change(wrong)
				assert.Error(t, format.Verify([]byte(render(t, format.Name, wrong)), want), name)
			}
			assert.Error(t, format.Verify(nil, want), "an empty file")
			assert.Error(t, format.Verify([]byte(render(t, format.Name, want))[:300], want), "a torn file")
		})
	}
}

func TestEveryFormatShowsIdentitiesAndSource(t *testing.T) {
	names := []string{"terminal", "annotations"}
	for _, format := range Formats() {
		names = append(names, format.Name)
	}
	for _, name := range names {
		for _, source := range []report.Source{report.Simulated, report.Replayed} {
			r := samples()["rejected"]
			r.Source, r.Targets[0].Identity.Declared.Model = source, "the-declared-model"
			out := render(t, name, r)
			for _, want := range []string{"the-declared-model", "gpt-4o-mini-2024-07-18", "not as approved", string(source)} {
				assert.Contains(t, out, want, name)
			}
			assert.Equal(t, name == "json", strings.Contains(out, "IGNORED BY POLICY"), name)
		}
	}
}

func TestWriteErrorsAreReported(t *testing.T) {
	_, closed := io.Pipe()
	require.NoError(t, closed.Close())
	r := samples()["rejected"]
	for _, format := range Formats() {
		assert.ErrorIs(t, format.Write(closed, r), io.ErrClosedPipe, format.Name)
	}
	assert.ErrorIs(t, Terminal(closed, r, false), io.ErrClosedPipe)
	assert.ErrorIs(t, Annotations(closed, r), io.ErrClosedPipe)
}

func TestMarkdownFitsAStepSummary(t *testing.T) {
	r := fleetOf(2000, func(name string) report.Target {
		target := rejectedTarget(name)
		target.Identity.Claimed.Labels = []string{strings.Repeat("* ", 100)}
		return target
	})
	r.Warnings = slices.Repeat([]string{strings.Repeat("long ", 100)}, 2000)
	out := render(t, "markdown", r)
	assert.Less(t, len(out), 1<<20)
	assert.Contains(t, out, "more targets do not fit here")
	assert.NoError(t, formatNamed("markdown").Verify([]byte(out), r))
}

func TestJUnitCarriesADecisionThatNoCheckDoes(t *testing.T) {
	target := downTarget("chat")
	target.Checks = nil
	out := render(t, "junit", sampleReport("collect", report.NotScored, target))
	assert.Contains(t, out, `tests="1" errors="1"`)
	assert.Contains(t, out, "HTTP 401")
}

func TestAnnotationsKeepToTheLimits(t *testing.T) {
	r := fleetOf(30, downTarget)
	r.Targets[29] = rejectedTarget("last")
	r.Targets[29].Next = strings.Repeat("é", 5000)
	out := render(t, "annotations", r)
	assert.Equal(t, annotationsPerLevel, strings.Count(out, "::error "))
	assert.Contains(t, out, "21 more errors")
	first, _, _ := strings.Cut(out, "\n")
	assert.Contains(t, first, "last rejected", "a rejection outranks outages")
	assert.LessOrEqual(t, len(strings.SplitN(first, "::", 3)[2]), annotationLength)
}

// BenchmarkFormats writes and verifies fleets in which every target needs its details.
func BenchmarkFormats(b *testing.B) {
	for _, format := range Formats() {
		for _, size := range []int{200, 2000} {
			b.Run(fmt.Sprintf("%s/%d", format.Name, size), func(b *testing.B) {
				r := fleetOf(size, rejectedTarget)
				b.ReportAllocs()
				for b.Loop() {
					written := render(b, format.Name, r)
					require.NoError(b, format.Verify([]byte(written), r))
					b.ReportMetric(float64(len(written))/1e6, "file-MB")
				}
			})
		}
	}
}
