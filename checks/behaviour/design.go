package behaviour

import "driftgate/probes/families"

// design is how many replies a script buys, at approval and in a check.
type design struct {
	// Approval sends prompts passes times, and keeps the signature if fewest of them are steady.
	prompts, passes, fewest int
	// pilot prompts go first, to try the script before the rest is paid for.
	pilot int
	// pairs are sent cold and then cached, to find hidden noise.
	pairs int
	// A check asks opening prompts first, which is enough to catch a full swap, and a clean one ends after look.
	opening, look, quickLook int
	// depths are the replies to each prompt with which a suspected shift is measured, in turn.
	depths []int
	// mostReplies ends a window that is still in doubt.
	mostReplies int
	// steadier is how many times less a prompt's estimate varies, since it averages several tokens.
	steadier float64
	// sampling is set for the script that answers for shares of the traffic. The others
	// each stand for a kind of request, and look for a change to all of that kind.
	sampling bool
}

func designOf(script families.Script) design {
	// 34 replies rule out a tenth of the traffic, and 26 lists a fifth. Four passes of 44
	// prompts leave room within 300 requests for the other families.
	d := design{
		prompts: 44, passes: 4, pilot: 8, fewest: 16, pairs: 5,
		opening: 8, look: 38, quickLook: 34, depths: []int{2, 4, 6}, mostReplies: 512, sampling: true,
	}
	switch script.Mode {
	case families.Greedy:
		d.pairs = 10
	case families.Items:
		// Sampled answers need more passes to show their distribution, and do not depend on a cache.
		d.prompts, d.passes, d.pairs, d.look, d.quickLook, d.depths, d.mostReplies = 32, 6, 0, 28, 26, []int{2, 4}, 256
	case families.Words:
		d.prompts, d.passes, d.pairs, d.look, d.quickLook, d.depths = 32, 7, 0, 32, 32, []int{2, 4, 8, 12}
	}
	switch {
	case script.Setting == families.AfterPassage:
		return design{prompts: 4, passes: 2, fewest: 3, opening: 1, look: 1, depths: []int{2, 3}, mostReplies: 16, steadier: 2}
	case script.Setting == families.AfterLongInput:
		// Two prompts that are far three times running are the least that rejects. So few measure no shift.
		return design{prompts: 2, passes: 2, fewest: 2, opening: 1, look: 1, mostReplies: 8}
	case script.Setting == families.InConversation && script.Mode == families.Greedy:
		// One continuation says less than a list or logprobs do.
		return design{prompts: 12, passes: 2, pilot: 8, fewest: 6, opening: 8, look: 8, depths: []int{2, 4}, mostReplies: 160}
	case script.Setting == families.InConversation:
		return design{prompts: 8, passes: 3, pilot: 6, fewest: 3, opening: 4, look: 4, depths: []int{2, 4}, mostReplies: 64}
	default:
		return d
	}
}

func (s *Signature) design() design { return designOf(s.Script) }
