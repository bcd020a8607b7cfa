package strided

import (
	"cmp"
	"math"
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/sys/libcuda"
)

// CheckWritable fails unless each axis steps over all of those with smaller strides,
// which gives every element its own place.
func (l *Layout) CheckWritable() error {
	if l.Contiguous() {
		return nil
	}
	for i, stride := range l.Strides {
		inner := 0
		for j, other := range l.Strides {
			if j != i && other <= stride {
				inner += (l.Shape[j] - 1) * other
			}
		}
		if l.Shape[i] > 1 && stride <= inner {
			return fault.Invalidf("it cannot be written: with the shape %s and the strides %s, its axes overlap", Format(l.Shape), Format(l.Strides))
		}
	}
	return nil
}

// A Region is the bytes of an operand. They lie in equally spaced lines of memory.
type Region struct {
	start, lines, width, stride int

	// A tensor may leave gaps within those lines. It has its layout, and its element's size.
	layout *Layout
	size   int
}

// Lines returns a region of count lines of width bytes, which begin stride bytes apart. The
// stride is at least the width.
func Lines(start libcuda.CUdeviceptr, count, width, stride int) Region {
	return Region{start: int(start), lines: count, width: width, stride: stride}
}

// Bytes returns a region without gaps.
func Bytes(start libcuda.CUdeviceptr, size int) Region { return Lines(start, 1, size, size) }

// Region returns the tensor's bytes. Its lines are the steps along its slowest axis, unless
// those interleave.
func (p Place) Region() Region {
	reach, lines, stride := p.Reach(), 1, 0
	for i, extent := range p.Shape {
		if extent > 1 && p.Strides[i] > stride {
			lines, stride = extent, p.Strides[i]
		}
	}
	width := reach - (lines-1)*stride
	if reach == 0 || width > stride {
		lines, width, stride = 1, reach, reach
	}
	return Region{int(p.Addr), lines, width * p.Size, stride * p.Size, p.Layout, p.Size}
}

// Overlaps is [Region.Overlaps] for two tensors.
func (p Place) Overlaps(q Place) bool { return p.Region().Overlaps(q.Region()) }

func (r *Region) empty() bool { return r.lines == 0 || r.width == 0 }

func (r *Region) end() int { return r.start + (r.lines-1)*r.stride + r.width }

// Overlaps reports whether two regions share a byte. The answer is exact for regions from
// [Lines], and for blocks of one matrix. For tensors the question is hard in general, so after a
// bounded search it answers that they do.
func (r Region) Overlaps(o Region) bool {
	return !r.empty() && !o.empty() && r.start < o.end() && o.start < r.end() && r.meets(&o)
}

// A step is a distance in bytes that may be taken up to most times.
type step struct {
	distance, most int
}

// meets is Overlaps for regions that interleave. They share a byte if some steps forward from
// r's first byte and some steps back from o's last add up to the distance between those two.
func (r *Region) meets(o *Region) bool {
	steps := o.addSteps(r.addSteps(append(make([]step, 0, 2*MaxRank+1), step{distance: 1})))
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(b.distance, a.distance) })
	budget := 1 << 16
	if len(steps) <= 3 { // With two strides, the search takes one try for each line at most.
		budget = math.MaxInt
	}
	total := (r.end() - 1 - r.start) + (o.end() - 1 - o.start)
	return addsUp(steps, o.end()-1-r.start, total, &budget)
}

// addSteps adds the steps that lead from the region's first byte to each of its others.
func (r *Region) addSteps(steps []step) []step {
	if r.layout == nil {
		return addStep(addStep(steps, 1, r.width-1), r.stride, r.lines-1)
	}
	steps = addStep(steps, 1, r.size-1)
	for i, extent := range r.layout.Shape {
		steps = addStep(steps, r.layout.Strides[i]*r.size, extent-1)
	}
	return steps
}

func addStep(steps []step, distance, most int) []step {
	if distance == 0 || most == 0 {
		return steps
	}
	if at := slices.IndexFunc(steps, func(s step) bool { return s.distance == distance }); at >= 0 {
		steps[at].most += most
		return steps
	}
	return append(steps, step{distance, most})
}

// addsUp reports whether some of the steps, all of which make total, make gap. They are
// sorted, the longest first, and the last is the step of one byte.
func addsUp(steps []step, gap, total int, budget *int) bool {
	if len(steps) == 1 { // the single bytes
		return gap <= total
	}
	first, divisor := steps[0], 0
	for _, s := range steps[:len(steps)-1] {
		for n := s.distance; n != 0; {
			divisor, n = n, divisor%n
		}
	}
	if gap%divisor > steps[len(steps)-1].most {
		return false
	}
	rest := total - first.distance*first.most
	for n := min(first.most, gap/first.distance); n >= 0 && gap-n*first.distance <= rest; n-- {
		*budget--
		if *budget < 0 || addsUp(steps[1:], gap-n*first.distance, rest, budget) {
			return true
		}
	}
	return false
}
