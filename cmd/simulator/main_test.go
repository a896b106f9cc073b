package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func TestServesTheConfigAtThePrintedURL(t *testing.T) {
	const config = `{"Models": ["tiny"]}`
	path := filepath.Join(t.TempDir(), "sim.json")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff"+config+"\r\n"), 0o644))
	for model, args := range map[string][]string{"gpt-4o-mini": nil, "tiny": {"-config", config}, `"tiny"`: {"-file", path}} {
		ctx, interrupt := context.WithCancel(t.Context())
		printed, stdout := io.Pipe()
		ended := make(chan error, 1)
		go func() {
			ended <- run(ctx, args, stdout)
			stdout.Close()
		}()
		url, err := bufio.NewReader(printed).ReadString('\n')
		require.NoError(t, err)

		reply, err := http.Get(strings.TrimSpace(url) + "/v1/models")
		require.NoError(t, err)
		listing, err := io.ReadAll(reply.Body)
		reply.Body.Close()
		require.NoError(t, err)
		assert.Contains(t, string(listing), model)

		interrupt()
		assert.NoError(t, <-ended)
	}
}

func TestRefusesBadInput(t *testing.T) {
	// Input that is wrongly accepted then returns nil, and does not serve for ever.
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	for cause, args := range map[string][]string{
		`unknown field "Padding"`: {"-config", `{"Padding": 3}`},
		"unexpected EOF":          {"-config", `{"Seed":`},
		"text follows":            {"-config", `{} {"NoUsage": true}`},
		`vocabulary "nonesuch"`:   {"-config", `{"Backend": {"Vocabulary": "nonesuch"}}`},
		`host "nonesuch"`:         {"-config", `{"Host": "nonesuch"}`},
		`answers of "nonesuch"`:   {"-config", `{"Backend": {"Answers": "nonesuch"}}`},
		`fault "nonesuch"`:        {"-config", `{"Faults": [{"Kind": "nonesuch"}]}`},
		`condition "nonesuch"`:    {"-config", `{"Others": [{"When": "nonesuch"}]}`},
		"needs Percent":           {"-config", `{"Faults": [{"Kind": "inflate-input"}]}`},
		"lost.json":               {"-answers", "lost.json"},
		"absent.json":             {"-file", "absent.json"},
		"or -file":                {"-config", "{}", "-file", "sim.json"},
		"nothing else":            {"sim.json"},
	} {
		assert.ErrorContains(t, run(ctx, args, io.Discard), cause)
	}
}

func TestReplyIDsRepeatOnlyUnderAGivenSeed(t *testing.T) {
	firstID := func(config string) string {
		provider, err := newProvider(config, nil)
		require.NoError(t, err)
		reply := httptest.NewRecorder()
		provider.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/v1/chat/completions",
			strings.NewReader(`{"model": "m", "messages": [{"role": "user", "content": "hi"}]}`)))
		return gjson.Get(reply.Body.String(), "id").String()
	}
	assert.NotEqual(t, firstID(""), firstID("{}"))
	assert.Equal(t, firstID(`{"Seed": 7}`), firstID(`{"Seed": 7}`))
}
