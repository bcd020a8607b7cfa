package cublas

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// An operand is a view that a call has found, or a copy that it has made.
type operand struct {
	view
	name  string
	use   use
	addr  int   // of its first byte
	addrs []int // of each matrix of a list
}

type use uint8

const (
	read        use = iota
	readInPlace     // It may be the very memory that is written.
	written
	factor // a scalar
)

func (c *call) in(name string, v view) operand { return c.take(name, v, read) }

func (c *call) out(name string, v view) operand { return c.take(name, v, written) }

// take checks a view, and keeps its memory alive for the call's work.
func (c *call) take(name string, v view, u use) operand {
	o := operand{view: v, name: name, use: u}
	err := v.check()
	switch {
	case err != nil:
	case u == written && v.conj:
		err = fault.Invalidf("a result cannot be a conjugated view")
	case v.list == nil:
		o.addr, err = c.locate(&v, 0, u)
	default:
		o.addrs = make([]int, v.count)
		for i := 0; i < v.count && err == nil; i++ {
			o.addrs[i], err = c.locate(&(*v.list)[i], v.offset, u)
		}
	}
	if err != nil {
		c.note(fmt.Errorf("%s: %w", name, err))
	}
	c.operands = append(c.operands, o)
	return o
}

func (c *call) locate(v *view, offset int, u use) (int, error) {
	addr, err := c.op.Span(v.span, pick(u == written, core.Read, core.Write))
	if size := v.elem.Size; err == nil && int(addr)%size != 0 {
		err = fault.Invalidf("the address %#x is not a multiple of the element's %d bytes", addr, size)
	}
	if addr == 0 {
		// The buffer is empty. An offset would make a small number, and Go's runtime ends the
		// process if it finds one in a pointer.
		return 0, err
	}
	return int(addr) + (v.offset+offset)*v.elem.Size, err
}

// sized takes a buffer that must have n elements.
func (c *call) sized(name string, v view, n int, u use) operand {
	o := c.take(name, v, u)
	if o.cols != n {
		c.note(fault.Invalidf("%s has %d elements, not %d", name, o.cols, n))
	}
	return o
}

// valid ends the checks, and reports whether they passed and a result has elements.
func (c *call) valid(fits bool) bool {
	switch {
	case !c.ok():
	case !fits:
		var shapes []string
		for _, o := range c.operands {
			if o.use != factor {
				shapes = append(shapes, o.name+" is "+o.shape())
			}
		}
		last := len(shapes) - 1
		c.err = fault.Invalidf("the shapes do not fit: %s", strings.TrimPrefix(strings.Join(shapes[:last], ", ")+" and "+shapes[last], " and "))
	default:
		c.checkOverlaps()
	}
	for i := range c.operands {
		if o := &c.operands[i]; o.use == written && !o.empty() {
			c.op.Raw()
			return c.ok()
		}
	}
	return false
}

// checkOverlaps looks at each matrix of a batch only if the batch as a whole is in doubt.
func (c *call) checkOverlaps() {
	if _, _, found := conflict(c.claim(false)); !found {
		return
	}
	i, j, found := conflict(c.claim(true))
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

func (c *call) claim(exact bool) []claim {
	c.claims = c.claims[:0]
	for i := range c.operands {
		o := &c.operands[i]
		if o.empty() || o.use == readInPlace && slices.ContainsFunc(c.operands, o.isResult) {
			continue
		}
		size, count := o.elem.Size, o.count
		lines, width := o.storage()
		one := claim{region{o.addr, lines, width * size, o.stride * size}, i, o.use == written}
		if lines == 1 || width == o.stride {
			one.lines, one.width, one.stride = 1, o.extent()*size, o.extent()*size
		}
		switch {
		case o.shared(): // A second is enough to show that results collide.
			count = min(count, 2)
		case !exact && o.addrs == nil && o.step >= o.extent():
			one.lines, one.width, one.stride, count = count, o.extent()*size, o.step*size, 1
		}
		for k := range count {
			one.start = o.at(k)
			c.claims = append(c.claims, one)
		}
	}
	return c.claims
}

// isResult reports whether other is written, and has each element where o has it.
func (o *operand) isResult(other operand) bool {
	return other.use == written && o.addr == other.addr && o.stride == other.stride && o.colMajor == other.colMajor && o.reversed == other.reversed
}

// shared reports whether the operand is one matrix, however often a batch uses it.
func (o *operand) shared() bool { return o.step == 0 && o.addrs == nil }

// at returns the address of a batch's matrix.
func (o *operand) at(i int) int {
	if o.addrs != nil {
		return o.addrs[i]
	}
	return o.addr + i*o.step*o.elem.Size
}

// suits reports whether o can be an input for each of a result's matrices.
func (o *operand) suits(result *operand) bool { return o.form != batchForm || o.count == result.count }

func (o *operand) square(n int) bool { return o.rows == n && o.cols == n }

func (o *operand) shapedAs(other *operand) bool { return o.rows == other.rows && o.cols == other.cols }

func (o operand) t() operand {
	o.view = o.transposed()
	return o
}

func (o operand) conjugate() operand {
	o.view = o.conjugated()
	return o
}

// The rest is the operand as cuBLAS takes it, which reads all memory as column-major.

func pointer[T any](addr int) *T { return libcuda.Pointer[T](libcuda.CUdeviceptr(addr)) }

func untyped(addr int) unsafe.Pointer { return unsafe.Pointer(pointer[byte](addr)) }

func (o *operand) m() int64 { return int64(o.rows) }

func (o *operand) n() int64 { return int64(o.cols) }

// ld returns the leading dimension, or a vector's increment.
func (o *operand) ld() int64 {
	if o.reversed {
		return -int64(o.stride)
	}
	return int64(o.stride)
}

// stored returns the matrix that the memory is if it is column-major.
func (o operand) stored() operand {
	if o.colMajor {
		return o
	}
	return o.t()
}

func (o *operand) storedFill() libcublas.FillMode { return libcublas.FillMode(o.stored().fill) }

// operation returns what makes o of the stored matrix. cuBLAS conjugates only while
// it transposes, so the conjugation of an [operand.awkward] one is left to the caller.
func (o *operand) operation() libcublas.Operation {
	switch {
	case o.colMajor:
		return libcublas.CUBLAS_OP_N
	case o.conj:
		return libcublas.CUBLAS_OP_C
	}
	return libcublas.CUBLAS_OP_T
}

func (o *operand) awkward() bool { return o.colMajor && o.conj }
