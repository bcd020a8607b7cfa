package library

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A fixture lends numbered handles. Its tests run on the fake clock of package synctest.
type fixture struct {
	*testing.T
	shelf shelf[int32]
	made  atomic.Int32
}

func withShelf(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) { test(&fixture{T: t}) })
}

// stream returns one that always has unfinished work.
func (f *fixture) stream() *borrower[int32] {
	return &borrower[int32]{shelf: &f.shelf, streamIsBusy: func() bool { return true }}
}

func (f *fixture) borrow(b *borrower[int32]) (*Loan[int32], bool) {
	loan, moved, err := b.borrow(func(h *int32) error {
		*h = f.made.Add(1)
		return nil
	})
	if err != nil {
		f.Error(err)
	}
	return loan, moved
}

func TestAStreamGetsItsLastHandleBack(t *testing.T) {
	withShelf(t, func(f *fixture) {
		a, b := f.stream(), f.stream()
		first, _ := f.borrow(a)
		second, _ := f.borrow(b)
		first.Return()
		second.Return()
		if again, moved := f.borrow(b); again != second || moved {
			f.Errorf("got handle %d, moved: %v", again.Handle, moved)
		}
		if other, moved := f.borrow(f.stream()); other != first || !moved {
			f.Errorf("a new stream got handle %d, moved: %v", other.Handle, moved)
		}
	})
}

func TestBusyStreamsTakeTurnsWithTwoHandles(t *testing.T) {
	withShelf(t, func(f *fixture) {
		var inUse [freeHandles + 1]atomic.Bool
		var running sync.WaitGroup
		for range 32 {
			running.Go(func() {
				b := f.stream()
				for range 20 {
					loan, _ := f.borrow(b)
					if loan.Handle > freeHandles || inUse[loan.Handle].Swap(true) {
						f.Errorf("handle %d is one too many, or is lent twice", loan.Handle)
						return
					}
					time.Sleep(patience / 5)
					inUse[loan.Handle].Store(false)
					loan.Return()
				}
			})
		}
		running.Wait()
	})
}

func TestStuckStreamsCostOneMoreHandle(t *testing.T) {
	withShelf(t, func(f *fixture) {
		for range freeHandles {
			f.borrow(f.stream())
		}
		start := time.Now()
		var running sync.WaitGroup
		for range 8 {
			running.Go(func() {
				loan, _ := f.borrow(f.stream())
				loan.Return()
			})
		}
		running.Wait()
		if made, waited := f.made.Load(), time.Since(start); made != freeHandles+1 || waited != patience {
			f.Errorf("there are %d handles after %v", made, waited)
		}
	})
}

func TestABorrowerThatIsOnlySlowIsWaitedFor(t *testing.T) {
	withShelf(t, func(f *fixture) {
		f.borrow(f.stream())
		b, looks := f.stream(), 0
		b.streamIsBusy = func() bool {
			looks++
			return looks%2 == 0
		}
		slow, _ := f.borrow(b)
		time.AfterFunc(longPatience/2, slow.Return)
		if loan, _ := f.borrow(b); loan != slow {
			f.Errorf("handle %d has been made", loan.Handle)
		}
		start := time.Now()
		if loan, _ := f.borrow(f.stream()); loan.Handle != freeHandles+1 || time.Since(start) != longPatience {
			f.Errorf("with every handle stuck, got handle %d after %v", loan.Handle, time.Since(start))
		}
	})
}

func TestAWaiterIsNotOvertakenForGood(t *testing.T) {
	withShelf(t, func(f *fixture) {
		greedy := f.stream()
		f.borrow(f.stream())
		loan, _ := f.borrow(greedy)
		var served atomic.Bool
		go func() {
			loan, _ := f.borrow(f.stream())
			served.Store(true)
			loan.Return()
		}()
		time.Sleep(2 * overtaking)
		loan.Return()
		f.borrow(greedy)
		if !served.Load() {
			f.Error("the stream that returned the handle took it again")
		}
	})
}

func TestAFailureToMakeAHandleIsNotCounted(t *testing.T) {
	withShelf(t, func(f *fixture) {
		start := time.Now()
		for range 2 * freeHandles {
			if _, _, err := f.stream().borrow(func(*int32) error { return errors.ErrUnsupported }); !errors.Is(err, errors.ErrUnsupported) {
				f.Errorf("got %v", err)
			}
		}
		if loan, moved := f.borrow(f.stream()); loan.Handle != 1 || !moved || time.Since(start) != 0 {
			f.Errorf("got handle %d after %v", loan.Handle, time.Since(start))
		}
	})
}
