package apis

// OwnBody is a request that the user wrote in the target's API. It takes the place of a [Prompt]'s conversation.
type OwnBody struct {
	// Fields has no model, cap or end user: the adapter sets those.
	Fields map[string]any
	// Bytes is how much of it a model reads, for estimates of its cost.
	Bytes int
}

// encodeOwn lays the user's fields over the target's, and both over those of a prompt that has
// no conversation. That one names the model, the cap and the caller in the endpoint's dialect.
func (a Adapter) encodeOwn(r Request, extra object) object {
	body := a.encode(r)
	stored, hasSwitch := body["store"]
	merge(body, extra)
	merge(body, r.Own.Fields)
	delete(body, "background")
	delete(body, "store")
	setIf(hasSwitch, body, "store", stored)
	return body
}
