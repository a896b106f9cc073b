package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Config is the part of tokenizer_config.json that bears on counts.
type Config struct {
	// ChatTemplate is empty if the file has none.
	ChatTemplate string
	// SpecialTokens holds the template variables, such as bos_token.
	SpecialTokens map[string]string
	AddedTokens   []AddedToken
	// AddsBOS says that some servers put bos_token before any prompt that lacks it.
	AddsBOS bool
}

// ParseConfig reads tokenizer_config.json. It also reads special_tokens_map.json
// and chat_template.json, which hold a subset of the same fields.
func ParseConfig(content string) (Config, error) {
	var file struct {
		AddedTokens map[int]AddedToken `json:"added_tokens_decoder"`
		AddsBOS     bool               `json:"add_bos_token"`
	}
	if err := json.Unmarshal([]byte(content), &file); err != nil {
		return Config{}, fmt.Errorf("damaged: %w", err)
	}
	config := Config{SpecialTokens: map[string]string{}, AddsBOS: file.AddsBOS}
	for _, id := range slices.Sorted(maps.Keys(file.AddedTokens)) {
		token := file.AddedTokens[id]
		token.ID = id
		config.AddedTokens = append(config.AddedTokens, token)
	}
	fields := gjson.Parse(content).Map()
	for name, value := range fields {
		if value.IsObject() {
			value = value.Get("content")
		}
		if strings.HasSuffix(name, "_token") && value.Type == gjson.String {
			config.SpecialTokens[name] = value.Str
		}
	}
	template := fields["chat_template"]
	if template.IsArray() {
		if template = template.Get(`#(name=="default").template`); !template.Exists() {
			return Config{}, unsupported("list of chat templates without one named default")
		}
	}
	if template.Type != gjson.String && template.Type != gjson.Null {
		return Config{}, errors.New("damaged: chat_template is not text")
	}
	config.ChatTemplate = template.Str
	return config, nil
}
