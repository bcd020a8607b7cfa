package cublas

import (
	"fmt"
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
	reach int   // the bytes from there to its last, as it was taken
	addrs []int // of each matrix of a list, in place of those two
}

// A use is what a routine does with an operand.
type use uint8

const (
	read        use = iota
	readInPlace     // It may be the very memory that is written.
	written         // It may be read too.
	factor          // It is a scalar, which is read.
)

func (c *call) in(name string, v view) operand { return *c.declare(name, &v, read) }

func (c *call) out(name string, v view) operand { return *c.declare(name, &v, written) }

func (c *call) take(name string, v view, u use) operand { return *c.declare(name, &v, u) }

// declare checks a view, and declares the access to its memory. The operand lasts for the call.
func (c *call) declare(name string, v *view, u use) *operand {
	n := len(c.operands)
	c.operands = c.room[:n+1]
	o := &c.operands[n]
	o.view = *v
	o.name, o.use = name, u
	var err error
	switch {
	case v.err != nil:
		err = v.err
	case u == written && v.conj:
		err = fault.Invalidf("a result cannot be a conjugated view")
	case v.list != nil:
		err = c.locateEach(o)
	case v.elem == nil: // It is a zero view.
		err = v.check()
	default:
		o.reach = o.size()
		o.addr, err = c.locate(o, v.span, v.offset, o.reach)
	}
	if err != nil {
		c.note(fmt.Errorf("%s: %w", name, err))
	}
	return o
}

// locateEach declares the access to each matrix of a list.
func (c *call) locateEach(o *operand) error {
	o.addrs = make([]int, o.count)
	size := o.extent() * o.elem.Size
	for i := range *o.list {
		m := &(*o.list)[i]
		addr, err := c.locate(o, m.span, m.offset+o.offset, size)
		if err != nil {
			return fmt.Errorf("matrix %d: %w", i, err)
		}
		o.addrs[i] = addr
	}
	return nil
}

// locate declares o's access to size bytes of a span, from the element at offset on, and returns
// their address.
func (c *call) locate(o *operand, span *core.Span, offset, size int) (int, error) {
	addr, err := c.op.Part(span, pick(o.use == written, core.Read, core.Write), offset*o.elem.Size, size)
	switch {
	case err != nil:
		return 0, err
	case span.Address() == 0:
		// The buffer is empty. An offset would make a small number, and Go's runtime ends the
		// process if it finds one in a pointer.
		return 0, nil
	case int(addr)&(o.elem.Size-1) != 0:
		return 0, fault.Invalidf("the address %#x is not a multiple of the element's %d bytes", addr, o.elem.Size)
	}
	return int(addr), nil
}

// size returns the bytes from the first element of a matrix or a strided batch to the last.
func (o *operand) size() int {
	if o.empty() {
		return 0
	}
	return ((o.count-1)*o.step + o.extent()) * o.elem.Size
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
		c.err = c.misfit()
	case !c.plainlyApart():
		c.checkOverlaps()
	}
	for i := range c.operands {
		if o := &c.operands[i]; o.use == written && !o.empty() {
			return c.ok()
		}
	}
	return false
}

// misfit returns the error for shapes that do not suit each other.
func (c *call) misfit() error {
	var shapes []string
	for _, o := range c.operands {
		if o.use != factor {
			shapes = append(shapes, o.name+" is "+o.shape())
		}
	}
	last := len(shapes) - 1
	list := shapes[last]
	if last > 0 {
		list = strings.Join(shapes[:last], ", ") + " and " + list
	}
	return fault.Invalidf("the shapes do not fit: %s", list)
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

// awkward reports whether o is conjugated without being transposed, for which cuBLAS has no operation.
func (o *operand) awkward() bool { return o.colMajor && o.conj }
