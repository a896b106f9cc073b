package checks

import (
	"cmp"
	"fmt"
	"slices"

	"driftgate/checks/baseline"
	"driftgate/checks/embedding"
	"driftgate/checks/finding"
	"driftgate/checks/internal/list"
	"driftgate/checks/internal/window"
	"driftgate/checks/internal/words"
	"driftgate/probes"
	"driftgate/probes/apis"
	"driftgate/probes/families"
)

const reembed = "Stop writing to the index, and ask the provider what changed. If the change is wanted, embed the stored texts again and run `driftgate approve --replace REASON`."

func vectorRule(id, summary, reason, remedy string) finding.Rule {
	return finding.Rule{ID: id, Verdict: finding.DriftConfirmed, Default: finding.Reject, Summary: summary, Reason: reason, Remedy: remedy}
}

var (
	embeddingModel = vectorRule("embedding-model", "Another embedding model answers, or other pooling",
		"Vectors lie far from the approved ones, so searches of a stored index find the wrong texts. Vectors alone do not tell other weights from other pooling.", reembed)
	embeddingShift = vectorRule("embedding-shift", "Vectors have shifted a little",
		"They moved by more than honest noise, and by less than another model's would. Quantization does this, and so do a light fine-tune and a short prefix that is not billed.", reapprove)
	embeddingDimensions = vectorRule("embedding-dimensions", "Vectors have other dimensions", "They cannot be compared with stored ones.", reembed)
	embeddingNorm       = vectorRule("embedding-norm", "Normalisation has changed",
		"Vectors point the same way and have other lengths, which spoils searches by dot product or distance.", "Restore the server's normalisation, or normalise in the client.")
	embeddingPrefix = vectorRule("embedding-prefix", "The prefix before each text has changed",
		"Every text's bill moved by the same tokens, or short texts moved far more than a long one. A default prompt or task type does this.", "Restore the server's default prompt or task type. "+reapprove)
	embeddingOrder = vectorRule("embedding-order", "Batches come back out of order",
		"Texts get each other's vectors, even when each vector's index is honoured.", "Fix the server or gateway that splits batches, and embed again what was stored through it.")
	embeddingCut = vectorRule("embedding-cut", "Long input is not read as it was at approval",
		"Short texts get the approved vectors, and a long one gets another or is refused.", "Restore the server's limit on input. "+reapprove)
	embeddingConstant = finding.Rule{
		ID: "embedding-constant", Default: finding.Reject, Summary: "Every text gets the same vector",
		Reason: "Different English texts lie no farther apart than replies to one text, as from a stub or a broken model.", Remedy: "Fix the server, and embed again what was stored through it.",
	}
	embeddingBill = finding.Rule{
		ID: "embedding-bill", Default: finding.Reject, Summary: "Embeddings are overbilled",
		Reason: "The same texts are billed for more tokens than before, or for more than any tokenizer makes of them.", Remedy: "Ask the provider to explain the counts.",
	}
	embeddingUnscored = finding.Rule{
		ID: "embedding-unscored", Verdict: finding.Insufficient, Default: finding.NotScored, Summary: "Vectors could not be compared",
		Reason: "Replies lacked vectors, batches kept failing, or the entry is of another kind of endpoint. A swap could hide there.",
		Remedy: "Fix the cause that the finding names, then run again.",
	}
)

var embeddingsCheck = Check{
	Name: "embeddings", Question: "Are the vectors and their bill as approved?",
	Rules: []finding.Rule{
		embeddingDimensions, embeddingModel, embeddingOrder, embeddingPrefix, embeddingShift, embeddingNorm, embeddingCut, embeddingConstant, embeddingBill, embeddingUnscored,
	},
}

var ruleOfCause = map[embedding.Cause]finding.Rule{
	embedding.Dimensions: embeddingDimensions, embedding.Model: embeddingModel, embedding.Order: embeddingOrder, embedding.Shift: embeddingShift,
	embedding.Norm: embeddingNorm, embedding.Part: grayRouting, embedding.Prefix: embeddingPrefix, embedding.Cut: embeddingCut,
	embedding.Constant: embeddingConstant,
	embedding.Mixed:    MixedEndpoint, embedding.Bill: embeddingBill, embedding.Unbilled: usageMissing, embedding.Stray: finding.Unreproduced,
}

const (
	// embeddingPasses shows the scatter of each batch, in as many orders. Without a baseline, only surveyedBatches are sent.
	embeddingPasses, surveyedBatches = 4, 3
	// longPasses shows the long text's scatter.
	longPasses = 2
)

// shorterLengths fit engines that refuse more than 512, 256 or 128 tokens.
var shorterLengths = []int{400, 180, 72}

// embeds reports whether the endpoint or its baseline is one of embeddings, to which no check of chats applies.
func (in Input) embeds() bool {
	return in.API == apis.Embeddings || in.Baseline != nil && in.Baseline.Vectors != nil
}

