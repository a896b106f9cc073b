// Package embedder simulates an embedding endpoint, in the formats of OpenAI, Gemini, Vertex AI and Cohere.
// Its model sums a fixed random vector for each word. It shares no wire code with the client.
package embedder

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"gonum.org/v1/gonum/floats"
)

// Config is how the endpoint behaves. The zero value is honest and quiet.
type Config struct {
	// Weights picks the model. With OtherEvery, every so-manyth request goes to another.
	Weights, OtherEvery int
	// Dimensions is 384 by default.
	Dimensions int
	// Quantized moves each word's vector for good by this share of it, and Noise each component afresh by this much.
	Quantized, Noise float64
	// FirstWordPooling takes the place of the mean.
	FirstWordPooling, Unnormalised bool
	Prefix                         string
	// CutAt ignores the words past it, and RefuseOver refuses a text that has more.
	CutAt, RefuseOver int
	// Misordered gives texts each other's vectors. ListedBackwards keeps the right indexes.
	Misordered, ListedBackwards bool
	Base64, NoUsage             bool
	// Padding is the share that is added to bills.
	Padding float64
	// CachesTexts keeps each text's first vector, through any change of the config.
	CachesTexts bool
	// ZeroEvery makes every so-manyth request's first vector all zeros.
	ZeroEvery int
	// Constant gives every text one vector. EnglishOnly does so for texts that are not ASCII.
	Constant, EnglishOnly bool
	// Common is the weight of a direction that all vectors share, whatever the model.
	Common float64
	// MostTexts refuses a larger batch.
	MostTexts int
	// Other picks the texts of a batch that go to another model.
	Other func(text string, batch []string) bool
	// Clean alters a text before it is embedded, and Bill a request's count of tokens.
	Clean func(text string) string
	Bill  func(tokens int) int
}

// Server is the endpoint.
type Server struct {
	mu       sync.Mutex
	config   Config
	requests int
	noise    *rand.Rand
	cache    map[string][]float64
}

// New returns an endpoint.
func New(config Config) *Server {
	return &Server{config: config, noise: rand.New(rand.NewPCG(1, 2)), cache: map[string][]float64{}}
}

// Set changes the endpoint's behaviour.
func (s *Server) Set(config Config) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.config = config
}

// RoundTrip serves a request in memory.
func (s *Server) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

type object = map[string]any

type request struct {
	Model        string
	Input, Texts []string
	InputType    string `json:"input_type"`
	Instances    []struct{ Content string }
	Requests     []struct {
		Content struct{ Parts [1]struct{ Text string } }
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	w.Header().Set("Content-Type", "application/json")
	reply, err := s.answer(r)
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		reply = object{"error": object{"message": err.Error()}}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Server) answer(r *http.Request) (object, error) {
	var q request
	if err := json.NewDecoder(r.Body).Decode(&q); err != nil {
		return nil, err
	}
	texts := slices.Concat(q.Input, q.Texts)
	for _, instance := range q.Instances {
		texts = append(texts, instance.Content)
	}
	for _, inner := range q.Requests {
		texts = append(texts, inner.Content.Parts[0].Text)
	}
	vectors, tokens, err := s.embedAll(texts)
	if err != nil {
		return nil, err
	}
	each := func(entry func(index int) object) (entries []object) {
		for index := range vectors {
			entries = append(entries, entry(index))
		}
		return entries
	}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/embeddings") && q.Input != nil:
		data := each(func(i int) object { return object{"index": i, "embedding": s.spell(vectors[i])} })
		if s.config.ListedBackwards {
			slices.Reverse(data)
		}
		return object{"data": data, "model": q.Model, "usage": object{"prompt_tokens": tokens, "total_tokens": tokens}}, nil
	case strings.HasSuffix(path, ":batchEmbedContents") && q.Requests != nil:
		return object{"embeddings": each(func(i int) object { return object{"values": vectors[i]} })}, nil
	case strings.HasSuffix(path, ":predict") && q.Instances != nil:
		return object{"predictions": each(func(i int) object { return object{"embeddings": object{"values": vectors[i]}} })}, nil
	case strings.HasSuffix(path, "/v2/embed") && q.InputType != "":
		return object{"embeddings": object{"float": vectors}, "meta": object{"billed_units": object{"input_tokens": tokens}}}, nil
	default:
		return nil, fmt.Errorf("%s takes no such request", path)
	}
}

func (s *Server) spell(vector []float64) any {
	if !s.config.Base64 {
		return vector
	}
	var raw []byte
	for _, component := range vector {
		raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(component)))
	}
	return raw
}

func (s *Server) embedAll(texts []string) (vectors [][]float64, tokens int, err error) {
	c := s.config
	due := func(every int) bool { return every > 0 && s.requests%every == 0 }
	if due(c.OtherEvery) {
		c.Weights++
	}
	if c.MostTexts > 0 && len(texts) > c.MostTexts {
		return nil, 0, fmt.Errorf("a batch has more than %d texts", c.MostTexts)
	}
	for _, text := range texts {
		c, read := c, text
		if c.Other != nil && c.Other(text, texts) {
			c.Weights++
		}
		if c.Clean != nil {
			read = c.Clean(text)
		}
		words := strings.Fields(strings.ReplaceAll(c.Prefix+read, ".", " ."))
		if c.RefuseOver > 0 && len(words) > c.RefuseOver {
			return nil, 0, fmt.Errorf("an input has more than %d tokens", c.RefuseOver)
		}
		words = words[:min(len(words), cmp.Or(c.CutAt, len(words)))]
		if s.cache[text] == nil || !c.CachesTexts {
			s.cache[text] = s.embed(c, words)
		}
		vectors, tokens = append(vectors, s.cache[text]), tokens+len(words)
	}
	if c.Misordered {
		slices.Reverse(vectors)
	}
	if due(c.ZeroEvery) && len(vectors) > 0 {
		vectors[0] = make([]float64, len(vectors[0]))
	}
	if c.Bill != nil {
		tokens = c.Bill(tokens)
	}
	if c.NoUsage {
		tokens = 0
	}
	return vectors, int(float64(tokens) * (1 + c.Padding)), nil
}

func (s *Server) embed(c Config, words []string) []float64 {
	const usualDimensions = 384
	// slight is the weight of digits, full stops and the like, which say little to a real model too.
	const slight, longestSlight = 0.3, 3
	vector := make([]float64, cmp.Or(c.Dimensions, usualDimensions))
	if c.FirstWordPooling {
		words = []string{strings.Join(words[:min(len(words), 3)], " ")}
	}
	if c.Constant || c.EnglishOnly && len(strings.Join(words, "")) != utf8.RuneCountInString(strings.Join(words, "")) {
		words = []string{"unknown"}
	}
	for _, word := range words {
		weight := 1.0
		if len(word) <= longestSlight {
			weight = slight
		}
		seed := sha256.Sum256(fmt.Append(nil, c.Weights, " ", word))
		random := rand.New(rand.NewPCG(binary.LittleEndian.Uint64(seed[:]), 0))
		for i := range vector {
			vector[i] += weight * (random.NormFloat64() + c.Quantized*random.NormFloat64())
		}
	}
	vector[0] += c.Common * floats.Norm(vector, 2)
	if !c.Unnormalised {
		floats.Scale(1/floats.Norm(vector, 2), vector)
	}
	for i := range vector {
		vector[i] += c.Noise * s.noise.NormFloat64()
	}
	return vector
}
