package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"driftgate/probes/sim"
)

// builtCommand builds the command for the first test that needs it.
var builtCommand func() (string, error)

func TestMain(m *testing.M) {
	source, err := os.Getwd()
	if err != nil {
		panic(err)
	}
	folder, err := os.MkdirTemp("", "driftgate-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	environment := os.Environ()
	builtCommand = sync.OnceValues(func() (string, error) {
		path := filepath.Join(folder, "driftgate.exe")
		build := exec.Command("go", "build", "-buildvcs=false", "-o", path, ".")
		build.Dir, build.Env = source, environment
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w: %s", err, output)
		}
		return path, nil
	})
	m.Run()
}

// project is a user's folder, in which the built command runs with no variable but those given.
type project struct {
	*testing.T
	folder string
	env    []string
}

func newProject(t *testing.T) *project {
	t.Parallel()
	return &project{t, t.TempDir(), []string{"DRIFTGATE_API_KEY=" + testKey, "TMPDIR=" + t.TempDir(), "SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}}
}

// process is a run of the built command that may still be going.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (p *project) start(commandLine string) *process {
	p.Helper()
	path, err := builtCommand()
	require.NoError(p, err)
	running := &process{Cmd: exec.CommandContext(p.Context(), path, strings.Fields(commandLine)...)}
	running.Dir, running.Env, running.Stdout, running.Stderr = p.folder, p.env, &running.stdout, &running.stderr
	require.NoError(p, running.Start())
	return running
}

func (running *process) wait() result {
	_ = running.Wait() // The exit code is the result.
	return result{running.ProcessState.ExitCode(), running.stdout.String(), running.stderr.String()}
}

func (p *project) expect(code int, pattern, commandLine string) result {
	p.Helper()
	return p.start(commandLine).wait().require(p.T, code, pattern, commandLine)
}

func (p *project) path(name string) string          { return filepath.Join(p.folder, name) }
func (p *project) read(name string) string          { return read(p.T, p.path(name)) }
func (p *project) write(name, content string)       { write(p.T, p.path(name), content) }
func (p *project) get(name, at string) gjson.Result { return gjson.Get(p.read(name), at) }

// configure writes a config from pairs of a name and a URL.
func (p *project) configure(namesAndURLs ...string) {
	config := "targets:\n"
	for i := 0; i < len(namesAndURLs); i += 2 {
		config += fmt.Sprintf("  %s: {model: gpt-4o-mini, base-url: %q}\n", namesAndURLs[i], namesAndURLs[i+1])
	}
	p.write("driftgate.yaml", config)
}

// gatedEndpoint is a simulator behind a hook, which may hold a request back or answer it.
type gatedEndpoint struct {
	*sim.Provider
	url string

	mu   sync.Mutex
	seen int
	hook func(nth int, w http.ResponseWriter, r *http.Request) (answered bool)
}

func (p *project) serve(config sim.Config) *gatedEndpoint {
	e := &gatedEndpoint{Provider: sim.New(config)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.mu.Lock()
		e.seen++
		nth, hook := e.seen, e.hook
		e.mu.Unlock()
		if hook == nil || !hook(nth, w, r) {
			e.ServeHTTP(w, r)
		}
	}))
	p.Cleanup(server.Close)
	e.url = server.URL
	return e
}

// intercept counts requests from one again.
func (e *gatedEndpoint) intercept(hook func(int, http.ResponseWriter, *http.Request) bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.seen, e.hook = 0, hook
}

func (e *gatedEndpoint) failAfter(requests, status int) {
	e.intercept(func(nth int, w http.ResponseWriter, _ *http.Request) bool {
		if nth > requests {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(status)
		}
		return nth > requests
	})
}

// holdNext holds the next request back until release is called.
func (e *gatedEndpoint) holdNext() (arrived <-chan struct{}, release func()) {
	came, released := make(chan struct{}), make(chan struct{})
	e.intercept(func(nth int, _ http.ResponseWriter, _ *http.Request) bool {
		if nth == 1 {
			close(came)
			<-released
		}
		return false
	})
	return came, func() { close(released) }
}