// withEmbeddings keeps the checks of chats to chats, but for those that have something to say of embeddings.
func withEmbeddings(chat []Check) []Check {
	all := []Check{embeddingsCheck.when(Input.embeds).runs(func(r *Reading) finding.Result { return r.vectors.result })}
	instead := map[string]func(*Reading) finding.Result{
		identityCheck.Name: checkEmbeddingLabels,
		lookupCheck.Name:   func(*Reading) finding.Result { return unscoredVectors("embedding models cannot be identified") },
		independenceCheck.Name: func(*Reading) finding.Result {
			return unscoredVectors("independent groups are for chat models: take this target out of them")
		},
	}
	for _, check := range chat {
		other := instead[check.Name]
		all = append(all, check.when(func(in Input) bool {
			return (other != nil || !in.embeds()) && (check.Applies == nil || check.Applies(in))
		}).runs(func(r *Reading) finding.Result {
			if r.in.embeds() {
				return other(r)
			}
			return check.Run(r)
		}))
	}
	return all
}

func checkEmbeddingLabels(r *Reading) finding.Result {
	if len(r.claimed.Labels) == 0 {
		return finding.Skip("replies carry no model name")
	}
	result := checkIdentity(r.index, r.naming)
	result.Wants = list.Where(result.Wants, func(id probes.ID) bool { return id.Kind() == families.Vectors })
	return result
}

func unscoredVectors(message string) finding.Result {
	result := finding.Result{Findings: []finding.Finding{{Rule: embeddingUnscored.ID, Message: message}}}
	result.Conclude(embeddingsCheck.Rules, "", "")
	return result
}

// vectors is a window of embeddings, judged.
type vectors struct {
	window   embedding.Window
	survey   embedding.Survey
	result   finding.Result
	movement finding.Movement
}

// readEmbeddings is [Read] for embeddings.
func readEmbeddings(in Input, w *window.Index) *Reading {
	r := &Reading{in: in, index: w, claimed: claimedIn(w)}
	r.naming = readNaming(in, r.claimed.Labels)
	v := &r.vectors
	switch {
	case in.Baseline == nil:
		v.window = embedding.Read(in.Script.Seed, in.Observations)
		v.survey = v.window.Survey(in.Script.Seed)
		v.judge(w, shortBatches(w, in.Script.Seed, surveyedBatches), v.survey.Changes)
		v.conclude("", "replies to the same texts agree in vectors, order and bill")
	case in.Baseline.Vectors == nil || in.API != apis.Embeddings:
		v.result = unscoredVectors("only one of the target and its entry is for embeddings: correct the API, or run `driftgate approve --replace REASON`")
	default:
		v.compare(w, in.Baseline.Vectors, in.Context)
	}
	r.conduct.movement = v.movement
	return r
}

func (v *vectors) compare(w *window.Index, approved *embedding.Approved, context int) {
	v.window = embedding.Read(approved.Seed, w.Observations)
	c := approved.Compare(v.window)
	v.judge(w, c.Wants, c.Changes)
	v.conclude(finding.Stable, c.Worth)
	switch {
	case v.result.Verdict == finding.DriftConfirmed, v.result.Verdict == finding.GrayCandidate:
		v.movement, v.result.Verdict = finding.Moved, finding.DriftConfirmed
	case v.result.Verdict == finding.Insufficient, len(v.result.Wants) > 0:
		v.movement = finding.Unmeasured
	default:
		v.movement = finding.Same
	}
	signal := finding.Signal{Channel: finding.Vectors, Movement: v.movement}
	if c.Worth != "" {
		signal.Observed, signal.Expected = "a cosine of "+c.Cosine, fmt.Sprintf("at least %.5f", approved.LeastCosine())
	}
	v.result.Signals = []finding.Signal{signal}
	long, bill := finding.Coverage{Kind: "long input", Gap: notServed}, finding.Coverage{Kind: "bills"}
	if approved.Length() > 0 {
		long = finding.Coverage{Kind: fmt.Sprintf("input up to about %d tokens", approved.Length())}
	}
	beyond := finding.Coverage{Kind: "longer input", Gap: "set `context` at approval"}
	if context > approved.Length() {
		beyond = finding.Coverage{Kind: fmt.Sprintf("input up to %d tokens", context), Gap: notServed}
	}
	if !approved.Billed() {
		bill.Gap = "the endpoint reports no usage"
	}
	v.result.Coverage = []finding.Coverage{{Kind: "batches of up to " + words.Plural(approved.LargestBatch(), "text")}, {Kind: "digits, code, capitals and other scripts"}, long, bill, beyond, {Kind: "small changes behind an unannounced cache of single texts", Gap: "only another model shows there"}}
}

func idsOf(batches []families.Batch) []probes.ID { return list.Each(batches, families.Batch.ID) }

