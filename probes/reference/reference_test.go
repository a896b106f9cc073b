package reference_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/families"
	"driftgate/probes/reference"
)

func save(t *testing.T, path string, r reference.Reference) (written, content string) {
	written, err := reference.Save(path, r)
	require.NoError(t, err)
	return written, read(t, written)
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestSaveNeverOverwrites(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "references")
	path, candidate := filepath.Join(dir, "tiny.json"), filepath.Join(dir, "tiny.candidate.json")
	r := build(t, byteModel(turns))
	written, content := save(t, path, r)
	assert.Equal(t, path, written)

	checkedOut := "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
	write(t, dir, map[string]string{"tiny.json": checkedOut})
	rebuilt, err := reference.Build(t.Context(), reference.Source{From: r.Source, Name: r.Name})
	require.NoError(t, err)
	written, _ = save(t, path, rebuilt)
	assert.Equal(t, path, written)
	assert.NoFileExists(t, candidate)

	other := build(t, byteModel("x"+turns))
	written, _ = save(t, path, other)
	assert.Equal(t, candidate, written)
	assert.Equal(t, checkedOut, read(t, path))
	loaded, err := reference.Load(candidate)
	require.NoError(t, err)
	assert.Equal(t, other, loaded)

	write(t, dir, map[string]string{"tiny.json": "something else"})
	written, _ = save(t, path, r)
	assert.Equal(t, candidate, written)
	assert.Equal(t, "something else", read(t, path))

	_, err = reference.Save(dir, r)
	assert.ErrorContains(t, err, "is a folder")
}

func TestLoadNamesTheCause(t *testing.T) {
	_, good := save(t, filepath.Join(t.TempDir(), "r.json"), build(t, byteModel(turns)))
	edited := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	for want, content := range map[string]string{
		"damaged":                   good[:len(good)/2],
		"are required":              `{"version":1}`,
		"not a reference":           `{"version":1,"targets":{}}`,
		"upgrade driftgate":         `{"version":2,"counts":[]}`,
		`made for probe set "0000"`: edited(families.SetHash(), "0000"),
		`no count for probe "thai"`: edited(`"thai"`, `"other"`),
		"exclude its own counts":    edited(`"hello": 7`, `"hello": 9`),
		"unknown caveat":            edited(`"embeds_date"`, `"caveats":["odd"],"embeds_date"`),
		"limit of 1 MiB":            good + strings.Repeat(" ", 1<<20),
	} {
		_, err := reference.Load(filepath.Join(write(t, t.TempDir(), map[string]string{"r.json": content}), "r.json"))
		assert.ErrorContains(t, err, want)
	}
}
