package arrays

import (
	"bytes"
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func TestMain(m *testing.M) { gt.Main(m) }

// A rig is a stream, the buffers of one test, and its random numbers.
type rig struct {
	testing.TB
	*rand.Rand
	dev   *cuda.Device
	s     *cuda.Stream
	spans []*core.Span
}

func open(t testing.TB) *rig {
	dev, s := gt.Open(t)
	return &rig{TB: t, Rand: rand.New(rand.NewPCG(1, 2)), dev: dev, s: s}
}

// openLarge is open for sizes that only a GPU can take.
func openLarge(t testing.TB) *rig {
	r := open(t)
	cudatest.NeedGPU(t, "its arrays are large")
	if testenv.Race {
		t.Skip("starts no goroutine, and is slow under the race detector")
	}
	return r
}

// submit declares all the buffers, and calls f.
func (r *rig) submit(s *cuda.Stream, f func(op *core.Op) error) error {
	return (*core.Stream)(s).Submit("test", func(op *core.Op) error {
		for _, span := range r.spans {
			if _, err := op.Span(span, core.Write); err != nil {
				return err
			}
		}
		return f(op)
	})
}

func (r *rig) do(f func(op *core.Op) error) {
	r.Helper()
	gt.Do(r, r.submit(r.s, f))
}

// An array is a contiguous tensor.
type array[T any] struct {
	strided.Place
	buf *cuda.Buffer[T]
}

// blank returns an array with arbitrary elements.
func blank[T any](r *rig, shape ...int) array[T] {
	layout := strided.RowMajor(shape)
	buf := gt.Own(cuda.Alloc[T](r.s, layout.Len()))(r)
	r.spans = append(r.spans, (*core.Span)(unsafe.Pointer(buf)))
	return array[T]{strided.Place{Addr: buf.Raw(), Size: int(unsafe.Sizeof(*new(T))), Layout: &layout}, buf}
}

func filled[T any](r *rig, value T, shape ...int) array[T] {
	a := blank[T](r, shape...)
	gt.Do(r, cuda.Fill(r.s, a.buf, value))
	return a
}

// upload returns an array with one axis, unless a shape is given.
func upload[T any](r *rig, data []T, shape ...int) array[T] {
	if shape == nil {
		shape = []int{len(data)}
	}
	a := blank[T](r, shape...)
	gt.Do(r, cuda.Copy(r.s, a.buf, cuda.Host(data)))
	return a
}

func (a array[T]) slice(r *rig, from, to int) array[T] {
	return array[T]{buf: gt.Own(a.buf.Slice(from, to))(r)}
}

// holds fails unless the array has the bits of want.
func (a array[T]) holds(r *rig, what string, want []T) {
	r.Helper()
	got := gt.Get(cuda.Download(r.s, a.buf))(r)
	if len(got) != len(want) {
		r.Fatalf("%s: got %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !bytes.Equal(dtype.BytesOf(&got[i]), dtype.BytesOf(&want[i])) {
			r.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

func generate[T any](n int, f func(i int) T) []T {
	s := make([]T, n)
	for i := range s {
		s[i] = f(i)
	}
	return s
}

// An ordered is a type with NumPy's order, and its values that need care.
type ordered[T dtype.Element] struct {
	compare func(a, b T) int
	special []T
}

func integers[T interface {
	dtype.Element
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}]() ordered[T] {
	sign := T(1) << (8*unsafe.Sizeof(T(0)) - 1)
	return ordered[T]{cmp.Compare[T], []T{0, 1, ^T(0), sign, sign - 1}}
}

func floats[T dtype.Element](from func(float64) T, to func(T) float64) ordered[T] {
	special := []float64{0, math.Copysign(0, -1), 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(math.NaN(), -1)}
	return ordered[T]{
		func(a, b T) int { return cmp.Compare(-to(b), -to(a)) }, // Package cmp puts NaN first.
		generate(len(special), func(i int) T { return from(special[i]) }),
	}
}

var (
	float16s  = floats(half.From[half.Float16], func(x half.Float16) float64 { return float64(x.Float32()) })
	bfloat16s = floats(half.From[half.BFloat16], func(x half.BFloat16) float64 { return float64(x.Float32()) })
	float32s  = floats(func(x float64) float32 { return float32(x) }, func(x float32) float64 { return float64(x) })
	float64s  = floats(func(x float64) float64 { return x }, func(x float64) float64 { return x })
)

// sample returns arbitrary bits, with special values and duplicates among them.
func (o ordered[T]) sample(r *rig, n int) []T {
	s := make([]T, n)
	for i := range s {
		switch bits := r.Uint64(); r.IntN(16) {
		case 0:
			s[i] = o.special[r.IntN(len(o.special))]
		case 1, 2:
			s[i] = s[r.IntN(i+1)]
		default:
			copy(dtype.BytesOf(&s[i]), dtype.BytesOf(&bits))
		}
	}
	return s
}

// first returns the first k of each row in a stable sort, and their places.
func (o ordered[T]) first(x []T, length, k int, descending bool) (values []T, indices []int64) {
	for row := range slices.Chunk(x, max(length, 1)) {
		places := generate(length, func(i int) int64 { return int64(i) })
		slices.SortFunc(places, func(i, j int64) int {
			if descending {
				return cmp.Or(o.compare(row[j], row[i]), cmp.Compare(i, j))
			}
			return cmp.Or(o.compare(row[i], row[j]), cmp.Compare(i, j))
		})
		for _, i := range places[:k] {
			values, indices = append(values, row[i]), append(indices, i)
		}
	}
	return values, indices
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes the simulator some time")
	}
}
