package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/stats"
	"driftgate/checks/thinking"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

var reasoningInvented = finding.Rule{
	ID: "reasoning-invented", Default: finding.Reject, Remedy: disputeBill,
	Summary: "Reasoning is billed that the approved model did not do",
	Reason:  "Replies are billed for thinking far more often than approval can have missed, or for more of it than their cap lets a model generate.",
}

const (
	// rareThinking is the most that approval may have seen for a rise to count. A model that thinks
	// oftener picks its prompts, and a check's mix of prompts is not an approval's.
	rareThinking = 0.02
	// oneApproval is about how many replies an approval has. Folded windows add no certainty beyond that, as days differ.
	oneApproval = 300
	// unrecordedReplies is what an entry without this family vouches for, if it enrolled text that came with no thinking.
	unrecordedReplies = 8
	// mostPerProbe keeps one prompt that invites thinking from passing for a rate.
	mostPerProbe = 4
	// countRepeats is how often each count probe is sent to settle a rate. They are the cheapest probes.
	countRepeats = 8
	// fewestBeyondCap reproduces a bill that no cap allows.
	fewestBeyondCap = 3
)

// curbedThinking is the thinking on the probes that ask for none, discarded replies included. It costs no request.
type curbedThinking struct {
	*window.Index
	was, now baseline.CurbedThinking
	// tokens is all the thinking that was billed.
	tokens int
	// switched is set when the model thought at approval unless it was curbed.
	switched bool
	// risen is set when thinking is more frequent than chance allows, and rising when more replies might show that.
	risen, rising bool
	longer        bool
}

func isCurbed(id probes.ID) bool {
	return id != families.LearnID && id.Kind() != families.Puzzle && id.Kind() != families.OwnRequest
}

// billedThinking lists the thinking of each reply that a probe got. A discarded one has only its whole bill.
func billedThinking(o probes.Observation) thinking.Lengths {
	lengths := thinking.Lengths{thinking.Tokens(o)}
	for _, discard := range o.Discarded {
		// A stray tag makes the client discard a reply too.
		if discard.Lesson == probes.Thinking && window.Billed(o) && !o.ThinkTag {
			lengths = append(lengths, max(0, discard.Tokens-o.Usage.Input))
		}
	}
	return lengths
}

func (r reasoning) curbed() curbedThinking {
	c := curbedThinking{Index: r.Index}
	var whole thinking.Lengths
	hits := map[probes.ID]int{}
	for _, o := range list.Where(r.Replies, func(o probes.Observation) bool { return isCurbed(o.Probe) }) {
		lengths := billedThinking(o)
		c.now.Replies += len(lengths)
		for _, tokens := range lengths.Thought() {
			c.tokens += tokens
			if hits[o.Probe]++; hits[o.Probe] <= mostPerProbe {
				c.now.Thought++
			}
		}
		// Routers recount thinking with a tokenizer of their own, so only twice the cap is beyond it.
		if o.Usage != nil && o.Usage.Reasoning > 2*o.Sent.Cap+mostInvisible && !overCap(o) {
			c.now.BeyondCap++
		}
		if lengths[0] > 0 && o.Finish == apis.FinishStop {
			whole = append(whole, lengths[0])
		}
	}
	c.now.Typical = whole.Typical()
	b := r.in.wireBaseline()
	if b == nil {
		return c
	}
	c.was, c.switched = b.Reasoning.Curbed, 2*len(r.approved(apis.AsConfigured).Thought()) > len(r.approved(apis.AsConfigured))
	if mode := b.Signature.Mode; c.was.Replies == 0 && (mode == families.Logprobs || mode == families.Greedy) {
		c.was.Replies = unrecordedReplies
	}
	c.longer = c.was.Typical > 0 && len(whole) >= secondLook && whole.Ratio(thinking.Lengths{c.was.Typical}) > muchLonger
	was := stats.Tally{Trials: min(c.was.Replies, max(oneApproval, c.was.Thought)), Hits: c.was.Thought}
	if now := (stats.Tally{Trials: c.now.Replies, Hits: c.now.Thought}); was.Trials > 0 && stats.Share(c.was.Thought, c.was.Replies) <= rareThinking {
		// The rate is looked at after each round, of which a window has a handful.
		const looks, suspicious = 4, 0.1
		chance := thinking.Oftener(now, was)
		c.risen, c.rising = chance <= r.in.Alpha/looks, chance <= suspicious
	}
	return c
}

func (c curbedThinking) rates() string {
	return fmt.Sprintf("%d replies of %d were billed %d tokens of thinking, against %d of %d at approval", c.now.Thought, c.now.Replies, c.tokens, c.was.Thought, c.was.Replies)
}

func (c curbedThinking) invented() (result finding.Result) {
	found := finding.Finding{Rule: reasoningInvented.ID, Expected: "thinking as at approval", Observed: "more reasoning tokens"}
	newlyBeyond := c.was.Replies > 0 && c.was.BeyondCap == 0 && c.now.BeyondCap > 0
	switch {
	case newlyBeyond && c.now.BeyondCap >= fewestBeyondCap:
		found.Message = fmt.Sprintf("Overbilled: %d of %d replies were billed more reasoning tokens than their cap allows, and none at approval", c.now.BeyondCap, c.now.Replies)
	case c.risen && !c.switched:
		found.Message = "Overbilled: the approved model did not reason, and now " + c.rates()
	case newlyBeyond || c.rising && !c.risen:
		if result.Wants = c.Need(countRepeats, families.CountIDs()...); len(result.Wants) > 0 {
			return result
		}
		found.Rule, found.Subject, found.Message = finding.Unreproduced.ID, found.Rule, "as rare as adaptive thinking can be: "+c.rates()
	default:
		return result
	}
	result.Findings = []finding.Finding{found}
	return result
}

func (c curbedThinking) switchIgnored() []finding.Finding {
	if !c.risen || !c.switched {
		return nil
	}
	return []finding.Finding{{
		Rule: effortIgnored.ID, Expected: "no thinking when it is turned off", Observed: "thinking",
		Message: "Effort is ignored: with thinking turned off, " + c.rates(),
	}}
}

func (c curbedThinking) addTo(earlier baseline.CurbedThinking) baseline.CurbedThinking {
	thought := 0
	for _, o := range c.Replies {
		if isCurbed(o.Probe) && slices.Max(billedThinking(o)) > 0 {
			thought++
		}
	}
	return baseline.CurbedThinking{
		Replies: earlier.Replies + c.now.Replies, Thought: earlier.Thought + thought,
		BeyondCap: earlier.BeyondCap + c.now.BeyondCap, Typical: cmp.Or(earlier.Typical, c.now.Typical),
	}
}