// passesOf lists the passes of the first form of a batch that the endpoint has not turned down, if there is one.
func passesOf(w *window.Index, forms []families.Batch, passes int) []families.Batch {
	for _, batch := range forms {
		switch {
		case len(w.RepliesTo(batch.ID())) > 0:
			return list.Each(list.Indexes(passes), batch.InPass)
		case !w.GivenUp(batch.ID()):
			// The first pass goes alone, as it may be refused.
			return []families.Batch{batch}
		}
	}
	return nil
}

// shortBatches lists the passes of the first short batches, each in the largest size that the endpoint takes.
func shortBatches(w *window.Index, seed string, count int) (wanted []families.Batch) {
	for number := range count {
		forms := list.Each(families.Batch{Number: number}.Sizes(), func(size int) families.Batch { return families.Batch{Seed: seed, Number: number, Size: size} })
		passes := passesOf(w, forms, embeddingPasses)
		if passes == nil {
			// It is reported as failing.
			passes = forms[:1]
		}
		wanted = append(wanted, passes...)
	}
	return wanted
}

// judge reports the changes, and whatever of the wanted batches could not be scored.
func (v *vectors) judge(w *window.Index, wanted []families.Batch, changes []embedding.Change) {
	v.result.Wants = w.Need(1, idsOf(wanted)...)
	add := func(rule finding.Rule, message string) {
		v.result.Findings = append(v.result.Findings, finding.Finding{Rule: rule.ID, Message: message})
	}
	// A rejection ends the check, and what is still in doubt then must not go unsaid.
	last := len(v.result.Wants) == 0 || slices.ContainsFunc(changes, func(c embedding.Change) bool { return c.Cause != embedding.Stray })
	for _, change := range changes {
		if change.Cause != embedding.Stray || last {
			v.result.Findings = append(v.result.Findings, finding.Finding{
				Rule: ruleOfCause[change.Cause].ID, Message: change.Message, Expected: change.Expected, Observed: change.Observed,
			})
		}
	}
	lost := list.Where(wanted, func(b families.Batch) bool { return w.GivenUp(b.ID()) && len(w.RepliesTo(b.ID())) == 0 })
	switch {
	case v.window.Unscorable > 0:
		add(embeddingUnscored, words.Plural(v.window.Unscorable, "reply")+" did not have one usable vector for each text")
	case len(lost) == 1 && lost[0].Length > 0 && slices.ContainsFunc(w.Asked(lost[0].ID()), window.Refused):
		add(embeddingCut, fmt.Sprintf("Long input is refused: a text of about %d tokens was embedded at approval", lost[0].Length))
	case len(lost) > 0:
		add(embeddingUnscored, fmt.Sprintf("%d of %d batches kept failing: %s", len(lost), len(wanted), w.Asked(lost[0].ID())[0].Failure.Message))
	case v.window.Cached > 0:
		add(cachedReplies, words.Plural(v.window.Cached, "reply")+" came from a gateway's cache, by its own headers")
	}
}

func (v *vectors) conclude(clean finding.Verdict, summary string) {
	v.result.Conclude(slices.Concat([]finding.Rule{grayRouting, MixedEndpoint}, embeddingsCheck.Rules, []finding.Rule{usageMissing, cachedReplies}), clean, summary)
}

// enrolEmbeddings is [Reading.Enrolment] for embeddings.
func (r *Reading) enrolEmbeddings() Enrolment {
	e := Enrolment{Script: families.Script{Seed: r.in.Script.Seed, Mode: families.Vectors}}
	if r.in.Baseline != nil {
		e.Baseline = r.foldEmbeddings()
		return e
	}
	seed := e.Script.Seed
	wanted := shortBatches(r.index, seed, families.Batches)
	longest, size := cmp.Or(r.in.Context, families.EmbeddedLength), min(wanted[0].Size, families.Batch{Number: families.Batches}.Sizes()[0])
	lengths := slices.Concat([]int{longest}, list.Where(shorterLengths, func(length int) bool { return length < longest }))
	wanted = append(wanted, passesOf(r.index, list.Each(lengths, func(length int) families.Batch {
		return families.Batch{Seed: seed, Number: families.Batches, Length: length, Size: size}
	}), longPasses)...)
	if e.Wants = r.index.Need(1, idsOf(wanted)...); len(e.Wants) > 0 {
		return e
	}
	approved := r.vectors.survey.Approved
	if approved.Validate() != nil {
		e.Findings = []finding.Finding{{Rule: Unenrollable.ID, Message: "some batches never got their vectors"}}
		return e
	}
	e.Baseline = r.foldEmbeddings()
	e.Baseline.SetVectors(&approved)
	return e
}

// foldEmbeddings returns the input's baseline with the window folded in, or a new one that still lacks its vectors.
func (r *Reading) foldEmbeddings() *baseline.Baseline {
	b := baseline.Baseline{API: r.in.API}
	if r.in.Baseline != nil {
		b = *r.in.Baseline
	}
	if b.Vectors != nil {
		b.Vectors = b.Vectors.Fold(r.vectors.window)
	}
	b.Windows++
	enrolClaims(&b, r.claimed)
	return &b
}
