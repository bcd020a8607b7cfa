package arrays

import (
	"fmt"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// A scattering is updates of (outer, steps, inner) to (outer, extent, inner).
type scattering struct {
	outer, steps, extent, inner int
	slices                      bool // There is one index for each step.
}

func checkScatter[T number](r *rig, c scattering, add bool, element func(i int) T) {
	r.Helper()
	want, updates := generate(c.outer*c.extent*c.inner, element), generate(c.outer*c.steps*c.inner, element)
	shape, count := []int{c.outer, c.steps, c.inner}, len(updates)
	if c.slices {
		shape, count = []int{c.steps}, c.steps
	}
	indices := generate(count, func(int) int { return r.IntN(2*c.extent) - c.extent })
	base, out := upload(r, want, c.outer, c.extent, c.inner), blank[T](r, c.outer, c.extent, c.inner)
	at, u := upload(r, indices, shape...), upload(r, updates, c.outer, c.steps, c.inner)
	r.do(func(op *core.Op) error {
		if add {
			return ScatterAdd(op, dtype.Of[T](), out.Place, base.Place, at.Place, u.Place, 1)
		}
		return Scatter(op, out.Place, base.Place, at.Place, u.Place, 1)
	})
	base.holds(r, "the base", want)
	for i, update := range updates {
		which := i
		if c.slices {
			which = i / c.inner % c.steps
		}
		place := &want[(i/c.inner/c.steps*c.extent+(indices[which]+c.extent)%c.extent)*c.inner+i%c.inner]
		if add {
			update += *place
		}
		*place = update
	}
	out.holds(r, fmt.Sprintf("%+v of %s, add %v", c, dtype.Of[T](), add), want)
}

func TestScatter(t *testing.T) {
	r := open(t)
	for _, c := range []scattering{{2, 0, 3, 2, false}, {0, 2, 3, 1, true}, {1, 200, 9, 1, false}, {3, 7, 5, 4, false}, {2, 40, 11, 3, true}} {
		checkScatter(r, c, false, func(int) uint8 { return uint8(r.Uint32()) })
		checkScatter(r, c, false, func(int) int16 { return int16(r.Uint32()) })
		checkScatter(r, c, false, func(int) float32 { return r.Float32() })
		checkScatter(r, c, false, func(int) complex128 { return complex(r.Float64(), r.Float64()) })
		checkScatter(r, c, true, func(int) int32 { return r.Int32() })
		checkScatter(r, c, true, func(int) uint64 { return r.Uint64() })
		checkScatter(r, c, true, func(int) float64 { return r.NormFloat64() }) // The order shows in the bits.
		checkScatter(r, c, true, func(int) complex64 { return complex(r.Float32(), r.Float32()) })
	}
}

func TestScatterOfMany(t *testing.T) {
	skipIfShort(t)
	r := open(t)
	for _, extent := range []int{1, 2, 300, 70_000} {
		checkScatter(r, scattering{1, 5000, extent, 1, false}, false, func(i int) int32 { return int32(i) })
	}
	for _, c := range []scattering{{1, 2048, 1, 1, false}, {2, 7000, 3, 2, true}} {
		checkScatter(r, c, true, func(int) float32 { return float32(r.IntN(100)) })
		checkScatter(r, c, true, func(int) float64 { return float64(r.IntN(100)) })
	}
}

func TestScatterPanicsAtABadIndex(t *testing.T) {
	r := open(t)
	for _, bad := range []int64{3, -4, 1 << 40} {
		base, out := upload(r, []int32{1, 2, 3}), blank[int32](r, 3)
		at, u := upload(r, []int64{0, bad, 2}), upload(r, []int32{4, 5, 6})
		for _, scatter := range []func(op *core.Op) error{
			func(op *core.Op) error { return Scatter(op, out.Place, base.Place, at.Place, u.Place, 0) },
			func(op *core.Op) error { return ScatterAdd(op, dtype.I32, out.Place, base.Place, at.Place, u.Place, 0) },
			func(op *core.Op) error { return ScatterAdd(op, dtype.F32, out.Place, base.Place, at.Place, u.Place, 0) },
		} {
			r.do(scatter)
			gt.Refused(t, r.s.Synchronize(t.Context()), cuda.ErrPanic, fmt.Sprintf("index out of range [%d]", bad))
		}
	}
}

func TestLargeScatter(t *testing.T) {
	r := openLarge(t)
	checkScatter(r, scattering{1, 1 << 22, 1 << 20, 1, false}, false, func(i int) int64 { return int64(i) })
	checkScatter(r, scattering{1, 20_000, 500, 256, true}, true, func(int) float32 { return r.Float32() })
	checkScatter(r, scattering{1, 1 << 22, 5, 1, false}, true, func(int) float64 { return float64(r.IntN(100)) })
}
