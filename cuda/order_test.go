package cuda_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/launch"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

// streams is a test's streams, and kernels to give them.
type streams struct {
	*gt.Kernels
	t    *testing.T
	dev  *cuda.Device
	a, b *cuda.Stream

	copyFirst, increment, meet *cuda.Kernel
}

func newStreams(t *testing.T) *streams {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	get := func(name string) *cuda.Kernel { return gt.Get(k.Kernel(name))(t) }
	return &streams{k, t, dev, s, gt.Own(dev.NewStream())(t), get("copy_first"), get("slow_increment"), get("meet")}
}

// ints returns a buffer whose upload has ended.
func (r *streams) ints(values ...int32) *cuda.Buffer[int32] {
	x := gt.Own(cuda.Upload(r.a, values))(r.t)
	gt.Do(r.t, r.a.Synchronize(r.t.Context()))
	return x
}

// late holds the first stream up, long enough for work on another to overtake it.
func (r *streams) late() { gt.Do(r.t, r.Delay(r.a, 30*time.Millisecond)) }

func (r *streams) add(s *cuda.Stream, x *cuda.Buffer[int32], value int32) error {
	return r.Add.Launch(s, cuda.Linear(x.Len()), x, value, int32(x.Len()))
}

func part(t *testing.T, x *cuda.Buffer[int32], i, j int) *cuda.Buffer[int32] {
	return gt.Get(x.Slice(i, j))(t)
}

var oneThread cuda.LaunchConfig

func TestConflictingWorkOnTwoStreamsKeepsItsOrder(t *testing.T) {
	r := newStreams(t)
	seven := r.ints(7)
	type buffer = *cuda.Buffer[int32]
	writes := map[string]func(*cuda.Stream, buffer) error{ // Each makes x 7.
		"fill":   func(s *cuda.Stream, x buffer) error { return cuda.Fill(s, x, 7) },
		"copy":   func(s *cuda.Stream, x buffer) error { return cuda.Copy(s, x, seven) },
		"box":    func(s *cuda.Stream, x buffer) error { return cuda.Copy2D(s, x, 0, seven, 0, 1, 1) },
		"upload": func(s *cuda.Stream, x buffer) error { return cuda.Copy(s, x, cuda.Host([]int32{7})) },
		"kernel": func(s *cuda.Stream, x buffer) error { return r.copyFirst.Launch(s, oneThread, seven, x) },
		"raw": func(s *cuda.Stream, x buffer) error {
			return s.Do(func(raw libcuda.CUstream) error { return libcuda.MemsetD32Async(x.Raw(), 7, 1, raw) }, cuda.Writes(x))
		},
	}
	reads := map[string]func(s *cuda.Stream, to, x buffer) error{
		"copy":   func(s *cuda.Stream, to, x buffer) error { return cuda.Copy(s, to, x) },
		"kernel": func(s *cuda.Stream, to, x buffer) error { return r.copyFirst.Launch(s, oneThread, x, to) },
		"raw": func(s *cuda.Stream, to, x buffer) error {
			return s.Do(func(raw libcuda.CUstream) error { return libcuda.MemcpyAsync(to.Raw(), x.Raw(), 4, raw) }, to, cuda.Reads(x))
		},
	}
	for name, write := range writes {
		t.Run("download and write after "+name, func(t *testing.T) {
			x, y := r.ints(1), r.ints(1)
			r.late()
			gt.Do(t, write(r.a, x), write(r.a, y), cuda.Fill(r.b, y, 9))
			gt.Holds(t, r.b, x, 7)
			gt.Holds(t, r.a, y, 9)
		})
		for other, read := range reads {
			t.Run(name+" and reading by "+other, func(t *testing.T) {
				x, y, afterWrite, beforeWrite := r.ints(1), r.ints(1), r.ints(0), r.ints(0)
				r.late()
				gt.Do(t, read(r.a, beforeWrite, y), write(r.b, y))
				r.late()
				gt.Do(t, write(r.a, x), read(r.b, afterWrite, x), r.dev.Synchronize(t.Context()))
				gt.Holds(t, r.a, afterWrite, 7)
				gt.Holds(t, r.a, beforeWrite, 1)
			})
		}
	}
}

func TestLargeCopiesWithSlicesAreOrdered(t *testing.T) {
	r := newStreams(t)
	const n = 3 << 20 // several slots
	x := gt.Own(cuda.Alloc[int32](r.a, n))(t)
	r.late()
	gt.Do(t, cuda.Fill(r.a, x, 1))
	gt.Holds(t, r.b, x, slices.Repeat([]int32{1}, n)...)
	r.late()
	gt.Do(t, cuda.Fill(r.a, x, 2), cuda.Copy(r.b, x, cuda.Host(slices.Repeat([]int32{3}, n))))
	gt.Holds(t, r.a, x, slices.Repeat([]int32{3}, n)...)
}

