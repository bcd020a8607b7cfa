package library

import (
	"slices"
	"sync"
	"time"

	"github.com/cugo/cugo/internal/core"
)

const (
	// freeHandles is how many handles a device gets without waiting for one to come back.
	freeHandles = 2
	// patience is how long every borrower must have been behind its stream's work before another
	// handle is made. That can last for any time, as when a queue is full, and must not stop the others.
	patience = 50 * time.Millisecond
	// longPatience is for borrowers that are slow for another reason, such as a huge allocation that
	// holds the driver up. That passes, and a new handle would take its memory for good.
	longPatience = 5 * time.Second
	// overtaking is how long newcomers may take handles ahead of a waiter. They are awake, so
	// until then a handle does not lie idle while the waiter's thread wakes.
	overtaking = time.Millisecond
)

// A Pool lends a library's handles, of type H, for the length of one operation. A handle holds
// much device memory, and destroying one waits for the device and breaks captures. So a device
// has as few as its streams can share, and keeps them. A process has one pool for each H.
type Pool[H any] struct {
	// Create sets up a zero handle, on the operation's device.
	Create func(*core.Op, *H) error

	shelves PerDevice[shelf[H]]
}

// A Loan is a handle that one operation has to itself.
type Loan[H any] struct {
	Handle H

	shelf  *shelf[H]
	user   *borrower[H] // whose stream it is attached to
	holder *borrower[H] // who has it, unless it is idle; the shelf's lock guards this
}

// A borrower is a stream as a pool knows it. It also tells streams apart, which their raw handles
// cannot: the driver gives that of a closed stream to a new one.
type borrower[H any] struct {
	shelf        *shelf[H]
	streamIsBusy func() bool   // It may be called only while the borrower has a handle.
	wake         chan struct{} // says that a handle may be free
	timer        *time.Timer
	since        time.Time // when it began to wait
}

// A shelf is the handles of one device.
type shelf[H any] struct {
	mu        sync.Mutex
	all, idle []*Loan[H]
	waiting   []*borrower[H] // the earliest first
	making    int            // handles that are not yet among all
	arrivals  int            // counts the handles that have come back or been made
}

// Borrow returns a handle, by preference the one that the operation's stream had last. moved
// says that the handle is new or has served another stream since, so the caller must attach it.
//
// The operation has declared its memory. Borrow orders it first, because that may wait for
// another operation, which may itself need a handle.
func (p *Pool[H]) Borrow(op *core.Op) (loan *Loan[H], moved bool, err error) {
	op.Raw()
	b := core.Local[borrower[H]](op)
	if b.shelf == nil {
		b.shelf, b.streamIsBusy = p.shelves.Of(op.Device()), op.StreamIsBusy // A stream has one Op.
	}
	return b.borrow(func(h *H) error { return p.Create(op, h) })
}

func (b *borrower[H]) borrow(create func(*H) error) (loan *Loan[H], moved bool, err error) {
	loan = b.shelf.take(b)
	if loan == nil {
		loan, err = b.shelf.add(b, create)
		if err != nil {
			return nil, false, err
		}
	}
	if loan.user == b {
		return loan, false, nil
	}
	loan.user = b
	return loan, true, nil
}

// Return gives the handle back.
func (l *Loan[H]) Return() {
	s := l.shelf
	s.mu.Lock()
	s.idle = append(s.idle, l)
	s.arrivals++
	s.wakeFirst()
	s.mu.Unlock()
}

// take returns an idle handle, or nil if the caller is to add one.
func (s *shelf[H]) take(b *borrower[H]) *Loan[H] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.serves(b) {
		s.await(b)
	}
	if len(s.idle) == 0 {
		s.making++
		return nil
	}
	i := max(0, slices.IndexFunc(s.idle, func(l *Loan[H]) bool { return l.user == b }))
	loan := s.idle[i]
	loan.holder = b
	s.idle = slices.Delete(s.idle, i, i+1)
	if len(s.idle) > 0 {
		s.wakeFirst()
	}
	return loan
}

// serves reports whether b may take a handle now, or make one of the free ones.
func (s *shelf[H]) serves(b *borrower[H]) bool {
	if len(s.idle) == 0 {
		return len(s.all)+s.making < freeHandles
	}
	return len(s.waiting) == 0 || s.waiting[0] == b || time.Since(s.waiting[0].since) < overtaking
}

// await returns when the shelf serves b, or when every handle has been stuck for too long. It
// unlocks the shelf meanwhile.
func (s *shelf[H]) await(b *borrower[H]) {
	if b.timer == nil {
		b.wake, b.timer = make(chan struct{}, 1), time.NewTimer(patience)
	}
	defer b.timer.Stop()
	b.since = time.Now()
	s.waiting = append(s.waiting, b)
	for stuck, wereBehind, lastArrival := false, false, b.since; !stuck && !s.serves(b); {
		arrivals, expired := s.arrivals, false
		b.timer.Reset(patience / 2)
		s.mu.Unlock()
		select {
		case <-b.wake:
		case <-b.timer.C:
			expired = true
		}
		s.mu.Lock()
		if s.arrivals != arrivals {
			lastArrival = time.Now()
		}
		// A borrower that has just queued its work is behind that for a moment, so one look is not enough.
		stalled := expired && s.arrivals == arrivals && s.making == 0
		areBehind := stalled && s.allAreBehindWork()
		stuck, wereBehind = areBehind && wereBehind || stalled && time.Since(lastArrival) >= longPatience, areBehind
	}
	i := slices.Index(s.waiting, b)
	s.waiting = slices.Delete(s.waiting, i, i+1)
}

// allAreBehindWork reports whether every handle is lent to a stream that has unfinished work. The
// caller has the lock, so none of their operations can end.
func (s *shelf[H]) allAreBehindWork() bool {
	return len(s.idle) == 0 && !slices.ContainsFunc(s.all, func(l *Loan[H]) bool { return !l.holder.streamIsBusy() })
}

func (s *shelf[H]) wakeFirst() {
	if len(s.waiting) > 0 {
		select {
		case s.waiting[0].wake <- struct{}{}:
		default:
		}
	}
}

// add makes the handle that take has counted.
func (s *shelf[H]) add(b *borrower[H], create func(*H) error) (*Loan[H], error) {
	loan := &Loan[H]{shelf: s, holder: b}
	err := create(&loan.Handle)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.making--
	if err != nil {
		s.wakeFirst()
		return nil, err
	}
	s.all = append(s.all, loan)
	s.arrivals++
	return loan, nil
}
