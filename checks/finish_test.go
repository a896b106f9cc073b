package checks

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"driftgate/probes"
	"driftgate/probes/apis"
)

func TestOneTextThatEndsAtItsCapIsNoWrongFinish(t *testing.T) {
	atCap := func(texts int) (replies []probes.Observation) {
		for i := range 10 {
			replies = append(replies, probes.Observation{
				Sent: probes.Sent{Cap: 40}, Usage: &apis.Usage{Input: 20, Output: 40}, Finish: apis.FinishStop,
				Text: probes.Text{Hash: probes.Hash(fmt.Sprint(i % texts)), Bytes: 120},
			})
		}
		return replies
	}
	assert.Empty(t, wrongFinishes(atCap(1)))
	assert.Len(t, wrongFinishes(atCap(10)), 10)
}
