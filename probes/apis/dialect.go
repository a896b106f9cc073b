package apis

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Dialect is what one endpoint accepts. It is learned from error replies at
// approval and stored, so that checks do not pay to learn it again.
type Dialect struct {
	// CapField is set when the cap does not go in max_tokens.
	CapField string    `json:"cap_field,omitempty"`
	MinCap   int       `json:"min_cap,omitempty"`
	Refuses  []Feature `json:"refuses,omitempty"`
	// IntegerLogprobs is set when logprobs takes the length of the list.
	IntegerLogprobs bool `json:"integer_logprobs,omitempty"`
	// Thinking names the switch that turns reasoning off or down.
	Thinking string `json:"thinking,omitempty"`
	// Reasoning is set when the model thinks all the same.
	Reasoning bool `json:"reasoning,omitempty"`
	// Unpinned is set when the thinking that the target's extra fields ask for is kept to [AsConfigured] prompts.
	Unpinned bool `json:"unpinned,omitempty"`
	// ThinkingRoom is set when the model needs more than the usual tokens to think before it answers.
	ThinkingRoom int `json:"thinking_room,omitempty"`
	// CacheSwitch is set when the endpoint takes LiteLLM's field for skipping its response cache.
	CacheSwitch bool `json:"cache_switch,omitempty"`
}

// Feature is an optional part of a request.
type Feature string

// Features.
const (
	FeatureLogprobs    Feature = "logprobs"
	FeatureTemperature Feature = "temperature"
	FeatureStop        Feature = "stop"
	FeatureUser        Feature = "user"
	FeatureStreamUsage Feature = "stream_options"
	FeatureSystem      Feature = "system"
	FeatureCachePoint  Feature = "cache_point"
)

const (
	capMaxTokens           = "max_tokens"
	capMaxCompletionTokens = "max_completion_tokens"
	// CommonMinCap is the minimum of every host known to have one.
	CommonMinCap  = 16
	highestMinCap = 1024
)

// Accepts reports whether requests may have the feature.
func (d Dialect) Accepts(feature Feature) bool { return !slices.Contains(d.Refuses, feature) }

// Greedy reports whether the endpoint takes a temperature and answers without thinking first.
func (d Dialect) Greedy() bool { return d.Accepts(FeatureTemperature) && !d.Reasoning }

// Without returns the dialect that also leaves the features out.
func (d Dialect) Without(features ...Feature) Dialect {
	d.Refuses = slices.Concat(d.Refuses, features)
	slices.Sort(d.Refuses)
	d.Refuses = slices.Compact(d.Refuses)
	return d
}

// With returns the dialect that has the features back.
func (d Dialect) With(features ...Feature) Dialect {
	d.Refuses = slices.DeleteFunc(slices.Clone(d.Refuses), func(f Feature) bool { return slices.Contains(features, f) })
	return d
}

// WithOtherCapField returns the dialect that puts the cap in the other of OpenAI's two fields.
func (d Dialect) WithOtherCapField() Dialect {
	if d.CapField == "" {
		d.CapField = capMaxCompletionTokens
	} else {
		d.CapField = ""
	}
	return d
}

var refusalPatterns = sync.OnceValue(func() (patterns struct{ overflow, capTooLow, capField, stop, user, system *regexp.Regexp }) {
	patterns.overflow = regexp.MustCompile(`context.(length|window|size|limit)|prompt is too long`)
	patterns.capTooLow = regexp.MustCompile(`could not finish|below.min|max.{0,20}tokens.{0,80}(minimum|at least|greater|>=|too (low|small))`)
	patterns.capField = regexp.MustCompile(`max_(completion_)?tokens`)
	patterns.stop = regexp.MustCompile(`\bstop(\b|_?seq)`)
	patterns.user = regexp.MustCompile(`\b(user|user_id|metadata)\b`)
	patterns.system = regexp.MustCompile(`\b(system|developer)[ '"_]*(role|message|instruction|prompt)|role.{0,60}system|roles must alternate`)
	return patterns
})

// After returns the dialect that avoids what the endpoint refused in r, if its complaint names that.
func (d Dialect) After(r Request, status int, complaint string) (Dialect, bool) {
	complaint = strings.ToLower(complaint)
	patterns := refusalPatterns()
	switch {
	case r.Logprobs > 0 && strings.Contains(complaint, "logprob"):
		if strings.Contains(complaint, "integer") && !d.IntegerLogprobs {
			d.IntegerLogprobs = true
			return d, true
		}
		return d.Without(FeatureLogprobs), true
	// Bedrock denies access where a model has no prompt cache, though the key is good.
	case r.CachePrefix && d.Accepts(FeatureCachePoint) && (strings.Contains(complaint, "prompt caching") || strings.Contains(complaint, "cachepoint")):
		return d.Without(FeatureCachePoint), true
	// A prompt that is too long is no matter of dialect, though the complaint may name the cap.
	case status == http.StatusForbidden, patterns.overflow.MatchString(complaint):
		return d, false
	case d.CacheSwitch && strings.Contains(complaint, "cache"):
		d.CacheSwitch = false
		return d, true
	case patterns.capTooLow.MatchString(complaint):
		d.MinCap = CommonMinCap
		if r.Cap >= CommonMinCap {
			d.MinCap = 4 * r.Cap
		}
		return d, d.MinCap <= highestMinCap
	case patterns.capField.MatchString(complaint):
		return d.WithOtherCapField(), true
	case d.Accepts(FeatureTemperature) && strings.Contains(complaint, "temperature"):
		return d.Without(FeatureTemperature), true
	case r.Stream && d.Accepts(FeatureStreamUsage) && strings.Contains(complaint, "stream_options"):
		return d.Without(FeatureStreamUsage), true
	case len(r.Stop) > 0 && patterns.stop.MatchString(complaint):
		return d.Without(FeatureStop), true
	case r.System != "" && patterns.system.MatchString(complaint):
		return d.Without(FeatureSystem), true
	case d.Accepts(FeatureUser) && patterns.user.MatchString(complaint):
		return d.Without(FeatureUser), true
	default:
		return d, false
	}
}
