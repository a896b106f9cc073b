// Command simulator serves the simulated provider on a free loopback port, so
// that the real binary can be tried against any fault. It prints its URL and
// serves until it is interrupted.
//
//	go run ./cmd/simulator -config '{"Backend": {"Quantization": 0.3}}'
//	go run ./cmd/simulator -config '{"Host": "azure-gpt-4o", "Day": 3, "Backend": {"Shift": 0.65}}'
//	go run ./cmd/simulator -answers distributions.json -config '{"Reasoning": true, "Backend": {"Answers": "openai/gpt-5.2"}}'
//	go run ./cmd/simulator -config '{"Faults": [{"Kind": "cut-input-start", "Over": 4096, "Share": 0.2}]}'
//
// The JSON is a [sim.Config]. Durations are nanoseconds, and enumerations are numbers,
// but for the names of hosts, faults and conditions.
// Seed is random unless it is given.
package main

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"driftgate/probes/sim"
	"driftgate/probes/sim/answers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "simulator:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	flags := flag.NewFlagSet("simulator", flag.ExitOnError)
	text := flags.String("config", "", "the endpoint as `JSON`; go doc ./probes/sim Config lists the fields (default: an honest one)")
	path := flags.String("file", "", "read that JSON from `FILE`")
	recordings := flags.String("answers", "", "take the models that Backend.Answers names from `FILE`, llm-fingerprint's distributions.json (default: synthetic ones)")
	certificate := flags.String("tls", "", "serve HTTPS with HTTP/2, and write the certificate to `FILE`, for SSL_CERT_FILE")
	_ = flags.Parse(args)
	if flags.NArg() > 0 || *text != "" && *path != "" {
		return errors.New("give -config JSON or -file FILE, and nothing else")
	}
	if *path != "" {
		document, err := os.ReadFile(*path)
		if err != nil {
			return err
		}
		*text = strings.TrimPrefix(string(document), "\ufeff")
	}
	var bank answers.Bank
	if *recordings != "" {
		var err error
		if bank, err = answers.Load(*recordings); err != nil {
			return err
		}
	}
	provider, err := newProvider(*text, bank)
	if err != nil {
		return fmt.Errorf("bad config: %w; `go doc ./probes/sim Config` lists the fields", err)
	}
	url, stop, err := serve(provider, *certificate)
	if err != nil {
		return err
	}
	defer stop()
	fmt.Fprintln(stdout, url)
	<-ctx.Done()
	return nil
}

func serve(provider *sim.Provider, certificatePath string) (url string, stop func(), err error) {
	if certificatePath == "" {
		return sim.Serve(provider)
	}
	url, certificate, stop := sim.ServeTLS(provider)
	if err := os.WriteFile(certificatePath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}), 0o644); err != nil {
		stop()
		return "", nil, err
	}
	return url, stop, nil
}

// newProvider is strict, since a misspelt fault would leave the endpoint honest.
func newProvider(text string, recordings answers.Bank) (*sim.Provider, error) {
	// Two processes with one seed repeat each other's reply ids, which reads as a response cache.
	config := sim.Config{Seed: rand.Uint64(), Recordings: recordings}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON object")
	}
	if err := config.Check(); err != nil {
		return nil, err
	}
	return sim.New(config), nil
}
