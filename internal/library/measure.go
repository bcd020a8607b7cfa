// Package library has what the packages for NVIDIA's libraries share.
package library

import (
	"cmp"
	"time"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Measure returns the GPU's time for the work that f queues, once its code is loaded. It
// calls f several times, and waits.
func Measure(op *core.Op, f func() error) (time.Duration, error) {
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
