package gosample

import (
	"slices"
	"testing"

	other "github.com/cugo/cugo/cmd/cugo/internal/gen/gosample/half"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestMain(m *testing.M) { gt.Main(m) }

var oneThread cuda.LaunchConfig

func open(t *testing.T) (*Kernels, *cuda.Stream) {
	dev, s := gt.Open(t)
	return gt.Own(LoadKernels(dev))(t), s
}

func upload[T any](t *testing.T, s *cuda.Stream, values ...T) *cuda.Buffer[T] {
	return gt.Own(cuda.Upload(s, values))(t)
}

func TestNamedSlicesAreBuffers(t *testing.T) {
	k, s := open(t)
	x, y := upload[float32](t, s, 1, 2, 3), upload[float32](t, s, 10, 20, 30)
	gt.Do(t, k.Saxpy(s, cuda.Linear(3), stepSize(2), x, y))
	gt.Holds(t, s, y, 12, 24, 36)
	gt.NoAllocsInLaunches(t, func() { _ = k.Saxpy(s, cuda.Linear(3), 0, x, y) })
}

func TestInstances(t *testing.T) {
	k, s := open(t)
	block, one, pair := cuda.Cover2D(2, 2, cuda.Dim3{X: 32, Y: 2}), half.From[half.Float16](1), other.Pair[int8]{A: -1, B: 2}
	ints, halves, pairs := upload(t, s, 0, 0, 0), upload(t, s, half.Float16{}), upload(t, s, make([]other.Pair[int8], 3)...)
	gt.Do(t, k.FillInt(s, block, ints, 1<<40), k.FillFloat16(s, block, halves, one), k.FillPairs(s, block, pairs, pair))
	gt.Holds(t, s, ints, 1<<40, 1<<40, 1<<40)
	gt.Holds(t, s, halves, one)
	gt.Holds(t, s, pairs, slices.Repeat([]other.Pair[int8]{pair}, 3)...)
}

func TestMirrors(t *testing.T) {
	k, s := open(t)
	edge, calls := upload(t, s, 0.0), upload(t, s, 0)
	g := gridFloat64Arg{cells: upload(t, s, 1.0, 2, 3), edges: [2]*cuda.Buffer[float64]{cuda.Null[float64](), edge}, count: counterArg{calls}}
	gt.Do(t, k.FirstOrLastFloat64(s, oneThread, g))
	gt.Holds(t, s, edge, 1)
	g.flip = true
	gt.Do(t, k.FirstOrLastFloat64(s, oneThread, g))
	gt.Holds(t, s, edge, 3)
	gt.Holds(t, s, calls, 2)
}

func TestTypesThatCannotBeNamed(t *testing.T) {
	k, s := open(t)
	sum := SumArg{terms: upload(t, s, termArg{2, 10}, termArg{0, 0.5}), Of: upload[float32](t, s, 4, 5, 6)}
	result := upload(t, s, half.Float16{})
	gt.Do(t, k.Weigh(s, oneThread, sum, other.Weight(2), struct{ a, b float32 }{3, 1}, WeighToArg{result}))
	gt.Holds(t, s, result, half.From[half.Float16](126))
}

func TestTheKernelsNamesComeFirst(t *testing.T) {
	k, s := open(t)
	out := upload(t, s, 0)
	gt.Do(t, k.ModuleKernel(s, oneThread, out, 1, 2, struct{}{}, [2]int8{3, 4}, true))
	gt.Holds(t, s, out, 1234)
}
