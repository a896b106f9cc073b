package checks

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"driftgate/checks/baseline"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/checks/stats"
	"driftgate/probes"
	"driftgate/probes/families"
	"driftgate/probes/requests"
)

var (
	requestChanged = finding.Rule{
		ID: "request-changed", Default: finding.Reject, Remedy: reapprove,
		Summary: "Your own requests get other replies",
		Reason:  "An input count, a tool choice, a schema's validity or the thinking was the same in every reply at approval, and is different in every reply now. Or the wording changed on more requests than near-ties explain.",
	}
	requestReworded = finding.Rule{
		ID: "request-reworded", Default: finding.Warn,
		Summary: "A reply to one of your own requests is worded differently",
		Reason:  "It opened alike every time at approval, and never does now. An honest near-tie does this to a few requests, so only many of them reject.",
		Remedy:  "Read the request's new reply. If it is harmless, fold it in with `driftgate approve --add`.",
	}
	requestUnenrolled = finding.Rule{
		ID: "request-unenrolled", Default: finding.Warn,
		Summary: "Some of your own requests are not enrolled",
		Reason:  "They were added or edited since approval, or the endpoint did not serve them then. Nothing is known about them.",
		Remedy:  "Run `driftgate approve --add`, and commit the lock.",
	}
)

var requestsCheck = Check{
	Name: "requests", Question: "Do your own requests get the replies that they got?",
	Rules: []finding.Rule{requestChanged, requestReworded, requestUnenrolled},
}

func hasRequests(in Input) bool {
	return len(in.Requests) > 0 || in.Baseline != nil && len(in.Baseline.Requests) > 0
}

// OwnRequest names one of the user's own requests.
type OwnRequest struct {
	ID   probes.ID `json:"id"`
	Name string    `json:"name"`
	// New is set when the window's baseline lacked the request, whatever was enrolled later.
	New bool `json:"new,omitempty"`
}

// OwnRequests lists a file's requests for a window that is held against b, which may be nil.
func OwnRequests(file requests.File, b *baseline.Baseline) []OwnRequest {
	return list.Each(file, func(r requests.Request) OwnRequest {
		return OwnRequest{r.ID, r.Name, b == nil || b.Requests[r.ID].Replies == 0}
	})
}

const (
	// requestPasses is how often approval sends each request.
	requestPasses = 5
	// A request that differs is asked twice, and then namingDepth times, which is enough to name it.
	// Sampling does that to at most one steady request in 2,000.
	namingDepth = 6
	// reproducedAtOnce is how many go on from there. One that holds up is enough to reject.
	reproducedAtOnce = 2
	// honestRewording is the share of steady openings that an honest day may change for good. It is
	// assumed, from the 1% to 16% of flips that were recorded on prompts chosen for being near-ties.
	honestRewording = 0.03
)

// rejectingDepth is how many answers in a row must differ from all of approval's passes. A value with the chance p comes up in every
// pass and then in none of n with the chance p^passes (1-p)^n, which is largest at p = passes/(passes+n).
func rejectingDepth(passes, alpha float64) int {
	for n := float64(namingDepth); ; n++ {
		if p := passes / (passes + n); math.Pow(p, passes)*math.Pow(1-p, n) <= alpha || n >= mostRequestDepth {
			return int(n)
		}
	}
}

// mostRequestDepth bounds the cost of a very small alpha.
const mostRequestDepth = 64

// RequestTokens is the most that a file's requests can add to the cost of a window.
func RequestTokens(file requests.File) int {
	all, dearest := 0, 0
	for _, r := range file {
		all, dearest = all+r.MostTokens(), max(dearest, r.MostTokens())
	}
	return namingDepth*all + mostRequestDepth*dearest
}

// ownRequests compares the replies to the user's own requests with the baseline's.
type ownRequests struct {
	*window.Index
	in Input
}

// answers are a request's replies and refusals. Other failures say nothing about it.
func (r ownRequests) answers(id probes.ID) []probes.Observation {
	return list.Where(r.Asked(id), func(o probes.Observation) bool { return o.OK() || window.Refused(o) })
}

func (r ownRequests) need(n int, id probes.ID) []probes.ID {
	answers := len(r.answers(id))
	if len(r.Asked(id))-answers >= window.MostFailures {
		return nil
	}
	return slices.Repeat([]probes.ID{id}, max(0, n-answers))
}

func (r ownRequests) enrolled(request OwnRequest) bool {
	return !request.New && r.in.Baseline.Requests[request.ID].Replies > 0
}

func (r ownRequests) run() finding.Result {
	const kind = "your own requests"
	skip := func(gap string) finding.Result {
		result := finding.Skip(gap)
		result.Coverage = []finding.Coverage{{Kind: kind, Gap: gap}}
		return result
	}
	switch {
	case r.in.Quick:
		return skip(notInQuick)
	case len(r.in.Requests) == 0:
		return skip("the lock has them, but the target names no `requests` file")
	case r.in.Baseline == nil && !r.in.Enrolling:
		return skip(noBaseline)
	case r.in.Baseline != nil && r.in.wireBaseline() == nil:
		return skip(otherAPI)
	}
	known := list.Where(r.in.Requests, r.enrolled)
	result := r.compare(known)
	// They say whether the application is affected, which matters most after a rejection.
	result.Urgent = true
	summary := words.Plural(len(known), "request") + " as approved"
	if len(known) > 0 {
		result.Coverage = append(result.Coverage, finding.Coverage{Kind: fmt.Sprintf("%d of %s", len(known), kind)})
	}
	fresh := list.Where(r.in.Requests, func(request OwnRequest) bool { return !r.enrolled(request) })
	if r.in.Enrolling {
		unserved := list.Where(fresh, func(request OwnRequest) bool {
			return len(r.Need(requestPasses, request.ID)) == 0 && !r.served(request.ID)
		})
		for _, request := range unserved {
			failures := list.Where(r.Asked(request.ID), func(o probes.Observation) bool { return !o.OK() })
			result.Findings = append(result.Findings, request.finding(requestUnenrolled, "was not enrolled, as it failed: "+failures[0].Failure.Message))
		}
		summary = fmt.Sprintf("%s, and %d to enrol", summary, len(fresh)-len(unserved))
	} else if len(fresh) > 0 {
		names := words.Listed(list.Each(fresh, func(request OwnRequest) string { return request.Name }))
		result.Coverage = append(result.Coverage, finding.Coverage{Kind: words.Plural(len(fresh), "new request"), Gap: notEnrolled})
		result.Findings = append(result.Findings, finding.Finding{Rule: requestUnenrolled.ID, Message: fmt.Sprintf("New or edited, and so not sent: %s; %s", names, notEnrolled)})
	}
	result.Conclude(requestsCheck.Rules, "", summary)
	return result
}

