package cublas

import (
	"slices"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// plainlyApart reports whether each result is one matrix or vector, and lies wholly before or
// after every other operand. Most calls need no further check of overlap.
func (c *call) plainlyApart() bool {
	for i := range c.operands {
		result := &c.operands[i]
		if result.use != written {
			continue
		}
		if result.form == batchForm {
			return false
		}
		for j := range c.operands {
			o := &c.operands[j]
			if j != i && (o.addrs != nil || o.addr < result.addr+result.reach && result.addr < o.addr+o.reach) {
				return false
			}
		}
	}
	return true
}

// checkOverlaps fails the call if a result shares an element with itself or another operand. It
// looks at each matrix of a batch only if the batch as a whole is in doubt.
func (c *call) checkOverlaps() {
	if _, _, found := strided.Conflict(c.claim(false)); !found {
		return
	}
	i, j, found := strided.Conflict(c.claim(true))
	switch a, b := &c.operands[min(i, j)], &c.operands[max(i, j)]; {
	case !found:
	case i == j:
		c.err = fault.Invalidf("the matrices of %s (%s) overlap each other", a.name, a.shape())
	case b.use == factor:
		c.err = fault.Invalidf("%s lies inside %s (%s)", b.name, a.name, a.shape())
	default:
		c.err = fault.Invalidf("%s (%s) overlaps %s (%s)", b.name, b.shape(), a.name, a.shape())
	}
}

// claim returns the memory of the operands. Unless it must be exact, a strided batch whose
// matrices follow each other is one claim, which includes the gaps within each matrix.
func (c *call) claim(exact bool) []strided.Claim {
	c.claims = c.claims[:0]
	for i := range c.operands {
		o := &c.operands[i]
		if o.empty() || o.use == readInPlace && slices.ContainsFunc(c.operands, o.isResult) {
			continue
		}
		count, stride := o.count, o.stride
		lines, width := o.storage()
		if lines == 1 || width == stride {
			lines, width, stride = 1, o.extent(), o.extent()
		}
		switch {
		case o.shared(): // A second is enough to show that results collide.
			count = min(count, 2)
		case !exact && o.addrs == nil && o.step >= o.extent():
			lines, width, stride = count, o.extent(), o.step
			count = 1
		}
		for k := range count {
			region := strided.Lines(libcuda.CUdeviceptr(o.at(k)), lines, width*o.elem.Size, stride*o.elem.Size)
			c.claims = append(c.claims, strided.Claim{Region: region, Operand: i, Written: o.use == written})
		}
	}
	return c.claims
}

// isResult reports whether other is written, and has each element where o has it.
func (o *operand) isResult(other operand) bool {
	return other.use == written && o.addr == other.addr && o.stride == other.stride && o.colMajor == other.colMajor && o.reversed == other.reversed
}
