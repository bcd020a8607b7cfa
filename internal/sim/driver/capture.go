package driver

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/ffi"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// A capture collects the operations of its streams. Every mode is as lenient as
// the relaxed one, except about the thread that may end it.
type capture struct {
	streams []*stream // the origin, then the forks
	nodes   []*node
	thread  uintptr // that must end it, or 0
	spoiled bool
	ended   bool
}

// spoil invalidates the capture over a call that fails with status.
func (c *capture) spoil(status cu.CUresult) error {
	c.spoiled = true
	return status
}

// valid fails for a capture that is spoiled. c may be nil.
func (c *capture) valid() error {
	if c != nil && c.spoiled {
		return cu.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
	}
	return nil
}

// notCapturing is the check of a call that a capture cannot hold.
func (s *stream) notCapturing() error {
	if s.capture == nil {
		return nil
	}
	return s.capture.spoil(cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
}

func (s *stream) record(op operation) error {
	c := s.capture
	if err := c.valid(); err != nil {
		return err
	}
	n := &node{index: len(c.nodes), op: op}
	for _, dep := range s.frontier {
		n.deps = append(n.deps, dep.index)
	}
	c.nodes, s.frontier = append(c.nodes, n), []*node{n}
	return nil
}

// join makes the stream's next node depend on some of a capture's.
func (s *stream) join(c *capture, frontier []*node) error {
	switch {
	case c.ended:
		return cu.CUDA_ERROR_INVALID_VALUE
	case s.capture == nil:
		s.capture, c.streams = c, append(c.streams, s)
	case s.capture != c:
		c.spoiled = true
		return s.capture.spoil(cu.CUDA_ERROR_STREAM_CAPTURE_MERGE)
	}
	for _, n := range frontier {
		if !slices.Contains(s.frontier, n) {
			s.frontier = append(s.frontier, n)
		}
	}
	return nil
}

// joined reports whether the origin has waited for every node.
func (c *capture) joined() bool {
	reached := make([]bool, len(c.nodes))
	for _, n := range c.streams[0].frontier {
		reached[n.index] = true
	}
	for i, n := range slices.Backward(c.nodes) {
		if !reached[i] {
			return false
		}
		for _, dep := range n.deps {
			reached[dep] = true
		}
	}
	return true
}

func (*Driver) threadExchangeStreamCaptureMode(mode *cu.CUstreamCaptureMode) error {
	return put(mode, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
}

func (d *Driver) streamBeginCapture(handle cu.CUstream, mode cu.CUstreamCaptureMode) error {
	return d.onStream(handle, func(s *stream) error {
		switch {
		case !mode.Known():
			return cu.CUDA_ERROR_INVALID_VALUE
		case s == d.streams[cu.CU_STREAM_LEGACY]:
			return cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
		case s.capture != nil:
			return cu.CUDA_ERROR_ILLEGAL_STATE
		}
		if s.capture = (&capture{streams: []*stream{s}}); mode != cu.CU_STREAM_CAPTURE_MODE_RELAXED {
			s.capture.thread = ffi.ThreadID()
		}
		return nil
	})
}

func (d *Driver) streamEndCapture(handle cu.CUstream, result *cu.CUgraph) error {
	return d.releasing(func() error {
		s := d.streams[handle]
		switch {
		case s == nil || s.capture == nil:
			return cu.CUDA_ERROR_ILLEGAL_STATE
		case s != s.capture.streams[0]:
			return s.capture.spoil(cu.CUDA_ERROR_STREAM_CAPTURE_UNMATCHED)
		}
		c := s.capture
		err := cmp.Or(d.fault(), c.valid())
		switch {
		case err != nil:
		case c.thread != 0 && c.thread != ffi.ThreadID():
			err = cu.CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD
		case !c.joined():
			err = cu.CUDA_ERROR_STREAM_CAPTURE_UNJOINED
		default:
			err = put(result, d.newGraph(c.nodes))
		}
		for _, member := range c.streams {
			member.capture, member.frontier = nil, nil
		}
		*c = capture{ended: true}
		return err
	})
}

func (d *Driver) streamIsCapturing(handle cu.CUstream, status *cu.CUstreamCaptureStatus) error {
	return d.onStream(handle, func(s *stream) error {
		switch {
		case s.capture == nil:
			return put(status, cu.CU_STREAM_CAPTURE_STATUS_NONE)
		case s.capture.spoiled:
			return put(status, cu.CU_STREAM_CAPTURE_STATUS_INVALIDATED)
		}
		return put(status, cu.CU_STREAM_CAPTURE_STATUS_ACTIVE)
	})
}
