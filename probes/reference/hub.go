package reference

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	defaultEndpoint = "https://huggingface.co"
	defaultRevision = "main"
	downloadTimeout = 5 * time.Minute
	maxTries        = 3
	maxRedirects    = 5
)

// ErrUnavailable marks a hub that could not be reached or failed to answer.
// Every other error of Build and Verify needs a change of input.
var ErrUnavailable = errors.New("the hub is unavailable")

// hub is one revision of a model on Hugging Face or a mirror of it.
type hub struct {
	endpoint               *url.URL
	model, revision, token string
	// commit is what the revision resolved to, once a file has been read.
	commit string
}

func newHub(source Source) (*hub, error) {
	if !regexp.MustCompile(`^\w[\w.-]*(/\w[\w.-]*)?$`).MatchString(source.From) {
		return nil, fmt.Errorf("%q is neither a folder nor a Hugging Face model name such as owner/model", source.From)
	}
	endpoint, err := url.Parse(cmp.Or(source.Endpoint, defaultEndpoint))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "https" && endpoint.Scheme != "http") {
		return nil, errors.New("the hub endpoint is not an http or https URL; correct or unset HF_ENDPOINT")
	}
	revision := cmp.Or(source.Revision, defaultRevision)
	if !regexp.MustCompile(`^\w[\w./+-]*$`).MatchString(revision) {
		return nil, fmt.Errorf("the revision %q is not a branch, tag or commit", revision)
	}
	token := strings.TrimSpace(source.Token)
	if !regexp.MustCompile(`^[!-~]*$`).MatchString(token) {
		return nil, errors.New("the hub token holds characters that no token has; correct or unset HF_TOKEN")
	}
	return &hub{endpoint: endpoint, model: source.From, revision: revision, token: token}, nil
}

// rankFiles names the usual files, because listing a repository would take a second API.
func (h *hub) rankFiles() []string { return []string{"o200k_base.tiktoken", "cl100k_base.tiktoken"} }

func (h *hub) read(ctx context.Context, name string, limit int64) ([]byte, error) {
	return backoff.Retry(ctx, func() ([]byte, error) {
		data, err := h.download(ctx, name, limit)
		if err != nil && !errors.Is(err, ErrUnavailable) {
			return nil, backoff.Permanent(err)
		}
		return data, err
	}, backoff.WithMaxTries(maxTries))
}

func (h *hub) download(ctx context.Context, name string, limit int64) ([]byte, error) {
	address := h.endpoint.JoinPath(h.model, "resolve", url.PathEscape(h.revision), name)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	client := http.Client{Timeout: downloadTimeout, CheckRedirect: h.checkRedirect}
	response, err := client.Do(request)
	if err != nil {
		// The outer error quotes the URL, which after a redirect may be a signed one.
		return nil, fmt.Errorf("%w: %s: %w", ErrUnavailable, name, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if err := h.statusError(response, name); err != nil {
		return nil, err
	}
	if response.ContentLength > limit {
		return nil, tooLarge(name, limit)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %s: %w", ErrUnavailable, name, err)
	case int64(len(data)) > limit:
		return nil, tooLarge(name, limit)
	}
	return data, h.noteCommit(response)
}

func (h *hub) statusError(response *http.Response, name string) error {
	switch status := response.StatusCode; {
	case status == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return fmt.Errorf("the hub sent a web page in place of %s; check HF_ENDPOINT and any proxy", name)
	case status == http.StatusOK:
		return nil
	case response.Header.Get("X-Error-Code") == "RevisionNotFound":
		return fmt.Errorf("%s has no revision %q; name a branch, tag or commit of it", h.model, h.revision)
	case status == http.StatusNotFound:
		return fs.ErrNotExist
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%q is no folder here, and the hub refuses it (HTTP %d); check the name, and for a gated model set HF_TOKEN", h.model, status)
	default:
		return fmt.Errorf("%w: %s: HTTP %d", ErrUnavailable, name, status)
	}
}

// checkRedirect keeps the token with the hub. net/http alone would pass it on
// to subdomains and to other ports.
func (h *hub) checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case h.endpoint.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("redirected away from https")
	case next.URL.Scheme != h.endpoint.Scheme || next.URL.Host != h.endpoint.Host:
		next.Header.Del("Authorization")
	}
	return nil
}

// noteCommit makes sure that all files come from one commit. Large files are
// redirected to storage, so the header is on the first response of the chain.
func (h *hub) noteCommit(response *http.Response) error {
	for response.Request.Response != nil {
		response = response.Request.Response
	}
	commit := response.Header.Get("X-Repo-Commit")
	switch {
	case !regexp.MustCompile(`^[0-9a-f]{40,64}$`).MatchString(commit):
	case h.commit == "":
		h.commit = commit
	case h.commit != commit:
		return fmt.Errorf("%s changed during the download; run the command again", h.model)
	}
	return nil
}
