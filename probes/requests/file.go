// Package requests reads the user's own requests from JSON Lines, and makes probes of them.
//
// A request is known by a hash of what is sent, so its place in the file, its
// custom_id and its model can change. No error quotes a line, which may be private.
package requests

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"driftgate/probes/apis"
	"driftgate/probes/families"
	"driftgate/probes/versioned"
)

// Limits of a file. Approval sends each request several times.
const (
	MostMiB      = 8
	MostRequests = 100
)

// Request is one distinct request of a file.
type Request struct {
	ID families.ID
	// Name is the custom_id in quotes, or else the line.
	Name  string
	probe families.Probe
}

// MostTokens is a generous guess at what sending the request once can cost.
func (r Request) MostTokens() int {
	const bytesPerToken = 3
	return r.probe.Own.Bytes/bytesPerToken + r.probe.Cap
}

// File is the requests of one target.
type File []Request

// Load reads a file of request bodies in the given API, bare or as batch lines.
func Load(path string, api apis.API) (File, error) {
	form, known := forms[api]
	if !known {
		return nil, fmt.Errorf("%s: requests cannot be sent through the %s API", path, api)
	}
	text, err := versioned.ReadText(path, MostMiB)
	if err != nil {
		return nil, err
	}
	var file File
	number, count := 0, 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) {
		number++
		// Files that were joined have a byte order mark at each seam.
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); line == "" {
			continue
		}
		if count++; count > MostRequests {
			return nil, fmt.Errorf("%s:%d: there are more than the limit of %d requests: keep one of each kind", path, number, MostRequests)
		}
		request, err := form.read([]byte(line), number)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		if twin := file.index(request.ID); twin >= 0 {
			file[twin].Name += " and " + request.Name
		} else {
			file = append(file, request)
		}
	}
	if len(file) == 0 {
		return nil, errors.New(path + " holds no request: write one JSON request body on each line")
	}
	return file, nil
}

func (f File) index(id families.ID) int {
	return slices.IndexFunc(f, func(r Request) bool { return r.ID == id })
}

// Family builds the file's probes.
func (f File) Family() families.Family {
	family := families.Requests
	family.Build = func(id families.ID, window string) (families.Probe, error) {
		if index := f.index(id); index >= 0 {
			return f[index].probe, nil
		}
		return families.Requests.Build(id, window)
	}
	return family
}
