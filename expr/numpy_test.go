package expr_test

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/dtype"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

// A vector is an array that testdata/make.py wrote.
type vector struct {
	Shape []int
	Kind  string // "i", "f" or "c"
	Data  []byte // words of 64 bits, two for a complex number
}

//go:embed testdata/numpy.json.gz
var packedVectors []byte

// vectors has NumPy's results by type and then by formula.
var vectors = sync.OnceValues(func() (all map[string]map[string]vector, err error) {
	text, err := gzip.NewReader(bytes.NewReader(packedVectors))
	if err == nil {
		err = json.NewDecoder(text).Decode(&all)
	}
	return all, err
})

// elements converts a vector as Go would: integers wrap around, and floats are rounded.
func elements[T expr.Comparable](v vector) []T {
	word := func(i int) uint64 { return binary.LittleEndian.Uint64(v.Data[8*i:]) }
	data := make([]T, size(v.Shape))
	for i := range data {
		var z complex128
		switch v.Kind {
		case "c":
			z = complex(math.Float64frombits(word(2*i)), math.Float64frombits(word(2*i+1)))
		case "f":
			z = complex(math.Float64frombits(word(i)), 0)
		default:
			z = complex(float64(int64(word(i))), 0)
		}
		switch p := any(&data[i]).(type) {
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
		default:
			copy(dtype.BytesOf(&data[i]), v.Data[8*i:])
		}
	}
	return data
}

// asFloat returns a float's value, its type's relative spacing, and its least one. For other types they are 0.
func asFloat(x any) (z complex128, epsilon, tiny float64) {
	switch x := x.(type) {
	case half.Float16:
		return complex(float64(x.Float32()), 0), 0x1p-10, 0x1p-24
	case half.BFloat16:
		return complex(float64(x.Float32()), 0), 0x1p-7, 0x1p-133
	case float32:
		return complex(float64(x), 0), 0x1p-23, 0x1p-149
	case float64:
		return complex(x, 0), 0x1p-52, 0x1p-1074
	case complex64:
		return complex128(x), 0x1p-23, 0x1p-149
	case complex128:
		return x, 0x1p-52, 0x1p-1074
	}
	return 0, 0, 0
}

// A strictness says how a float must match NumPy's. NaN always matches NaN.
type strictness int

const (
	same  strictness = iota // the same number, and the same sign of 0
	equal                   // the same number
	near                    // a few units in the last place apart, and the same sign of a real 0
)

func matches[T comparable](got, want T, how strictness) bool {
	g, epsilon, tiny := asFloat(got)
	w, _, _ := asFloat(want)
	if epsilon == 0 {
		return got == want
	}
	units, signed := 4.0, how != equal
	switch t := dtype.Lookup[T](); {
	case how != near:
		units = 0
	case t.IsComplex():
		units, signed = 16, false
	case t.Size == 2:
		units = 1
	}
	if how == near && cmplx.IsInf(w) && (math.IsNaN(real(w)) || math.IsNaN(imag(w))) {
		// The standard leaves open the sign of most infinities whose other part is NaN.
		g, w = complex(math.Abs(real(g)), math.Abs(imag(g))), complex(math.Abs(real(w)), math.Abs(imag(w)))
	}
	scale := 0.0
	for _, part := range []float64{real(w), imag(w)} {
		if math.Abs(part) <= math.MaxFloat64 {
			scale = max(scale, math.Abs(part))
		}
	}
	part := func(g, w float64) bool {
		if g == w {
			return !signed || math.Signbit(g) == math.Signbit(w)
		}
		return math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w) <= units*max(epsilon*scale, tiny)
	}
	return part(real(g), real(w)) && part(imag(g), imag(w))
}

// A fixture has the operands of the formulas for one type, and collects the cases to evaluate together.
type fixture[T expr.Comparable] struct {
	*testing.T
	s       *cuda.Stream
	vectors map[string]vector
	outputs []expr.Output
	checks  []func()

	u       expr.Expr[T]     // special values and ordinary ones
	x, y    expr.Expr[T]     // a column and a row of such values, which broadcast to every pair
	a, b, v expr.Expr[T]     // small numbers whose sums are exact, in the shapes (3, 4, 5), (4, 5) and (5)
	many    expr.Expr[T]     // 40 more of those
	d       expr.Expr[T]     // (3, 9), with ties, both zeros, infinities and NaN
	i       expr.Expr[int16] // (2, 3) indices for an axis of 4, some negative and one twice
}