func TestWorkWithoutAConflictDoesNotWait(t *testing.T) {
	r := newStreams(t)
	weights, halves, out, otherOut := gt.Own(cuda.Upload(r.a, []int32{5}))(t), r.ints(1, 2), r.ints(0), r.ints(0)
	gt.Do(t, cuda.Fill(r.a, weights, 6)) // Nothing has waited for this write.
	release := r.Block(t, r.a)
	gt.Do(t, r.copyFirst.Launch(r.a, oneThread, weights, out), r.add(r.a, part(t, halves, 0, 1), 10))

	gt.Do(t, r.copyFirst.Launch(r.b, oneThread, weights, otherOut), r.add(r.b, part(t, halves, 1, 2), 20))
	gt.Holds(t, r.b, otherOut, 6)
	gt.Holds(t, r.b, part(t, halves, 1, 2), 22)
	gt.Holds(t, r.b, weights, 6)
	release()
	gt.Holds(t, r.b, halves, 11, 22)
}

func TestEightStreamsThatShareWeightsRunAtOnce(t *testing.T) {
	r := newStreams(t)
	const n = 8
	// Streams share the GPU's queues, and the default has eight of those, so make no more than that.
	all := []*cuda.Stream{r.a, r.b}
	for len(all) < n {
		all = append(all, gt.Own(r.dev.NewStream())(t))
	}
	count, out := r.ints(0).Unordered(), r.ints(make([]int32, n)...)
	gt.Do(t, r.meet.Launch(r.a, oneThread, out, r.ints(0), int32(1), time.Second, r.ints(0))) // The first launch loads the kernel.
	weights := gt.Own(cuda.Upload(r.a, []int32{42}))(t)
	for i, s := range all {
		gt.Do(t, r.meet.Launch(s, oneThread, weights, count, int32(n), 3*time.Second, part(t, out, i, i+1)))
	}
	gt.Holds(t, r.a, out, slices.Repeat([]int32{42}, n)...)
}

func TestAWaitForAnEventIsNotLengthened(t *testing.T) {
	r := newStreams(t)
	x, e := r.ints(0), gt.Own(r.dev.NewEvent())(t)
	for range 20 { // These writes are too many to be fenced one by one.
		gt.Do(t, r.add(r.a, x, 1))
	}
	gt.Do(t, e.Record(r.a))
	defer r.Block(t, r.a)()
	gt.Do(t, r.b.WaitEvent(e))
	gt.Holds(t, r.b, x, 20)
}

func TestAWaitDoesNotCoverALaterCallback(t *testing.T) {
	r := newStreams(t)
	x, proceed := r.ints(0), make(chan struct{})
	for range 20 {
		gt.Do(t, r.add(r.a, x, 1))
	}
	gt.Do(t, r.a.Callback(func() error {
		select {
		case <-proceed:
			return nil
		case <-time.After(10 * time.Second):
			return errors.New("the download waited for this callback")
		}
	}))
	gt.Holds(t, r.b, x, 20)
	close(proceed)
	gt.Do(t, r.a.Synchronize(t.Context()))
}

func TestAnUnorderedViewLetsOneStreamSignalAnother(t *testing.T) {
	r := newStreams(t)
	count, weight, out, otherOut := r.ints(0).Unordered(), r.ints(3), r.ints(0), r.ints(0)
	gt.Do(t, r.meet.Launch(r.a, oneThread, weight, count, int32(2), 3*time.Second, out))
	gt.Do(t, r.meet.Launch(r.b, oneThread, weight, part(t, count, 0, 1), int32(2), 3*time.Second, otherOut)) // A view of it is unordered too.
	gt.Holds(t, r.a, out, 3)
}

