package cublas_test

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// returns checks a result on the host.
func returns[T cublas.Element](f *fixture, got T, err error, want complex128) {
	if f.t.Helper(); err != nil || !f.near(widen(got), want) {
		f.t.Fatalf("choices %v: got %v, %v; want %v", f.choices, got, err, want)
	}
}

func level1[T cublas.Number, R cublas.Real](t *testing.T) {
	pair := func(name string, test func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T])) {
		every(t, name, func(f *fixture) {
			n := choose(f, 0, 1, 37)
			x, xs := vector[T](f, input(n, 1))
			y, ys := vector[T](f, input(n, 1))
			test(f, x, y, xs, ys)
		})
	}
	pair("Axpy", func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T]) {
		alpha, _ := factors[T](f)
		f.anywhere(func(s *cuda.Stream) error { return cublas.Axpy(s, alpha.host, x, y) }, func(s *cuda.Stream) error { return cublas.Axpy(s, alpha.buf, x, y) })
		ys.set(combine(alpha.value, xs.at, 1, ys.at))
	})
	pair("Scal", func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T]) {
		alpha, _ := factors[T](f)
		f.anywhere(func(s *cuda.Stream) error { return cublas.Scal(s, alpha.host, x) }, func(s *cuda.Stream) error { return cublas.Scal(s, alpha.buf, x) })
		f.must(cublas.Scal(f.s, -0.5, y))
		xs.set(combine(alpha.value, xs.at, 0, nil))
		ys.set(combine(-0.5, ys.at, 0, nil))
	})
	pair("Copy", func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T]) {
		f.run(func(s *cuda.Stream) error { return cublas.Copy(s, x, y) })
		ys.set(xs.at)
	})
	pair("Rot", func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T]) {
		cos, sin := factorOf[T](f, 0.5), factorOf[T](f, 1.5-2i)
		f.anywhere(func(s *cuda.Stream) error {
			return cmp.Or(cublas.Swap(s, x, y), cublas.Rot(s, x, y, cos.host, sin.host))
		},
			func(s *cuda.Stream) error {
				return cmp.Or(cublas.Swap(s, x, y), cublas.Rot(s, x, y, cos.buf, sin.host))
			})
		old := *xs
		old.want = append([]T(nil), xs.want...)
		xs.set(combine(cos.value, ys.at, sin.value, old.at))
		ys.set(combine(cos.value, old.at, -cmplx.Conj(sin.value), ys.at))
	})
	pair("Dot", func(f *fixture, x, y cublas.Vector[T], xs, ys *array[T]) {
		u, c := plain[T](f, 1, allNaN), plain[T](f, 1, allNaN)
		f.run(func(s *cuda.Stream) error { return cmp.Or(cublas.DotTo(s, u.buf, x, y), cublas.DotcTo(s, c.buf, x, y)) })
		u.set(times(adjoint(xs.at, false), ys.at, xs.rows))
		c.set(times(adjoint(xs.at, true), ys.at, xs.rows))
		got, err := cublas.Dot(f.s, x, y)
		returns(f, got, err, u.at(0, 0))
		got, err = cublas.Dotc(f.s, x, y)
		returns(f, got, err, c.at(0, 0))
	})
	pair("norms", func(f *fixture, x, _ cublas.Vector[T], xs, _ *array[T]) {
		f.tolerance = 8 * epsilon[T]()
		var sizes []float64
		var sum float64
		for i := range xs.rows {
			sizes = append(sizes, math.Abs(real(xs.at(i, 0)))+math.Abs(imag(xs.at(i, 0))))
			sum += sizes[i]
		}
		norm, asum := plain[R](f, 1, allNaN), plain[R](f, 1, allNaN)
		f.run(func(s *cuda.Stream) error {
			return cmp.Or(cublas.Nrm2To(s, norm.buf, x), cublas.AsumTo(s, asum.buf, x))
		})
		norm.set(constant(cmplx.Sqrt(times(adjoint(xs.at, true), xs.at, xs.rows)(0, 0))))
		asum.set(constant(complex(sum, 0)))
		got, err := cublas.Nrm2(f.s, x)
		returns(f, got, err, norm.at(0, 0))
		got, err = cublas.Asum(f.s, x)
		returns(f, got, err, asum.at(0, 0))

		largest, smallest := -1, -1
		if len(sizes) > 0 {
			largest, smallest = slices.Index(sizes, slices.Max(sizes)), slices.Index(sizes, slices.Min(sizes))
		}
		index := gt.Get(cuda.Alloc[int64](f.s, 1))(f.t)
		defer index.Close()
		f.run(func(s *cuda.Stream) error { return cublas.IamaxTo(s, index, x) })
		gt.Holds(f.t, f.s, index, int64(largest))
		if got := [2]int{gt.Get(cublas.Iamax(f.s, x))(f.t), gt.Get(cublas.Iamin(f.s, x))(f.t)}; got != [2]int{largest, smallest} {
			f.t.Fatalf("choices %v: got %v for %v", f.choices, got, sizes)
		}
	})
	every(t, "Rotg", func(f *fixture) {
		f.tolerance = 16 * epsilon[T]()
		a, b := number[T](choose(f, 0, 3-1i, -1+2i)), number[T](choose(f, 0, 2+2i))
		cos, sin, r, err := cublas.Rotg(f.s, a, b)
		c, s := widen(cos), widen(sin)
		returns(f, r, err, c*widen(a)+s*widen(b))
		returns(f, c*widen(b)-cmplx.Conj(s)*widen(a), nil, 0)
		returns(f, c*c+s*cmplx.Conj(s), nil, 1)
	})
}

