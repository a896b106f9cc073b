package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const mostShards = 10_000

// ParseShard reads "I/N". Shard 0 is shard N, so that both 1 to N and the 0 to
// N-1 of an indexed Kubernetes Job cover a fleet.
func ParseShard(text string) (*Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(indexText))
	count, countErr := strconv.Atoi(strings.TrimSpace(countText))
	if indexErr != nil || countErr != nil || count < 1 || count > mostShards || index < 0 || index > count {
		return nil, fmt.Errorf("the shard %q is not I/N with I from 0 to N, such as 2/4", text)
	}
	if index == 0 {
		index = count
	}
	return &Shard{Index: index, Count: count}, nil
}

// Split returns the shard's part of names, and records which fleet it is a part of.
func (s *Shard) Split(names []string) []string {
	sorted := slices.Sorted(slices.Values(names))
	s.Fleet = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", sorted)))
	part := []string{}
	for i := s.Index - 1; i < len(sorted); i += s.Count {
		part = append(part, sorted[i])
	}
	return part
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }
