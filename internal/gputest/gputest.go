// Package gputest gives tests a GPU, kernels and a leak check.
//
// Without a GPU, a test that asks for one is skipped, or with CUGO_DEVICE=gpu
// it fails. The leak check covers the whole process, so such tests must not be
// parallel.
package gputest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/testenv"
)

// Lacking ends a test that cannot run here. It is a failure if CUGO_DEVICE
// promises a GPU.
func Lacking(t testing.TB, reason error) {
	t.Helper()
	if required(t) {
		t.Fatalf("CUGO_DEVICE=gpu, but: %v", reason)
	}
	first, _, _ := strings.Cut(reason.Error(), "\n")
	t.Skip(first)
}

func required(t testing.TB) bool {
	t.Helper()
	value := os.Getenv("CUGO_DEVICE")
	if value != "" && value != "gpu" {
		t.Fatalf("CUGO_DEVICE is %q; set it to gpu or leave it unset", value)
	}
	return value == "gpu"
}

// Open returns device 0 and a stream that is closed with the test. The test
// fails if it leaves a GPU object open.
func Open(t testing.TB) (*cuda.Device, *cuda.Stream) {
	t.Helper()
	required(t)
	dev, err := cuda.Open(0)
	if errors.Is(err, cuda.ErrNoDevice) {
		Lacking(t, err)
	}
	Do(t, err)
	if _, timed := t.(*testing.B); !timed { // Tracking takes a stack trace for each object.
		tracker := core.Track()
		t.Cleanup(func() {
			tracker.Stop()
			checkLeaks(t, tracker)
		})
	}
	return dev, Own(dev.NewStream())(t)
}

func checkLeaks(t testing.TB, tracker *core.Tracker) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	dev, err := cuda.Open(0)
	if err == nil {
		err = dev.Synchronize(ctx)
	}
	if err != nil && !errors.Is(err, cuda.ErrFatal) {
		t.Errorf("after the test: %v", err)
	}
	for _, leak := range settle(tracker, func(l core.Leak) bool { return l.Closed }) {
		if leak.Closed {
			t.Errorf("a %s was closed but never freed; it was made at\n%s", leak.What, leak.Stack)
		} else {
			t.Errorf("leaked a %s, made at\n%s", leak.What, leak.Stack)
		}
	}
}

// settle returns the leaks once none is pending, or after two seconds.
func settle(tracker *core.Tracker, pending func(core.Leak) bool) []core.Leak {
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(time.Millisecond) {
		core.Reap(true)
		if leaks := tracker.Leaks(); !slices.ContainsFunc(leaks, pending) || time.Now().After(deadline) {
			return leaks
		}
	}
}

// Forget runs f, which drops objects without closing them. The test fails
// unless they are all reclaimed by its end.
func Forget(t testing.TB, f func()) {
	tracker := core.Track()
	defer tracker.Stop()
	t.Cleanup(func() {
		unfreed := func(l core.Leak) bool { return !l.Freed }
		for range 3 {
			core.Collect()
		}
		for _, leak := range settle(tracker, unfreed) {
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

// Prints fails the test unless an example writes want to standard output. An
// example with an Output comment would fail where there is no GPU.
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

// CallEveryMethod calls each method of a zero object, and of a nil pointer of
// its type, with zero arguments. All but Close must fail, if they can.
func CallEveryMethod(t testing.TB, zero any) {
	t.Helper()
	for _, receiver := range []reflect.Value{reflect.ValueOf(zero), reflect.Zero(reflect.TypeOf(zero))} {
		for method, fn := range receiver.Methods() {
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
}
