package profile

import (
	"cmp"
	"sync"
	"time"
	"unsafe"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/sys/libcupti"
)

// CUPTI asks for empty buffers and hands them back full, on any thread, and perhaps after the
// recording that they were for has ended.

type buffer [1 << 17]uint64 // Records are aligned to 8 bytes.

// lent keeps the buffers that CUPTI has from the collector.
var lent sync.Map // of a buffer's address to its *buffer

type functions struct {
	subscriber libcupti.CallbackFunc
	request    libcupti.BuffersCallbackRequestFunc
	complete   libcupti.BuffersCallbackCompleteFunc
}

var callbacks = sync.OnceValue(func() functions {
	return functions{
		libcupti.CallbackFunc(ffi.NewCallback(func(uintptr) {})),
		libcupti.BuffersCallbackRequestFunc(ffi.NewCallback5(func(address, size, mostRecords, _, _ uintptr) {
			b := new(buffer)
			lent.Store(uintptr(unsafe.Pointer(b)), b)
			store := func(at, value uintptr) { *(*uintptr)(ffi.Pointer(at)) = value }
			store(address, uintptr(unsafe.Pointer(b)))
			store(size, unsafe.Sizeof(*b))
			store(mostRecords, 0)
		})),
		libcupti.BuffersCallbackCompleteFunc(ffi.NewCallback5(func(_, _, address, _, filled uintptr) {
			found, _ := lent.LoadAndDelete(address)
			if b, ok := found.(*buffer); ok && filled > 0 {
				current.Load().read(b, filled)
			}
		})),
	}
})

// A record is an event that has yet to be given its origin. Its start is on CUPTI's clock.
type record struct {
	Event
	correlation uint32 // CUPTI's number for the call that queued it
	node        uint64 // in an executable graph, or 0
}

// read takes a buffer's records. r may be nil.
func (r *Recorder) read(b *buffer, filled uintptr) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var activity *libcupti.ActivityKind
	for libcupti.ActivityGetNextRecord((*byte)(unsafe.Pointer(b)), filled, &activity) == nil {
		r.take(activity)
	}
	var dropped uintptr
	if libcupti.ActivityGetNumDroppedRecords(0, 0, &dropped) == nil {
		r.dropped += int(dropped)
	}
}

var directions = map[libcupti.ActivityMemcpyKind]string{
	libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_HTOD: "copy to device", libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: "copy to device",
	libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_DTOH: "copy to host", libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: "copy to host",
	libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: "copy on host", libcupti.CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: "copy to peer",
}

func (r *Recorder) take(activity *libcupti.ActivityKind) {
	add := func(e Event, start, end uint64, device, stream, correlation uint32, node uint64) {
		switch {
		case start == 0 || end < start: // It has not ended.
		case len(r.records) == MaxEvents:
			r.dropped++
		default:
			e.Start, e.Duration, e.Device, e.Stream = time.Duration(start), time.Duration(end-start), int(device), int(stream)
			r.records = append(r.records, record{e, correlation, node})
		}
	}
	switch at := unsafe.Pointer(activity); *activity {
	case libcupti.CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
		if a := (*libcupti.ActivityExternalCorrelation)(at); a.ExternalKind == externalKind && len(r.external) < 4*MaxEvents {
			if earlier, repeated := r.external[a.CorrelationId]; repeated && earlier != a.ExternalId {
				r.external[a.CorrelationId] = ambiguous
			} else {
				r.external[a.CorrelationId] = a.ExternalId
			}
		}
	case libcupti.CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
		a := (*libcupti.ActivityKernel11)(at)
		e := Event{Name: r.kernelName(a.Name), Grid: snapshot.Dim3{int(a.GridX), int(a.GridY), int(a.GridZ)}, Block: snapshot.Dim3{int(a.BlockX), int(a.BlockY), int(a.BlockZ)}}
		add(e, a.Start, a.End, a.DeviceId, a.StreamId, a.CorrelationId, a.GraphNodeId)
	case libcupti.CUPTI_ACTIVITY_KIND_MEMCPY:
		a := (*libcupti.ActivityMemcpy6)(at)
		e := Event{Kind: Copy, Name: cmp.Or(directions[libcupti.ActivityMemcpyKind(a.CopyKind)], "copy on device"), Bytes: int(a.Bytes)}
		add(e, a.Start, a.End, a.DeviceId, a.StreamId, a.CorrelationId, a.GraphNodeId)
	case libcupti.CUPTI_ACTIVITY_KIND_MEMCPY2:
		a := (*libcupti.ActivityMemcpyPtoP4)(at)
		add(Event{Kind: Copy, Name: "copy to peer", Bytes: int(a.Bytes)}, a.Start, a.End, a.DeviceId, a.StreamId, a.CorrelationId, a.GraphNodeId)
	case libcupti.CUPTI_ACTIVITY_KIND_MEMSET:
		a := (*libcupti.ActivityMemset4)(at)
		add(Event{Kind: Fill, Name: "fill", Bytes: int(a.Bytes)}, a.Start, a.End, a.DeviceId, a.StreamId, a.CorrelationId, a.GraphNodeId)
	default:
	}
}

func (r *Recorder) kernelName(text *byte) string {
	symbol := ffi.GoString(text)
	if _, known := r.names[symbol]; !known {
		r.names[symbol] = snapshot.NewKernel(symbol).Name
	}
	return r.names[symbol]
}
