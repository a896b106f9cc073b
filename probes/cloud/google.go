package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"driftgate/probes/transport"
)

const (
	googleFileVariable = "GOOGLE_APPLICATION_CREDENTIALS"
	// vertexScope is the only one that Vertex AI takes.
	vertexScope = "https://www.googleapis.com/auth/cloud-platform"
)

type googleSigner struct {
	tokens oauth2.TokenSource
	// quotaProject is the one that a person's own credentials charge.
	quotaProject string
}

func findGoogle(ctx context.Context) (Signer, error) {
	const advice = "run `gcloud auth application-default login`, or set " + googleFileVariable + " to a credentials file"
	if path := os.Getenv(googleFileVariable); path != "" {
		// The library would quote the value, which is often the key itself in place of its path.
		if _, err := os.Stat(path); err != nil {
			return nil, errors.New(googleFileVariable + " names no file: it takes a path, not the file's content")
		}
	}
	// The library keeps this context for every renewal.
	lasting := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: lookupTimeout})
	found, err := google.FindDefaultCredentials(lasting, vertexScope)
	if err != nil {
		return nil, fmt.Errorf("found no Google credentials: %w\n%s", masked(err), advice)
	}
	signer := googleSigner{found.TokenSource, cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), gjson.GetBytes(found.JSON, "quota_project_id").Str)}
	if _, err := signer.token(ctx); err != nil {
		return nil, fmt.Errorf("the Google credentials gave no token: %w\n%s", masked(err), advice)
	}
	return signer, nil
}

// token stops waiting when ctx ends, which the library's call cannot.
func (s googleSigner) token(ctx context.Context) (*oauth2.Token, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		if token, err = s.tokens.Token(); err == nil && token.AccessToken == "" {
			err = errors.New("the token service sent no access token")
		}
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s googleSigner) Sign(ctx context.Context, call transport.Call) (secrets transport.Secrets, _ *transport.Setback) {
	token, err := s.token(ctx)
	if refusal, refused := errors.AsType[*oauth2.RetrieveError](err); refused {
		return secrets, Google.notRenewed(err, refusal.Response.StatusCode)
	} else if err != nil {
		return secrets, Google.notRenewed(err, 0)
	}
	call.Header.Set("Authorization", "Bearer "+token.AccessToken)
	if s.quotaProject != "" {
		call.Header.Set("X-Goog-User-Project", s.quotaProject)
	}
	secrets.AddKey(token.AccessToken)
	return secrets, nil
}