func (r OwnRequest) finding(rule finding.Rule, what string) finding.Finding {
	return finding.Finding{Rule: rule.ID, Subject: r.Name, Message: fmt.Sprintf("Your request (%s) %s", r.Name, what)}
}

func (c requestChange) report(rule finding.Rule) finding.Finding {
	what := c.what
	if len(what) == 0 {
		what = []string{c.rewording}
	}
	found := c.finding(rule, fmt.Sprintf("%s, on each of %d tries", strings.Join(what, ", and "), c.answers))
	found.Expected, found.Observed = "replies as at approval", "other replies"
	return found
}

func (r ownRequests) compare(known []OwnRequest) (result finding.Result) {
	alpha := r.in.Alpha / float64(max(1, len(known)))
	var changed, reworded []requestChange
	var openings stats.Tally
	for _, request := range known {
		was, answers := r.in.Baseline.Requests[request.ID], r.answers(request.ID)
		depth := 1
		var c requestChange
		if len(answers) > 0 {
			c = compareRequest(request, was, answers, alpha)
		}
		if suspect := len(c.what) > 0 || c.rewording != ""; suspect && len(answers) == 1 {
			depth = 2
		} else if suspect {
			depth = namingDepth
		}
		switch wants := r.need(depth, request.ID); {
		case len(answers) < depth && len(wants) == 0:
			result.Findings = append(result.Findings, request.finding(finding.Incomplete, "keeps failing"))
		case len(answers) < depth:
			result.Wants = append(result.Wants, wants...)
		case len(c.what) > 0:
			changed = append(changed, c)
		case c.rewording != "":
			reworded = append(reworded, c)
		}
		if was.Steady[openingTrait] != "" {
			openings.Add(c.rewording != "" && len(answers) >= namingDepth)
		}
	}
	rewording := requestReworded
	widespread := openings.Tail(honestRewording) <= r.in.Alpha
	if widespread {
		rewording = requestChanged
	}
	if len(result.Wants) == 0 {
		result.Merge(r.reproduce(changed, rejectingDepth(requestPasses, alpha), widespread))
	}
	for _, c := range reworded {
		result.Findings = append(result.Findings, c.report(rewording))
	}
	return result
}

// reproduce asks a few of the changed requests until sampling cannot explain one of them, and then names them all.
func (r ownRequests) reproduce(changed []requestChange, depth int, proven bool) (result finding.Result) {
	proven = proven || slices.ContainsFunc(changed, func(c requestChange) bool { return c.answers >= depth && !c.doubtful })
	asked := 0
	for _, c := range changed {
		// Doubling stops an honest request soon after its approved reply comes up again.
		switch wants := r.need(min(2*c.answers, depth), c.ID); {
		case proven && (!c.doubtful || c.answers < depth):
			result.Findings = append(result.Findings, c.report(requestChanged))
		case len(wants) > 0:
			if asked++; asked <= reproducedAtOnce {
				result.Wants = append(result.Wants, wants...)
			}
		case c.answers < depth:
			result.Findings = append(result.Findings, c.finding(finding.Incomplete, "differs from approval, and keeps failing"))
		default:
			found := c.report(finding.Unreproduced)
			found.Subject = requestChanged.ID
			result.Findings = append(result.Findings, found)
		}
	}
	return result
}

func (r ownRequests) served(id probes.ID) bool { return len(r.RepliesTo(id)) >= requestPasses }

// enrol gives b the file's requests and no others, and returns the probes that it still wants.
func (r ownRequests) enrol(b *baseline.Baseline) (wants []probes.ID) {
	if r.in.Quick || len(r.in.Requests) == 0 || b.API != r.in.API {
		return nil
	}
	r.fold(b)
	earlier := b.Requests
	b.Requests, b.Enrolled = baseline.RequestsPart{}, list.Set(b.Enrolled, []string{families.Requests.Name})
	for _, request := range r.in.Requests {
		switch id := request.ID; {
		case earlier[id].Replies > 0:
			b.Requests[id] = earlier[id]
		case r.served(id):
			b.Requests[id] = enrolRequest(r.RepliesTo(id))
		default:
			wants = append(wants, r.Need(requestPasses, id)...)
		}
	}
	maps.DeleteFunc(b.Output.Probes, func(id probes.ID, _ []baseline.ProbeBill) bool {
		return id.Kind() == families.OwnRequest && b.Requests[id].Replies == 0
	})
	return wants
}

// fold lets the window show what varies in the requests that b has.
func (r ownRequests) fold(b *baseline.Baseline) {
	b.Requests = maps.Clone(b.Requests)
	for id, was := range b.Requests {
		b.Requests[id] = foldRequest(was, r.RepliesTo(id))
	}
}
