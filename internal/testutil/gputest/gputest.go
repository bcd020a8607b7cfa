// Package gputest has the kernels and the helpers of this module's tests.
package gputest

import (
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/base/leaks"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/sys/libcuda"
)

// Main runs a package's tests, with a device for its examples. It fails if a library has
// changed the handlers of signals meanwhile.
func Main(m *testing.M) {
	if !testenv.IsChild() { // A child may need a process in which nothing is chosen.
		_, _ = sim.EnableIfNoGPU() // Each test reports the error.
	}
	before := testenv.SignalHandlers()
	m.Run()
	if after := testenv.SignalHandlers(); after != before {
		log.Fatalf("the handlers of signals were\n%sand are\n%s", before, after)
	}
}

// Open is [cudatest.Open].
func Open(t testing.TB) (*cuda.Device, *cuda.Stream) {
	t.Helper()
	return cudatest.Open(t)
}

// NoAllocs fails the test if f allocates.
func NoAllocs(t testing.TB, f func()) {
	t.Helper()
	cudatest.NeedGPU(t, "the simulator's own allocations would be counted")
	testenv.WantNoAllocs(t, f)
}

// NoAllocsInLaunches is [NoAllocs] for an f that only launches kernels. On the simulator,
// whose own allocations would be counted, the kernels are not run.
func NoAllocsInLaunches(t testing.TB, f func()) {
	t.Helper()
	if sim.Enabled() {
		SkipLaunches(t)
	}
	testenv.WantNoAllocs(t, f)
}

// SkipLaunches keeps kernels from reaching the driver, until the test ends.
func SkipLaunches(t testing.TB) {
	Replace(t, &ffi.Driver, "cuLaunchKernelEx", func(*libcuda.CUlaunchConfig, libcuda.CUfunction, *unsafe.Pointer, *unsafe.Pointer) error { return nil })
}

// Forget runs f, which drops objects without closing them. The test fails
// unless they are all reclaimed by its end.
func Forget(t testing.TB, f func()) {
	tracker := leaks.Track(true)
	defer tracker.Stop()
	t.Cleanup(func() {
		unfreed := func(l leaks.Leak) bool { return !l.Freed }
		for range 3 {
			core.Collect()
		}
		for _, leak := range tracker.Settle(core.Reap, unfreed) {
			if unfreed(leak) {
				t.Errorf("a forgotten %s was not reclaimed; it was made at\n%s", leak.What, leak.Stack)
			}
		}
	})
	f()
}

// Do ends the test at the first error.
func Do(t testing.TB, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Get unwraps a result, as in Get(f())(t), and ends the test at an error.
func Get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Do(t, err)
		return value
	}
}

// Own is [Get] for a value that is closed with the test.
func Own[T io.Closer](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Do(t, err)
		t.Cleanup(func() {
			if err := value.Close(); err != nil {
				t.Error(err)
			}
		})
		return value
	}
}

// Err returns the error of a call with two results.
func Err[T any](_ T, err error) error { return err }

// Refused fails the test unless err matches kind and its text has every part.
func Refused(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	testenv.WantError(t, err, parts...)
	if _, named := errors.AsType[*cuda.Error](err); err != nil && (!named || !errors.Is(err, kind)) {
		t.Errorf("want a *cuda.Error that matches %q, got: %v", kind, err)
	}
}

// Holds fails the test unless m holds want once s is done.
func Holds[T comparable](t testing.TB, s *cuda.Stream, m cuda.Memory[T], want ...T) {
	t.Helper()
	got := Get(cuda.Download(s, m))(t)
	if len(got) != len(want) {
		t.Fatalf("got %d elements, want %d", len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("element %d of %d is %v, want %v", i, len(got), got[i], want[i])
		}
	}
}

// Used returns the bytes in buffers, once all work is done.
func Used(t testing.TB, dev *cuda.Device) int {
	t.Helper()
	Do(t, dev.Synchronize(t.Context()), dev.Trim())
	return Get(dev.MemoryInfo())(t).Used
}

// Prints fails the test unless an example that needs a library writes want to standard
// output. With an Output comment, it would fail where that is missing.
func Prints(t *testing.T, example func(), want string) {
	t.Helper()
	Open(t)
	file := Own(os.Create(filepath.Join(t.TempDir(), "stdout")))(t)
	saved := os.Stdout
	os.Stdout = file
	example()
	os.Stdout = saved
	if got := string(Get(os.ReadFile(file.Name()))(t)); got != want {
		t.Errorf("printed %q, want %q", got, want)
	}
}

// CallEveryMethod is [CallMethods] for a zero object, and for a nil pointer of its type.
func CallEveryMethod(t testing.TB, zero any) {
	t.Helper()
	CallMethods(t, zero)
	CallMethods(t, reflect.Zero(reflect.TypeOf(zero)).Interface())
}

// CallMethods calls each method with zero arguments. All but Close must fail, if they can.
func CallMethods(t testing.TB, zero any) {
	t.Helper()
	for method, fn := range reflect.ValueOf(zero).Methods() {
		var args []reflect.Value
		for in := range fn.Type().Ins() {
			args = append(args, reflect.Zero(in))
		}
		if fn.Type().IsVariadic() {
			args = args[:len(args)-1]
		}
		results := fn.Call(args)
		if last := results[len(results)-1]; last.Type() == reflect.TypeFor[error]() && last.IsNil() != (method.Name == "Close") {
			t.Errorf("%T.%s returned %v", zero, method.Name, last)
		}
	}
}
