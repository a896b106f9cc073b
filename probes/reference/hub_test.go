package reference_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"driftgate/probes/reference"
)

const token = "hf_secret"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func serveFiles(files map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content, ok := files[path.Base(r.URL.Path)]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, content)
	}
}

func TestBuildFromAHubThatRedirectsToStorage(t *testing.T) {
	files, commit := byteModel(turns), strings.Repeat("a", 40)
	storage := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"), "the token left the hub")
		serveFiles(files)(w, r)
	})
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		assert.Equal(t, "/mirror/owner/tiny/resolve/refs%2Fpr%2F1", path.Dir(r.URL.EscapedPath()))
		w.Header().Set("X-Repo-Commit", commit)
		http.Redirect(w, r, storage+"/"+path.Base(r.URL.Path), http.StatusFound)
	})
	access := reference.Source{Endpoint: endpoint + "/mirror/", Token: token + "\n"}
	source := access
	source.From, source.Revision = "owner/tiny", "refs/pr/1"
	r, err := reference.Build(t.Context(), source)
	require.NoError(t, err)
	assert.Equal(t, "tiny", r.Name)
	assert.Equal(t, "owner/tiny@"+commit, r.Expectation().Source)
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(turns))), r.Files["chat_template.jinja"])
	assert.Equal(t, between(7, 7), r.Hello)

	changed, err := reference.Verify(t.Context(), r, access)
	require.NoError(t, err)
	assert.Empty(t, changed)

	changed, err = reference.Verify(t.Context(), r, reference.Source{Endpoint: serve(t, serveFiles(byteModel("new")))})
	require.NoError(t, err)
	assert.Equal(t, []string{"chat_template.jinja"}, changed)
}

func TestAPassingFaultIsRetried(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	endpoint := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		serveFiles(byteModel(turns))(w, r)
	})
	r, err := reference.Build(t.Context(), reference.Source{From: "owner/tiny", Endpoint: endpoint})
	require.NoError(t, err)
	assert.Equal(t, between(7, 7), r.Hello)
}

func TestHubFailures(t *testing.T) {
	t.Parallel()
	reply := func(status int, header, value string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set(header, value)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, r.Header.Get("Authorization"))
		}
	}
	var commits atomic.Int32
	for want, handler := range map[string]http.HandlerFunc{
		"set HF_TOKEN":          reply(http.StatusUnauthorized, "X-Error-Code", "GatedRepo"),
		`no revision "main"`:    reply(http.StatusNotFound, "X-Error-Code", "RevisionNotFound"),
		"has no tokenizer.json": reply(http.StatusNotFound, "X-Error-Code", "EntryNotFound"),
		"web page":              reply(http.StatusOK, "Content-Type", "text/html"),
		"HTTP 503":              reply(http.StatusServiceUnavailable, "Retry-After", "0"),
		"changed during the download": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Repo-Commit", fmt.Sprintf("%040d", commits.Add(1)))
		},
		"larger than the limit": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		},
	} {
		_, err := reference.Build(t.Context(), reference.Source{From: "owner/tiny", Endpoint: serve(t, handler), Token: token})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), token)
		if want == "HTTP 503" {
			assert.ErrorIs(t, err, reference.ErrUnavailable)
		} else {
			assert.NotErrorIs(t, err, reference.ErrUnavailable, want)
		}
	}
}

func TestABadSourceSendsNothing(t *testing.T) {
	endpoint := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	for want, source := range map[string]reference.Source{
		"set --from":       {Endpoint: endpoint},
		"neither a folder": {From: "../missing/folder", Endpoint: endpoint},
		"not a branch":     {From: "owner/tiny", Revision: "..", Endpoint: endpoint},
		"unset HF_TOKEN":   {From: "owner/tiny", Token: "a\nb", Endpoint: endpoint},
		"HF_ENDPOINT":      {From: "owner/tiny", Endpoint: strings.TrimPrefix(endpoint, "http://")},
	} {
		_, err := reference.Build(t.Context(), source)
		assert.ErrorContains(t, err, want)
	}
}
