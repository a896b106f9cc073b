package embedding

import (
	"fmt"
	"slices"

	"driftgate/checks/internal/list"
	"driftgate/checks/internal/words"
)

const (
	// fewestBills is how many replies must show a higher bill, or none.
	fewestBills = 2
	// longestInstruction is room, in tokens, for special tokens and the instruction that some models put before each text.
	longestInstruction = 48
	// seam is how many tokens a text's first word can gain when a prefix joins it.
	seam = 3
)

// impossible reports whether the bill is more than any tokenizer makes of the texts.
func (r reply) impossible() bool { return r.tokens > r.bytes+longestInstruction*r.Size }

func impossibleBills(count, replies int) string {
	return fmt.Sprintf("%d of %d replies bill more tokens than their texts have bytes", count, replies)
}

// excess is how many more tokens a reply bills than the approved one did.
func (a *Approved) excess(r reply) int { return r.tokens - a.Batches[r.Number].Tokens }

func (c *comparer) judgeBills(replies []reply) {
	allowance := 0
	if short := list.Where(replies, isShort); c.found(Prefix) && len(short) > 0 {
		allowance = seam + max(0, slices.Min(list.Each(short, func(r reply) int { return c.excess(r) / r.Size })))
	}
	var dearer []reply
	var unbilled, was, now int
	for _, r := range replies {
		switch approved := c.Batches[r.Number].Tokens; {
		case r.tokens == 0:
			// A cache of whole requests may bill nothing for a fixed text alone.
			if approved > 0 && r.HasFresh() {
				unbilled++
			}
		case c.excess(r) <= allowance*r.Size:
		// A long text that is read further is billed for more.
		case r.impossible(), approved > 0 && (isShort(r) || !c.isCut(r)):
			dearer, was, now = append(dearer, r), was+approved, now+r.tokens
		}
	}
	evidence, expected := impossibleBills(len(dearer), len(replies)), "at most a token a byte"
	if was > 0 {
		evidence = fmt.Sprintf("input counts are %s high in %d of %d replies", words.Percent(float64(now-was)/float64(was)), len(dearer), len(replies))
		expected = words.Plural(was, "token")
	}
	if len(dearer) >= fewestBills {
		c.add(Bill, "Overbilled: "+evidence, expected, words.Plural(now, "token"))
	} else if len(dearer) > 0 {
		// Padding may strike at random, so it gets every spare request.
		c.doubt(evidence, dearer[0], spareRequests)
	}
	if unbilled >= fewestBills {
		c.add(Unbilled, fmt.Sprintf("%d of %d replies state no usage, which they did at approval", unbilled, len(replies)), "usage", "none")
	}
}
