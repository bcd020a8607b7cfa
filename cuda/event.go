package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// An Event stands for the work that a stream had been given when the event was
// last recorded. One that was never recorded stands for no work.
type Event core.Event

func (e *Event) core() *core.Event { return (*core.Event)(e) }

// An EventOption changes how [Device.NewEvent] makes an event.
type EventOption func(*eventOptions)

type eventOptions struct {
	flags libcuda.CUevent_flags
}

// WithoutTiming makes an event that is cheaper to record, and of no use to [Elapsed].
func WithoutTiming() EventOption {
	return func(o *eventOptions) { o.flags |= libcuda.CU_EVENT_DISABLE_TIMING }
}

// NewEvent creates an event, by cuEventCreate. The caller closes it.
func (d *Device) NewEvent(opts ...EventOption) (*Event, error) {
	var e *core.Event
	err := d.do("cuda.Device.NewEvent", func(dev *core.Device) (err error) {
		e, err = core.NewEvent(dev, option.Apply(new(eventOptions), opts).flags)
		return err
	})
	return (*Event)(e), err
}

// BorrowEvent wraps an event that other code made on this device. Close the
// wrapper before the owner destroys the event; Close leaves the event alone.
func (d *Device) BorrowEvent(raw libcuda.CUevent) (*Event, error) {
	var e *core.Event
	err := d.do("cuda.Device.BorrowEvent", func(dev *core.Device) error {
		if raw == 0 {
			return fault.Unset("event")
		}
		e = core.BorrowEvent(dev, raw)
		return nil
	})
	return (*Event)(e), err
}

// Close drops your reference. Streams that wait for the event are not affected.
func (e *Event) Close() error { return fault.Wrap("cuda.Event.Close", e.core().Handle().Close()) }

// Record makes e stand for the work queued on s so far, by cuEventRecord. In a
// capture it serves only [Stream.WaitEvent] within that capture.
func (e *Event) Record(s *Stream) error {
	return s.core().Submit("cuda.Event.Record", func(op *core.Op) error { return op.Record(e.core()) })
}

// Done reports whether the event's work is finished, by cuEventQuery. It does
// not block. For finished work, its error is that of [Event.Synchronize].
func (e *Event) Done() (bool, error) {
	done, err := e.core().Done()
	return done, fault.Wrap("cuda.Event.Done", err)
}

// Synchronize waits until the event's work is finished or ctx ends. It fails, each time,
// if that work has failed in a way that [Stream.Synchronize] would have reported when e was recorded.
func (e *Event) Synchronize(ctx context.Context) error {
	return fault.Wrap("cuda.Event.Synchronize", e.core().Synchronize(ctx))
}

// Elapsed waits for both events and returns the GPU's time from start to end,
// by cuEventElapsedTime. The resolution is about half a microsecond.
func Elapsed(ctx context.Context, start, end *Event) (time.Duration, error) {
	var ms float32
	err := cmp.Or(start.core().Synchronize(ctx), end.core().Synchronize(ctx))
	if err == nil {
		err = start.core().Handle().Hold(func() error {
			return end.core().OnHost(func(raw libcuda.CUevent) error { return libcuda.EventElapsedTime(&ms, start.Raw(), raw) })
		})
	}
	if errors.Is(err, libcuda.CUDA_ERROR_INVALID_HANDLE) {
		err = fmt.Errorf("both events must be recorded, on one device, and made with timing: %w", err)
	}
	return time.Duration(float64(ms) * float64(time.Millisecond)), fault.Wrap("cuda.Elapsed", err)
}

// Raw returns the driver's handle, or 0 after Close.
func (e *Event) Raw() libcuda.CUevent { return e.core().Raw() }