func TestLevel1(t *testing.T) {
	eachType(t, level1[float32, float32], level1[float64, float64], level1[complex64, float32], level1[complex128, float64])
}

func modifiedRotations[T cublas.Real](t *testing.T) {
	every(t, "Rotm", func(f *fixture) {
		x, xs := vector[T](f, input(9, 1))
		y, ys := vector[T](f, input(9, 1))
		flag := choose[T](f, -2, -1, 0, 1)
		param := [5]T{flag, 2, 3, 4, 5}
		onDevice := plain[T](f, 5, func(i, _ int) complex128 { return widen(param[i]) })
		f.anywhere(func(s *cuda.Stream) error { return cublas.Rotm(s, x, y, param) }, func(s *cuda.Stream) error { return cublas.Rotm(s, x, y, onDevice.buf) })
		h := map[T][4]complex128{-2: {1, 0, 0, 1}, -1: {2, 3, 4, 5}, 0: {1, 3, 4, 1}, 1: {2, -1, 1, 5}}[flag]
		old := *xs
		old.want = append([]T(nil), xs.want...)
		xs.set(combine(h[0], old.at, h[2], ys.at))
		ys.set(combine(h[1], old.at, h[3], ys.at))
	})
	every(t, "Rotmg", func(f *fixture) {
		f.tolerance = 16 * epsilon[T]()
		x1, y1 := choose[T](f, 1, 5), T(2)
		param, d1, _, r, err := cublas.Rotmg(f.s, 2, 3, x1, y1)
		returns(f, d1*r*r, err, widen(2*x1*x1+3*y1*y1))
		x, y := plain[T](f, 1, constant(widen(x1))), plain[T](f, 1, constant(widen(y1)))
		f.must(cublas.Rotm(f.s, cublas.NewVector(x.buf), cublas.NewVector(y.buf), param))
		x.set(constant(widen(r)))
		y.set(constant(0))
	})
}

func TestModifiedRotations(t *testing.T) {
	t.Run("float32", modifiedRotations[float32])
	t.Run("float64", modifiedRotations[float64])
}

func TestDsdotSumsInFloat64(t *testing.T) {
	every(t, "Dsdot", func(f *fixture) {
		o := input(5, 1)
		o.value = func(i, _ int) complex128 { return complex(float64(4097+i*i), 0) }
		x, xs := vector[float32](f, o)
		y, ys := vector[float32](f, o)
		got, err := cublas.Dsdot(f.s, x, y)
		returns(f, got, err, times(adjoint(xs.at, false), ys.at, 5)(0, 0))
	})
}

func TestIamaxPassesOverNaN(t *testing.T) {
	_, s := gt.Open(t)
	x := cublas.NewVector(gt.Own(cuda.Upload(s, []float64{math.NaN(), 2, 3, math.NaN(), 1}))(t))
	if i := gt.Get(cublas.Iamax(s, x))(t); i != 2 {
		t.Errorf("the largest is at %d", i)
	}
}
