package library

import (
	"cmp"
	"time"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Winner is the fastest of some candidates.
type Winner struct {
	Index int
	Time  time.Duration
	Timed int // how many candidates ran; if none did, there is no winner
}

// Fastest times n candidates, of which run queues one, and returns the first of the fastest. It
// waits for the stream, and so fails in a capture. A candidate runs several times, so it should
// write to scratch memory.
//
// A candidate is passed over if skip accepts its error. skip may be nil.
func Fastest(op *core.Op, n int, run func(i int) error, skip func(error) bool) (Winner, error) {
	if err := op.NotCaptured("timing a plan's candidates (use the plan once beforehand)"); err != nil {
		return Winner{}, err
	}
	var w Winner
	for i := range n {
		took, err := measure(op, func() error { return run(i) })
		if err != nil && skip != nil && skip(err) {
			continue
		}
		if err != nil {
			return Winner{}, err
		}
		if w.Timed == 0 || took < w.Time {
			w.Index, w.Time = i, took
		}
		w.Timed++
	}
	return w, nil
}

// measure returns the GPU's time for the work that f queues, once its code is loaded. It
// calls f several times, and waits.
func measure(op *core.Op, f func() error) (time.Duration, error) {
	if err := f(); err != nil {
		return 0, err
	}
	took, err := timeRuns(op, 1, f)
	if err != nil || took >= time.Millisecond {
		return took, err
	}
	return timeRuns(op, 5, f)
}

func timeRuns(op *core.Op, runs int, f func() error) (each time.Duration, err error) {
	var events [2]libcuda.CUevent
	for i := range events {
		if err := libcuda.EventCreate(&events[i], 0); err != nil {
			return 0, err
		}
		defer func() { err = cmp.Or(err, libcuda.EventDestroy(events[i])) }()
	}
	err = libcuda.EventRecord(events[0], op.Raw())
	for i := 0; i < runs && err == nil; i++ {
		err = f()
	}
	var ms float32
	err = cmp.Or(err, libcuda.EventRecord(events[1], op.Raw()), libcuda.EventSynchronize(events[1]), libcuda.EventElapsedTime(&ms, events[0], events[1]))
	return time.Duration(float64(ms) * float64(time.Millisecond) / float64(runs)), err
}
