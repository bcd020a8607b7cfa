package core

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/cugo/cugo/sys/libcuda"
)

// checkEnds checks what every kind of copy requires.
func checkEnds(dst, src *Span) error {
	if err := dst.Err(); err != nil {
		return fmt.Errorf("destination: %w", err)
	}
	if err := src.Err(); err != nil {
		return fmt.Errorf("source: %w", err)
	}
	if dst.goData && src.goData {
		return Invalidf("both ends are Go slices")
	}
	return nil
}

// Copy copies between spans of one size, either of which may be a Go slice.
func (s *Stream) Copy(name string, dst, src *Span) error {
	if err := checkEnds(dst, src); err != nil {
		return Wrap(name, err)
	}
	if whole := (Extent{Width: src.size, Height: 1, Depth: 1}); overlap(Box{Span: dst}, Box{Span: src}, whole) {
		return Wrap(name, errOverlap)
	}
	if s.inlines(dst, src) {
		return s.Submit(name, func(op *Op) error { return op.uploadInline(dst, src) })
	}
	if dst.goData || src.goData {
		return Wrap(name, s.copySlice(name, dst, src))
	}
	size := libcuda.CUdeviceptr(src.size)
	return s.Submit(name, func(op *Op) error {
		if err := op.useEnds(dst, src); err != nil || size == 0 {
			return err
		}
		if to, from := dst.device(), src.device(); arePeers(to, from) && !op.Capturing() {
			return libcuda.MemcpyPeerAsync(dst.addr, to.Context, src.addr, from.Context, uintptr(size), op.q.raw)
		}
		return libcuda.MemcpyAsync(dst.addr, src.addr, uintptr(size), op.q.raw)
	})
}

// useEnds keeps both ends of a copy alive. In a graph, a copy between devices is an
// ordinary one, which needs peer access.
func (op *Op) useEnds(dst, src *Span) error {
	if to, from := dst.device(), src.device(); op.Capturing() && arePeers(to, from) && (!op.q.dev.reaches(to) || !op.q.dev.reaches(from)) {
		return Invalidf("a graph on device %d can copy from device %d to device %d only after EnablePeerAccess", op.q.dev.Ordinal, from.Ordinal, to.Ordinal)
	}
	return errors.Join(op.Use(dst.owner), op.Use(src.owner))
}

func arePeers(a, b *Device) bool { return a != nil && b != nil && a != b }

func (s *Stream) copySlice(name string, dst, src *Span) error {
	q, err := s.outsideCapture(sliceCopy)
	if err != nil {
		return err
	}
	earlier := q.coverage()
	switch {
	case src.goData && src.size == 0:
		return nil
	case src.goData:
		t := transfer{name, s, src.bytes(), dst.owner, dst.addr, true}
		return t.run()
	case dst.size == 0:
		err = s.drain()
	default:
		t := transfer{name, s, dst.bytes(), src.owner, src.addr, false}
		err = t.run()
	}
	if err != nil {
		return err
	}
	return earlier.report()
}

// A Box is one end of a strided copy.
type Box struct {
	Span  *Span
	Pitch int // bytes from one row to the next
	Rows  int // rows from one plane to the next
}

// BoxOf returns a span of T as one end of a copy. Its pitches are in elements, and
// 0 where the array is as large as the copy.
func BoxOf[T any](s *Span, end string, rowPitch, planePitch, width, height int) (Box, error) {
	row, rows := cmp.Or(rowPitch, width), height
	if row < width || row > math.MaxInt/max(1, SizeOf[T]()) {
		return Box{}, Invalidf("the %s's row pitch %d does not suit a width of %d", end, row, width)
	}
	if planePitch != 0 && row > 0 {
		if rows = planePitch / row; planePitch%row != 0 || rows < height {
			return Box{}, Invalidf("the %s's plane pitch %d is not %d or more whole rows of %d", end, planePitch, height, row)
		}
	}
	return Box{Span: s, Pitch: row * SizeOf[T](), Rows: rows}, nil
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
	size := uint64(b.Span.size)
	return hi1|carry|hi2 == 0 && offset <= size && uint64(e.Width) <= size-offset
}

var errOverlap = Invalidf("the source and the destination overlap")

// overlap reports whether a copy of e, which both boxes hold, would write a byte that it reads.
func overlap(a, b Box, e Extent) bool {
	rows := e.Height * e.Depth
	start := func(box Box, row int) int {
		addr := box.Span.addr
		if box.Span.goData {
			addr = libcuda.CUdeviceptr(uintptr(box.Span.host)) // It may be a slice of pinned memory.
		}
		return int(addr) + (row/e.Height*box.Rows+row%e.Height)*box.Pitch
	}
	if start(a, rows-1)+e.Width <= start(b, 0) || start(b, rows-1)+e.Width <= start(a, 0) {
		return false
	}
	// The rows of each are in the order of their addresses, so one pass over both will do.
	for i, j := 0, 0; i < rows && j < rows; {
		switch x, y := start(a, i), start(b, j); {
		case x+e.Width <= y:
			i++
		case y+e.Width <= x:
			j++
		default:
			return true
		}
	}
	return false
}

