package report

import (
	"bytes"
	"encoding/json"
	"errors"

	"driftgate/probes/versioned"
)

var reportFormat = versioned.Format{Newest: Version, MostMiB: 512, Remedy: "give a file that --json wrote"}

// Load reads a saved JSON report.
func Load(path string) (*Report, error) {
	var r Report
	err := reportFormat.Load(path, func(document []byte) error {
		if err := json.Unmarshal(document, &r); err != nil {
			return err
		}
		return r.validate()
	})
	if err != nil {
		return nil, err
	}
	return &r, nil
}

func (r *Report) validate() error {
	if s := r.Shard; s != nil && (s.Index < 1 || s.Index > s.Count || s.Count > mostShards) {
		return errors.New("its shard is out of range")
	}
	if r.Command == "" || len(r.Targets) == 0 && r.Shard == nil && len(r.Gaps) == 0 {
		return errors.New("it is no driftgate report")
	}
	recorded := r.Decision
	if r.Decide().Decision != recorded {
		return errors.New("its decision does not follow from its targets")
	}
	return nil
}

// StartsLike reports whether a file with this opening is a JSON report.
func StartsLike(start []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) &&
		bytes.Contains(start, []byte(`"driftgate":`)) && bytes.Contains(start, []byte(`"exit_code":`))
}
