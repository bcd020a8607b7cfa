package cublas_test

import (
	"cmp"
	"math/cmplx"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
)

// product checks y = alpha·A·x + beta·y, with alpha on the host or on the device.
func product[T cublas.Number, M any](f *fixture, m M, a elements, rows, cols int,
	onHost func(*cuda.Stream, T, M, cublas.Vector[T], T, cublas.Vector[T]) error,
	onDevice func(*cuda.Stream, *cuda.Buffer[T], M, cublas.Vector[T], T, cublas.Vector[T]) error) {
	alpha, beta := factors[T](f)
	x, xs := vector[T](f, input(cols, 1))
	y, ys := vector[T](f, output(rows, 1, beta.value))
	f.anywhere(func(s *cuda.Stream) error { return onHost(s, alpha.host, m, x, beta.host, y) }, func(s *cuda.Stream) error { return onDevice(s, alpha.buf, m, x, beta.host, y) })
	ys.set(combine(alpha.value, times(a, xs.at, cols), beta.value, ys.at))
}

func withFill[T cublas.Number, A cublas.Scalar[T]](fill cublas.FillMode, f func(*cuda.Stream, cublas.FillMode, A, cublas.Matrix[T], cublas.Vector[T], T, cublas.Vector[T]) error,
) func(*cuda.Stream, A, cublas.Matrix[T], cublas.Vector[T], T, cublas.Vector[T]) error {
	return func(s *cuda.Stream, alpha A, a cublas.Matrix[T], x cublas.Vector[T], beta T, y cublas.Vector[T]) error {
		return f(s, fill, alpha, a, x, beta, y)
	}
}

// invertible returns a triangle that is well conditioned. A Unit one's diagonal is NaN.
func (f *fixture) invertible(n int) (form, cublas.Diag) {
	o, diag := input(n, n).part(f.fill()), choose(f, cublas.NonUnit, cublas.Unit)
	o.value = func(i, j int) complex128 {
		switch {
		case i != j:
			return f.small() / 16
		case diag == cublas.Unit:
			return cmplx.NaN()
		}
		return 2 + 1i
	}
	return o, diag
}

// triangle checks that multiply multiplies, and that solve solves.
func triangle[T cublas.Number](f *fixture, a elements, n int, multiply, solve func(*cuda.Stream, cublas.Vector[T]) error) {
	f.tolerance = 32 * epsilon[T]()
	x, xs := vector[T](f, input(n, 1))
	f.run(func(s *cuda.Stream) error { return multiply(s, x) })
	original := *xs
	original.want = append([]T(nil), xs.want...)
	xs.set(times(a, xs.at, n))
	y, ys := vector[T](f, form{n, 1, true, cublas.Full, xs.at})
	f.run(func(s *cuda.Stream) error { return solve(s, y) })
	ys.set(original.at)
}

// update checks A += alpha·x·yᵀ and its kin. With a nil y, it is x again.
func update[T cublas.Number](as *array[T], alpha complex128, conj bool, xs, ys *array[T]) {
	term := combine(alpha, times(xs.at, adjoint(cmp.Or(ys, xs).at, conj), 1), 0, nil)
	if ys != nil {
		term = combine(1, term, 1, adjoint(term, conj))
	}
	as.set(combine(1, term, 1, as.mirrored(conj)))
}

