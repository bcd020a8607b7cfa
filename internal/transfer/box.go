package transfer

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Box is one end of a strided copy.
type Box struct {
	Span  *core.Span
	Pitch int // bytes from one row to the next
	Rows  int // rows from one plane to the next
}

// BoxOf returns a span of T as one end of a copy. Its pitches are in elements, and
// 0 where the array is as large as the copy.
func BoxOf[T any](s *core.Span, end string, rowPitch, planePitch, width, height int) (Box, error) {
	row, rows := cmp.Or(rowPitch, width), height
	if row < width || row > math.MaxInt/max(1, dtype.SizeOf[T]()) {
		return Box{}, fault.Invalidf("the %s's row pitch %d does not suit a width of %d", end, row, width)
	}
	if planePitch != 0 && row > 0 {
		rows = planePitch / row
		if planePitch%row != 0 || rows < height {
			return Box{}, fault.Invalidf("the %s's plane pitch %d is not %d or more whole rows of %d", end, planePitch, height, row)
		}
	}
	return Box{Span: s, Pitch: row * dtype.SizeOf[T](), Rows: rows}, nil
}

// An Extent is the size of a strided copy. Its width is in bytes.
type Extent struct {
	Width, Height, Depth int
}

// Fits reports whether the box holds e, which is not empty.
func (b Box) Fits(e Extent) bool {
	hi1, rows := bits.Mul64(uint64(e.Depth-1), uint64(b.Rows))
	rows, carry := bits.Add64(rows, uint64(e.Height-1), 0)
	hi2, offset := bits.Mul64(rows, uint64(b.Pitch))
	size := uint64(b.Span.Size())
	return hi1|carry|hi2 == 0 && offset <= size && uint64(e.Width) <= size-offset
}

var errOverlap = fault.Invalidf("the source and the destination overlap")

// start returns the address of the box's first byte.
func (b Box) start() libcuda.CUdeviceptr {
	if b.Span.IsGo() {
		return hostAddress(bytesOf(b.Span)) // It may be a slice of pinned memory.
	}
	return b.Span.Address()
}

// overlap reports whether a copy of e, which both boxes hold, would write a byte that it reads.
func overlap(dst, src Box, e Extent) bool {
	if !strided.Bytes(dst.start(), dst.Reach(e)).Overlaps(strided.Bytes(src.start(), src.Reach(e))) {
		return false
	}
	var claims []strided.Claim
	for operand, box := range [...]Box{dst, src} {
		for plane := range e.Depth {
			start := box.start() + libcuda.CUdeviceptr(plane*box.Rows*box.Pitch)
			rows := strided.Lines(start, e.Height, e.Width, max(box.Pitch, e.Width))
			claims = append(claims, strided.Claim{Region: rows, Operand: operand, Written: operand == 0})
		}
	}
	_, _, found := strided.Conflict(claims)
	return found
}

// CopyBox makes a 2-D or 3-D copy. The pitches and rows are not less than e's.
func CopyBox(s *core.Stream, name string, dst, src Box, e Extent) error {
	if err := checkEnds(dst.Span, src.Span); err != nil {
		return s.Fail(name, err)
	}
	if e.Width == 0 || e.Height == 0 || e.Depth == 0 {
		return s.Submit(name, func(*core.Op) error { return nil })
	}
	if err := cmp.Or(dst.check("destination", e), src.check("source", e)); err != nil {
		return s.Fail(name, err)
	}
	if overlap(dst, src, e) {
		return s.Fail(name, errOverlap)
	}
	submit := func() (m core.Mark, err error) {
		err = s.Submit(name, func(op *core.Op) error {
			m = op.Mark()
			return copyBox(op, dst, src, e)
		})
		return m, err
	}
	slice, other, access := src.Span, dst.Span, core.Write
	if dst.Span.IsGo() {
		slice, other, access = dst.Span, src.Span, core.Read
	}
	if !slice.IsGo() {
		_, err := submit()
		return err
	}
	run := func() error { return blocking(s, slice, other, access, submit) }
	if access == core.Read {
		return s.Fail(name, s.Download(name, sliceCopy, other, src.Reach(e), run))
	}
	return s.Fail(name, s.OutsideCapture(sliceCopy, run))
}

