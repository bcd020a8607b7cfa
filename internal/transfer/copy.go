// Package transfer copies and fills memory, and moves the bytes of Go slices to and from the GPU.
package transfer

import (
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// checkEnds checks what every kind of copy requires.
func checkEnds(dst, src *core.Span) error {
	if err := dst.Err(); err != nil {
		return fmt.Errorf("destination: %w", err)
	}
	if err := src.Err(); err != nil {
		return fmt.Errorf("source: %w", err)
	}
	if dst.IsGo() && src.IsGo() {
		return fault.Invalidf("both ends are Go slices")
	}
	return nil
}

// Copy copies between spans of one size, either of which may be a Go slice.
func Copy(s *core.Stream, name string, dst, src *core.Span) error {
	if fitsInline(s, dst, src) {
		return s.SubmitCall(name, func(op *core.Op) error {
			b := core.Local[batchOfOne](op)
			if err := b.describe(op, dst, src); err != nil {
				return err
			}
			err := libcuda.MemcpyBatchAsync(&b.dst, b.source(), &b.size, 1, &b.attributes, &b.first, 1, op.Raw())
			b.src = nil
			return err
		})
	}
	if err := checkEnds(dst, src); err != nil {
		return s.Fail(name, err)
	}
	size := src.Size()
	if overlap(Box{Span: dst}, Box{Span: src}, Extent{Width: size, Height: 1, Depth: 1}) {
		return s.Fail(name, errOverlap)
	}
	switch {
	case src.IsGo():
		return s.Fail(name, upload(s, name, dst, src))
	case dst.IsGo():
		return s.Fail(name, download(s, name, dst, src))
	}
	return s.Submit(name, func(op *core.Op) error {
		if err := declareEnds(op, dst, size, src, size); err != nil || size == 0 {
			return err
		}
		if to, from := dst.Device(), src.Device(); arePeers(to, from) && !op.Capturing() {
			return libcuda.MemcpyPeerAsync(dst.Address(), to.Context, src.Address(), from.Context, uintptr(size), op.Raw())
		}
		return libcuda.MemcpyAsync(dst.Address(), src.Address(), uintptr(size), op.Raw())
	})
}

// declareEnds declares that a copy writes the first bytes of dst and reads those of src,
// but for an end that is a Go slice.
func declareEnds(op *core.Op, dst *core.Span, written int, src *core.Span, read int) error {
	dev, to, from := op.Device(), dst.Device(), src.Device()
	// In a graph, a copy between devices is an ordinary one, which needs peer access.
	if op.Capturing() && arePeers(to, from) && (!dev.Reaches(to) || !dev.Reaches(from)) {
		return fault.Invalidf("a graph on device %d can copy from device %d to device %d only after EnablePeerAccess", dev.Ordinal, from.Ordinal, to.Ordinal)
	}
	var dstErr, srcErr error
	if !dst.IsGo() {
		dstErr = op.CopyEnd(dst, core.Write, 0, written)
	}
	if !src.IsGo() {
		srcErr = op.CopyEnd(src, core.Read, 0, read)
	}
	return errors.Join(dstErr, srcErr)
}

func arePeers(a, b *core.Device) bool { return a != nil && b != nil && a != b }
