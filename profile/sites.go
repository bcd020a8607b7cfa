package profile

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libcupti"
)

// While an operation makes its driver calls, its thread carries the ID of its site, and CUPTI ties
// that ID to the work. A site stands for all the operations with one stack, label and graph.
const externalKind = libcupti.CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM2

// ambiguous takes the place of an ID if work of two sites has one number. No origin is better than a wrong one.
const ambiguous = hidden - 1

type site struct {
	call   core.Call
	graph  *executable // that it launches, or nil
	origin *Origin     // made when it is first needed
}

type siteKey struct {
	name, label string
	stack       stackKey
	graph       *core.Executable
}

// A stackKey is a stack that can be compared.
type stackKey [64]uintptr

func keyOf(stack []uintptr) (key stackKey) {
	copy(key[:], stack)
	return key
}

// An executable is the nodes of a graph that has been launched.
type executable struct {
	id       uint32
	nodes    map[uint32]*node // by their numbers in it
	launches int
}

type node struct {
	key     nodeKey
	path    []int
	call    core.Call
	origins map[*site]*Origin // by where the graph was launched
}

// A nodeKey names a node of a graph, whichever executable runs it.
type nodeKey struct {
	outermost uint64 // CUPTI's ID of the node, or of the outermost one around it
	path      string
}

// sites is the recording's tracer.
type sites struct {
	recording uint64 // The high half of each ID, so that none is taken for an earlier recording's.

	mu     sync.Mutex
	list   []*site
	ids    map[siteKey]uint64
	graphs map[*core.Executable]*executable
	size   int // of the sites and the nodes
	frames map[stackKey][]runtime.Frame
}

// mostSites bounds the memory of a recording in which every step launches a new graph.
const mostSites = 1 << 18

var recordings atomic.Uint64

func (s *sites) start() {
	s.recording = recordings.Add(1)
	s.ids, s.graphs, s.frames = map[siteKey]uint64{}, map[*core.Executable]*executable{}, map[stackKey][]runtime.Frame{}
}

// Begin has no way to report a failure, after which the work has no origin.
func (s *sites) Begin(call core.Call, launched *core.Executable) {
	_ = libcupti.ActivityPushExternalCorrelationId(externalKind, s.id(call, launched))
}

func (*sites) End() { _ = libcupti.ActivityPopExternalCorrelationId(externalKind, new(uint64)) }