func TestRacingGoroutinesTakeTurns(t *testing.T) {
	r := newStreams(t)
	const goroutines, rounds = 6, 60
	x, y, z := r.ints(0), r.ints(0), r.ints(0)
	var running sync.WaitGroup
	for i := range goroutines {
		s := gt.Own(r.dev.NewStream())(t)
		from, to := y, z // Half name the two in the other order.
		if i%2 == 0 {
			from, to = z, y
		}
		running.Go(func() {
			for range rounds {
				if err := cmp.Or(r.increment.Launch(s, oneThread, x), r.copyFirst.Launch(s, oneThread, from, to)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	gt.Holds(t, r.a, x, goroutines*rounds)
}

func TestRandomWorkOnManyStreamsGivesTheSerialResult(t *testing.T) {
	r := newStreams(t)
	const n = 64
	random := rand.New(rand.NewPCG(1, 2))
	all := []*cuda.Stream{r.a, r.b, gt.Own(r.dev.NewStream())(t), gt.Own(r.dev.NewStream())(t)}
	want := make([]int32, n)
	x := r.ints(want...)
	for step := range int32(1500) {
		s, size := all[random.IntN(len(all))], 1+random.IntN(12)
		i, j := random.IntN(n-size+1), random.IntN(n-size+1)
		switch kind := random.IntN(50); {
		case kind == 0:
			gt.Do(t, r.Delay(s, time.Millisecond))
		case kind == 1:
			gt.Holds(t, s, part(t, x, i, i+size), want[i:i+size]...)
		case kind < 25 && (i+size <= j || j+size <= i):
			gt.Do(t, cuda.Copy(s, part(t, x, i, i+size), part(t, x, j, j+size)))
			copy(want[i:i+size], want[j:])
		default:
			gt.Do(t, r.add(s, part(t, x, i, i+size), step))
			for k := range size {
				want[i+k] += step
			}
		}
	}
	gt.Holds(t, r.a, x, want...)
}

func TestTheHostWaitsForQueuedWork(t *testing.T) {
	r := newStreams(t)
	pinned, managed, x := gt.Own(cuda.AllocPinned[int32](r.dev, 2))(t), gt.Own(cuda.AllocManaged[int32](r.dev, 1))(t), r.ints(4, 5)
	r.late()
	gt.Do(t, cuda.Copy(r.a, pinned, x))
	if got := pinned.Data(); !slices.Equal(got, []int32{4, 5}) {
		t.Errorf("Data after a copy gave %v", got)
	}

	gt.Do(t, cuda.Fill(r.a, x, 0))
	r.late()
	gt.Do(t, cuda.Copy(r.a, x, pinned))
	pinned.Data()[0] = 99 // The copy must not see this.
	gt.Holds(t, r.a, x, 4, 5)

	r.late()
	gt.Do(t, r.copyFirst.Launch(r.a, oneThread, x, managed), managed.Access(func(data []int32) error {
		if data[0] != 4 {
			t.Errorf("Access after a kernel gave %d", data[0])
		}
		return nil
	}))

	// A callback is in the stream's order already, and would wait for itself.
	var seen int32
	gt.Do(t, cuda.Fill(r.a, pinned, 6), r.a.Callback(func() error { seen = pinned.Data()[1]; return nil }), cuda.Fill(r.a, pinned, 7))
	gt.Do(t, r.a.Synchronize(t.Context()))
	if seen != 6 {
		t.Errorf("a callback saw %d", seen)
	}

	r.late()
	gt.Do(t, r.a.Callback(func() error { pinned.Data()[0] = 8; return nil }, cuda.Writes(pinned)), cuda.Copy(r.b, x, pinned))
	gt.Holds(t, r.b, x, 8, 7)
}

func TestTheHostWaitsOnlyForItsOwnPart(t *testing.T) {
	r := newStreams(t)
	pinned := gt.Own(cuda.AllocPinned[int32](r.dev, 2))(t)
	first, second := gt.Get(pinned.Slice(0, 1))(t), gt.Get(pinned.Slice(1, 2))(t)
	gt.Do(t, cuda.Fill(r.a, first, 1))
	defer r.Block(t, r.a)()
	gt.Do(t, cuda.Fill(r.a, second, 2))
	if got := first.Data(); got[0] != 1 || second.Unordered().Data() == nil { // Neither waits for the second write.
		t.Errorf("got %v while the second write is held up", got)
	}
}

func TestAModulesVariablesAreOrderedWithItsKernels(t *testing.T) {
	r := newStreams(t)
	weigh := gt.Get(r.Kernel("weigh"))(t)
	r.late()
	gt.Do(t, weigh.Launch(r.a, oneThread)) // before there is a view, and with weights of 0
	weights, total := gt.Get(cuda.Global[int32](r.Module, "weights"))(t), gt.Get(cuda.Global[int32](r.Module, "total"))(t)
	gt.Do(t, cuda.Fill(r.b, weights, 1))
	gt.Holds(t, r.b, total, 5)

	r.late()
	gt.Do(t, cuda.Fill(r.a, weights, 2), weigh.Launch(r.b, oneThread))
	gt.Holds(t, r.a, total, 5+222)
}

func TestWithReadOnlyIsChecked(t *testing.T) {
	dev, _ := gt.Open(t)
	gt.Refused(t, gt.Err(dev.LoadModule(gt.PTX, cuda.WithReadOnly("saxpy", 0))), cuda.ErrInvalid, "saxpy", "no pointer as parameter 0")
	gt.Refused(t, gt.Err(dev.LoadModule(gt.PTX, cuda.WithReadOnly("saxpy", 4))), cuda.ErrInvalid, "parameter 4")
	gt.Refused(t, gt.Err(dev.LoadModule(gt.PTX, cuda.WithReadOnly("saxby", 1))), libcuda.CUDA_ERROR_NOT_FOUND, "saxby")
}

func TestALaunchConfigHasTheLaunchersLayout(t *testing.T) {
	public, inner := reflect.TypeFor[cuda.LaunchConfig](), reflect.TypeFor[launch.Config]()
	if public.NumField() != inner.NumField() {
		t.Fatalf("%d fields and %d", public.NumField(), inner.NumField())
	}
	for i := range public.NumField() {
		a, b := public.Field(i), inner.Field(i)
		if a.Name != b.Name || a.Offset != b.Offset || a.Type.Kind() != b.Type.Kind() || !a.Type.ConvertibleTo(b.Type) {
			t.Errorf("%+v is not like %+v", a, b)
		}
	}
}
