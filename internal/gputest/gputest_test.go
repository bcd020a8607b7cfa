package gputest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/testenv"
)

// A recorder stands in for a test that is expected to fail or skip.
type recorder struct {
	testing.TB
	log      strings.Builder
	cleanups []func()
}

func (r *recorder) Cleanup(f func())          { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Errorf(f string, a ...any) { fmt.Fprintf(&r.log, "FAIL "+f, a...) }
func (r *recorder) Fatalf(f string, a ...any) { r.Errorf(f, a...); runtime.Goexit() }
func (r *recorder) Skip(a ...any)             { r.log.WriteString("SKIP " + fmt.Sprint(a...)); runtime.Goexit() }

func outcome(t *testing.T, test func(testing.TB)) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(r)
	}()
	<-done
	for _, f := range slices.Backward(r.cleanups) {
		f()
	}
	return r.log.String()
}

func TestLeakFailsItsTest(t *testing.T) {
	Open(t)
	var leaked *cuda.Buffer[int32]
	log := outcome(t, func(t testing.TB) {
		_, s := Open(t)
		leaked = Get(cuda.Alloc[int32](s, 1))(t)
	})
	Do(t, leaked.Close())
	if !strings.HasPrefix(log, "FAIL leaked a buffer") || !strings.Contains(log, "gputest_test.go") {
		t.Errorf("got: %s", log)
	}
}

func TestMissingGPUSkipsUnlessPromised(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, "CUDA_VISIBLE_DEVICES=")
		return
	}
	for value, want := range map[string]string{"": "SKIP", "gpu": "FAIL CUGO_DEVICE=gpu", "gpus": "FAIL CUGO_DEVICE is"} {
		t.Setenv("CUGO_DEVICE", value)
		if log := outcome(t, func(t testing.TB) { Open(t) }); !strings.HasPrefix(log, want) {
			t.Errorf("CUGO_DEVICE=%s: got %q, want %q", value, log, want)
		}
	}
}
