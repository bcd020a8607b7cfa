package arrays

import (
	"fmt"
	"math"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

type number interface {
	dtype.Element
	gpu.Number
}

// checkScan needs elements whose sums or products are exact.
func checkScan[T number](r *rig, product bool, shape [3]int, element func(i int) T) {
	r.Helper()
	length, inner := shape[1], shape[2]
	x := generate(shape[0]*length*inner, element)
	in, out, scan := upload(r, x, shape[:]...), blank[T](r, shape[:]...), CumulativeSum
	if product {
		scan = CumulativeProduct
	}
	r.do(func(op *core.Op) error { return scan(op, dtype.Of[T](), out.Place, in.Place, 1) })
	in.holds(r, "the input", x)
	for i, got := range gt.Get(cuda.Download(r.s, out.buf))(r) {
		switch {
		case i/inner%length == 0:
		case product:
			x[i] *= x[i-inner]
		default:
			x[i] += x[i-inner]
		}
		if got != x[i] {
			r.Fatalf("%T of %v, product %v: element %d is %v, want %v", got, shape, product, i, got, x[i])
		}
	}
}

func TestScansOfEveryShape(t *testing.T) {
	r := open(t)
	for _, shape := range [][3]int{
		{0, 3, 1}, {2, 0, 2}, {1, 1, 1}, {5000, 1, 1}, {700, 7, 1}, {300, 17, 1}, {9, 1000, 1},
		{2, 4352, 1}, {2, 4353, 1}, {1, 3 * 4352, 1}, {2, 3000, 3}, {40, 18, 5}, {2, 150, 33},
		{1, 300, 70}, {3, 2, 300}, {1, 9, 600}, {20, 3, 130}, {1, 30, 200},
	} {
		checkScan(r, false, shape, func(int) int32 { return int32(r.Uint32()) })
		checkScan(r, true, shape, func(int) uint64 { return r.Uint64() | 1 })
	}
}

func TestScanOfCarriesThatNeedCarries(t *testing.T) {
	skipIfShort(t)
	r := open(t)
	checkScan(r, false, [3]int{2, 36*38 + 1, 64}, func(int) int64 { return r.Int64() })
}

func TestScansOfEveryType(t *testing.T) {
	r := open(t)
	for _, shape := range [][3]int{{1, 5000, 1}, {1, 3, 256}, {1, 100, 3}} {
		small := func() float64 { return float64(r.IntN(9) - 4) }
		unit := func() complex128 { return []complex128{1, -1, 1i, -1i}[r.IntN(4)] }
		checkScan(r, false, shape, func(int) float32 { return float32(small()) })
		checkScan(r, false, shape, func(int) float64 { return small() })
		checkScan(r, false, shape, func(int) complex64 { return complex64(unit()) })
		checkScan(r, false, shape, func(int) complex128 { return unit() })
		checkScan(r, true, shape, func(int) int32 { return r.Int32() | 1 })
		checkScan(r, true, shape, func(i int) float32 { return []float32{4, -0.25}[i%2] })
		checkScan(r, true, shape, func(i int) float64 { return []float64{0x1p300, 0x1p-300}[i%2] })
		checkScan(r, true, shape, func(int) complex64 { return complex64(unit()) })
		checkScan(r, true, shape, func(int) complex128 { return unit() })
	}
}

func TestScanKeepsSpecialValuesInTheirLines(t *testing.T) {
	r := open(t)
	zero, inf := float32(math.Copysign(0, -1)), float32(math.Inf(1))
	in, out := upload(r, []float32{1, inf, 1, zero, zero, 2}, 2, 3), blank[float32](r, 2, 3)
	r.do(func(op *core.Op) error { return CumulativeSum(op, dtype.F32, out.Place, in.Place, 1) })
	out.holds(r, "the sums", []float32{1, inf, inf, zero, zero, 2})
}

func TestScanIsAccurate(t *testing.T) {
	const n, tenth = 50_000, float32(0.1)
	r := open(t)
	in, out := filled(r, tenth, n), blank[float32](r, n)
	r.do(func(op *core.Op) error { return CumulativeSum(op, dtype.F32, out.Place, in.Place, 0) })
	for i, got := range gt.Get(cuda.Download(r.s, out.buf))(r) {
		if want := float64(i+1) * float64(tenth); math.Abs(float64(got)-want) > 1e-6*want {
			t.Fatalf("sum %d is %v, want %v", i, got, want)
		}
	}
}

func TestLargeScans(t *testing.T) {
	for _, shape := range [][3]int{{1, 1<<25 + 3, 1}, {4000, 4096, 1}, {1, 4099, 4099}, {1, 1 << 22, 3}, {1, 2, 1 << 22}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			r := openLarge(t)
			checkScan(r, false, shape, func(int) uint32 { return r.Uint32() })
			checkScan(r, true, shape, func(int) int64 { return r.Int64() | 1 })
		})
	}
}
