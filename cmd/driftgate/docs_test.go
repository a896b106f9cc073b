package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"
	"go.yaml.in/yaml/v3"

	"driftgate/checks"
	"driftgate/checks/finding"
	"driftgate/gate/config"
	"driftgate/probes/apis"
	"driftgate/probes/sim"
)

var update = flag.Bool("update", false, "rewrite the generated docs")

const root = "../../"

func assertGenerated(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		write(t, root+path, content)
	}
	assert.Equal(t, content, read(t, root+path), "run go test ./cmd/driftgate -update")
}

func TestTheRulesPageFollowsTheRecords(t *testing.T) {
	page := "# Rules\n\nGenerated from the rule records. [Policy](config.md#policy-and-waivers) can change a rule's action,\nby its id or its [verdict](verdicts.md).\n"
	shared := checks.Check{Name: "any check", Question: "Any check can report these.", Rules: checks.SharedRules()}
	for _, check := range append(checks.All(), shared) {
		if len(check.Rules) == 0 {
			continue
		}
		page += fmt.Sprintf("\n## %s\n\n%s\n\n| Rule | Default | Verdict | Finding | What to do |\n|---|---|---|---|---|\n", check.Name, check.Question)
		for _, rule := range check.Rules {
			page += fmt.Sprintf("| `%s` | %s | %s | **%s.** %s | %s |\n", rule.ID, rule.Default, rule.Verdict, rule.Summary, rule.Reason, rule.Remedy)
		}
	}
	assertGenerated(t, "docs/rules.md", page)
}

func enumOf[T any](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, fmt.Sprint(value))
	}
	return schema
}

func TestTheConfigSchemaFollowsTheTypes(t *testing.T) {
	schema, err := jsonschema.For[config.File](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[time.Duration]():  {Type: "string", Pattern: `^(\d+(\.\d+)?(ms|s|m|h))+$`},
		reflect.TypeFor[apis.API]():       enumOf(apis.Names()...),
		reflect.TypeFor[config.Suite]():   enumOf(config.DefaultSuite, config.FullSuite),
		reflect.TypeFor[finding.Action](): enumOf(config.Actions()...),
	}})
	require.NoError(t, err)
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", config.DefaultName
	schema.Properties["policy"].PropertyNames = enumOf(config.PolicyKeys()...)
	schema.Properties["waivers"].Items.Properties["rule"].Enum = enumOf(config.PolicyKeys()...).Enum
	written, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	assertGenerated(t, "docs/schemas/config.schema.json", string(written)+"\n")

	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	validate := func(cfg string) error {
		var document map[string]any
		// YAML would read the date as a timestamp, which JSON has no type for.
		require.NoError(t, yaml.Unmarshal([]byte(strings.ReplaceAll(cfg, "2030-01-31", `"2030-01-31"`)), &document))
		return resolved.Validate(document)
	}
	page := read(t, root+"docs/config.md")
	assert.NoError(t, validate(string(starterConfig)))
	assert.NoError(t, validate(blocks(page, "yaml")[0]))
	assert.Error(t, validate("targets: {a: {base-url: x, model: y, lables: []}}"))
	for _, keys := range []map[string]*jsonschema.Schema{schema.Properties, schema.Properties["targets"].AdditionalProperties.Properties} {
		for key := range maps.Keys(keys) {
			assert.Regexp(t, "`"+key+"`|(?m)^"+key+":", page, "docs/config.md must describe every key")
		}
	}
}

