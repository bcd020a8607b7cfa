package curand

import (
	"cmp"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcuda"
	"github.com/cugo/cugo/sys/libcurand"
	"github.com/cugo/cugo/tensor"
)

// A draw is a distribution, as cuRAND generates it into contiguous memory.
type draw struct {
	words *dtype.Type // An element is one of them, or two.
	// pairs says that a pseudorandom generator needs an even count, at an address that suits two words.
	pairs    bool
	generate func(to libcuda.CUdeviceptr, words uintptr) error
	err      error // of the distribution's parameters
}

func fill[T dtype.Element](stream *cuda.Stream, name string, dst *tensor.Tensor[T], g *Generator, d draw) error {
	s, t := (*core.Stream)(stream), dtype.Of[T]()
	err := cmp.Or(g.Err(), dst.Err(), d.err)
	if err == nil {
		err = cmp.Or(typed.Untyped(dst).Layout().CheckWritable(), g.checkPoints(dst.Shape(), t, d.words))
	}
	if err != nil {
		return s.Fail(name, err)
	}
	if err := s.RefuseCapture(name, "a draw, which each launch would repeat (take those of package expr),"); err != nil {
		return err
	}
	if g.dimensions > 1 { // cuRAND stores one coordinate of every point, then the next.
		order := []int{dst.Rank() - 1}
		for axis := range dst.Rank() - 1 {
			order = append(order, axis)
		}
		dst = dst.Permute(order...)
	}
	return s.Submit(name, func(op *core.Op) error {
		to, err := typed.Untyped(dst).Use(op, core.Write, t.Size, t.Real().Size)
		if err == nil {
			err = g.use(op)
		}
		if err != nil || to.Len() == 0 {
			return err
		}
		return g.queue(op, to, d)
	})
}

// checkPoints fails unless a tensor can hold the generator's points.
func (g *Generator) checkPoints(shape []int, elem, words *dtype.Type) error {
	switch {
	case g.dimensions == 0:
	case elem != words:
		return fault.Invalidf("a coordinate of these points is a %s, not a %s", words, elem)
	case g.dimensions > 1 && (len(shape) == 0 || shape[len(shape)-1] != g.dimensions):
		return fault.Invalidf("the points have %d dimensions, which must be the last extent of the shape %s", g.dimensions, strided.Format(shape))
	}
	return nil
}

// use makes the operation follow the generator's earlier ones. Since those have then been queued,
// it also has the host's side of the generator to itself.
func (g *Generator) use(op *core.Op) error {
	if g.handle.Device() != op.Device() {
		return fault.Invalidf("the generator is on device %d, and the stream on device %d", g.handle.Device().Ordinal, op.Device().Ordinal)
	}
	if err := op.Use(g.handle); err != nil {
		return err
	}
	_, err := op.Span(g.turn, core.Write)
	return err
}

func (g *Generator) queue(op *core.Op, to strided.Place, d draw) (err error) {
	words, unit := to.Len()*to.Size/d.words.Size, 1
	if d.pairs && g.dimensions == 0 {
		unit = 2
	}
	room := to
	if !to.Contiguous() || words%unit != 0 || int(to.Addr)%(unit*d.words.Size) != 0 {
		words = arith.CeilDiv(words, unit) * unit
		room.Layout = new(strided.RowMajor(to.Shape))
		if room.Addr, err = op.Scratch(words * d.words.Size); err != nil {
			return err
		}
	}
	if err := libcurand.SetStream(g.raw, op.Raw()); err != nil {
		return err
	}
	if err := call(op, func() error { return d.generate(room.Addr, uintptr(words)) }); err != nil || room.Addr == to.Addr {
		return err
	}
	return kernels.Assign(op, to, room)
}
