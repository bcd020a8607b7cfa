package library_test

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/library"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

func TestMain(m *testing.M) { gt.Main(m) }

// A plan notes its name when it is released.
type plan struct {
	name     string
	released *[]string
}

func (p *plan) Release() { *p.released = append(*p.released, p.name) }

func TestACacheReleasesWhatItDrops(t *testing.T) {
	cache := library.Cache[*plan]{Size: 2}
	var released []string
	named := func(name string) *plan { return &plan{name, &released} }
	a := cache.Add([]byte("a"), named("a"))
	cache.Add([]byte("b"), named("b"))
	if got, ok := cache.Get([]byte("a")); got != a || !ok {
		t.Errorf("got %v, %v", got, ok)
	}
	cache.Add([]byte("c"), named("c"))
	if got := cache.Add([]byte("a"), named("late")); got != a {
		t.Errorf("%s replaced the plan that came first", got.name)
	}
	cache.Set([]byte("c"), named("new"))
	if want := []string{"b", "late", "c"}; !slices.Equal(released, want) {
		t.Errorf("released %v, want %v", released, want)
	}
	if all := cache.All(); !slices.Equal(slices.Sorted(maps.Keys(all)), []string{"a", "c"}) || all["c"].name != "new" {
		t.Errorf("the cache holds %v", all)
	}
}

func TestAHitAllocatesNothing(t *testing.T) {
	var cache library.Cache[int]
	numbers := slices.Repeat([]int{1 << 20}, 40)
	room := library.AppendKey(nil, numbers...)
	cache.Add(room, 7)
	clear(room) // The cache has its own copy.
	testenv.WantNoAllocs(t, func() {
		if got, _ := cache.Get(library.AppendKey(make([]byte, 0, 256), numbers...)); got != 7 {
			t.Fatalf("got %d", got)
		}
	})
}

func TestEachDeviceIsSetUpUntilThatSucceeds(t *testing.T) {
	var values library.PerDevice[int]
	first, second := new(core.Device), new(core.Device)
	if _, err := values.Get(first, func(*int) error { return errors.ErrUnsupported }); err == nil {
		t.Error("the failure was lost")
	}
	for _, n := range []int{1, 2} {
		gt.Get(values.Get(first, func(value *int) error {
			*value = n
			return nil
		}))(t)
	}
	if a, b := *values.Of(first), *values.Of(second); a != 1 || b != 0 {
		t.Errorf("the devices have %d and %d", a, b)
	}
}

func TestBorrowingAllocatesNothing(t *testing.T) {
	_, s := gt.Open(t)
	pool := library.Pool[int]{Create: func(*core.Op, *int) error { return nil }}
	gt.Do(t, (*core.Stream)(s).Submit("test", func(op *core.Op) error {
		testenv.WantNoAllocs(t, func() {
			loan, _, err := pool.Borrow(op)
			gt.Do(t, err)
			loan.Return()
		})
		return nil
	}))
}

func TestOnlyStreamsWithUnfinishedWorkCostAHandle(t *testing.T) {
	dev, s := gt.Open(t)
	var made atomic.Int32
	pool := library.Pool[int32]{Create: func(_ *core.Op, h *int32) error {
		*h = made.Add(1)
		return nil
	}}
	borrow := func(s *cuda.Stream, f func(op *core.Op) error) error {
		return (*core.Stream)(s).Submit("test", func(op *core.Op) error {
			return pool.With(op, func(int32, libcuda.CUstream) error { return nil }, func(int32) error { return f(op) })
		})
	}
	// handlesAfter lets two streams keep a handle each, until a third has got one or some time has passed.
	handlesAfter := func(longest time.Duration, blocked bool) int32 {
		ctx, release := context.WithTimeout(t.Context(), longest)
		defer release()
		var holding, running sync.WaitGroup
		holding.Add(2)
		for range 2 {
			holder, fills := gt.Own(dev.NewStream())(t), 0
			word := gt.Own(cuda.Alloc[uint32](s, 1))(t)
			gt.Do(t, cuda.Fill(s, word, 0), s.Synchronize(t.Context()))
			if blocked {
				gt.Do(t, holder.Callback(func() error { <-ctx.Done(); return nil }))
				fills = 5000 // They fill a GPU's queue.
			}
			running.Go(func() {
				err := borrow(holder, func(op *core.Op) (err error) {
					holding.Done()
					holding.Wait()
					for range fills {
						err = cmp.Or(err, libcuda.MemsetD32Async(word.Raw(), 0, 1, op.Raw()))
					}
					<-ctx.Done()
					return err
				})
				if err := cmp.Or(err, holder.Synchronize(t.Context())); err != nil {
					t.Error(err)
				}
			})
		}
		holding.Wait()
		if err := borrow(s, func(*core.Op) error { return nil }); err != nil || blocked && ctx.Err() != nil {
			t.Errorf("the third stream was held up, or failed: %v", err)
		}
		release()
		running.Wait()
		return made.Load()
	}
	if idle, blocked := handlesAfter(300*time.Millisecond, false), handlesAfter(4*time.Second, true); idle != 2 || blocked != 3 {
		t.Errorf("there are %d handles beside idle streams, and %d beside blocked ones", idle, blocked)
	}
}

func TestFastest(t *testing.T) {
	_, s := gt.Open(t)
	// Each candidate reports its milliseconds, and one without any is refused.
	milliseconds, latest := []float32{0, 5, 2, 0, 2, 3}, 0
	gt.Replace(t, &ffi.Driver, "cuEventElapsedTime", func(ms *float32, _, _ libcuda.CUevent) error {
		*ms = milliseconds[latest]
		return nil
	})
	run := func(i int) error {
		latest = i
		if milliseconds[i] == 0 {
			return errors.ErrUnsupported
		}
		return nil
	}
	fastest := func(s *cuda.Stream, skip func(error) bool) (w library.Winner, err error) {
		err = (*core.Stream)(s).Submit("test", func(op *core.Op) (err error) {
			w, err = library.Fastest(op, len(milliseconds), run, skip)
			return err
		})
		return w, err
	}
	refused := func(err error) bool { return errors.Is(err, errors.ErrUnsupported) }
	if got, want := gt.Get(fastest(s, refused))(t), (library.Winner{Index: 2, Time: 2 * time.Millisecond, Timed: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	gt.Refused(t, gt.Err(fastest(s, nil)), errors.ErrUnsupported)
	gt.Refused(t, gt.Err(graph.Capture(s, func(s *cuda.Stream) error { return gt.Err(fastest(s, refused)) })), cuda.ErrCapturing, "timing")
}
