package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cudnn"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/llm"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

const realModel = "HuggingFaceTB/SmolLM2-135M-Instruct"

// A reference is what transformers gives in float32: its greedy answer, and the greatest logits before each token of that.
type reference struct {
	Change         map[string]any // to the tiny model's config.json
	Bits           int
	Question, Text string
	Prompt, Answer []int32
	Logits         []map[int]float64
	Perplexity     float64
}

func expected(t *testing.T) (e struct {
	Encodings map[string]map[string][]int32
	Variants  map[string]reference
	Real      reference
}) {
	gt.Do(t, readJSON("testdata", "expected.json", &e))
	return e
}

// tiny returns a copy of the tiny model, with changes to its config.json and with further files.
func tiny(t *testing.T, change map[string]any, files map[string]string) string {
	dir := t.TempDir()
	var c map[string]any
	gt.Do(t, os.CopyFS(dir, os.DirFS("testdata/tiny")), readJSON(dir, "config.json", &c))
	maps.Copy(c, change)
	testenv.WriteFiles(t, dir, map[string]string{"config.json": string(gt.Get(json.Marshal(c))(t))})
	testenv.WriteFiles(t, dir, files)
	return dir
}

func open(t *testing.T, dir string, bits, capacity int) *session {
	_, s := gt.OpenWith(t, cudnn.Version)
	scope := s.NewScope()
	t.Cleanup(func() { gt.Do(t, scope.Close()) })
	m := gt.Get(loadModel(t.Context(), scope, dir, gt.Get(readConfig(dir))(t), bits, io.Discard))(t)
	return gt.Get(newSession(scope, m, capacity, llm.Sampling{}, 1))(t)
}

// follow goes along the reference's answer, and compares the logits at each token.
func follow(t *testing.T, dir string, want reference, tolerance float64) {
	text := slices.Concat(want.Prompt, want.Answer)
	c, worst := open(t, dir, want.Bits, len(text)), 0.0
	gt.Do(t, c.prefill(want.Prompt))
	for i, right := range want.Answer {
		last := tensor.View(c.tokens, len(text)).Index(0, len(want.Prompt)+i)
		logits, token := gt.Get(tensor.Download(c.s, c.logits))(t), gt.Get(tensor.Download(c.s, last))(t)[0]
		for id, logit := range want.Logits[i] {
			worst = max(worst, math.Abs(float64(logits[id])-logit))
		}
		if logit, isGood := want.Logits[i][int(token)]; !isGood || logit < want.Logits[i][int(right)]-2*tolerance {
			t.Errorf("token %d is %d, want %d", i, token, right)
		}
		if gt.Do(t, tensor.Fill(c.s, last, right)); i+1 < len(want.Answer) {
			gt.Do(t, c.step.Launch(c.s))
		}
	}
	perplexity := gt.Get(c.perplexity(text))(t)
	t.Logf("the logits differ by up to %.3f, and the perplexity is %.4f for %.4f", worst, perplexity, want.Perplexity)
	if !(worst < tolerance && math.Abs(math.Log(perplexity/want.Perplexity)) < tolerance/4) {
		t.Errorf("want the logits within %g, and the logarithm of the perplexity within a quarter of that", tolerance)
	}
}

func TestATinyModelGivesTheLogitsOfTransformers(t *testing.T) {
	variants := expected(t).Variants
	for name, want := range variants {
		t.Run(name, func(t *testing.T) { follow(t, tiny(t, want.Change, nil), want, 0.06) })
	}
	t.Run("in chunks", func(t *testing.T) {
		defer func(before int) { chunk = before }(chunk)
		chunk = 10 // The prompt's last chunk has one token.
		follow(t, "testdata/tiny", variants["plain"], 0.06)
	})
}

func TestARealModelGivesTheAnswerOfTransformers(t *testing.T) {
	dir, want := testenv.Model(t, realModel), expected(t).Real
	if j := gt.Get(prepare(options{folder: dir, text: want.Question}, nil))(t); !slices.Equal(j.prompt, want.Prompt) {
		t.Errorf("the prompt is %v, want %v", j.prompt, want.Prompt)
	}
	follow(t, dir, want, 0.4)
	if out, _, err := llama(t, "", dir, want.Question); err != nil || out != want.Text+"\n" {
		t.Errorf("the answer is %q, %v; want %q", out, err, want.Text)
	}
}