func level2[T cublas.Number](t *testing.T) {
	const n = 5
	every(t, "Gemv", func(f *fixture) {
		size := choose(f, [2]int{3, 5}, [2]int{70, 33}, [2]int{3, 0}, [2]int{0, 3}, [2]int{1, 1})
		a, as := matrix[T](f, input(size[0], size[1]))
		product[T](f, a, as.at, size[0], size[1], cublas.Gemv, cublas.Gemv)
	})
	every(t, "Gbmv", func(f *fixture) {
		size := choose(f, [2]int{7, 4}, [2]int{4, 7})
		a, as := band[T](f, input(size[0], size[1]), 1, 2)
		product[T](f, a, as.at, size[0], size[1], cublas.Gbmv, cublas.Gbmv)
	})
	every(t, "Symv", func(f *fixture) {
		fill := f.fill()
		a, as := matrix[T](f, input(n, n).part(fill))
		product[T](f, a, as.mirrored(false), n, n, withFill[T, T](fill, cublas.Symv), withFill[T, *cuda.Buffer[T]](fill, cublas.Symv))
	})
	every(t, "Hemv", func(f *fixture) {
		fill := f.fill()
		a, as := matrix[T](f, input(n, n).part(fill))
		product[T](f, a, as.mirrored(true), n, n, withFill[T, T](fill, cublas.Hemv), withFill[T, *cuda.Buffer[T]](fill, cublas.Hemv))
	})
	every(t, "Hbmv", func(f *fixture) {
		a, as := band[T](f, input(n, n).part(f.fill()), 2, 2)
		product[T](f, a, as.mirrored(true), n, n, cublas.Hbmv, cublas.Hbmv)
	})
	every(t, "Hpmv", func(f *fixture) {
		a, as := packed[T](f, input(n, n).part(f.fill()))
		product[T](f, a, as.mirrored(true), n, n, cublas.Hpmv, cublas.Hpmv)
	})
	every(t, "Trmv and Trsv", func(f *fixture) {
		o, diag := f.invertible(n)
		a, as := matrix[T](f, o)
		triangle(f, as.triangular(diag), n, func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Trmv(s, o.fill, diag, a, x) },
			func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Trsv(s, o.fill, diag, a, x) })
	})
	every(t, "Tbmv and Tbsv", func(f *fixture) {
		o, diag := f.invertible(n)
		a, as := band[T](f, o, 2, 2)
		triangle(f, as.triangular(diag), n, func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Tbmv(s, diag, a, x) },
			func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Tbsv(s, diag, a, x) })
	})
	every(t, "Tpmv and Tpsv", func(f *fixture) {
		o, diag := f.invertible(n)
		a, as := packed[T](f, o)
		triangle(f, as.triangular(diag), n, func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Tpmv(s, diag, a, x) },
			func(s *cuda.Stream, x cublas.Vector[T]) error { return cublas.Tpsv(s, diag, a, x) })
	})
	every(t, "Ger and Gerc", func(f *fixture) {
		alpha, _ := factors[T](f)
		x, xs := vector[T](f, input(3, 1))
		y, ys := vector[T](f, input(n, 1))
		a, as := matrix[T](f, output(3, n, 1))
		f.run(func(s *cuda.Stream) error {
			return cmp.Or(cublas.Ger(s, alpha.buf, x, y, a), cublas.Gerc(s, 2, x, y, a))
		})
		as.set(combine(alpha.value, times(xs.at, adjoint(ys.at, false), 1), 1, combine(2, times(xs.at, adjoint(ys.at, true), 1), 1, as.at)))
	})
	every(t, "rank 1 and 2", func(f *fixture) {
		o := output(n, n, 1).part(f.fill())
		alpha, _ := factors[T](f)
		onAxis := realPart(f, alpha)
		x, xs := vector[T](f, input(n, 1))
		y, ys := vector[T](f, input(n, 1))
		switch kind := choose(f, "symmetric", "Hermitian", "packed"); kind {
		case "packed":
			a, as := packed[T](f, o)
			f.run(func(s *cuda.Stream) error {
				return cmp.Or(cublas.Hpr(s, onAxis.buf, x, a), cublas.Hpr2(s, alpha.host, x, y, a))
			})
			update(as, onAxis.value, true, xs, nil)
			update(as, alpha.value, true, xs, ys)
		case "Hermitian":
			a, as := matrix[T](f, o)
			f.run(func(s *cuda.Stream) error {
				return cmp.Or(cublas.Her(s, o.fill, onAxis.host, x, a), cublas.Her2(s, o.fill, alpha.buf, x, y, a))
			})
			update(as, onAxis.value, true, xs, nil)
			update(as, alpha.value, true, xs, ys)
		default:
			a, as := matrix[T](f, o)
			f.run(func(s *cuda.Stream) error {
				return cmp.Or(cublas.Syr(s, o.fill, alpha.buf, x, a), cublas.Syr2(s, o.fill, alpha.host, x, y, a))
			})
			update(as, alpha.value, false, xs, nil)
			update(as, alpha.value, false, xs, ys)
		}
	})
}

func TestLevel2(t *testing.T) {
	eachType(t, level2[float32], level2[float64], level2[complex64], level2[complex128])
}

func TestRealBandsAndPackedMatrices(t *testing.T) {
	const n = 5
	every(t, "Sbmv", func(f *fixture) {
		a, as := band[float32](f, input(n, n).part(f.fill()), 2, 2)
		product[float32](f, a, as.mirrored(false), n, n, cublas.Sbmv, cublas.Sbmv)
	})
	every(t, "Spmv", func(f *fixture) {
		a, as := packed[float32](f, input(n, n).part(f.fill()))
		product[float32](f, a, as.mirrored(false), n, n, cublas.Spmv, cublas.Spmv)
	})
	every(t, "Spr and Spr2", func(f *fixture) {
		x, xs := vector[float32](f, input(n, 1))
		y, ys := vector[float32](f, input(n, 1))
		a, as := packed[float32](f, output(n, n, 1).part(f.fill()))
		f.run(func(s *cuda.Stream) error { return cmp.Or(cublas.Spr(s, 2, x, a), cublas.Spr2(s, 1.5, x, y, a)) })
		update(as, 2, false, xs, nil)
		update(as, 1.5, false, xs, ys)
	})
}
