// Package cudatest gives a test a device, and checks that it leaks nothing.
//
// The device is the GPU if there is one, and otherwise the simulator of package
// sim. The environment variable CUGO_DEVICE forces the choice: with "sim" the
// simulator is used even beside a GPU, and with "gpu" a missing GPU fails the test.
package cudatest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/leaks"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/sim/system"
	"github.com/cugo/cugo/sim"
)

// Open returns device 0 and a new stream, both closed when the test ends.
//
// It then waits for the device. The test fails if work goes on for a minute more,
// if a kernel has faulted and no call has said so, or if a buffer, stream or other
// object that the test made is still open.
//
// A leak's message says where the object was made. Tests may be parallel: an object
// that could be one of several tests' fails the last of them to end. Benchmarks are
// not checked for leaks, which would slow them down.
//
// A fault ends a GPU for the whole process. The simulator works again once no test
// is using it.
func Open(t testing.TB) (*cuda.Device, *cuda.Stream) {
	t.Helper()
	devs, streams := OpenDevices(t, 1)
	return devs[0], streams[0]
}

// OpenDevices is [Open] for the first n devices. The simulator gets that many, and
// on a machine with fewer GPUs the test is skipped.
func OpenDevices(t testing.TB, n int) (devs []*cuda.Device, streams []*cuda.Stream) {
	t.Helper()
	onSimulator(t, sim.WithDevices(n))
	if count, err := cuda.DeviceCount(); err == nil && count < n {
		t.Skipf("needs %d GPUs, and there are %d", n, count)
	}
	users.add()
	var tracker *leaks.Tracker
	if _, timed := t.(*testing.B); !timed {
		tracker = leaks.Track(false)
	}
	t.Cleanup(func() {
		t.Helper()
		finish(t, tracker)
	})
	for ordinal := range n {
		dev, s := open(t, ordinal)
		devs, streams = append(devs, dev), append(streams, s)
	}
	return devs, streams
}

func open(t testing.TB, ordinal int) (*cuda.Device, *cuda.Stream) {
	t.Helper()
	dev, err := cuda.Open(ordinal)
	if err != nil {
		t.Fatal(err)
	}
	s, err := dev.NewStream()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), dev.Close()); err != nil {
			t.Error(err)
		}
	})
	return dev, s
}

// NeedGPU skips the test on the simulator. why says what the test needs a real GPU
// for, as in "it uses tensor cores".
func NeedGPU(t testing.TB, why string) {
	t.Helper()
	if onSimulator(t) {
		t.Skip("needs a real GPU: " + why)
	}
}

func onSimulator(t testing.TB, opts ...sim.Option) bool {
	t.Helper()
	enabled, err := sim.EnableIfNoGPU(opts...)
	if err != nil {
		t.Fatal(err)
	}
	return enabled
}

// users counts the tests that have the device.
var users userCount

type userCount struct {
	sync.Mutex
	n int
}

func (u *userCount) add() {
	u.Lock()
	defer u.Unlock()
	u.n++
}

const longestWait = time.Minute

func finish(t testing.TB, tracker *leaks.Tracker) {
	t.Helper()
	if tracker != nil {
		tracker.Stop()
	}
	users.Lock()
	defer users.Unlock()
	users.n--

	// Waiting for the device takes the errors of every stream's callbacks, so it
	// is left to the last test. Until then, closed objects may still be in use.
	idle := users.n == 0 && settle(t)
	if tracker == nil {
		return
	}
	for _, leak := range tracker.Settle(core.Reap, func(l leaks.Leak) bool { return idle && l.Closed }) {
		if !leak.Closed {
			t.Errorf("leaked: the %s was never closed. It was made at\n%s", leak.What, leak.Stack)
		} else if idle {
			t.Errorf("leaked: the %s was closed, but a graph or other object still holds it. It was made at\n%s", leak.What, leak.Stack)
		}
	}
}

// settle waits for the devices, and reports whether all went well.
func settle(t testing.TB) bool {
	t.Helper()
	var errs []error
	devs := core.Opened()
	// A fault ends every simulated device, so it is enough that one has told of it.
	told := slices.ContainsFunc(devs, (*core.Device).FaultReported)
	for _, dev := range devs {
		errs = append(errs, drain(dev))
	}
	err := cmp.Or(errs...)
	if err != nil && !told {
		t.Errorf("after the test: %v", err)
	}
	if simulated := system.Driver(); simulated != nil && errors.Is(errors.Join(errs...), cuda.ErrFatal) {
		core.Reap()
		simulated.Revive()
		for _, dev := range devs {
			dev.Revive()
		}
	}
	return err == nil && devs != nil
}

func drain(dev *core.Device) error {
	wait := func() error {
		ctx, cancel := context.WithTimeout(context.Background(), longestWait)
		defer cancel()
		return dev.Synchronize(ctx)
	}
	err := wait()
	if system.Driver() != nil && errors.Is(err, context.DeadlineExceeded) {
		err = wait() // Giving up has told it to stop an endless kernel.
	}
	return err
}
