// Package probes owns all traffic to an endpoint.
//
// An [ID] names one request completely, so checks can ask for evidence and read
// it back without ever seeing a prompt. A [Client] sends probes through the
// adapter of one API and reduces each reply to an [Observation]: numbers, hashes
// and allow-listed headers, with no key, prompt or generated text.
//
// Imports point one way: probes, families, apis, transport.
package probes