// CopyBox makes a 2-D or 3-D copy. The pitches and rows are not less than e's.
func (s *Stream) CopyBox(name string, dst, src Box, e Extent) error {
	if err := checkEnds(dst.Span, src.Span); err != nil {
		return Wrap(name, err)
	}
	if e.Width == 0 || e.Height == 0 || e.Depth == 0 {
		return s.Submit(name, func(*Op) error { return nil })
	}
	var slice *Span
	for _, end := range []struct {
		Box
		name string
	}{{dst, "destination"}, {src, "source"}} {
		if !end.Fits(e) {
			return Wrap(name, Invalidf("the %s has %d bytes, too few for %d planes of %d rows of %d bytes with a pitch of %d bytes and %d rows a plane",
				end.name, end.Span.size, e.Depth, e.Height, e.Width, end.Pitch, end.Rows))
		}
		if end.Span.goData {
			slice = end.Span
		}
	}
	if overlap(dst, src, e) {
		return Wrap(name, errOverlap)
	}
	submit := func() (m Mark, err error) {
		err = s.Submit(name, func(op *Op) error {
			m = op.Mark()
			return op.copyBox(dst, src, e)
		})
		return m, err
	}
	if slice == nil {
		_, err := submit()
		return err
	}
	q, err := s.outsideCapture(sliceCopy)
	if err != nil {
		return Wrap(name, err)
	}
	earlier := q.coverage()
	if err = s.blocking(slice.host, submit); err == nil && slice == dst.Span {
		err = earlier.report()
	}
	return Wrap(name, err)
}

// NodeCopy checks a copy between spans that a GPU can reach, and returns it as a
// graph's node takes it. e is not empty.
func (op *Op) NodeCopy(dst, src Box, e Extent) (libcuda.CUDA_MEMCPY3D, error) {
	err := checkEnds(dst.Span, src.Span)
	switch {
	case err != nil:
	case !dst.Fits(e) || !src.Fits(e):
		err = Invalidf("the destination has %d bytes and the source %d, too few for this copy", dst.Span.size, src.Span.size)
	case overlap(dst, src, e):
		err = errOverlap
	default:
		err = op.useEnds(dst.Span, src.Span)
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
		DstMemoryType: dst.Span.memoryType(), DstDevice: dst.Span.addr, DstPitch: uintptr(dst.Pitch), DstHeight: uintptr(dst.Rows),
		SrcMemoryType: src.Span.memoryType(), SrcDevice: src.Span.addr, SrcPitch: uintptr(src.Pitch), SrcHeight: uintptr(src.Rows),
		WidthInBytes: uintptr(e.Width), Height: uintptr(e.Height), Depth: uintptr(e.Depth),
	}
	if dst.Span.goData {
		p.DstHost = dst.Span.host
	}
	if src.Span.goData {
		p.SrcHost = src.Span.host
	}
	return p
}

func (s *Span) memoryType() libcuda.CUmemorytype {
	switch {
	case s.goData:
		return libcuda.CU_MEMORYTYPE_HOST
	case s.owner.res.managed && !s.owner.res.Dev.Migrates: // A graph's node would refuse it as unified.
		return libcuda.CU_MEMORYTYPE_DEVICE
	}
	return libcuda.CU_MEMORYTYPE_UNIFIED
}

func (op *Op) copyBox(dst, src Box, e Extent) error {
	err := op.NotCaptured(sliceCopy)
	switch {
	case dst.Span.goData:
		err = cmp.Or(err, op.Use(src.Span.owner))
	case src.Span.goData:
		err = cmp.Or(err, op.Use(dst.Span.owner))
	default:
		err = op.useEnds(dst.Span, src.Span)
	}
	if err != nil {
		return err
	}
	if to, from := dst.Span.device(), src.Span.device(); arePeers(to, from) && !op.Capturing() {
		return libcuda.Memcpy3DPeerAsync(&libcuda.CUDA_MEMCPY3D_PEER{
			DstMemoryType: libcuda.CU_MEMORYTYPE_DEVICE, DstDevice: dst.Span.addr, DstContext: to.Context, DstPitch: uintptr(dst.Pitch), DstHeight: uintptr(dst.Rows),
			SrcMemoryType: libcuda.CU_MEMORYTYPE_DEVICE, SrcDevice: src.Span.addr, SrcContext: from.Context, SrcPitch: uintptr(src.Pitch), SrcHeight: uintptr(src.Rows),
			WidthInBytes: uintptr(e.Width), Height: uintptr(e.Height), Depth: uintptr(e.Depth),
		}, op.q.raw)
	}
	return libcuda.Memcpy3DAsync(new(describeCopy(dst, src, e)), op.q.raw)
}
