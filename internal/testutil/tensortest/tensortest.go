// Package tensortest has tensors in random layouts with copies on the host, and a naive
// einsum, for this module's tests. It shares no arithmetic with what they test.
package tensortest

import (
	"iter"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

// Element is the types under test.
type Element interface {
	half.Float16 | half.BFloat16 | float32 | float64 | complex64 | complex128
}

// From rounds z to T.
func From[T Element](z complex128) (x T) {
	switch p := any(&x).(type) {
	case *half.Float16:
		*p = half.From[half.Float16](real(z))
	case *half.BFloat16:
		*p = half.From[half.BFloat16](real(z))
	case *float32:
		*p = float32(real(z))
	case *float64:
		*p = real(z)
	case *complex64:
		*p = complex64(z)
	case *complex128:
		*p = z
	}
	return x
}

// Widen returns x exactly.
func Widen[T Element](x T) complex128 {
	switch x := any(x).(type) {
	case interface{ Float32() float32 }:
		return complex(float64(x.Float32()), 0)
	case float32:
		return complex(float64(x), 0)
	case float64:
		return complex(x, 0)
	case complex64:
		return complex128(x)
	case complex128:
		return x
	}
	return 0
}

// Epsilon returns the distance from 1 to the next T.
func Epsilon[T Element]() float64 {
	eps := 1.0
	for real(Widen(From[T](complex(1+eps/2, 0)))) != 1 {
		eps /= 2
	}
	return eps
}

// Positions yields each position in a shape, in row-major order, in one slice.
func Positions(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		at := make([]int, len(shape))
		for more := !slices.Contains(shape, 0); more && yield(at); {
			more = false
			for axis := len(at) - 1; axis >= 0 && !more; axis-- {
				at[axis] = (at[axis] + 1) % shape[axis]
				more = at[axis] != 0
			}
		}
	}
}

// A Host is a tensor's memory as it was uploaded. All that is not in the tensor is NaN.
type Host struct {
	Shape, Strides []int
	Offset         int
	Memory         []complex128
}

// Place returns where an element is in the memory.
func (h *Host) Place(at []int) int {
	offset := h.Offset
	for axis, i := range at {
		offset += i * h.Strides[axis]
	}
	return offset
}

// At returns an element.
func (h *Host) At(at ...int) complex128 { return h.Memory[h.Place(at)] }

// Packed returns a row-major layout, which starts offset elements into its buffer.
func Packed(offset int, shape ...int) *Host {
	h := &Host{Shape: shape, Strides: make([]int, len(shape)), Offset: offset}
	for axis, n := len(shape)-1, 1; axis >= 0; axis-- {
		h.Strides[axis], n = n, n*max(shape[axis], 1)
	}
	return h
}

// Scattered returns a layout that may have any order, gaps, steps and offset.
func Scattered(rng *rand.Rand, shape ...int) *Host {
	h, n := Packed(rng.IntN(2)*rng.IntN(8), shape...), 1
	order, gaps := rng.Perm(len(shape)), rng.IntN(2) == 0
	if rng.IntN(3) == 0 {
		slices.Sort(order)
	}
	for _, axis := range slices.Backward(order) {
		if gaps && rng.IntN(4) == 0 {
			n *= 2
		}
		if h.Strides[axis], n = n, n*max(shape[axis], 1); gaps {
			n += rng.IntN(3)
		}
	}
	return h
}

// Repeating gives some of the axes a stride of 0.
func (h *Host) Repeating(rng *rand.Rand) *Host {
	for axis := range h.Strides {
		if rng.IntN(10) == 0 {
			h.Strides[axis] = 0
		}
	}
	return h
}

// A Fixture is a tensor on the device, and on the host.
type Fixture[T Element] struct {
	*Host
	Tensor *tensor.Tensor[T]

	s   *cuda.Stream
	buf *cuda.Buffer[T]
}

// Uniform returns a source of numbers whose parts are between -1 and 1.
func Uniform(rng *rand.Rand) func() complex128 {
	return func() complex128 { return complex(2*rng.Float64()-1, 2*rng.Float64()-1) }
}

// NaN is a source of what no result may depend on.
func NaN() complex128 { return cmplx.NaN() }

