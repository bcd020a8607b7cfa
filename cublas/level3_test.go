package cublas_test

import (
	"cmp"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
)

func atSide(side cublas.Side, a, b elements, order int) elements {
	if side == cublas.Right {
		a, b = b, a
	}
	return times(a, b, order)
}

func level3[T cublas.Number](t *testing.T) {
	const m, n = 3, 7
	order := map[cublas.Side]int{cublas.Left: m, cublas.Right: n}
	every(t, "Gemm", func(f *fixture) {
		size := choose(f, [3]int{3, 7, 5}, [3]int{1, 1, 1}, [3]int{2, 3, 0}, [3]int{0, 2, 2}, [3]int{33, 17, 65})
		alpha, beta := factors[T](f)
		a, as := matrix[T](f, input(size[0], size[2]))
		b, bs := matrix[T](f, input(size[2], size[1]))
		c, cs := matrix[T](f, output(size[0], size[1], beta.value))
		f.run([]func(*cuda.Stream) error{
			func(s *cuda.Stream) error { return cublas.Gemm(s, alpha.host, a, b, beta.host, c) },
			func(s *cuda.Stream) error { return cublas.Gemm(s, alpha.buf, a, b, beta.host, c) },
			func(s *cuda.Stream) error { return cublas.Gemm(s, alpha.host, a, b, beta.buf, c) },
			func(s *cuda.Stream) error { return cublas.Gemm(s, alpha.buf, a, b, beta.buf, c) },
		}[f.rng.IntN(4)])
		cs.set(combine(alpha.value, times(as.at, bs.at, size[2]), beta.value, cs.at))
	})
	every(t, "Symm and Hemm", func(f *fixture) {
		side, fill, hermitian := f.side(), f.fill(), f.either()
		alpha, beta := factors[T](f)
		a, as := matrix[T](f, input(order[side], order[side]).part(fill))
		b, bs := matrix[T](f, input(m, n))
		c, cs := matrix[T](f, output(m, n, beta.value))
		f.run(map[bool]func(*cuda.Stream) error{
			false: func(s *cuda.Stream) error { return cublas.Symm(s, side, fill, alpha.host, a, b, beta.host, c) },
			true:  func(s *cuda.Stream) error { return cublas.Hemm(s, side, fill, alpha.buf, a, b, beta.host, c) },
		}[hermitian])
		cs.set(combine(alpha.value, atSide(side, as.mirrored(hermitian), bs.at, order[side]), beta.value, cs.at))
	})
	every(t, "Syrk and Herk", func(f *fixture) {
		fill, hermitian, k := f.fill(), f.either(), choose(f, 5, 0)
		alpha, beta := factors[T](f)
		if hermitian {
			alpha, beta = realPart(f, alpha), realPart(f, beta)
		}
		a, as := matrix[T](f, input(m, k))
		c, cs := matrix[T](f, output(m, m, beta.value).part(fill))
		f.run(map[bool]func(*cuda.Stream) error{
			false: func(s *cuda.Stream) error { return cublas.Syrk(s, fill, alpha.host, a, beta.host, c) },
			true:  func(s *cuda.Stream) error { return cublas.Herk(s, fill, alpha.buf, a, beta.host, c) },
		}[hermitian])
		cs.set(combine(alpha.value, times(as.at, adjoint(as.at, hermitian), k), beta.value, cs.mirrored(hermitian)))
	})
	every(t, "Syr2k, Her2k, Syrkx and Herkx", func(f *fixture) {
		fill, hermitian, twice := f.fill(), f.either(), f.either()
		alpha, beta := factors[T](f)
		if hermitian {
			beta = realPart(f, beta)
		}
		a, as := matrix[T](f, input(m, n))
		second := input(m, n)
		if !twice { // B is A times a diagonal, such that the product has its symmetry.
			second.value = func(i, j int) complex128 { return as.at(i, j) * complex(float64(j-2), 0) * alpha.value }
		}
		b, bs := matrix[T](f, second)
		c, cs := matrix[T](f, output(m, m, beta.value).part(fill))
		routine := map[[2]bool]func(*cuda.Stream, cublas.FillMode, T, cublas.Matrix[T], cublas.Matrix[T], T, cublas.Matrix[T]) error{
			{false, true}: cublas.Syr2k[T, T, T], {true, true}: cublas.Her2k[T, T, T], {false, false}: cublas.Syrkx[T, T, T], {true, false}: cublas.Herkx[T, T, T],
		}[[2]bool{hermitian, twice}]
		f.run(func(s *cuda.Stream) error { return routine(s, fill, alpha.host, a, b, beta.host, c) })
		term := combine(alpha.value, times(as.at, adjoint(bs.at, hermitian), n), 0, nil)
		if twice {
			term = combine(1, term, 1, adjoint(term, hermitian))
		}
		cs.set(combine(1, term, beta.value, cs.mirrored(hermitian)))
	})
	every(t, "Trmm and Trsm", func(f *fixture) {
		f.tolerance = 64 * epsilon[T]()
		side := f.side()
		o, diag := f.invertible(order[side])
		alpha, _ := factors[T](f)
		a, as := matrix[T](f, o)
		b, bs := matrix[T](f, output(m, n, 1))
		x, xs := matrix[T](f, form{m, n, true, cublas.Full, atSide(side, as.triangular(diag), bs.at, order[side])})
		f.run(func(s *cuda.Stream) error {
			return cmp.Or(cublas.Trmm(s, side, o.fill, diag, alpha.buf, a, b), cublas.Trsm(s, side, o.fill, diag, alpha.host, a, x))
		})
		xs.set(combine(alpha.value, bs.at, 0, nil))
		bs.set(combine(alpha.value, atSide(side, as.triangular(diag), bs.at, order[side]), 0, nil))
	})
	every(t, "Geam", func(f *fixture) {
		alpha, beta := factors[T](f)
		a, as := matrix[T](f, input(m, n))
		c, cs := matrix[T](f, output(m, n, beta.value))
		b, bs := c, cs
		if f.either() {
			b, bs = matrix[T](f, input(m, n))
		}
		f.anywhere(func(s *cuda.Stream) error { return cublas.Geam(s, alpha.host, a, beta.host, b, c) }, func(s *cuda.Stream) error { return cublas.Geam(s, alpha.buf, a, beta.buf, b, c) })
		cs.set(combine(alpha.value, as.at, beta.value, bs.at))
	})
	every(t, "Dgmm", func(f *fixture) {
		side := f.side()
		x, xs := vector[T](f, input(order[side], 1))
		c, cs := matrix[T](f, output(m, n, 1))
		a, as := c, cs
		if f.either() {
			a, as = matrix[T](f, input(m, n))
		}
		f.run(func(s *cuda.Stream) error { return cublas.Dgmm(s, side, x, a, c) })
		cs.set(func(i, j int) complex128 { return as.at(i, j) * xs.at([2]int{i, j}[side], 0) })
	})
	every(t, "Lacpy", func(f *fixture) {
		o := input(m, n).part(choose(f, cublas.Lower, cublas.Upper, cublas.Full))
		a, as := matrix[T](f, o)
		b, bs := matrix[T](f, output(m, n, 1))
		f.run(func(s *cuda.Stream) error { return cublas.Lacpy(s, o.fill, a, b) })
		bs.set(func(i, j int) complex128 { return []*array[T]{bs, as}[count(o.has(i, j))].at(i, j) })
	})
}

func TestLevel3(t *testing.T) {
	eachType(t, level3[float32], level3[float64], level3[complex64], level3[complex128])
}