func TestEveryEdgeOfAStepIsProgrammatic(t *testing.T) {
	c := open(t, "testdata/tiny", 4, 8)
	if major, _ := c.s.Device().ComputeCapability(); major < 9 {
		t.Skip("needs compute capability 9.0")
	}
	g := gt.Own(c.captureStep())(t)
	if report, types := g.Optimization(), gt.Get(gt.Get(g.Snapshot())(t).Summary())(t).Types; types[graph.NodeKernel] != 1+7*c.Layers+3 || report.Programmatic != report.Nodes-1 {
		t.Errorf("a step has the nodes %v, want seven kernels a layer and four more:\n%s", types, report)
	}
}

func llama(t *testing.T, in string, args ...string) (out, log string, err error) {
	gt.OpenWith(t, cudnn.Version)
	var stdout, stderr strings.Builder
	o, err := parseFlags(args, &stderr)
	if err == nil {
		err = run(t.Context(), o, strings.NewReader(in), &stdout, &stderr)
	}
	return stdout.String(), stderr.String(), err
}

func answer(t *testing.T, in string, args ...string) string {
	t.Helper()
	out, _, err := llama(t, in, args...)
	gt.Do(t, err)
	return out
}

func TestBurstsAndStops(t *testing.T) {
	want := expected(t).Variants["plain"]
	c := open(t, "testdata/tiny", 16, len(want.Prompt)+12)
	write := func(ctx context.Context, burst int) (tokens []int32, ended bool, err error) {
		ended, err = c.generate(ctx, want.Prompt, burst, func(token int32) { tokens = append(tokens, token) })
		return tokens, ended, err
	}
	all, ended, err := write(t.Context(), 1)
	if inBursts, _, _ := write(t.Context(), 8); err != nil || ended || len(all) != 12 || !slices.Equal(inBursts, all) {
		t.Fatalf("one step at a time gives %v, %v, %v, and bursts give %v", all, ended, err, inBursts)
	}
	c.Stops = []int32{-1, all[4]}
	if got, ended, err := write(t.Context(), 8); err != nil || !ended || !slices.Equal(got, all[:slices.Index(all, all[4])]) {
		t.Errorf("with a stop at %d, the answer is %v, %v, %v", all[4], got, ended, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, _, err := write(ctx, 8); !errors.Is(err, context.Canceled) || len(got) != 1 {
		t.Errorf("after an interrupt, the answer is %v, %v", got, err)
	}
}

func TestSamplingFollowsItsSeed(t *testing.T) {
	with := func(flags ...string) string {
		return answer(t, "", append(flags, "-n", "8", "testdata/tiny", "Hello")...)
	}
	greedy, drawn := with(), with("-top-k", "40", "-top-p", "0.95", "-seed", "1")
	unseeded := with("-temperature", "1")
	if with("-top-k", "1") != greedy || drawn == greedy || with("-top-k", "40", "-top-p", "0.95", "-seed", "1") != drawn || with("-temperature", "1") == unseeded {
		t.Errorf("the likeliest answer is %q, and one that is drawn %q", greedy, drawn)
	}
	if twice := with("-repeat", "2"); twice != greedy+greedy {
		t.Errorf("two answers are %q, want %q twice", twice, greedy)
	}
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	saved := func(name string) string {
		return "\ufeff" + strings.ReplaceAll(gt.Get(readFile("testdata/tiny", name))(t), "\n", "\r\n")
	}
	dir := tiny(t, nil, map[string]string{"config.json": saved("config.json"), "tokenizer.json": saved("tokenizer.json")})
	want := answer(t, "", "-perplexity", "testdata/tiny", "a\nb")
	if got := answer(t, "\xff\xfea\x00\r\x00\n\x00b\x00", "-perplexity", dir); got != want || !strings.HasSuffix(want, "over 3 tokens\n") {
		t.Errorf("UTF-16 on standard input gives %q, want %q", got, want)
	}
}

func TestAnAnswerEndsWithTheContext(t *testing.T) {
	if _, log, err := llama(t, "", "-profile", tiny(t, map[string]any{"max_position_embeddings": 8}, nil), "zzz"); err != nil ||
		!strings.Contains(log, "and wrote 4 at") || !strings.Contains(log, "the model's context of 8 tokens") || !strings.Contains(log, "multiply16") {
		t.Errorf("%v, after:\n%s", err, log)
	}
}

func TestWhatCannotWorkIsRefused(t *testing.T) {
	for want, c := range map[string]struct {
		change map[string]any
		files  map[string]string
		flags  []string
		prompt string
	}{
		`the architecture is "gpt2"`:      {change: map[string]any{"model_type": "gpt2"}},
		"without biases":                  {change: map[string]any{"attention_bias": true}},
		"quantised already":               {change: map[string]any{"quantization_config": map[string]int{"bits": 4}}},
		`the RoPE scaling "yarn"`:         {change: map[string]any{"rope_scaling": map[string]string{"type": "yarn"}}},
		"a number of the RoPE scaling":    {change: map[string]any{"rope_scaling": map[string]string{"rope_type": "llama3"}}},
		"a size is missing":               {change: map[string]any{"num_attention_heads": 0}},
		"a head has the size 20":          {change: map[string]any{"head_dim": 20}},
		"lack model.layers.2.":            {change: map[string]any{"num_hidden_layers": 1 << 40}},
		"config.json needs [128 64]":      {change: map[string]any{"intermediate_size": 128}},
		"not among the model's 10":        {change: map[string]any{"vocab_size": 10}},
		"reading config.json":             {files: map[string]string{"config.json": "{"}},
		`its model is "Unigram"`:          {files: map[string]string{"tokenizer.json": `{"model": {"type": "Unigram", "vocab": []}}`}},
		"a step NFKC":                     {files: map[string]string{"tokenizer.json": `{"normalizer": {"type": "NFKC"}, "model": {"type": "BPE", "vocab": {}}}`}},
		"the chat template":               {files: map[string]string{"chat_template.jinja": "{{ raise_exception('no') }}"}},
		"model-00001":                     {files: map[string]string{filepath.Base(gt.Get(filepath.Glob("testdata/tiny/model-00001*"))(t)[0]): "cut"}},
		"no room in the model's context":  {prompt: strings.Repeat("z", 63)},
		"-system needs a model with":      {flags: []string{"-system", "Be brief."}},
		"top-p is 2":                      {flags: []string{"-top-p", "2"}},
		"-bits must be":                   {flags: []string{"-bits", "3"}},
		"the flags come before the folde": {prompt: "-bits=4"},
	} {
		_, _, err := llama(t, "", append(c.flags, tiny(t, c.change, c.files), cmp.Or(c.prompt, "Hello"))...)
		testenv.WantError(t, err, want)
	}
	_, _, err := llama(t, "", "testdata/tiny")
	testenv.WantError(t, err, "the prompt is empty")
	_, _, err = llama(t, "", t.TempDir(), "Hello")
	testenv.WantError(t, err, "config.json", "no such file")
}

func FuzzConfig(f *testing.F) {
	f.Add(gt.Get(readFile("testdata/tiny", "config.json"))(f))
	f.Add(`{"model_type": "llama", "vocab_size": 9, "num_hidden_layers": 1, "hidden_size": 64, "intermediate_size": 8, "num_attention_heads": 2, "eos_token_id": [1, 2], "rope_theta": 5e5,
		"rope_scaling": {"rope_type": "llama3", "factor": 32e0, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 8192}}`)
	f.Fuzz(func(t *testing.T, file string) {
		dir := t.TempDir()
		testenv.WriteFiles(t, dir, map[string]string{"config.json": file})
		if c, err := readConfig(dir); err == nil && slices.ContainsFunc(c.frequencies(), func(f float32) bool { return !(f <= math.MaxFloat32) }) {
			t.Errorf("the frequencies are %v", c.frequencies())
		}
	})
}
