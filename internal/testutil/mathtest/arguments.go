package mathtest

import (
	"iter"
	"math"
	"math/rand/v2"
	"testing"
)

// landmarks are where a function has a special case, changes its method, or overflows.
var landmarks = []float32{
	0, math.SmallestNonzeroFloat32, 0x1p-126, 0x1p-60, 0x1p-50, 0x1p-25, 0.25, 0.5, 0.57, 0.7, math.Sqrt2 / 2, 0.998045,
	1, math.Sqrt2, 1.5, 2, 2.5, 3, 3.5, 4, 10, 10.1, 35.04, 41, 87.33655, 88.72284, 89.41599, 103.97208, 128, 149,
	math.Pi / 4, math.Pi / 2, math.Pi, 0x1p17, 0x1p23, 0x1p24, 0x1p32, 0x1p50, 0x1p81, 4.085e36, math.MaxFloat32,
	0x1.f37c8ap95, // It is very close to a multiple of π/2.
}

// specials returns the landmarks and their neighbours with both signs, and a NaN.
func specials() []float32 {
	values := []float32{float32(math.NaN())}
	for _, v := range landmarks {
		for _, near := range []float32{math.Nextafter32(v, 0), v, math.Nextafter32(v, float32(math.Inf(1)))} {
			values = append(values, near, -near)
		}
	}
	return values
}

// Arguments yields the special values, or their pairs, and then n that are the same on each run.
func (s Spec) Arguments(n int) iter.Seq2[float32, float32] {
	return func(yield func(x, y float32) bool) {
		xs, ys := specials(), []float32{0}
		if s.Binary {
			ys = xs
		}
		for _, x := range xs {
			for _, y := range ys {
				if !yield(x, y) {
					return
				}
			}
		}
		r := rand.New(rand.NewPCG(1, 2))
		for i := range n {
			x, y := draw(r), draw(r)
			if s.Binary && i%4 == 0 { // Here x**y is neither 0 nor infinite.
				y = float32((278*r.Float64() - 150) / math.Log2(math.Abs(float64(x))))
			}
			if !yield(x, y) {
				return
			}
		}
	}
}

// draw returns any number at all, a moderate one, one near a landmark, or a multiple of a half.
func draw(r *rand.Rand) float32 {
	sign := float32(1 - 2*r.IntN(2))
	switch r.IntN(8) {
	case 0, 1:
		return math.Float32frombits(r.Uint32())
	case 2, 3:
		landmark := math.Float32bits(landmarks[r.IntN(len(landmarks))])
		return sign * math.Float32frombits(landmark+uint32(r.Int32()*int32(sign)>>(7+r.IntN(24))))
	case 4:
		return sign * float32(r.IntN(100)) / 2
	}
	return sign * float32(math.Exp2(12*r.Float64()-5))
}

// Worst keeps the largest error of a function's results.
type Worst struct {
	Spec      Spec
	err       float64
	x, y, got float32
}

// Add takes one result into account.
func (w *Worst) Add(x, y, got float32) {
	if err := w.Spec.Error(x, y, got); err > w.err || math.IsNaN(err) {
		w.err, w.x, w.y, w.got = err, x, y, got
	}
}

// Check logs the largest error, and fails the test if that is above the bound.
func (w *Worst) Check(t *testing.T) {
	t.Helper()
	if w.err == 0 {
		return
	}
	t.Logf("error %.4g of %.4g: f(%v, %v) = %v, want %.10g", w.err, w.Spec.Bound, w.x, w.y, w.got, w.Spec.want(float64(w.x), float64(w.y)))
	if !(w.err <= w.Spec.Bound*(1+1e-6)) { // The reference has an error too.
		t.Fail()
	}
}