// New fills a layout from a source, and uploads it until the test ends.
func New[T Element](t testing.TB, s *cuda.Stream, layout *Host, source func() complex128) *Fixture[T] {
	t.Helper()
	h, last := *layout, make([]int, len(layout.Shape))
	for axis, extent := range h.Shape {
		last[axis] = max(extent-1, 0)
	}
	data := slices.Repeat([]T{From[T](NaN())}, h.Place(last)+4)
	for at := range Positions(h.Shape) {
		data[h.Place(at)] = From[T](source())
	}
	h.Memory = make([]complex128, len(data))
	for i, x := range data {
		h.Memory[i] = Widen(x)
	}
	buf := gputest.Own(cuda.Upload(s, data))(t)
	return &Fixture[T]{&h, tensor.Strided(gputest.Get(buf.Slice(h.Offset, len(data)))(t), h.Shape, h.Strides), s, buf}
}

// A Value is an exact result, and the magnitude that its rounding errors are relative to.
type Value struct {
	Exact     complex128
	Magnitude float64
}

// Exactly returns a value whose errors are relative to itself.
func Exactly(z complex128) Value { return Value{z, cmplx.Abs(z)} }

// Near reports whether got is within a relative tolerance, or too small for Float16 to tell.
func (v Value) Near(got complex128, tolerance float64) bool {
	return cmplx.Abs(got-v.Exact) <= tolerance*math.Max(v.Magnitude, 1e-3)
}

// Check fails the test unless the tensor's elements are within 4 roundings, or the given
// tolerance, of want, and the rest of its buffer is as it was.
func (f *Fixture[T]) Check(t testing.TB, want func(at []int) Value, tolerance ...float64) {
	t.Helper()
	got, limit := gputest.Get(cuda.Download(f.s, f.buf))(t), slices.Max(append(tolerance, 4*Epsilon[T]()))
	for at := range Positions(f.Shape) {
		if x, v := Widen(got[f.Place(at)]), want(at); !v.Near(x, limit) && !isSame(x, v.Exact) {
			t.Fatalf("element %v of %v is %v, want %v", at, f.Tensor, x, v.Exact)
		}
	}
	for at := range Positions(f.Shape) {
		got[f.Place(at)] = From[T](NaN())
	}
	if i := slices.IndexFunc(got, func(x T) bool { return !cmplx.IsNaN(Widen(x)) }); i >= 0 {
		t.Fatalf("element %d of the buffer is outside %v, and became %v", i, f.Tensor, got[i])
	}
}

func isSame(a, b complex128) bool { return a == b || cmplx.IsNaN(a) && cmplx.IsNaN(b) }

// Unchanged is a want for [Fixture.Check].
func (h *Host) Unchanged(at []int) Value { return Exactly(h.At(at...)) }

// Einsum returns the sum of products for each position of a result. inputs and result have
// a character for each axis, and an axis of extent 1 stretches.
func Einsum(inputs []string, result string, operands ...*Host) func(at []int) Value {
	names, extents := []rune(result), make([]int, len([]rune(result)))
	axes := make([][]int, len(inputs))
	for i, input := range inputs {
		for axis, name := range []rune(input) {
			if !slices.Contains(names, name) {
				names, extents = append(names, name), append(extents, 1)
			}
			index := slices.Index(names, name)
			if axes[i] = append(axes[i], index); operands[i].Shape[axis] != 1 {
				extents[index] = operands[i].Shape[axis]
			}
		}
	}
	return func(kept []int) (v Value) {
		at := make([]int, len(names))
		copy(at, kept)
		for summed := range Positions(extents[len(kept):]) {
			copy(at[len(kept):], summed)
			product := complex(1, 0)
			for i, h := range operands {
				offset := h.Offset
				for axis, index := range axes[i] {
					offset += min(at[index], h.Shape[axis]-1) * h.Strides[axis]
				}
				product *= h.Memory[offset]
			}
			v.Exact, v.Magnitude = v.Exact+product, v.Magnitude+math.Abs(real(product))+math.Abs(imag(product))
		}
		return v
	}
}

// Scaled returns alpha·f + beta·old, without the second term if beta is 0.
func Scaled(alpha complex128, f func([]int) Value, beta complex128, old *Host) func([]int) Value {
	return func(at []int) Value {
		v := f(at)
		if v = (Value{alpha * v.Exact, cmplx.Abs(alpha) * v.Magnitude}); beta != 0 {
			v = Value{v.Exact + beta*old.At(at...), v.Magnitude + cmplx.Abs(beta*old.At(at...))}
		}
		return v
	}
}

// EachType runs a subtest for each type. Its functions are one generic function's instances.
func EachType(t *testing.T, f16, bf16, f32, f64, c64, c128 func(*testing.T)) {
	for i, f := range []func(*testing.T){f16, bf16, f32, f64, c64, c128} {
		t.Run([]string{"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}[i], f)
	}
}
