// Package config reads and validates driftgate.yaml, and says where its secrets may go.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"driftgate/gate/lock"
	"driftgate/probes/versioned"
)

// DefaultName is the config's file name.
const DefaultName = "driftgate.yaml"

// mostConfigMiB also limits a file of certificates.
const mostConfigMiB = 4

// File is driftgate.yaml. Its paths are relative to the file.
type File struct {
	Version     int               `yaml:"version" json:"version,omitempty" jsonschema:"the format version, 1"`
	Targets     map[string]Target `yaml:"targets" json:"targets,omitempty" jsonschema:"endpoints by name"`
	Lock        string            `yaml:"lock" json:"lock,omitempty" jsonschema:"the lock file, by default driftgate.lock.json beside the config"`
	Templates   string            `yaml:"templates" json:"templates,omitempty" jsonschema:"a folder of templates, for identify and to name what a rejected target serves"`
	Registry    string            `yaml:"registry" json:"registry,omitempty" jsonschema:"an endpoints.json that marks routes as registered"`
	Independent [][]string        `yaml:"independent" json:"independent,omitempty" jsonschema:"groups of targets that must be different backends"`
	Settings    `yaml:",inline"`
	Policy      `yaml:",inline"`

	// Operator never comes from the file.
	Operator Operator `yaml:"-" json:"-"`

	path string
	// lines maps dotted key paths to their lines in the file.
	lines map[string]int
	// order lists the targets as the file or the flags gave them.
	order []string
	// fromFlags is set once flags have replaced the file's targets.
	fromFlags bool
}

// Load reads and validates a config. Errors name the line.
func Load(path string) (*File, error) {
	document, err := versioned.ReadText(path, mostConfigMiB)
	if err != nil {
		return nil, err
	}
	c := &File{path: path, lines: map[string]int{}}
	if err := c.decode(document); err != nil {
		return nil, c.rewordYAML(err)
	}
	if err := c.Validate(); err != nil {
		return nil, err
	}
	c.Lock = c.resolve(cmp.Or(c.Lock, lock.DefaultName))
	c.Templates, c.Registry = c.resolve(c.Templates), c.resolve(c.Registry)
	lines := map[string]int{}
	for name, target := range c.Targets {
		target.Reference, target.Template, target.CAFile = c.resolve(target.Reference), c.resolve(target.Template), c.resolve(target.CAFile)
		target.Requests = c.resolve(target.Requests)
		c.Targets[name], lines[name] = target, c.lines["targets."+name]
	}
	c.order = slices.SortedFunc(maps.Keys(lines), func(a, b string) int { return cmp.Or(lines[a]-lines[b], cmp.Compare(a, b)) })
	return c, nil
}

func (c *File) decode(document []byte) error {
	var root yaml.Node
	if err := yaml.Unmarshal(document, &root); err != nil {
		return err
	}
	for _, top := range root.Content {
		if err := c.recordLines("", top, 0); err != nil {
			return err
		}
	}
	// A newer format may have keys that this one lacks, so its version is the error to give.
	var header struct{ Version int }
	if root.Decode(&header) == nil && header.Version > 1 {
		return fmt.Errorf("line %d: format version %d is newer than this driftgate knows: %w", c.lines["version"], header.Version, versioned.ErrNewer)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(document))
	decoder.KnownFields(true)
	if err := decoder.Decode(c); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	var second any
	if err := decoder.Decode(&second); second != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("there is a second YAML document: remove the --- line between the two")
	}
	return nil
}

// recordLines also refuses large and repetitive mappings, which take the decoder quadratic time.
func (c *File) recordLines(prefix string, node *yaml.Node, depth int) error {
	switch keys := len(node.Content) / 2; {
	case depth > mostDepth:
		return fmt.Errorf("line %d: values are nested more than %d deep", node.Line, mostDepth)
	case node.Kind != yaml.MappingNode:
	case prefix == "targets." && keys > mostTargets:
		return fmt.Errorf("line %d: targets must be at most %d in number", c.lines["targets"], mostTargets)
	case prefix != "targets." && keys > mostKeys:
		return fmt.Errorf("line %d: a mapping other than targets may have at most %d keys", node.Line, mostKeys)
	}
	seen := map[string]int{}
	for i, child := range node.Content {
		key, value := strconv.Itoa(i), child
		if node.Kind == yaml.MappingNode {
			if i%2 == 1 {
				continue
			}
			key, value = child.Value, node.Content[i+1]
		}
		if line := seen[key]; line > 0 {
			return fmt.Errorf("line %d: mapping key %q already defined at line %d", child.Line, key, line)
		}
		seen[key], c.lines[prefix+key] = child.Line, child.Line
		if err := c.recordLines(prefix+key+".", value, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// rewordYAML speaks of the file instead of Go types, and drops quoted values, which may be secrets.
func (c *File) rewordYAML(err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = mismatch.Errors[0]
	}
	for _, rewrite := range [][2]string{
		{`(?s)field (api[-_]?key|key|token) not found in type .*`, `unknown key "$1": put the key in an environment variable, and name that in api-key-env`},
		{`(?s)field (.*) not found in type .*`, `unknown key "$1": see docs/config.md for the keys`},
		{`(?s)cannot unmarshal .* into time\.Duration`, "expected a duration with its unit, such as 90s"},
		{`(?s)cannot unmarshal .* into (map|config\.(File|Target|Waiver)).*`, "expected keys with values"},
		{`(?s)cannot unmarshal .* into \[\].*`, "expected a list"},
		{`(?s)cannot unmarshal .* into (int|float64)`, "expected a number"},
		{`(?s)cannot unmarshal .* into bool`, "expected true or false"},
		{`(?s)cannot unmarshal .*`, "expected one value"},
		{`found character that cannot start any token`, "$0: indent with spaces, not tabs, and quote a value that starts with @, % or a backtick"},
	} {
		message = regexp.MustCompile(rewrite[0]).ReplaceAllString(message, rewrite[1])
	}
	if rest, located := strings.CutPrefix(message, "line "); located {
		return fmt.Errorf("%s:%s", c.path, rest)
	}
	return fmt.Errorf("%s: %s", c.path, message)
}

func (c *File) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.path), path)
}

// at prefixes an error with the line of a key, or of the nearest key above it.
// Values that came from flags have none.
func (c *File) at(key string, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	for ; key != ""; key = key[:max(0, strings.LastIndex(key, "."))] {
		if line := c.lines[key]; line > 0 {
			return fmt.Errorf("%s:%d: %w", c.path, line, err)
		}
	}
	return err
}

// StartsLike reports whether a file is meant as a config, be it valid or not. start is the file's opening.
func StartsLike(start []byte) bool {
	var keys []string
	for _, field := range reflect.VisibleFields(reflect.TypeFor[File]()) {
		if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	// The second form finds a target in flow style, or in JSON.
	return regexp.MustCompile(`(?m)^(` + strings.Join(keys, "|") + `) *:(\s|$)|[{,\n]\s*["']?base-url["']? *:`).Match(start)
}