func (s *sites) id(call core.Call, launched *core.Executable) uint64 {
	s.mu.Lock()
	if s.size >= mostSites && s.graphs[launched] == nil {
		launched = nil
	}
	graph := s.graphs[launched]
	s.mu.Unlock()
	if launched != nil && graph == nil {
		graph = describe(launched) // It takes a lock of the graph's, so ours must be free.
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if graph != nil && s.graphs[launched] == nil {
		s.graphs[launched], s.size = graph, s.size+len(graph.nodes)
	}
	if graph = s.graphs[launched]; graph != nil {
		graph.launches++
	}
	key := siteKey{call.Name, call.Label, keyOf(call.Stack), launched}
	if s.ids[key] == 0 && len(s.list) < mostSites {
		s.ids[key] = s.recording<<32 | uint64(len(s.list))
		s.list, s.size = append(s.list, &site{call: call, graph: graph}), s.size+1
	}
	return s.ids[key]
}

// describe reads a graph's nodes. An ID has a graph's number in its high half, and a node's in its low half. In an
// executable, the outermost nodes keep their numbers, and those within them are numbered on from there.
func describe(launched *core.Executable) *executable {
	g := &executable{nodes: map[uint32]*node{}}
	if libcupti.GetGraphExecId(launched.Raw, &g.id) != nil {
		return g
	}
	next, ids := uint32(launched.Made), map[int]uint64{} // by the index of an outermost node
	launched.Each(func(raw libcuda.CUgraphNode, path []int, captured core.Call) {
		var number uint32
		if len(path) > 1 {
			number, next = next, next+1
		} else {
			var id uint64
			if libcupti.GetGraphNodeId(raw, &id) != nil || uint32(id) >= uint32(launched.Made) { // It was added later.
				return
			}
			number, ids[path[0]] = uint32(id), id
		}
		g.nodes[number] = &node{key: nodeKey{ids[path[0]], snapshot.Path(path).String()}, path: path, call: captured}
	})
	return g
}

// A resolver gives records their origins, in the order of their start.
type resolver struct {
	*sites
	launchedBy map[uint32]*site // for each executable, the site of its latest launch so far
}

// resolver needs the lock, as do the methods of its result.
func (s *sites) resolver() resolver {
	r := resolver{s, map[uint32]*site{}}
	for _, at := range slices.Backward(s.list) {
		if at.graph != nil {
			r.launchedBy[at.graph.id] = at
		}
	}
	return r
}

// origin returns that of the work with a site's ID and a node's, and the node if it is known. The
// bodies of conditionals are launched by the GPU, so their work has no site's ID.
func (s resolver) origin(id, nodeID uint64) (*Origin, *node) {
	exec := uint32(nodeID >> 32)
	at := s.launchedBy[exec]
	if id>>32 == s.recording {
		if at = s.list[uint32(id)]; at.graph != nil {
			s.launchedBy[exec] = at
		}
	} else if at == nil || id == ambiguous {
		return nil, nil
	}
	if at.origin == nil {
		at.origin = &Origin{Call: at.call.Name, Label: at.call.Label, Stack: s.stack(at.call.Stack)}
	}
	if at.graph == nil || at.graph.id != exec || at.graph.nodes[uint32(nodeID)] == nil {
		return at.origin, nil
	}
	n := at.graph.nodes[uint32(nodeID)]
	if n.origins[at] == nil {
		o := *at.origin
		o.Node, o.Label = n.path, strings.Trim(at.call.Label+"/"+n.call.Label, "/")
		if n.call.Stack != nil {
			o.Call, o.Stack = n.call.Name, s.stack(n.call.Stack)
		}
		if n.origins == nil {
			n.origins = map[*site]*Origin{}
		}
		n.origins[at] = &o
	}
	return n.origins[at], n
}

// launches returns how often each node's graph was launched. It needs the lock.
func (s *sites) launches() map[nodeKey]int {
	counts := map[nodeKey]int{}
	for _, g := range s.graphs {
		for _, n := range g.nodes {
			counts[n.key] += g.launches
		}
	}
	return counts
}

func (s *sites) stack(pcs []uintptr) []runtime.Frame {
	key := keyOf(pcs)
	if s.frames[key] == nil {
		s.frames[key] = framesOf(pcs)
	}
	return s.frames[key]
}

// module is the start of the names of cugo's own functions.
var module = strings.TrimSuffix(reflect.TypeFor[Profile]().PkgPath(), "profile")

// framesOf returns a stack without cugo's plumbing: its internal packages, and within each of its
// other packages all but the function that was called from outside.
func framesOf(pcs []uintptr) (stack []runtime.Frame) {
	for frames, more := runtime.CallersFrames(pcs), len(pcs) > 0; more; {
		var f runtime.Frame
		f, more = frames.Next()
		switch last := len(stack) - 1; {
		case strings.HasPrefix(f.Function, module+"internal/"), f.Function == "runtime.goexit", f.Function == "runtime.main":
		case last >= 0 && isLibrary(f) && isLibrary(stack[last]):
			stack[last] = f
		default:
			stack = append(stack, f)
		}
	}
	return slices.Clip(stack)
}

// isLibrary reports whether a frame is in one of the packages that users import.
func isLibrary(f runtime.Frame) bool {
	rest, ours := strings.CutPrefix(f.Function, module)
	return ours && !strings.HasSuffix(f.File, "_test.go") && !strings.HasPrefix(rest, "examples/") && !strings.HasPrefix(rest, "bench/")
}
