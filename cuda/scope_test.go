package cuda_test

import (
	"errors"
	"testing"

	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func TestAScopeClosesWhatItAllocates(t *testing.T) {
	dev, s := gt.Open(t)
	before := gt.Used(t, dev)
	scope := s.NewScope()
	in := scope.Stream()
	x, kept := gt.Get(cuda.Alloc[int32](in, 1<<20))(t), gt.Get(cuda.Upload(in, []int32{1, 2, 3}))(t)
	for range 100 { // Some are closed early, and the scope forgets them.
		gt.Do(t, gt.Get(cuda.Alloc[int32](in, 10))(t).Close())
	}
	var order []int
	boom := errors.New("boom")
	gt.Do(t, scope.Add(closerFunc(func() error { order = append(order, 1); return boom })))
	gt.Do(t, scope.Add(closerFunc(func() error { order = append(order, 2); return nil })))
	tail := gt.Get(kept.Slice(1, 3))(t).Own()

	gt.Refused(t, scope.Close(), boom)
	gt.Do(t, scope.Close(), scope.Err())
	if len(order) != 2 || order[0] != 2 {
		t.Errorf("closed in the order %v", order)
	}
	gt.Refused(t, cuda.Fill(s, x, 0), cuda.ErrClosed, "buffer")
	gt.Refused(t, cuda.Fill(in, tail, 0), cuda.ErrClosed, "scope")
	gt.Refused(t, scope.Add(closerFunc(func() error { order = nil; return nil })), cuda.ErrClosed)
	if order != nil {
		t.Error("a closed scope kept what it was given")
	}
	gt.Holds(t, s, tail, 2, 3)
	gt.Do(t, tail.Close())
	if used := gt.Used(t, dev); used != before {
		t.Errorf("%d bytes remain", used-before)
	}
}

func TestAScopeStopsAtItsFirstFailure(t *testing.T) {
	dev, s := gt.Open(t)
	k, x := gt.Load(t, dev), gt.Own(cuda.Upload(s, []int32{1}))(t)
	for name, fail := range map[string]func(*cuda.Stream) error{
		"negative length": func(s *cuda.Stream) error { return gt.Err(cuda.Alloc[int32](s, -1)) },
		"full memory":     func(s *cuda.Stream) error { return gt.Err(cuda.Alloc[byte](s, 1<<50)) },
		"element":         func(s *cuda.Stream) error { return gt.Err(cuda.Upload(s, []string{"a"})) },
		"download":        func(s *cuda.Stream) error { return gt.Err(cuda.Download[int32](s, nil)) },
		"lengths":         func(s *cuda.Stream) error { return cuda.Copy(s, x, cuda.Host([]int32{1, 2})) },
		"overlap":         func(s *cuda.Stream) error { return cuda.Copy(s, x, x) },
		"box":             func(s *cuda.Stream) error { return cuda.Copy2D(s, x, 0, x, 0, -1, 1) },
		"fill":            func(s *cuda.Stream) error { return cuda.Fill[int32](s, nil, 0) },
		"launch":          func(s *cuda.Stream) error { return k.Add.Launch(s, cuda.Linear(1), x) },
		"wait":            func(s *cuda.Stream) error { return s.WaitStream(nil) },
		"raw":             func(s *cuda.Stream) error { return s.Do(func(libcuda.CUstream) error { return errors.New("boom") }, x) },
		"callback": func(s *cuda.Stream) error {
			gt.Do(t, s.Callback(func() error { return errors.New("boom") }))
			return s.Synchronize(t.Context())
		},
	} {
		t.Run(name, func(t *testing.T) {
			outer := gt.Own(s.NewScope(), nil)(t)
			scope := gt.Own(outer.Stream().NewScope(), nil)(t)
			first := fail(scope.Stream())
			if first == nil {
				t.Fatal("it did not fail")
			}
			for _, in := range []*cuda.Stream{scope.Stream(), outer.Stream()} {
				y, allocErr := cuda.Alloc[int32](in, 1)
				for _, err := range []error{
					allocErr, cuda.Fill(in, x, 2), cuda.Copy(in, x, y), cuda.Copy(in, x, cuda.Host([]int32{3})), gt.Err(cuda.Download(in, x)),
					k.Add.Launch(in, cuda.Linear(1), x, int32(1), int32(1)), in.Synchronize(t.Context()), scope.Err(), outer.Err(),
				} {
					if err != first { //nolint:errorlint // It is the very same error.
						t.Errorf("got %v, want %v", err, first)
					}
				}
			}
			gt.Holds(t, s, x, 1) // The parent stream goes on.
		})
	}
}

func TestOwnMovesTheMemory(t *testing.T) {
	dev, s := gt.Open(t)
	x := gt.Get(cuda.Upload(s, []int32{1, 2}))(t)
	heir := x.Own()
	gt.Holds(t, s, x, 1, 2) // It is a view now.
	gt.Do(t, x.Close())
	gt.Refused(t, cuda.Fill(s, x.Own(), 0), cuda.ErrClosed)
	gt.Holds(t, s, heir, 1, 2)
	gt.Do(t, heir.Close())
	gt.Refused(t, cuda.Fill(s, heir, 0), cuda.ErrClosed)

	k := gt.Load(t, dev)
	gt.Do(t, gt.Get(cuda.Global[int32](k.Module, "total"))(t).Own().Close())
	gt.Get(k.Kernel("weigh"))(t) // The module is still open.
}

func TestAZeroScopeIsRefused(t *testing.T) {
	gt.CallEveryMethod(t, new(cuda.Scope))
	var none *cuda.Stream
	scope := none.NewScope()
	gt.Refused(t, gt.Err(cuda.Alloc[int32](scope.Stream(), 1)), cuda.ErrInvalid, "stream")
	gt.Refused(t, scope.Err(), cuda.ErrInvalid, "stream")
}
