package apis

// Incident is something that went wrong on the wire during any attempt.
type Incident string

// Incidents.
const (
	Throttled     Incident = "throttled"
	ErrorIn200    Incident = "error-in-200"
	NoEndMark     Incident = "no-end-mark"
	BadFraming    Incident = "bad-framing"
	LeaksKey      Incident = "leaks-key"
	LeaksUpstream Incident = "leaks-upstream"
)
