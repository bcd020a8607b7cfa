package cublas

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A region is equally spaced lines of memory.
type region struct {
	start, lines, width, stride int
}

// locate keeps buf alive for the call, and turns a region of it, in elements
// from offset, into one in bytes from an address.
func locate[T Number](c call, buf *cuda.Buffer[T], offset int, r region) (region, error) {
	addr, err := c.op.Span((*core.Span)(buf))
	size := core.SizeOf[T]()
	if err == nil && int(addr)%size != 0 {
		err = core.Invalidf("the address %#x is not a multiple of the element's %d bytes", addr, size)
	}
	if r.width == r.stride || r.lines == 1 {
		r = region{lines: 1, width: r.lines * r.width, stride: max(1, r.lines*r.width)}
	}
	return region{int(addr) + offset*size, r.lines, r.width * size, r.stride * size}, err
}

func pointer[T Number](r region) *T { return libcuda.Pointer[T](libcuda.CUdeviceptr(r.start)) }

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
