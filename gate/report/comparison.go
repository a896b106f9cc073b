package report

import "driftgate/checks"

// Comparison sets several endpoints for one model side by side.
type Comparison struct {
	Basis Basis `json:"basis"`
	// Reference names the lock entry or the trusted endpoint.
	Reference string `json:"reference,omitempty"`
	// Rows has one row for each of the report's targets, in their order.
	Rows []Row `json:"rows"`
}

// Basis is what the endpoints of a [Comparison] were held against.
type Basis string

// Bases.
const (
	LockEntry       Basis = "lock"
	TrustedEndpoint Basis = "trusted"
	// EachOther admits nothing, as endpoints that agree can all be wrong.
	EachOther Basis = "agreement"
)

// Row is one endpoint of a [Comparison].
type Row struct {
	Target   string   `json:"target"`
	Decision Decision `json:"decision"`
	Reason   string   `json:"reason"`
	// Group is a letter that endpoints which behave alike share. It is set only under [EachOther], and is no rank.
	Group string          `json:"group,omitempty"`
	Seems checks.Measured `json:"seems"`
	checks.Profile
	// BillsLeast is set when others behave alike, and none of them bills less.
	BillsLeast bool `json:"bills_least,omitempty"`
}
