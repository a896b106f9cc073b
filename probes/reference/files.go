package reference

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strings"

	"driftgate/probes/reference/tokenizer"
	"driftgate/probes/versioned"
)

const (
	maxVocabularyBytes = 64 << 20
	maxConfigBytes     = 8 << 20

	configFile        = "tokenizer_config.json"
	specialTokensFile = "special_tokens_map.json"
	templateFile      = "chat_template.jinja"
	templateJSONFile  = "chat_template.json"
	tokenizerFile     = "tokenizer.json"
)

// store is a place that holds one model's files.
type store interface {
	// read returns fs.ErrNotExist for a file that the model does not have.
	read(ctx context.Context, name string, limit int64) ([]byte, error)
	// rankFiles lists the *.tiktoken files that the model may have.
	rankFiles() []string
}

// modelFiles holds every file of a model that bears on counts.
type modelFiles struct {
	text, hashes map[string]string
	// vocabulary is the name of the vocabulary file.
	vocabulary string
}

// readModel reads the configuration files and the first vocabulary file that exists.
func readModel(ctx context.Context, from store, label string) (modelFiles, error) {
	files := modelFiles{text: map[string]string{}, hashes: map[string]string{}}
	read := func(name string, limit int64) (found bool, err error) {
		data, err := from.read(ctx, name, limit)
		if errors.Is(err, fs.ErrNotExist) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		text, err := io.ReadAll(versioned.UTF8(bytes.NewReader(data)))
		if err != nil {
			return false, fmt.Errorf("%s: %w", name, err)
		}
		sum := sha256.Sum256(data)
		files.hashes[name], files.text[name] = hex.EncodeToString(sum[:]), string(text)
		if strings.HasPrefix(files.text[name], "version https://git-lfs") {
			return false, fmt.Errorf("%s is a Git LFS pointer; run `git lfs pull` in %s", name, label)
		}
		return true, nil
	}
	for _, name := range []string{configFile, specialTokensFile, templateFile, templateJSONFile} {
		if _, err := read(name, maxConfigBytes); err != nil {
			return modelFiles{}, err
		}
	}
	rankFiles := from.rankFiles()
	for _, name := range append([]string{tokenizerFile, "tekken.json", "tiktoken.model", "tokenizer.model"}, rankFiles...) {
		found, err := read(name, maxVocabularyBytes)
		if err != nil {
			return modelFiles{}, err
		}
		if !found {
			continue
		}
		if _, local := from.(folder); local && len(rankFiles) > 1 && name == rankFiles[0] {
			return modelFiles{}, fmt.Errorf("%s has several vocabularies %q; keep one to a folder", label, rankFiles)
		}
		files.vocabulary = name
		return files, nil
	}
	return modelFiles{}, fmt.Errorf("%s has no tokenizer.json, tekken.json or tiktoken ranks; check the name, or use a copy of the model that has one", label)
}

// config merges the configuration files in transformers' order of precedence.
func (f modelFiles) config() (tokenizer.Config, error) {
	parsed := map[string]tokenizer.Config{}
	for _, name := range []string{configFile, specialTokensFile, templateJSONFile} {
		text, ok := f.text[name]
		if !ok {
			text = "{}"
		}
		var err error
		if parsed[name], err = tokenizer.ParseConfig(text); err != nil {
			return tokenizer.Config{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	config := parsed[configFile]
	specialTokens := parsed[specialTokensFile].SpecialTokens
	maps.Copy(specialTokens, config.SpecialTokens)
	config.SpecialTokens = specialTokens
	config.ChatTemplate = cmp.Or(f.text[templateFile], config.ChatTemplate, parsed[templateJSONFile].ChatTemplate)
	return config, nil
}
