package reporters

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/checks"
	"driftgate/checks/behaviour"
	"driftgate/checks/finding"
	"driftgate/gate/report"
	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/transport"
)

const schemaPath = "../docs/schemas/report.schema.json"

// constantsOf reads a type's constants from its source, so that no enum can lag behind.
func constantsOf(t *testing.T, enum reflect.Type) []any {
	files, err := filepath.Glob(filepath.Join("..", strings.TrimPrefix(enum.PkgPath(), "driftgate/"), "*.go"))
	require.NoError(t, err)
	var values []any
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(parsed) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			name, _ := spec.Type.(*ast.Ident)
			literal, _ := spec.Values[0].(*ast.BasicLit)
			if name != nil && literal != nil && name.Name == enum.Name() {
				value, err := strconv.Unquote(literal.Value)
				require.NoError(t, err)
				values = append(values, value)
			}
		}
	}
	require.NotEmpty(t, values, enum)
	return values
}

func TestSchemaFollowsTheTypes(t *testing.T) {
	types := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[time.Time](): {Type: "string", Format: "date-time"}}
	for _, example := range []any{
		report.Admitted, report.Outage, report.Live, report.Passed, finding.Stable, finding.Reject, finding.Tokens, finding.Same,
		behaviour.Cleared, checks.TemplateCandidate, apis.OpenAI, transport.CauseAuth, families.Logprobs,
	} {
		enum := reflect.TypeOf(example)
		types[enum] = &jsonschema.Schema{Type: "string", Enum: constantsOf(t, enum)}
	}
	schema, err := jsonschema.For[report.Report](&jsonschema.ForOptions{TypeSchemas: types})
	require.NoError(t, err)
	schema.Schema = "https://json-schema.org/draft/2020-12/schema"
	schema.Title = "driftgate report"
	schema.Properties["version"].Const = new(any(report.Version))
	schema.Properties["exit_code"].Enum = []any{report.Admitted.ExitCode(), report.Rejected.ExitCode(), report.NotScored.ExitCode()}
	encoded, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	assertGolden(t, schemaPath, string(encoded)+"\n")
}

func TestReportsMeetThePublishedSchema(t *testing.T) {
	published, err := os.ReadFile(schemaPath)
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(published, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	validate := func(r *report.Report) error {
		var document any
		require.NoError(t, json.Unmarshal([]byte(render(t, "json", r)), &document))
		return resolved.Validate(document)
	}
	for name, r := range samples() {
		assert.NoError(t, validate(r), name)
		r.Targets[0].Checks[0].Status = "fine"
		assert.ErrorContains(t, validate(r), "enum", name)
	}
}
