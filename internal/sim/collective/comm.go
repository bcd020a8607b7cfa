// Package collective simulates NCCL, among the ranks of one process.
//
// Its communicators do not block. Unlike NCCL, it tells when ranks disagree about a
// call. A rank that waits for one that has left gets ncclRemoteError, as over a network.
package collective

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"github.com/cugo/cugo/internal/sim/driver"
	cu "github.com/cugo/cugo/sys/libcuda"
	nc "github.com/cugo/cugo/sys/libnccl"
)

type library struct {
	driver *driver.Driver

	mu        sync.Mutex
	last      nc.Comm
	comms     map[nc.Comm]*comm
	joining   map[nc.UniqueId]*clique
	groups    map[uintptr]*group // by thread
	lastError string
}

// A clique is the ranks of one communicator.
type clique struct {
	members  []*comm // nil until one joins
	meetings map[meetingKey]*meeting
}

type comm struct {
	*clique
	rank   int
	device cu.CUdevice
	status nc.Result
	gone   bool

	tickets map[channel]int
	split   *splitRequest
}

// Funcs returns NCCL's entry points, for an ffi.Table.
func Funcs(d *driver.Driver) map[string]any {
	l := &library{driver: d, comms: map[nc.Comm]*comm{}, joining: map[nc.UniqueId]*clique{}, groups: map[uintptr]*group{}}
	return map[string]any{
		"ncclGetVersion":         func(version *int32) error { *version = nc.NCCL_VERSION_CODE; return nil },
		"ncclGetUniqueId":        func(id *nc.UniqueId) error { _, err := rand.Read(id.Internal[:]); return err },
		"ncclGetLastError":       l.getLastError,
		"ncclCommInitRankConfig": l.initRank,
		"ncclCommSplit":          l.commSplit,
		"ncclCommFinalize":       func(handle nc.Comm) error { return l.with(handle, func(*comm) error { return nil }) },
		"ncclCommDestroy":        l.leave,
		"ncclCommAbort":          l.leave,
		"ncclCommGetAsyncError":  getter(l, func(c *comm) nc.Result { return c.status }),
		"ncclCommCount":          getter(l, func(c *comm) int32 { return int32(len(c.members)) }),
		"ncclCommUserRank":       getter(l, func(c *comm) int32 { return int32(c.rank) }),

		"ncclGroupStart":    l.groupStart,
		"ncclGroupEnd":      l.groupEnd,
		"ncclAllReduce":     l.allReduce,
		"ncclReduce":        l.reduce,
		"ncclReduceScatter": l.reduceScatter,
		"ncclBroadcast":     l.broadcast,
		"ncclAllGather":     l.allGather,
		"ncclSend":          l.send,
		"ncclRecv":          l.recv,
	}
}

func (l *library) with(handle nc.Comm, f func(*comm) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.comms[handle] == nil {
		return l.warn(nc.NcclInvalidArgument, "%#x is not a communicator", handle)
	}
	return f(l.comms[handle])
}

func getter[T any](l *library, get func(*comm) T) func(nc.Comm, *T) error {
	return func(handle nc.Comm, out *T) error {
		return l.with(handle, func(c *comm) error { *out = get(c); return nil })
	}
}

// warn keeps a message for ncclGetLastError. The caller has the lock.
func (l *library) warn(status nc.Result, format string, args ...any) nc.Result {
	l.lastError = fmt.Sprintf(format, args...)
	return status
}

func (l *library) getLastError(nc.Comm) (string, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lastError, nil
}

func newClique(size int) *clique {
	return &clique{make([]*comm, size), map[meetingKey]*meeting{}}
}

func (l *library) add(q *clique, rank int, device cu.CUdevice) nc.Comm {
	q.members[rank] = &comm{clique: q, rank: rank, device: device, tickets: map[channel]int{}}
	l.last += 16
	l.comms[l.last] = q.members[rank]
	return l.last
}

func (q *clique) setStatus(status nc.Result) {
	for _, c := range q.members {
		if c != nil {
			c.status = status
		}
	}
}

const maxRanks = 1 << 16

func (l *library) initRank(out *nc.Comm, size int32, id nc.UniqueId, rank int32, config *nc.Config) error {
	var device cu.CUdevice
	err := l.driver.CtxGetDevice(&device)
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.joining[id]
	switch {
	case err != nil:
		return l.warn(nc.NcclUnhandledCudaError, "%v", err)
	case config == nil || config.Blocking != 0:
		return l.warn(nc.NcclInvalidUsage, "the simulator has only communicators that do not block")
	case rank < 0 || rank >= size || size > maxRanks:
		return l.warn(nc.NcclInvalidArgument, "there is no rank %d of %d", rank, size)
	case q == nil:
		q = newClique(int(size))
		l.joining[id] = q
	case len(q.members) != int(size) || q.members[rank] != nil && !q.members[rank].gone:
		return l.warn(nc.NcclInvalidUsage, "rank %d of %d does not fit those that have joined", rank, size)
	}
	*out = l.add(q, int(rank), device)
	devices := map[cu.CUdevice]bool{}
	for _, c := range q.members {
		if c == nil || c.gone {
			q.setStatus(nc.NcclInProgress)
			return nc.NcclInProgress
		}
		devices[c.device] = true
	}
	delete(l.joining, id)
	if q.setStatus(nc.NcclSuccess); len(devices) < len(q.members) {
		q.setStatus(l.warn(nc.NcclInvalidUsage, "two ranks are on one device"))
	}
	return nc.NcclInProgress
}

func (l *library) leave(handle nc.Comm) error {
	return l.with(handle, func(c *comm) error {
		delete(l.comms, handle)
		c.gone, c.split = true, nil
		for id, q := range l.joining {
			if q == c.clique && !slices.ContainsFunc(q.members, func(c *comm) bool { return c != nil && !c.gone }) {
				delete(l.joining, id)
			}
		}
		return nil
	})
}

type splitRequest struct {
	color, key int32
	out        *nc.Comm
}

func (l *library) commSplit(handle nc.Comm, color, key int32, out *nc.Comm, _ *nc.Config) error {
	return l.with(handle, func(c *comm) error {
		c.split, c.status = &splitRequest{color, key, out}, nc.NcclInProgress
		if slices.ContainsFunc(c.members, func(c *comm) bool { return c.split == nil }) {
			return nc.NcclInProgress
		}
		colors := map[int32][]*comm{}
		for _, m := range c.members {
			colors[m.split.color] = append(colors[m.split.color], m)
		}
		delete(colors, nc.NCCL_SPLIT_NOCOLOR)
		for _, members := range colors {
			slices.SortStableFunc(members, func(a, b *comm) int { return cmp.Compare(a.split.key, b.split.key) })
			q := newClique(len(members))
			for rank, m := range members {
				*m.split.out = l.add(q, rank, m.device)
			}
		}
		for _, m := range c.members {
			m.split, m.status = nil, nc.NcclSuccess
		}
		return nc.NcclInProgress
	})
}
