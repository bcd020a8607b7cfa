package main

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// An outcome is what the command did.
type outcome struct {
	t              *testing.T
	status         exitError
	stdout, stderr string
}

func cugo(t *testing.T, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := run(args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{t, status, stdout.String(), stderr.String()}
}

// prints checks that the command wrote only to standard output, and without colour.
func (o outcome) prints(status exitError, parts ...string) string {
	o.t.Helper()
	if o.status != status || o.stderr != "" || strings.Contains(o.stdout, "\x1b") && !strings.HasPrefix(o.stdout, "\x89PNG") {
		o.t.Errorf("want status %d, and got %d, %q and %q", status, o.status, o.stdout, o.stderr)
	}
	testenv.WantError(o.t, errors.New(o.stdout), parts...)
	return o.stdout
}

// fails checks that the command wrote only to standard error.
func (o outcome) fails(status exitError, parts ...string) {
	o.t.Helper()
	if o.status != status || o.stdout != "" {
		o.t.Errorf("want status %d, and got %d, %q and %q", status, o.status, o.stdout, o.stderr)
	}
	testenv.WantError(o.t, errors.New(o.stderr), parts...)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	gt.Do(t, json.Unmarshal([]byte(text), &value))
	return value
}

func read(t *testing.T, path string) string {
	t.Helper()
	return string(gt.Get(os.ReadFile(path))(t))
}

func TestHelp(t *testing.T) {
	cugo(t, "").prints(0, "doctor", "gen", "graph stats", "graph show", "graph diff")
	cugo(t, "", "--version").prints(0, "cugo")
	cugo(t, "", "help", "gen").prints(0, "go:generate", "--instance", "--json")
	cugo(t, "", "graph", "diff", "--help").prints(0, "exits with 0", "--output")
	cugo(t, "", "doctor", "-h").prints(0, "--timeout")
	cugo(t, "", "docter").fails(trouble, `did you mean "doctor"`)
	cugo(t, "", "gen").fails(trouble, "<source>", "--help")
	cugo(t, "", "graph", "stats", "--jsno").fails(trouble, "--jsno")
}

func TestColourIsOnlyForATerminal(t *testing.T) {
	var out strings.Builder
	c := newConsole(nil, gt.Own(os.Create(t.TempDir()+"/out"))(t), nil, false)
	if c.color {
		t.Error("a file gets colour")
	}
	c.color = true
	c.out.Reset(&out)
	c.printf(red, "a%sb\n", "\x1b[2J")
	if gt.Do(t, c.out.Flush()); out.String() != "\x1b[31ma\ufffd[2Jb\x1b[0m\n" {
		t.Errorf("got %q", out.String())
	}
}

type brokenWriter struct{}

func (brokenWriter) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestAFailedWriteIsAnError(t *testing.T) {
	var stderr strings.Builder
	status := run([]string{"graph", "diff", dumps + "mlp.dot", dumps + "mlp-softmax.dot"}, nil, brokenWriter{}, &stderr)
	outcome{t, status, "", stderr.String()}.fails(trouble, "the disk is full")
}
