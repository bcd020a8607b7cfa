package core

import (
	"slices"
	"sync"

	"github.com/cugo/cugo/sys/libcuda"
)

// A ledger says, for each address of one resource, which unfinished operations last wrote and
// read it. Its methods need its lock.
//
// A new write replaces all the entries in its range. That loses nothing, because the writer
// waits for them, and whoever waits for the writer has then waited for them too.
type ledger struct {
	mu        sync.Mutex
	segments  []segment // by address; none, or enough to cover every address
	latest    int32     // the segment where the latest claim began
	compactAt int32     // the length at which compacting is worth its time again
	cuts      uint8     // counts new segments, and wraps

	// Waiting for an operation means waiting for the next fence on its stream. If there is none
	// yet, it goes behind all the work queued so far, most of which may be unrelated. A fence
	// after every operation would be exact, and would slow launches. So an access gets one only
	// where a wait is likely: among the first writes, and soon after an access of its kind was
	// waited for. These count the writes since then, and the reads that are still to get one.
	fencedWrites, readsToFence uint8
}

const mostFencedWrites, mostFencedReads = 4, 16

// A segment is the addresses from its start up to that of the next.
type segment struct {
	start libcuda.CUdeviceptr
	write Mark
	reads []Mark // since the write, the last on each stream
}

// find returns the index of the segment that has an address.
func (l *ledger) find(addr libcuda.CUdeviceptr) int {
	low, high := 0, len(l.segments)
	for high-low > 1 {
		if middle := (low + high) / 2; l.segments[middle].start <= addr {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// cut makes a segment start at an address, and returns its index.
func (l *ledger) cut(addr libcuda.CUdeviceptr) int {
	i := l.find(addr)
	s := &l.segments[i]
	if s.start == addr {
		return i
	}
	l.segments = slices.Insert(l.segments, i+1, segment{addr, s.write, slices.Clone(s.reads)})
	l.cuts++
	return i + 1
}

// enter records that the operation which ends at a mark makes a claim. It adds to waits the
// operations on other streams that must end first.
func (l *ledger) enter(c claim, at Mark, waits frontier) frontier {
	if l.segments == nil {
		l.segments = make([]segment, 1, 3) // Most resources are only ever used whole.
	}
	first := l.cut(c.from)
	end := l.cut(c.to)
	l.latest = int32(first)
	for i := first; i < end; i++ {
		s := &l.segments[i]
		waits = l.addConflicts(waits, s, c.write, at.q)
		if c.write {
			s.write, s.reads = at, s.reads[:0]
		} else {
			s.reads = frontier(s.reads).with(at)
		}
	}
	const few = 32
	if n := len(l.segments); n > int(l.compactAt)+few || end-first > max(few, n/4) {
		l.compact()
	}
	return waits
}

// renew is enter for the usual case, in which a claim has the range of the one before and no
// other stream is involved. It reports false, and changes nothing, in any other.
func (l *ledger) renew(c *claim, at Mark) bool {
	i := int(l.latest)
	if i+1 >= len(l.segments) || l.segments[i].start != c.from || l.segments[i+1].start != c.to {
		return false
	}
	s := &l.segments[i]
	ownRead := len(s.reads) == 1 && s.reads[0].q == at.q
	switch {
	case c.write && s.write.q == at.q && (ownRead || len(s.reads) == 0):
		s.write.seq, s.reads = at.seq, s.reads[:0]
	case !c.write && ownRead && (s.write.q == at.q || s.write.over()):
		s.reads[0].seq = at.seq
	default:
		return false
	}
	return true
}

// conflicts returns the operations that must end before a stream makes a claim or, with nil, the host.
func (l *ledger) conflicts(c claim, from *queue) (waits frontier) {
	for i := l.find(c.from); i < len(l.segments) && l.segments[i].start < c.to; i++ {
		waits = l.addConflicts(waits, &l.segments[i], c.write, from)
	}
	return waits
}

// addConflicts adds the unfinished operations in s that an access from a stream must follow.
// A write that has finished with a panic counts too, so that whoever uses its result is told.
func (l *ledger) addConflicts(waits frontier, s *segment, write bool, from *queue) frontier {
	if s.write.q != from && !s.write.over() {
		waits, l.fencedWrites = waits.with(s.write), 0
	}
	if !write {
		return waits
	}
	for _, m := range s.reads {
		if m.q != from && !m.Passed() {
			waits, l.readsToFence = waits.with(m), mostFencedReads
		}
	}
	return waits
}

// wantsFence reports whether the access that has just been entered should get a fence.
func (l *ledger) wantsFence(write bool) bool {
	switch {
	case write && l.fencedWrites < mostFencedWrites:
		l.fencedWrites++
	case !write && l.readsToFence > 0:
		l.readsToFence--
	default:
		return false
	}
	return true
}

// hasGrown reports, after every so many new segments, that only news of finished work can
// keep the ledger short.
func (l *ledger) hasGrown() bool {
	if l.cuts < 128 {
		return false
	}
	l.cuts = 0
	return true
}

// compact forgets finished operations, and joins neighbours that are then alike.
func (l *ledger) compact() {
	for i := range l.segments {
		s := &l.segments[i]
		if s.write.over() {
			s.write = Mark{}
		}
		s.reads = slices.DeleteFunc(s.reads, Mark.Passed)
	}
	l.segments = slices.CompactFunc(l.segments, func(a, b segment) bool { return a.write == b.write && slices.Equal(a.reads, b.reads) })
	l.compactAt = int32(2 * len(l.segments))
}

// A frontier is the latest of some marks on each of their streams.
type frontier []Mark

// with returns f, changed in place so that it reaches m.
func (f frontier) with(m Mark) frontier {
	for i := range f {
		if f[i].q == m.q {
			f[i].seq = max(f[i].seq, m.seq)
			return f
		}
	}
	return append(slices.DeleteFunc(f, Mark.over), m)
}

// reaches reports whether f has m, or a later mark on m's stream.
func (f frontier) reaches(m Mark) bool {
	return slices.ContainsFunc(f, func(own Mark) bool { return own.q == m.q && own.seq >= m.seq })
}
