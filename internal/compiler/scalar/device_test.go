package scalar_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/compiler"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/compiler/scalar/library/random"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/testutil/gputest"
)

func raw[T any](values ...T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*dtype.SizeOf[T]())
}

// check applies f on the device, and compares the bits of the results.
func check[R any](t *testing.T, f *scalar.Func, want []R, operands ...[]byte) {
	t.Helper()
	dev, s := cudatest.Open(t)
	k := scalar.KernelOf(f)
	ptx, _, err := compiler.Compile([]compiler.Kernel{k}, nil)
	if err != nil {
		t.Fatal(err)
	}
	mod := gputest.Get(dev.LoadModule(ptx))(t)
	defer mod.Close()
	scope := s.NewScope()
	defer scope.Close()
	s = scope.Stream()
	got := make([]R, len(want))
	out := gputest.Get(cuda.Upload(s, raw(got...)))(t)
	args := []any{out}
	for _, operand := range operands {
		args = append(args, gputest.Get(cuda.Upload(s, operand))(t))
	}
	if err := gputest.Get(mod.Kernel(k.Symbol))(t).Launch(s, cuda.Blocks(len(want), 1), args...); err != nil {
		t.Fatal(err)
	}
	if copy(raw(got...), gputest.Get(cuda.Download(s, out))(t)); !bytes.Equal(raw(got...), raw(want...)) {
		t.Errorf("%s%v as %v: got %v, want %v", f.Name, f.Params, f.Result, got, want)
	}
}

func converts[To, From dtype.Element](t *testing.T, from []From, want ...To) {
	t.Helper()
	check(t, scalar.Convert(dtype.Of[To](), dtype.Of[From]()), want, raw(from...))
}

func TestConversions(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	floats := []float64{nan, inf, -inf, -1.9, 200.9, 0x1p31, -0x1p63, 0x1p63}
	converts[int8](t, floats, 0, 127, -128, -1, 127, 127, -128, 127)
	converts[uint8](t, floats, 0, 255, 0, 0, 200, 255, 0, 255)
	converts[int32](t, floats, 0, math.MaxInt32, math.MinInt32, -1, 200, math.MaxInt32, math.MinInt32, math.MaxInt32)
	converts[int64](t, floats, 0, math.MaxInt64, math.MinInt64, -1, 200, 1<<31, math.MinInt64, math.MaxInt64)
	converts[uint64](t, floats, 0, math.MaxUint64, 0, 0, 200, 1<<31, 0, 1<<63)
	converts[uint32](t, []float32{float32(nan), 0x1p32, 0x1p32 - 256, -0.5}, 0, math.MaxUint32, 1<<32-256, 0)
	converts[uint64](t, []int8{-1, 5}, math.MaxUint64, 5)
	converts[int8](t, []uint64{1<<40 | 200}, -56)
	converts[float32](t, []uint32{math.MaxUint32}, 0x1p32)
	converts(t, []complex64{0, 1i, complex(float32(nan), 0)}, false, true, true)
	converts[complex128](t, []bool{true, false}, 1, 0)
	converts[int16](t, []complex128{-3.5 + 9i}, -3)
	// The nearest float32 to each is a tie, which a second rounding would take down.
	converts(t, []float64{1 + 0x1p-11 + 0x1p-40}, half.Float16{Bits: 0x3c01})
	converts(t, []float64{1 + 0x1p-8 + 0x1p-40}, half.BFloat16{Bits: 0x3f81})
	converts(t, []half.E5M2{half.From[half.E5M2](-1.5), half.From[half.E5M2](1024)}, half.From[half.E4M3](-1.5), half.From[half.E4M3](448))
}

func TestNarrowIntegersWrapAndNeverPanic(t *testing.T) {
	x, y := raw[int8](-128, -7, 7, 3, -1), raw[int8](-1, 2, 0, 9, -3)
	for name, want := range map[string][]int8{
		"floor_divide": {-128, -4, 0, 0, 0}, "remainder": {0, 1, 0, 3, -1}, "pow": {0, 49, 1, -29, -1},
		"bitwise_left_shift": {0, -28, 7, 0, 0}, "bitwise_right_shift": {-1, -2, 7, 0, -1},
	} {
		check(t, scalar.Lookup(name, dtype.I8, dtype.I8), want, x, y)
	}
}

func TestKeysOrderFloats(t *testing.T) {
	x := raw(float32(math.Inf(-1)), -1, float32(math.Copysign(0, -1)), 0, math.Float32frombits(0xffc00000))
	check(t, scalar.Lookup("max_key", dtype.F32), []int64{-0x7f800001, -0x3f800001, 0, 0, math.MaxInt32}, x)
	check(t, scalar.Lookup("argmin_key", dtype.F32, dtype.I64),
		[]int64{0x7f800000_ffffffff, 0x3f800000_fffffffe, 0xfffffffd, 0xfffffffc, 0x7fffffff_00000000}, x, raw[int64](0, 1, 2, 3, 1<<32-1))
}

func draws[T dtype.Element](t *testing.T, f *scalar.Func, onHost func(seed, counter uint64, index int64) T, bounds ...T) {
	t.Helper()
	const n, seed, counter = 64, 1<<40 + 1, 1<<50 + 2
	indices, want := make([]int64, n), make([]T, n)
	for i := range indices {
		indices[i] = 1<<35 - n/2 + int64(i)
		want[i] = onHost(seed, counter, indices[i])
	}
	operands := [][]byte{bytes.Repeat(raw[uint64](seed), n), bytes.Repeat(raw[uint64](counter), n), raw(indices...)}
	for _, bound := range bounds {
		operands = append(operands, raw(slices.Repeat([]T{bound}, n)...))
	}
	check(t, f, want, operands...)
}

func TestRandomNumbersAreTheHosts(t *testing.T) {
	draws(t, scalar.Uniform(dtype.F16), random.UniformHalf[half.Float16])
	draws(t, scalar.Uniform(dtype.F32), random.Uniform32)
	draws(t, scalar.Uniform(dtype.C128), random.UniformComplex128)
	draws(t, scalar.Normal(dtype.F32), random.Normal32)
	draws(t, scalar.Normal(dtype.F64), random.Normal64)
	draws(t, scalar.Normal(dtype.C64), random.NormalComplex64)
	draws(t, scalar.Integers(dtype.I8), func(seed, counter uint64, i int64) int8 {
		return int8(random.Integer32[int32](seed, counter, i, -100, 100))
	}, -100, 100)
	draws(t, scalar.Integers(dtype.U64), func(seed, counter uint64, i int64) uint64 {
		return random.Integer64[uint64](seed, counter, i, 1, 3<<62)
	}, 1, 3<<62)
}
