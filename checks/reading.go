package checks

import (
	"cmp"
	"slices"

	"driftgate/checks/finding"
	"driftgate/checks/internal/window"
	"driftgate/checks/scorecard"
)

// Reading is an [Input] with the measurements that several checks share. Checks never see it whole.
type Reading struct {
	in        Input
	index     *window.Index
	claimed   Claimed
	naming    naming
	counts    counts
	freshness freshness
	// replay describes the sign of a response cache, if there is one.
	replay      string
	temperature temperature
	conduct     conduct
	routes      []RouteTally
	wire        wire
	wireFaults  []wireFault
	bills       bills
	billFaults  billFaults
	features    features
	// templates is empty unless the endpoint is to be identified, and scorecard outside the full suite.
	templates   ranking
	scorecard   scorecard.Input
	resemblance resemblance
	vectors     vectors
}

// Read makes each shared measurement once, from the window and the measurements before it.
func Read(in Input) *Reading {
	w := window.New(in.Observations)
	if in.embeds() {
		return readEmbeddings(in, w)
	}
	var compared conduct
	if in.Baseline != nil {
		in.Script, compared = in.Baseline.Signature.Script, compareAll(w, in)
	}
	r := &Reading{in: in, index: w, claimed: claimedIn(w), counts: readCounts(w, in.Baseline, in.Reference)}
	r.counts.maker = closedMaker(in)
	r.naming = readNaming(in, r.claimed.Labels)
	r.freshness = freshness{w, in.Script, in.Baseline}
	r.replay = r.freshness.findReplay()
	r.temperature = readTemperature(w, in.Script, in.Baseline != nil, compared.expectsOneText(in.Baseline))
	if in.Baseline != nil {
		r.conduct = compared.read(&in.Baseline.Signature, r.temperature, r.replay != "")
	}
	r.routes = tallyRoutes(w, compared.main, in.wireBaseline())
	r.wire = wire{w, in.Script}
	r.wireFaults = r.wire.faults(r.temperature)
	r.bills = bills{w, in.Script, r.counts, in.Baseline, in.wireBaseline(), r.conduct.movement == finding.Same, in.Requests}
	r.billFaults = r.bills.audit()
	if consultsBank(in) {
		r.resemblance = readResemblance(w, in.Model)
	}
	r.features = readFeatures(w, in, r.counts, r.conduct)
	r.counts.recounted = len(r.features.recounted) > 0
	if in.Identify {
		r.templates = rankTemplates(w, in.Templates, in.Alpha)
	}
	if in.FullSuite {
		r.scorecard = scorecardInput(in, w, r.naming, r.counts, r.billFaults, r.wireFaults, r.replay != "")
	}
	return r
}

// Claimed collects the endpoint's own words.
func (r *Reading) Claimed() Claimed { return r.claimed }

// Shape sums up the structure of the window's replies, as a baseline would record it.
func (r *Reading) Shape() map[string]string { return mergeShapes(nil, shapesIn(r.index)) }

// Measured sums up the endpoint's measured identity.
func (r *Reading) Measured() Measured {
	measured := Measured{Vocabulary: r.counts.vocabulary}
	if r.resemblance.match != nil {
		measured.Bank = r.resemblance.answer()
	}
	if name := r.templates.fitting(); name != "" {
		measured.Behaviour = "like template " + name
	} else {
		measured.Behaviour = map[finding.Movement]string{finding.Same: "as approved", finding.Moved: "not as approved"}[r.conduct.movement]
	}
	return measured
}

// Measurements returns the numbers behind the findings.
func (r *Reading) Measurements() Measurements {
	if r.in.embeds() {
		return Measurements{}
	}
	m := Measurements{Routes: slices.Clone(r.routes), Counts: r.counts.shown(r.in.Baseline)}
	if r.in.FullSuite {
		m.Scorecard = scorecard.Card(r.scorecard)
	}
	if r.in.Identify {
		m.Candidates = slices.Concat(r.templates.ranked, rankVocabularies(r.counts))
	}
	m.Candidates = append(m.Candidates, r.resemblance.ranked()...)
	if r.conduct.main != nil {
		// A copy lets go of the signature, which a fleet's reports should not keep alive.
		m.Behaviour = new(cmp.Or(r.conduct.changed, r.conduct.main).Comparison)
	}
	return m
}
