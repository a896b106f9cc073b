// Package families makes probes. A [Family] is one kind of probe with the frozen data that it
// draws on, and builds each of its probes from an [ID] alone.
//
// A baseline holds replies to one family's requests, so those never change under one
// [Family.Hash]: a revision raises the version. A new family is one file and one line in [All].
package families
