// Package transport gets a request to an endpoint and its reply back: connections, pacing,
// retries, the spending cap, the causes of failure, and keeping credentials out of what is stored.
// It knows HTTP and JSON, and nothing of probes or of any API's fields but its errors.
package transport