// operand uploads one of NumPy's inputs. The matrix b is a transposed view, and a has gaps.
func (f *fixture[T]) operand(name string) expr.Expr[T] {
	v := f.vectors[name]
	var view *tensor.Tensor[T]
	switch name {
	case "a":
		view = gt.Own(tensor.Alloc[T](f.s, 3, 8, 6))(f).Step(1, 2).Slice(2, 1, 6)
	case "b":
		view = gt.Own(tensor.Alloc[T](f.s, 5, 4))(f).T()
	default:
		view = gt.Own(tensor.Alloc[T](f.s, v.Shape...))(f)
	}
	gt.Do(f, tensor.UploadTo(f.s, view, elements[T](v)))
	return view
}

// check adds the case that x is what a formula gives in NumPy.
func check[R, T expr.Comparable](f *fixture[T], how strictness, formula string, x expr.Expr[R]) {
	f.Helper()
	want, ok := f.vectors[formula]
	if !ok {
		f.Fatalf("%s has no vector: run testdata/make.py", formula)
	}
	if !slices.Equal(x.Shape(), want.Shape) || x.Err() != nil {
		f.Fatalf("%s: got the shape %v and the error %v, want the shape %v", formula, x.Shape(), x.Err(), want.Shape)
	}
	result, done := x.(*tensor.Tensor[R])
	if !done {
		f.outputs = append(f.outputs, expr.Into(&result, x))
	}
	f.checks = append(f.checks, func() {
		defer result.Close()
		var wrong []string
		got := gt.Get(tensor.Download(f.s, result))(f)
		for i, w := range elements[R](want) {
			if !matches(got[i], w, how) {
				wrong = append(wrong, fmt.Sprintf("element %d is %v, want %v", i, got[i], w))
			}
		}
		if wrong != nil {
			f.Errorf("%s: %s", formula, strings.Join(wrong[:min(len(wrong), 8)], "; "))
		}
	})
}

// compare runs groups of cases for one type. Each group is one evaluation.
func compare[T expr.Comparable](t *testing.T, groups ...func(*fixture[T])) {
	name := strings.ToLower(strings.TrimPrefix(dtype.Lookup[T]().String(), "half."))
	t.Run(name, func(t *testing.T) {
		if testing.Short() && name != "float32" {
			t.Skip("each type builds kernels of its own")
		}
		_, s := gt.Open(t)
		f := &fixture[T]{T: t, s: s, vectors: gt.Get(vectors())(t)[name], i: upload(t, s, []int16{3, 0, -1, 1, 1, -4}, 2, 3)}
		f.u, f.x, f.y, f.d = f.operand("u"), f.operand("x"), f.operand("y"), f.operand("d")
		f.a, f.b, f.v, f.many = f.operand("a"), f.operand("b"), f.operand("v"), f.operand("many")
		for _, group := range groups {
			f.outputs, f.checks = nil, nil
			group(f)
			gt.Do(t, expr.EvalAll(s, f.outputs...))
			for _, verify := range f.checks {
				verify()
			}
		}
	})
}

func compareIntegers[T expr.Integer](t *testing.T) {
	compare[T](t, comparableCases, numberCases, orderedCases, sortableCases, bitsCases, integerCases)
}

func compareFloats[T expr.Float](t *testing.T) {
	compare[T](t, comparableCases, numberCases, orderedCases, sortableCases, inexactCases, floatCases)
}

func compareComplex[T expr.Complex](t *testing.T) {
	compare[T](t, comparableCases, numberCases, inexactCases, complexCases)
}

func TestComputingAsNumPyDoes(t *testing.T) {
	compare[bool](t, comparableCases, sortableCases, bitsCases, boolCases)
	compareIntegers[int8](t)
	compareIntegers[int16](t)
	compareIntegers[int32](t)
	compareIntegers[int64](t)
	compareIntegers[uint8](t)
	compareIntegers[uint16](t)
	compareIntegers[uint32](t)
	compareIntegers[uint64](t)
	compareFloats[half.Float16](t)
	compareFloats[half.BFloat16](t)
	compareFloats[float32](t)
	compareFloats[float64](t)
	compareComplex[complex64](t)
	compareComplex[complex128](t)
}

// Moving elements depends only on their size, so one type stands for each size.
func TestMovingAsNumPyDoes(t *testing.T) {
	compare[bool](t, movingCases, indexingCases)
	compare[half.Float16](t, movingCases, indexingCases)
	compare[float32](t, movingCases, indexingCases)
	compare[uint64](t, movingCases, indexingCases)
	compare[complex128](t, movingCases, indexingCases)
}
