package driver

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// A capture collects the operations of its streams. Every mode is as lenient as
// the relaxed one, except about the thread that may end it.
type capture struct {
	streams []*stream // the origin, then the forks
	id      uint64
	graph   *graph
	given   bool    // the graph is the caller's
	nodes   []*node // that it has added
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

func (d *Driver) record(s *stream, op operation) error {
	c := s.capture
	if err := c.valid(); err != nil {
		return err
	}
	l, isKernel := op.(*launch)
	if isKernel && l.priority == nil {
		l.priority = new(s.priority)
	}
	n := &node{op: op}
	for _, dep := range s.frontier {
		e := edge{from: dep}
		if isKernel && l.programmatic && dep.isKernel() {
			e.data = programmatic
		}
		n.deps = append(n.deps, e)
	}
	d.insert(c.graph, n)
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

// joined reports whether the origin has waited for every node that the capture added. It
// looks no further back than the capture's start: handles grow, and its id is one.
func (c *capture) joined() bool {
	reached := map[*node]bool{}
	for todo := slices.Clone(c.streams[0].frontier); len(todo) > 0; todo = todo[1:] {
		if n := todo[0]; !reached[n] && uint64(n.handle) > c.id {
			reached[n] = true
			for _, e := range n.deps {
				todo = append(todo, e.from)
			}
		}
	}
	return !slices.ContainsFunc(c.nodes, func(n *node) bool { return !reached[n] })
}

func (*Driver) threadExchangeStreamCaptureMode(mode *cu.CUstreamCaptureMode) error {
	return put(mode, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
}

func (d *Driver) streamBeginCapture(handle cu.CUstream, mode cu.CUstreamCaptureMode) error {
	return d.streamBeginCaptureToGraph(handle, 0, nil, nil, 0, mode)
}

func (d *Driver) streamBeginCaptureToGraph(handle cu.CUstream, into cu.CUgraph, deps *cu.CUgraphNode, data *cu.CUgraphEdgeData, count uintptr, mode cu.CUstreamCaptureMode) error {
	return d.onStream(handle, func(s *stream) error {
		g := d.graphs[into]
		frontier, err := d.frontier(g, deps, data, count)
		switch {
		case err != nil:
			return err
		case !mode.Known() || g == nil && into != 0:
			return cu.CUDA_ERROR_INVALID_VALUE
		case s == d.streams[cu.CU_STREAM_LEGACY]:
			return cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
		case s.capture != nil:
			return cu.CUDA_ERROR_ILLEGAL_STATE
		}
		if g == nil {
			g = d.register(new(graph))
		}
		s.capture, s.frontier = &capture{streams: []*stream{s}, id: uint64(d.newHandle()), graph: g, given: into != 0}, frontier
		if mode != cu.CU_STREAM_CAPTURE_MODE_RELAXED {
			s.capture.thread = ffi.ThreadID()
		}
		return nil
	})
}

// frontier returns the nodes of g that a capture is to follow.
func (d *Driver) frontier(g *graph, deps *cu.CUgraphNode, data *cu.CUgraphEdgeData, count uintptr) (nodes []*node, err error) {
	if data != nil {
		return nil, lacking("edge data for a capture's dependencies")
	}
	edges, err := d.edges(g, deps, nil, count)
	for _, e := range edges {
		nodes = append(nodes, e.from)
	}
	return nodes, err
}

func (d *Driver) streamUpdateCaptureDependencies(handle cu.CUstream, deps *cu.CUgraphNode, data *cu.CUgraphEdgeData, count uintptr, flags uint32) error {
	return d.onStream(handle, func(s *stream) error {
		if s.capture == nil {
			return cu.CUDA_ERROR_ILLEGAL_STATE
		}
		nodes, err := d.frontier(s.capture.graph, deps, data, count)
		if err = cmp.Or(s.capture.valid(), err); err != nil {
			return err
		}
		if flags == uint32(cu.CU_STREAM_SET_CAPTURE_DEPENDENCIES) {
			s.frontier = nil
		}
		return s.join(s.capture, nodes)
	})
}

func (d *Driver) streamGetCaptureInfo(handle cu.CUstream, status *cu.CUstreamCaptureStatus, id *uint64, g *cu.CUgraph, deps **cu.CUgraphNode, data **cu.CUgraphEdgeData, count *uintptr) error {
	return d.onStream(handle, func(s *stream) error {
		switch {
		case s.capture == nil:
			return put(status, cu.CU_STREAM_CAPTURE_STATUS_NONE)
		case s.capture.spoiled:
			return put(status, cu.CU_STREAM_CAPTURE_STATUS_INVALIDATED)
		}
		// All but the status may be nil.
		_, _, _ = put(id, s.capture.id), put(g, s.capture.graph.handle), put(count, uintptr(len(s.frontier)))
		_, _ = put(deps, unsafe.SliceData(handles(s.frontier))), put(data, unsafe.SliceData(make([]cu.CUgraphEdgeData, len(s.frontier))))
		return put(status, cu.CU_STREAM_CAPTURE_STATUS_ACTIVE)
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
			err = put(result, c.graph.handle)
		}
		if err != nil && !c.given {
			d.forget(c.graph)
		}
		for _, member := range c.streams {
			member.capture, member.frontier = nil, nil
		}
		*c = capture{ended: true}
		return err
	})
}

// StreamIsCapturing is cuStreamIsCapturing, for the simulated libraries too.
func (d *Driver) StreamIsCapturing(handle cu.CUstream, status *cu.CUstreamCaptureStatus) error {
	return d.streamGetCaptureInfo(handle, status, nil, nil, nil, nil, nil)
}
