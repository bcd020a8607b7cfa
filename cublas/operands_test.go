package cublas_test

import (
	"math/cmplx"
	"slices"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// An array is memory whose every element is checked after the test. Those that are
// not part of its matrix are NaN, as are a few before the first.
type array[T cublas.Element] struct {
	buf        *cuda.Buffer[T]
	want       []T
	rows, cols int
	index      func(i, j int) int // -1 for an element that is not stored
	conj       bool
}

// newArray uploads a matrix, whose elements are random unless value gives them.
func newArray[T cublas.Element](f *fixture, size, rows, cols int, conj bool, index func(i, j int) int, value func(i, j int) complex128) *array[T] {
	offset := f.rng.IntN(8) * f.rng.IntN(2)
	all := slices.Repeat([]T{number[T](cmplx.NaN())}, offset+size+2)
	a := &array[T]{want: all[offset:], rows: rows, cols: cols, index: index, conj: conj}
	if value == nil {
		value = func(int, int) complex128 { return f.small() }
	}
	a.set(value)
	whole := gt.Get(cuda.Upload(f.s, all))(f.t)
	a.buf = gt.Get(whole.Slice(offset, offset+size))(f.t)
	f.owned, f.checks = append(f.owned, whole), append(f.checks, func() {
		got, err := cuda.Download(f.s, whole)
		f.must(err)
		for i := range got {
			if !f.near(widen(got[i]), widen(all[i])) {
				f.t.Fatalf("choices %v: a %d×%d operand has %v at %d, want %v", f.choices, rows, cols, got[i], i-offset, all[i])
			}
		}
	})
	return a
}

func (a *array[T]) at(i, j int) complex128 {
	if k := a.index(i, j); k >= 0 {
		return conjIf(a.conj, widen(a.want[k]))
	}
	return 0
}

// set sets what the stored elements should be. value may read the old ones.
func (a *array[T]) set(value func(i, j int) complex128) {
	next := slices.Clone(a.want)
	for i := range a.rows {
		for j := range a.cols {
			if k := a.index(i, j); k >= 0 {
				next[k] = number[T](conjIf(a.conj, value(i, j)))
			}
		}
	}
	copy(a.want, next)
}

// accept takes what the device has as right, for a test that checks it in another way.
func (a *array[T]) accept(f *fixture) {
	got, err := cuda.Download(f.s, a.buf)
	f.must(err)
	a.set(func(i, j int) complex128 { return widen(got[a.index(i, j)]) })
}

// mirrored reads a triangle as a symmetric or Hermitian matrix.
func (a *array[T]) mirrored(hermitian bool) func(i, j int) complex128 {
	return func(i, j int) complex128 {
		switch {
		case i == j && hermitian:
			return complex(real(a.at(i, i)), 0)
		case a.index(i, j) < 0:
			return conjIf(hermitian, a.at(j, i))
		}
		return a.at(i, j)
	}
}

func (a *array[T]) triangular(diag cublas.Diag) func(i, j int) complex128 {
	return func(i, j int) complex128 {
		if i == j && diag == cublas.Unit {
			return 1
		}
		return a.at(i, j)
	}
}

// A form is what a test asks of an operand.
type form struct {
	rows, cols int
	result     bool
	fill       cublas.FillMode
	value      elements
}

func input(rows, cols int) form { return form{rows: rows, cols: cols, fill: cublas.Full} }

// output is NaN if it is not to be read.
func output(rows, cols int, beta complex128) form {
	o := form{rows, cols, true, cublas.Full, nil}
	if beta == 0 {
		o.value = allNaN
	}
	return o
}

func (o form) part(fill cublas.FillMode) form {
	o.fill = fill
	return o
}

func (o form) has(i, j int) bool {
	return o.fill == cublas.Full || i == j || (i > j) == (o.fill == cublas.Lower)
}

// layout chooses the order and the conjugation, and returns how to make a view that has them.
func layout[T cublas.Element, V interface {
	T() V
	H() V
}](f *fixture, o form) (colMajor, conj bool, finish func(V) V) {
	colMajor, conj = f.either(), !o.result && isComplex[T]() && f.either()
	return colMajor, conj, func(v V) V {
		if conj {
			return v.H().T()
		}
		return v
	}
}

func place(colMajor bool, i, j int) (line, within int) {
	if colMajor {
		return j, i
	}
	return i, j
}

func options(colMajor bool, stride int) []cublas.ViewOption {
	return []cublas.ViewOption{cublas.WithStride(stride), cublas.ColMajor()}[:1+count(colMajor)]
}

func count(yes bool) int {
	if yes {
		return 1
	}
	return 0
}

func matrixIn[T cublas.Element](f *fixture, o form, colMajor, conj bool, stride int) (cublas.Matrix[T], *array[T]) {
	lines, _ := place(colMajor, o.rows, o.cols)
	a := newArray[T](f, lines*stride, o.rows, o.cols, conj, func(i, j int) int {
		line, within := place(colMajor, i, j)
		return (line*stride+within+1)*count(o.has(i, j)) - 1
	}, o.value)
	return cublas.NewMatrix(a.buf, o.rows, o.cols, options(colMajor, stride)...), a
}

func (f *fixture) stride(colMajor bool, o form) int {
	_, width := place(colMajor, o.rows, o.cols)
	return max(width, 1) + 3*f.rng.IntN(2)
}

func matrix[T cublas.Element](f *fixture, o form) (cublas.Matrix[T], *array[T]) {
	colMajor, conj, finish := layout[T, cublas.Matrix[T]](f, o)
	m, a := matrixIn[T](f, o, colMajor, conj, f.stride(colMajor, o))
	return finish(m), a
}

// batch returns n matrices, as a list or strided.
func batch[T cublas.Element](f *fixture, n int, listed bool, o form) (cublas.Batch[T], []*array[T]) {
	colMajor, conj, finish := layout[T, cublas.Batch[T]](f, o)
	stride := f.stride(colMajor, o)
	list, arrays := make([]cublas.Matrix[T], n), make([]*array[T], n)
	if listed {
		for k := range list {
			list[k], arrays[k] = matrixIn[T](f, o, colMajor, conj, stride)
		}
		return finish(cublas.BatchOf(list...)), arrays
	}
	lines, _ := place(colMajor, o.rows, o.cols)
	step := lines*stride + f.rng.IntN(2)
	index := func(k, i, j int) int {
		line, within := place(colMajor, i, j)
		return (k*step+line*stride+within+1)*count(o.has(i, j)) - 1
	}
	value := o.value
	if value != nil {
		value = func(i, j int) complex128 { return o.value(i%o.rows, j) }
	}
	all := newArray[T](f, n*step, n*o.rows, o.cols, conj, func(i, j int) int { return index(i/o.rows, i%o.rows, j) }, value)
	for k := range arrays {
		arrays[k] = &array[T]{all.buf, all.want, o.rows, o.cols, func(i, j int) int { return index(k, i, j) }, conj}
	}
	return finish(cublas.NewMatrix(all.buf, o.rows, o.cols, options(colMajor, stride)...).Repeat(n, step)), arrays
}

func band[T cublas.Number](f *fixture, o form, kl, ku int) (cublas.Band[T], *array[T]) {
	colMajor, conj, finish := layout[T, cublas.Band[T]](f, o)
	kl, ku = kl*count(o.fill != cublas.Upper), ku*count(o.fill != cublas.Lower)
	stride := kl + ku + 1 + f.rng.IntN(3)
	lines, _ := place(colMajor, o.rows, o.cols)
	a := newArray[T](f, lines*stride, o.rows, o.cols, conj, func(i, j int) int {
		line, within := place(colMajor, i, j)
		before, _ := place(colMajor, kl, ku)
		return (line*stride+before+within-line+1)*count(i-j <= kl && j-i <= ku) - 1
	}, o.value)
	return finish(cublas.NewBand(a.buf, o.rows, o.cols, kl, ku, options(colMajor, stride)...)), a
}

func packed[T cublas.Number](f *fixture, o form) (cublas.Packed[T], *array[T]) {
	colMajor, conj, finish := layout[T, cublas.Packed[T]](f, o)
	n, places := o.rows, map[[2]int]int{}
	for k := range n * n {
		if i, j := place(colMajor, k/n, k%n); o.has(i, j) {
			places[[2]int{i, j}] = len(places) + 1
		}
	}
	a := newArray[T](f, len(places), n, n, conj, func(i, j int) int { return places[[2]int{i, j}] - 1 }, o.value)
	return finish(cublas.NewPacked(a.buf, o.fill, n, options(colMajor, 0)[1:]...)), a
}

// vector returns the one column of o.
func vector[T cublas.Element](f *fixture, o form) (cublas.Vector[T], *array[T]) {
	inc := choose(f, 1, 3, -2)
	step := max(inc, -inc)
	a := newArray[T](f, o.rows*step, o.rows, 1, false, func(i, _ int) int { return (i - count(inc < 0)*(o.rows-1)) * inc }, o.value)
	return cublas.NewVector(a.buf).Step(inc), a
}

// plain returns a buffer of n elements.
func plain[T cublas.Element](f *fixture, n int, value elements) *array[T] {
	return newArray[T](f, n, n, 1, false, func(i, _ int) int { return i }, value)
}

// A factor is a scalar, for the host or for the device.
type factor[T cublas.Element] struct {
	value complex128
	host  T
	buf   *cuda.Buffer[T]
}

func factorOf[T cublas.Element](f *fixture, v complex128) factor[T] {
	onDevice := v
	if v == 0 {
		onDevice = 0 // Only the host's may be -0.
	}
	return factor[T]{widen(number[T](v)), number[T](v), plain[T](f, 1, constant(onDevice)).buf}
}

// factors returns alpha and beta. Now and then beta is 0, with a sign.
func factors[T cublas.Element](f *fixture) (alpha, beta factor[T]) {
	return factorOf[T](f, 1.5+2i), factorOf[T](f, (-0.5+1i)*complex(float64(min(f.rng.IntN(4), 1)), 0))
}

func realPart[T cublas.Element](f *fixture, x factor[T]) factor[T] {
	return factorOf[T](f, complex(real(x.value), 0))
}
