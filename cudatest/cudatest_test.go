package cudatest_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
)

// A recorder stands in for a test that is expected to fail or skip.
type recorder struct {
	testing.TB
	log      strings.Builder
	cleanups []func()
}

func (r *recorder) Cleanup(f func())          { r.cleanups = append(r.cleanups, f) }
func (r *recorder) Errorf(f string, a ...any) { fmt.Fprintf(&r.log, "FAIL "+f, a...) }
func (r *recorder) Fatal(a ...any)            { r.Errorf("%s", fmt.Sprint(a...)); runtime.Goexit() }
func (r *recorder) Skip(a ...any)             { r.log.WriteString("SKIP " + fmt.Sprint(a...)); runtime.Goexit() }

// end runs the cleanups, and returns what the test reported.
func (r *recorder) end() string {
	for _, f := range slices.Backward(r.cleanups) {
		f()
	}
	return r.log.String()
}

func outcome(t *testing.T, test func(testing.TB)) string {
	r := &recorder{TB: t}
	var wg sync.WaitGroup
	wg.Go(func() { test(r) })
	wg.Wait()
	return r.end()
}

func wantPrefix(t *testing.T, log, prefix string) {
	t.Helper()
	if !strings.HasPrefix(log, prefix) || prefix == "" && log != "" {
		t.Errorf("got %q, want %q", log, prefix)
	}
}

func TestALeakFailsItsTest(t *testing.T) {
	var leaked *cuda.Buffer[int32]
	log := outcome(t, func(t testing.TB) {
		_, s := cudatest.Open(t)
		leaked = gt.Get(cuda.Alloc[int32](s, 1))(t)
	})
	gt.Do(t, leaked.Close())
	if wantPrefix(t, log, "FAIL leaked: the buffer was never closed. It was made at\n\tgithub.com/cugo/cugo/cuda.Alloc"); !strings.Contains(log, "cudatest_test.go") {
		t.Errorf("it does not say where: %s", log)
	}
}

func TestOverlappingTestsKeepTheirOwnObjects(t *testing.T) {
	outer := &recorder{TB: t}
	_, s := cudatest.Open(outer)
	var shared, leaked *cuda.Buffer[int32]
	t.Run("inner", func(t *testing.T) {
		inner := &recorder{TB: t}
		cudatest.Open(inner)
		var wg sync.WaitGroup
		wg.Go(func() { shared = gt.Get(cuda.Alloc[int32](s, 1))(t) }) // It could be either's.
		wg.Wait()
		leaked = gt.Get(cuda.Alloc[int32](s, 1))(t)
		if log := inner.end(); strings.Count(log, "leaked") != 1 || strings.Contains(log, "WaitGroup") {
			t.Errorf("the inner test got: %s", log)
		}
	})
	if log := outer.end(); strings.Count(log, "leaked") != 1 || !strings.Contains(log, "WaitGroup") {
		t.Errorf("the outer test got: %s", log)
	}
	gt.Do(t, shared.Close(), leaked.Close())
}

func TestParallelTests(t *testing.T) {
	for i := range int32(8) {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			_, s := cudatest.Open(t)
			for range 10 * i {
				gt.Holds(t, s, gt.Own(cuda.Upload(s, []int32{i}))(t), i)
			}
		})
	}
}

func TestAFaultFailsItsTestOnly(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, "CUGO_DEVICE=sim")
		return
	}
	fault := func(t testing.TB) *cuda.Stream {
		dev, s := cudatest.Open(t)
		gt.Do(t, gt.Load(t, dev).Add.Launch(s, cuda.Linear(2), gt.Own(cuda.Alloc[int32](s, 1))(t), int32(1), int32(2)))
		return s
	}
	log := outcome(t, func(t testing.TB) { fault(t) })
	if wantPrefix(t, log, "FAIL after the test: "); !strings.Contains(log, "kernel add") {
		t.Errorf("it does not name the kernel: %s", log)
	}
	wantPrefix(t, outcome(t, func(t testing.TB) { gt.Refused(t, fault(t).Synchronize(t.Context()), cuda.ErrFatal) }), "")

	dev, s := cudatest.Open(t)
	if used := gt.Used(t, dev); used != 0 {
		t.Errorf("the faults left %d bytes in use", used)
	}
	gt.Holds(t, s, gt.Own(cuda.Upload(s, []int32{7}))(t), 7)
}

func TestTheVariableForcesTheChoice(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, "CUDA_VISIBLE_DEVICES=")
		return
	}
	with := func(value string, test func(testing.TB)) string {
		t.Setenv("CUGO_DEVICE", value)
		return outcome(t, test)
	}
	open := func(t testing.TB) { cudatest.Open(t) }
	wantPrefix(t, with("gpu", open), "FAIL sim.EnableIfNoGPU: CUGO_DEVICE is gpu, but: no usable GPU")
	wantPrefix(t, with("gpus", open), `FAIL sim.EnableIfNoGPU: CUGO_DEVICE is "gpus"`)
	if wantPrefix(t, with("", open), ""); !sim.Enabled() {
		t.Error("the simulator is not on")
	}
	wantPrefix(t, with("sim", func(t testing.TB) { cudatest.NeedGPU(t, "it is timed") }), "SKIP needs a real GPU: it is timed")
}

func TestExample(t *testing.T) { testFill(t) }
