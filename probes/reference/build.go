package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"driftgate/probes/families"
)

// Source says where a model's files are.
type Source struct {
	// From is a folder or, if no such folder exists, a Hugging Face model name.
	From string
	// Revision is a branch, tag or commit on the hub, by default main. For a folder it is only recorded.
	Revision string
	// Pattern is one of tokenizer.PatternNames. Only tiktoken ranks take one.
	Pattern string
	// Name is shown in reports. It defaults to the last element of From.
	Name string
	// Endpoint and Token are the values of HF_ENDPOINT and HF_TOKEN. Both may be empty.
	Endpoint, Token string
}

// Build computes the input count of every probe from a model's files. What it
// cannot count for certain it refuses with tokenizer.ErrUnsupported.
func Build(ctx context.Context, source Source) (Reference, error) {
	if source.From == "" {
		return Reference{}, errors.New("no source; set --from to a folder or a Hugging Face model name")
	}
	origin := FromHub
	if isFolder(source.From) {
		origin = FromFolder
	}
	r, files, err := fetch(ctx, origin, source)
	if err != nil {
		return Reference{}, err
	}
	if err := r.measure(ctx, files); err != nil {
		return Reference{}, fmt.Errorf("%s: %w", source.From, err)
	}
	return r, nil
}

// Verify reads r's files again and returns the names of those that have
// changed, appeared or gone since r was built. Of source it uses Endpoint and
// Token, and From and Revision if they are set, in place of the recorded ones.
func Verify(ctx context.Context, r Reference, source Source) (changed []string, err error) {
	origin := r.Origin
	if source.From != "" && isFolder(source.From) {
		origin = FromFolder
	}
	source.From, source.Revision = cmp.Or(source.From, r.Source), cmp.Or(source.Revision, r.Revision)
	if origin == FromFolder && !isFolder(source.From) {
		return nil, fmt.Errorf("the reference's folder %q is not here; run the command where the reference was built", source.From)
	}
	current, _, err := fetch(ctx, origin, source)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(current.Files)
	maps.Copy(all, r.Files)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool {
		return r.Files[name] == current.Files[name]
	}), nil
}

// fetch reads a source's files, and returns them with a reference that lacks only its counts.
func fetch(ctx context.Context, origin Origin, source Source) (Reference, modelFiles, error) {
	r := Reference{
		Version:  FormatVersion,
		Origin:   origin,
		Source:   filepath.ToSlash(filepath.Clean(source.From)),
		Revision: source.Revision,
		Pattern:  source.Pattern,
		ProbeSet: families.SetHash(),
	}
	absolute, err := filepath.Abs(source.From)
	if err != nil {
		return Reference{}, modelFiles{}, err
	}
	r.Name = cmp.Or(source.Name, filepath.Base(absolute))
	if origin == FromFolder {
		files, err := readModel(ctx, folder(source.From), source.From)
		r.Files = files.hashes
		return r, files, err
	}
	remote, err := newHub(source)
	if err != nil {
		return Reference{}, modelFiles{}, err
	}
	files, err := readModel(ctx, remote, source.From)
	r.Files, r.Revision, r.Commit = files.hashes, remote.revision, remote.commit
	return r, files, err
}