func blocks(page, language string) []string {
	var found []string
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// shownCommands returns the arguments of each driftgate command in a page's shell blocks.
func shownCommands(page string) [][]string {
	var commands [][]string
	invocation := regexp.MustCompile(`^(?:go run \./cmd/)?driftgate ([^#|>]*)`)
	for line := range strings.Lines(strings.ReplaceAll(strings.Join(blocks(page, "sh"), ""), "\\\n", "")) {
		if match := invocation.FindStringSubmatch(line); match != nil {
			var args []string
			for _, word := range regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllString(match[1], -1) {
				args = append(args, strings.Trim(word, `"'`))
			}
			commands = append(commands, args)
		}
	}
	return commands
}

func pages(t *testing.T) map[string]string {
	paths, err := filepath.Glob(root + "docs/*.md")
	require.NoError(t, err)
	found := map[string]string{}
	for _, path := range append(paths, root+"README.md") {
		found[path] = read(t, path)
	}
	return found
}

// Commands that need the model hub or files of the reader's own are parsed but not run.
var onlyParsed = []string{"references.md", "pipelines.md", "benchmarks.md", "mcp.md", "clouds.md"}

func TestTheCommandsThatTheDocsShowWork(t *testing.T) {
	for path, page := range pages(t) {
		if len(shownCommands(page)) == 0 {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			inProject(t)
			if slices.Contains(onlyParsed, filepath.Base(path)) {
				assertCommandsParse(t, page)
				return
			}
			_, maker := simulate(t, sim.Config{Key: testKey})
			_, reseller := simulate(t, sim.Config{Backend: sim.Backend{IDPrefix: "gen-"}})
			_, house := simulate(t, sim.Config{Backend: sim.Backend{Weights: 1}})
			local := strings.NewReplacer("https://api.openai.com", maker, "https://reseller.example", reseller, "1h", "1ms")
			t.Setenv("OPENAI_API_KEY", testKey)
			t.Setenv("RESELLER_API_KEY", testKey)
			if configs := blocks(page, "yaml"); len(configs) > 0 && strings.Contains(configs[0], "targets:") {
				write(t, config.DefaultName, local.Replace(strings.Replace(configs[0], "https://reseller.example", house, 1)))
			} else if !strings.Contains(page, "driftgate approve --base-url") {
				// The page assumes a project that has been set up.
				write(t, config.DefaultName, "targets: {chat: {model: gpt-4o-mini, base-url: "+maker+"}}")
				expect(t, 0, "", "approve")
			}
			for _, args := range shownCommands(page) {
				for i := range args {
					args[i] = local.Replace(args[i])
					require.NotContains(t, args[i], "https://", "tests reach no other host")
				}
				r, want := driftgate(t, args...), 0
				if slices.Contains(args, "--min-score") {
					want = 1 // The simulated model solves no task.
				}
				require.Equal(t, want, r.code, "%q\n%s%s", args, r.stdout, r.stderr)
			}
		})
	}
}

func assertCommandsParse(t *testing.T, page string) {
	for _, args := range shownCommands(page) {
		app, reached := newApp(), false
		app.Writer = io.Discard
		for _, command := range app.Commands {
			for _, leaf := range append(slices.Clone(command.Subcommands), command) {
				if leaf.Subcommands == nil {
					leaf.Action = func(*cli.Context) error { reached = true; return nil }
				}
			}
		}
		require.NoError(t, app.Run(append([]string{"driftgate"}, args...)), "%q", args)
		assert.True(t, reached || args[0] == "--version", "%q", args)
	}
}

func TestTheDocsLinkToWhatExists(t *testing.T) {
	for path, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(path), link[1])
			if _, err := os.Stat(target); assert.NoError(t, err, path) && link[2] != "" {
				assert.Regexp(t, "(?im)^#+ "+strings.ReplaceAll(link[2], "-", ".{1,3}")+"$", read(t, target), "%s links to %s", path, link[0])
			}
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	// A package imports only what is listed before it, or lies below the same entry.
	order := []string{
		"probes", "checks", "gate/internal/opening", "gate/report", "gate/internal/location",
		"gate/lock", "gate/config", "gate/record", "gate/history", "gate", "reporters",
	}
	level := func(path string) int {
		return slices.IndexFunc(order, func(entry string) bool { return strings.HasPrefix(path+"/", entry+"/") })
	}
	visited := map[int]bool{}
	require.NoError(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || path == "." {
			return err
		}
		if level(path) < 0 {
			return fs.SkipDir
		}
		// A folder of data has no imports, and the helpers of tests may import anything.
		found, _ := build.ImportDir(root+path, 0)
		if slices.Contains(found.Imports, "testing") {
			return nil
		}
		for _, imported := range found.Imports {
			if own, isOwn := strings.CutPrefix(imported, "driftgate/"); isOwn {
				assert.True(t, level(own) >= 0 && level(own) <= level(path), "%s must not import %s", path, own)
				assert.False(t, strings.HasPrefix(own, "probes/sim") && !strings.HasPrefix(path, "probes/sim"), "%s must not know the simulator", path)
			}
		}
		visited[level(path)] = true
		return nil
	}))
	assert.Len(t, visited, len(order))
}
