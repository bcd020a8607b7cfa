package collective

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	cu "github.com/cugo/cugo/sys/libcuda"
	nc "github.com/cugo/cugo/sys/libnccl"
)

// A shape is what the ranks of a call must agree on.
type shape struct {
	name  string
	count int
	typ   nc.DataType
	op    nc.RedOp
	root  int
}

func (s shape) String() string {
	text := fmt.Sprintf("%s of %d %s", s.name, s.count, s.typ)
	if s.reduces() {
		text += " by " + s.op.String()
	}
	if s.name == reduce || s.name == broadcast {
		text += fmt.Sprint(" with the root ", s.root)
	}
	return text
}

const (
	allReduce     = "ncclAllReduce"
	reduce        = "ncclReduce"
	reduceScatter = "ncclReduceScatter"
	broadcast     = "ncclBroadcast"
	allGather     = "ncclAllGather"
	sendRecv      = "ncclSendRecv"
)

func (s shape) reduces() bool {
	return s.name == allReduce || s.name == reduce || s.name == reduceScatter
}

// A channel is a sequence of calls that ranks must make in one order: the
// collectives, or what one rank sends another.
type channel struct {
	from, to int
}

var collectives = channel{-1, -1}

// A call is one rank's part in an operation. A graph may run it many times.
type call struct {
	shape
	comm     *comm
	dst, src cu.CUdeviceptr
	stream   cu.CUstream

	channel      channel
	seat         int // its place among the parts
	ticket, runs int
}

type group struct {
	depth int
	calls []*call
}

func (l *library) groupStart() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	thread := ffi.ThreadID()
	l.groups[thread] = cmp.Or(l.groups[thread], new(group))
	l.groups[thread].depth++
	return nil
}

// groupEnd gives each stream one kernel, which starts all its calls and then waits for them.
func (l *library) groupEnd() error {
	l.mu.Lock()
	g := l.groups[ffi.ThreadID()]
	if g == nil {
		defer l.mu.Unlock()
		return l.warn(nc.NcclInvalidUsage, "ncclGroupEnd has no ncclGroupStart")
	}
	if g.depth--; g.depth > 0 {
		l.mu.Unlock()
		return nil
	}
	delete(l.groups, ffi.ThreadID())
	l.mu.Unlock()

	byStream := map[cu.CUstream][]*call{}
	for _, k := range g.calls {
		byStream[k.stream] = append(byStream[k.stream], k)
	}
	for stream, calls := range byStream {
		if err := l.driver.LaunchWaiting(stream, calls[0].name, func() func() (bool, error) { return l.begin(calls) }); err != nil {
			return fmt.Errorf("%w: %w", nc.NcclUnhandledCudaError, err)
		}
	}
	return nil
}

// enqueue adds a call to the thread's group. place gives it its channel and seat.
func (l *library) enqueue(handle nc.Comm, stream cu.CUstream, dst, src unsafe.Pointer, s shape, place func(rank int) (channel, int)) error {
	_ = l.groupStart()
	err := l.with(handle, func(c *comm) error {
		if formats[s.typ].size == 0 || s.op < 0 || s.op > nc.NcclAvg || s.root < 0 || s.root >= len(c.members) {
			return l.warn(nc.NcclInvalidArgument, "%v is not valid", s)
		}
		k := &call{shape: s, comm: c, dst: cu.CUdeviceptr(uintptr(dst)), src: cu.CUdeviceptr(uintptr(src)), stream: stream}
		if k.channel, k.seat = place(c.rank); s.name == sendRecv {
			k.root = 0 // It was the peer, which differs between the two.
		}
		counter := k.channel
		if k.channel.from == k.channel.to && k.channel != collectives {
			counter.to = -2 - k.seat // A rank counts what it sends itself apart from what it receives.
		}
		k.ticket, c.tickets[counter] = c.tickets[counter], c.tickets[counter]+1
		g := l.groups[ffi.ThreadID()]
		g.calls = append(g.calls, k)
		return nil
	})
	return cmp.Or(err, l.groupEnd())
}

func everyRank(rank int) (channel, int) { return collectives, rank }

func (l *library) allReduce(src, dst unsafe.Pointer, count uintptr, typ nc.DataType, op nc.RedOp, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, src, shape{allReduce, int(count), typ, op, 0}, everyRank)
}

func (l *library) reduce(src, dst unsafe.Pointer, count uintptr, typ nc.DataType, op nc.RedOp, root int32, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, src, shape{reduce, int(count), typ, op, int(root)}, everyRank)
}

func (l *library) reduceScatter(src, dst unsafe.Pointer, count uintptr, typ nc.DataType, op nc.RedOp, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, src, shape{reduceScatter, int(count), typ, op, 0}, everyRank)
}

func (l *library) broadcast(src, dst unsafe.Pointer, count uintptr, typ nc.DataType, root int32, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, src, shape{broadcast, int(count), typ, 0, int(root)}, everyRank)
}

func (l *library) allGather(src, dst unsafe.Pointer, count uintptr, typ nc.DataType, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, src, shape{allGather, int(count), typ, 0, 0}, everyRank)
}

func (l *library) send(src unsafe.Pointer, count uintptr, typ nc.DataType, peer int32, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, nil, src, shape{sendRecv, int(count), typ, 0, int(peer)}, func(rank int) (channel, int) { return channel{rank, int(peer)}, 0 })
}

func (l *library) recv(dst unsafe.Pointer, count uintptr, typ nc.DataType, peer int32, c nc.Comm, s cu.CUstream) error {
	return l.enqueue(c, s, dst, nil, shape{sendRecv, int(count), typ, 0, int(peer)}, func(rank int) (channel, int) { return channel{int(peer), rank}, 1 })
}
