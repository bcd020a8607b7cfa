package cublas

import (
	"cmp"
	"slices"
)

// A region is equally spaced lines of memory.
type region struct {
	start, lines, width, stride int
}

func (r region) empty() bool { return r.lines == 0 || r.width == 0 }

func (r region) end() int { return r.start + (r.lines-1)*r.stride + r.width }

// firstEndingAfter returns the first line that has a byte at or after addr.
func (r region) firstEndingAfter(addr int) int {
	if addr < r.start+r.width {
		return 0
	}
	return (addr-r.start-r.width)/r.stride + 1
}

// overlaps reports whether two regions share a byte. Blocks of one matrix
// interleave without doing so.
func (r region) overlaps(o region) bool {
	if r.empty() || o.empty() || r.end() <= o.start || o.end() <= r.start {
		return false
	}
	if o.lines < r.lines {
		r, o = o, r
	}
	first, last := r.firstEndingAfter(o.start), r.lines
	if r.stride == o.stride {
		last = min(last, first+2) // The pattern repeats from there.
	}
	for i := first; i < last; i++ {
		from := r.start + i*r.stride
		if j := o.firstEndingAfter(from); j < o.lines && o.start+j*o.stride < from+r.width {
			return true
		}
	}
	return false
}

// A claim is a region that an operand reads or writes.
type claim struct {
	region
	operand int
	written bool
}

// conflict returns the operands of two claims that overlap, of which one is written.
// The two may be one operand.
func conflict(claims []claim) (a, b int, found bool) {
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.start, b.start) })
	for len(claims) > 0 && !found {
		n, end := 1, claims[0].end()
		for ; n < len(claims) && claims[n].start < end; n++ {
			end = max(end, claims[n].end())
		}
		a, b, found = conflictInGroup(claims[:n])
		claims = claims[n:]
	}
	return a, b, found
}

// conflictInGroup is conflict for sorted claims that interleave.
func conflictInGroup(group []claim) (a, b int, found bool) {
	if len(group) < 2 || !slices.ContainsFunc(group, func(c claim) bool { return c.written }) {
		return 0, 0, false
	}
	stride := group[0].stride
	mayMeet := func(i, j int) bool { return j < len(group) && group[j].start < group[i].end() }
	if !slices.ContainsFunc(group, func(c claim) bool { return c.stride != stride }) {
		// As blocks of one matrix, they can meet only where their columns do. These wrap around.
		slices.SortFunc(group, func(a, b claim) int { return cmp.Compare(a.start%stride, b.start%stride) })
		mayMeet = func(i, j int) bool {
			return j < i+len(group) && group[j%len(group)].start%stride+j/len(group)*stride < group[i].start%stride+group[i].width
		}
	}
	for i, first := range group {
		for j := i + 1; mayMeet(i, j); j++ {
			if second := group[j%len(group)]; (first.written || second.written) && first.overlaps(second.region) {
				return first.operand, second.operand, true
			}
		}
	}
	return 0, 0, false
}