// check fails unless the box holds e, which is not empty.
func (b Box) check(end string, e Extent) error {
	if b.Fits(e) {
		return nil
	}
	return fault.Invalidf("the %s has %d bytes, too few for %d planes of %d rows of %d bytes with a pitch of %d bytes and %d rows a plane",
		end, b.Span.Size(), e.Depth, e.Height, e.Width, b.Pitch, b.Rows)
}

// Reach returns the bytes from the first that a copy of e touches to the last. The box holds e.
func (b Box) Reach(e Extent) int { return ((e.Depth-1)*b.Rows+e.Height-1)*b.Pitch + e.Width }

// NodeCopy checks a copy between spans that a GPU can reach, and returns it as a
// graph's node takes it. e is not empty.
func NodeCopy(op *core.Op, dst, src Box, e Extent) (libcuda.CUDA_MEMCPY3D, error) {
	err := checkEnds(dst.Span, src.Span)
	switch {
	case err != nil:
	case !dst.Fits(e) || !src.Fits(e):
		err = fault.Invalidf("the destination has %d bytes and the source %d, too few for this copy", dst.Span.Size(), src.Span.Size())
	case overlap(dst, src, e):
		err = errOverlap
	default:
		err = declareEnds(op, dst.Span, dst.Reach(e), src.Span, src.Reach(e))
	}
	if err != nil {
		return libcuda.CUDA_MEMCPY3D{}, err
	}
	return describeCopy(dst, src, e), nil
}

// describeCopy gives one copy one description: an update refuses a strided copy
// that differs in any field, used or not.
func describeCopy(dst, src Box, e Extent) libcuda.CUDA_MEMCPY3D {
	p := libcuda.CUDA_MEMCPY3D{
		DstMemoryType: memoryType(dst.Span), DstDevice: dst.Span.Address(), DstPitch: uintptr(dst.Pitch), DstHeight: uintptr(dst.Rows),
		SrcMemoryType: memoryType(src.Span), SrcDevice: src.Span.Address(), SrcPitch: uintptr(src.Pitch), SrcHeight: uintptr(src.Rows),
		WidthInBytes: uintptr(e.Width), Height: uintptr(e.Height), Depth: uintptr(e.Depth),
	}
	if dst.Span.IsGo() {
		p.DstHost = dst.Span.Host()
	}
	if src.Span.IsGo() {
		p.SrcHost = src.Span.Host()
	}
	return p
}

func memoryType(s *core.Span) libcuda.CUmemorytype {
	switch {
	case s.IsGo():
		return libcuda.CU_MEMORYTYPE_HOST
	case s.IsManaged() && !s.Handle().Device().Migrates: // A graph's node would refuse it as unified.
		return libcuda.CU_MEMORYTYPE_DEVICE
	}
	return libcuda.CU_MEMORYTYPE_UNIFIED
}

func copyBox(op *core.Op, dst, src Box, e Extent) error {
	if op.Capturing() && (dst.Span.IsGo() || src.Span.IsGo()) {
		return fault.Capturing(sliceCopy)
	}
	if err := declareEnds(op, dst.Span, dst.Reach(e), src.Span, src.Reach(e)); err != nil {
		return err
	}
	if to, from := dst.Span.Device(), src.Span.Device(); arePeers(to, from) && !op.Capturing() {
		return libcuda.Memcpy3DPeerAsync(&libcuda.CUDA_MEMCPY3D_PEER{
			DstMemoryType: libcuda.CU_MEMORYTYPE_DEVICE, DstDevice: dst.Span.Address(), DstContext: to.Context, DstPitch: uintptr(dst.Pitch), DstHeight: uintptr(dst.Rows),
			SrcMemoryType: libcuda.CU_MEMORYTYPE_DEVICE, SrcDevice: src.Span.Address(), SrcContext: from.Context, SrcPitch: uintptr(src.Pitch), SrcHeight: uintptr(src.Rows),
			WidthInBytes: uintptr(e.Width), Height: uintptr(e.Height), Depth: uintptr(e.Depth),
		}, op.Raw())
	}
	return libcuda.Memcpy3DAsync(new(describeCopy(dst, src, e)), op.Raw())
}
