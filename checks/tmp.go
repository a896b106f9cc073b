package checks

// Usability says whether approval found a channel usable, and why.
type Usability struct {
	Channel Channel `json:"channel"`
	Usable  bool    `json:"usable"`
	Reason  string  `json:"reason"`
}

// Claimed is what the endpoint says of itself.
type Claimed struct {
	Labels       []string `json:"labels,omitempty"`
	Fingerprints []string `json:"fingerprints,omitempty"`
}

// Measured is what the replies show, whatever anyone says.
type Measured struct {
	// Vocabulary is the known family that counts alike, if any.
	Vocabulary string `json:"vocabulary,omitempty"`
	// Behaviour is a phrase such as "as approved", "not as approved" or "like template X".
	Behaviour string `json:"behaviour,omitempty"`
}

// Check is one question asked of the evidence.
type Check struct {
	Name     string
	Question string
	Rules    []Rule
}

// All lists the checks.
func All() []Check { return nil }

// RuleByID finds a rule's record.
func RuleByID(id string) (Rule, bool) {
	return Rule{ID: id, Summary: id, Reason: id, Remedy: id}, true
}
