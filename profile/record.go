package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcupti"
)

// ErrBusy means that the process is being profiled already: by this package, or by another client of
// CUPTI such as Nsight or PyTorch's profiler.
var ErrBusy = errors.New("the process is being profiled already")

// A Recorder is a recording in progress. A process can have one at a time.
type Recorder struct {
	subscriber libcupti.SubscriberHandle
	started    time.Time
	zero       time.Duration // CUPTI's time then
	stopped    atomic.Bool
	sites      sites

	mu       sync.Mutex
	records  []record
	external map[uint32]uint64 // a site's ID, by CUPTI's number for a call of the driver
	names    map[string]string // of kernels, by their symbols
	dropped  int
}

// current is the recorder that CUPTI's buffers go to.
var current atomic.Pointer[Recorder]

// kinds is what is recorded. CUPTI ties work to our calls only through records of the driver's and the runtime's.
var kinds = []libcupti.ActivityKind{
	libcupti.CUPTI_ACTIVITY_KIND_DRIVER, libcupti.CUPTI_ACTIVITY_KIND_RUNTIME, libcupti.CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
	libcupti.CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, libcupti.CUPTI_ACTIVITY_KIND_MEMCPY, libcupti.CUPTI_ACTIVITY_KIND_MEMCPY2, libcupti.CUPTI_ACTIVITY_KIND_MEMSET,
}

// ignored is the calls that queue nothing and that cugo makes very often, as in a wait.
var ignored = []libcupti.Driver_api_trace_cbid{
	libcupti.CUPTI_DRIVER_TRACE_CBID_cuEventQuery, libcupti.CUPTI_DRIVER_TRACE_CBID_cuStreamQuery, libcupti.CUPTI_DRIVER_TRACE_CBID_cuEventRecord,
	libcupti.CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, libcupti.CUPTI_DRIVER_TRACE_CBID_cuCtxSetCurrent,
	libcupti.CUPTI_DRIVER_TRACE_CBID_cuThreadExchangeStreamCaptureMode,
}

// Start begins to record the kernels, copies and fills that any goroutine queues from now on, those of graphs too.
// It fails with [ErrBusy] if something else records. The caller stops the recorder.
func Start() (*Recorder, error) {
	r := &Recorder{external: map[uint32]uint64{}, names: map[string]string{}}
	if !current.CompareAndSwap(nil, r) {
		return nil, fault.Wrap("profile.Start", ErrBusy)
	}
	if err := r.start(); err != nil {
		current.Store(nil)
		return nil, fault.Wrap("profile.Start", err)
	}
	return r, nil
}

func (r *Recorder) start() error {
	if _, err := cuda.DeviceCount(); err != nil { // It starts the driver, and tells if there is none.
		return errors.Unwrap(err)
	}
	var err error
	core.BetweenOperations(func() { err = r.attach() })
	return err
}

// attach comes between operations, as does detach.
func (r *Recorder) attach() error {
	// Only the subscriber may use CUPTI. This one asks for no calls.
	c := callbacks()
	switch err := libcupti.Subscribe(&r.subscriber, c.subscriber, nil); {
	case errors.Is(err, libcupti.CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED):
		return fmt.Errorf("%w, by another client of CUPTI such as Nsight: %w", ErrBusy, err)
	case err != nil:
		return err
	}
	err := libcupti.ActivityRegisterCallbacks(c.request, c.complete)
	if err == nil {
		r.sites.start()
		err = r.enable()
	}
	if err != nil {
		_ = r.detach()
	}
	return err
}

func (r *Recorder) enable() error {
	for _, kind := range kinds {
		if err := libcupti.ActivityEnable(kind); err != nil {
			return err
		}
	}
	for _, call := range ignored {
		_ = libcupti.ActivityEnableDriverApi(libcupti.CallbackId(call), 0) // An older CUPTI records them, which only takes time.
	}
	var zero uint64
	err := libcupti.GetTimestamp(&zero)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.started, r.zero = time.Now(), time.Duration(zero)
	core.SetTracer(&r.sites)
	return err
}

// Stop waits for the work that has been queued, ends the recording, and returns its profile. It leaves the work's
// failures for the program's own waits.
//
// If ctx ends first or the device is lost, the recording ends all the same. The result is then the
// work that had finished, together with the error.
func (r *Recorder) Stop(ctx context.Context) (*Profile, error) {
	const name = "profile.Recorder.Stop"
	switch {
	case r == nil || r.external == nil:
		return nil, fault.Wrap(name, fault.Unset("recorder"))
	case r.stopped.Swap(true):
		return nil, fault.Wrap(name, fault.Errorf(fault.ErrClosed, "the recorder has been stopped"))
	}
	err := core.AwaitAll(ctx)
	duration := time.Since(r.started)
	core.BetweenOperations(func() { err = cmp.Or(err, r.detach()) })
	current.Store(nil)
	return r.profile(duration), fault.Wrap(name, err)
}

// detach has CUPTI hand over its records, and leaves it free for another client. cuptiFinalize would also give
// launches their speed back, but it waits for the whole device, and no other thread may be in the driver.
func (r *Recorder) detach() (err error) {
	core.SetTracer(nil)
	for _, kind := range slices.Backward(kinds) {
		err = cmp.Or(err, libcupti.ActivityDisable(kind))
	}
	return cmp.Or(err, libcupti.ActivityFlushAll(uint32(libcupti.CUPTI_ACTIVITY_FLAG_FLUSH_FORCED)), libcupti.Unsubscribe(r.subscriber))
}

// profile gives each record its origin.
func (r *Recorder) profile(duration time.Duration) *Profile {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := &Profile{Start: r.started, Duration: duration, Dropped: r.dropped, Simulated: ffi.CUPTI.Installed() != nil}
	r.dropStrays()
	p.Events, p.nodeTimes = make([]Event, len(r.records)), map[nodeKey]time.Duration{}
	r.sites.mu.Lock()
	defer r.sites.mu.Unlock()
	slices.SortStableFunc(r.records, func(a, b record) int { return cmp.Compare(a.Start, b.Start) })
	resolver := r.sites.resolver()
	for i, rec := range r.records {
		var n *node
		p.Events[i] = rec.Event
		p.Events[i].Start -= r.zero
		if p.Events[i].Origin, n = resolver.origin(r.external[rec.correlation], rec.node); n != nil {
			p.nodeTimes[n.key] += rec.Duration
		}
	}
	launches := r.sites.launches()
	for key := range p.nodeTimes {
		p.nodeTimes[key] /= time.Duration(launches[key])
	}
	r.records = nil
	return p
}

// dropStrays removes the records of our own helping copies, and of work that ended before the recording began:
// CUPTI keeps recording a thread that was in the driver when it was switched off.
func (r *Recorder) dropStrays() {
	began := r.zero
	for _, rec := range r.records { // The device's clock can be behind, which the work of this recording's sites shows.
		if r.external[rec.correlation]>>32 == r.sites.recording {
			began = min(began, rec.Start)
		}
	}
	r.records = slices.DeleteFunc(r.records, func(rec record) bool {
		return r.external[rec.correlation] == hidden || rec.Start+rec.Duration < began
	})
}
