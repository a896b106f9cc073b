// Package apis translates between one neutral form of request and reply and each wire format.
//
// An [Adapter] is all that is particular to an API: its paths, how it takes a key, how it
// frames a stream, and how it spells a [Request] and a [Reply]. A further API is one file and one
// line in the list of adapters. A [Dialect] is what one endpoint accepts of its API.
package apis
