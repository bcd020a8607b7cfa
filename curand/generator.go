// Package curand fills tensors with random numbers from NVIDIA's cuRAND.
//
// A [Generator] is a pseudorandom sequence or Sobol's quasirandom points. The functions fill any view
// with its next numbers, in row-major order, and do not wait for the device. They cannot be captured,
// since each launch of the graph would repeat one draw: they are refused with cuda.ErrCapturing, and
// the capture goes on. Package expr has random numbers that can. docs/curand.md compares the two.
package curand

import (
	"cmp"
	"errors"
	"math"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/library"
	"github.com/cugo/cugo/sys/libcurand"
)

// A Generator is a sequence of random numbers on one device, and a place in it. Goroutines and streams may
// share it: their calls take turns. Its numbers are not fit for cryptography.
type Generator struct {
	handle *core.Handle
	raw    libcurand.Generator
	// turn is a byte that each call declares as written, since cuRAND's state has no buffer to order calls by.
	turn       *core.Span
	dimensions int  // of Sobol's points, or 0
	wide       bool // Its draws have 64 bits.
}

// mostDimensions is how many cuRAND has direction numbers for.
const mostDimensions = 20_000

// NewGenerator returns a pseudorandom generator on the device of s, which the caller or the stream's
// scope closes. Its options are [WithAlgorithm] and [WithOffset]. Seeding waits for the whole device,
// and so is refused in the body of a capture.
func NewGenerator(s *cuda.Stream, seed uint64, opts ...Option) (*Generator, error) {
	const name = "curand.NewGenerator"
	o := option.Apply(new(settings), opts)
	var err error
	switch {
	case o.algorithm < 0 || int(o.algorithm) >= len(pseudorandom):
		err = fault.Invalidf("there is no %s", o.algorithm)
	case o.scrambled || o.narrow:
		err = fault.Invalidf("WithScrambling and With32Bits are for NewSobol")
	case o.offset != 0 && (o.algorithm == MTGP32 || o.algorithm == MT19937):
		err = fault.Invalidf("%s cannot start at an offset", o.algorithm)
	}
	if err != nil {
		return nil, (*core.Stream)(s).Fail(name, err)
	}
	return new(Generator).create((*core.Stream)(s), name, pseudorandom[o.algorithm], o.offset, func(raw libcurand.Generator) error {
		return libcurand.SetPseudoRandomGeneratorSeed(raw, seed)
	})
}

// NewSobol returns a generator of Sobol's points in 1 to 20,000 dimensions, with the direction numbers of
// Joe and Kuo. The last axis of a tensor that it fills has the coordinates of one point; with one
// dimension, any shape will do. Its options are [WithScrambling], [With32Bits] and [WithOffset]. It is
// otherwise as for [NewGenerator].
func NewSobol(s *cuda.Stream, dimensions int, opts ...Option) (*Generator, error) {
	const name = "curand.NewSobol"
	o := option.Apply(new(settings), opts)
	var err error
	switch {
	case dimensions < 1 || dimensions > mostDimensions:
		err = fault.Invalidf("a point has from 1 to %d dimensions, not %d", mostDimensions, dimensions)
	case o.algorithm != Philox:
		err = fault.Invalidf("WithAlgorithm is for NewGenerator")
	case o.narrow && o.offset > math.MaxUint32:
		err = fault.Invalidf("with 32 bits there are 2³² points, so the offset %d is past the last", o.offset)
	}
	if err != nil {
		return nil, (*core.Stream)(s).Fail(name, err)
	}
	g := &Generator{dimensions: dimensions, wide: !o.narrow}
	return g.create((*core.Stream)(s), name, o.sobol(), o.offset, func(raw libcurand.Generator) error {
		return libcurand.SetQuasiRandomGeneratorDimensions(raw, uint32(dimensions))
	})
}

func (g *Generator) create(s *core.Stream, name string, kind libcurand.RngType, offset uint64, setUp func(libcurand.Generator) error) (*Generator, error) {
	dev, err := s.Device()
	if err == nil {
		err = dev.BetweenCaptures("seeding a generator", func() error {
			return dev.Aside(name, func(aside *core.Stream) (err error) {
				if g.turn, err = aside.Alloc(name, 1); err != nil {
					return err
				}
				return aside.Submit(name, func(op *core.Op) error { return g.seed(op, kind, offset, setUp) })
			})
		})
	}
	if err == nil {
		err = s.Keep(g)
	}
	if err != nil {
		return nil, s.Fail(name, cmp.Or(err, g.Close()))
	}
	return g, nil
}

// seed sets the state up now. Left to the first draw, that could break a capture.
func (g *Generator) seed(op *core.Op, kind libcurand.RngType, offset uint64, setUp func(libcurand.Generator) error) error {
	if err := call(op, func() error { return libcurand.CreateGenerator(&g.raw, kind) }); err != nil {
		return err
	}
	raw := g.raw
	g.handle = core.NewHandle(&core.Resource{What: "generator", Dev: op.Device(), Stalls: true, Free: func() error { return libcurand.DestroyGenerator(raw) }})
	err := cmp.Or(op.Use(g.handle), libcurand.SetStream(raw, op.Raw()), setUp(raw))
	if err == nil && offset != 0 {
		err = libcurand.SetGeneratorOffset(raw, offset)
	}
	if err != nil {
		return err
	}
	return call(op, func() error { return libcurand.GenerateSeeds(raw) })
}

// call makes a call of cuRAND that may need memory. After one has lacked it, the next on that thread
// fails at its entry, once, so it is repeated.
func call(op *core.Op, f func() error) error {
	return op.Reclaiming(func() error {
		if err := f(); !errors.Is(err, libcurand.CURAND_STATUS_PREEXISTING_FAILURE) {
			return err
		}
		return f()
	})
}

// Err returns the reason why g cannot be used, or nil.
func (g *Generator) Err() error {
	if g == nil || g.handle == nil {
		return fault.Unset("generator")
	}
	return g.handle.Err()
}

// Close drops your reference. Work that is queued keeps its own.
func (g *Generator) Close() error {
	if g == nil {
		return nil
	}
	return fault.Wrap("curand.Generator.Close", cmp.Or(g.handle.Close(), g.turn.Close()))
}

// Version loads the library, and returns its version.
func Version() (major, minor int, err error) {
	return library.Version("curand.Version", libcurand.GetProperty)
}
