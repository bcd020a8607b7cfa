package double

import (
	"flag"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

var samples = flag.Int("samples", 1000, "how many arguments to try in each function")

// A source draws arguments.
type source struct{ *rand.Rand }

func (r source) between(low, high float64) float64 { return low + (high-low)*r.Float64() }

func (r source) positive() float64 { return math.Float64frombits(1 + r.Uint64N(0x7ff<<52-1)) }

func (r source) oneOf(values ...float64) float64 { return values[r.IntN(len(values))] }

func (r source) exponent() (x, _ float64) {
	return r.oneOf(r.between(-2, 2), r.between(-750, 709.78), r.between(-750, -700), r.between(700, 709.78)), 0
}

func (r source) base() (x, _ float64) {
	return r.oneOf(r.between(0.25, 4), r.between(1.39, 1.44), r.between(0.9999, 1.0001), r.positive(), r.between(0, 0x1p-1022)), 0
}

func (r source) power() (x, y float64) {
	x, _ = r.base()
	log, _ := exactLog(x).Float64()
	return x, r.oneOf(r.between(-5, 5), r.between(-750, 709)) / log
}

func (r source) angle() (x, _ float64) {
	const nearestToAQuarter = 6381956970095103 * 0x1p797 // of all values of float64
	nearQuarter := math.Round(math.Exp2(r.between(0, 40))) * (math.Pi / 2)
	return r.oneOf(1, -1) * r.oneOf(r.between(0, 7), r.between(0, 7), r.between(0, 0x1p31), r.positive(), nearQuarter, nearestToAQuarter), 0
}

// sigmoid is for a function that levels off at ±1.
func (r source) sigmoid() (x, _ float64) {
	return r.oneOf(r.between(-21, 21), r.between(-6, 6), r.between(0, 1.3), math.Exp2(r.between(-100, 0))), 0
}

func sine(x, _ float64) *big.Float   { return exactSin(x, 0) }
func cosine(x, _ float64) *big.Float { return exactSin(x, 1) }

var functions = []struct {
	name  string
	f     Function
	draw  func(source) (x, y float64)
	exact func(x, y float64) *big.Float
}{
	{"Exp", Exp, source.exponent, func(x, _ float64) *big.Float { return exactExp(exact(x)) }},
	{"Log", Log, source.base, func(x, _ float64) *big.Float { return exactLog(x) }},
	{"Pow", Pow, source.power, func(x, y float64) *big.Float { return exactExp(mul(exact(y), exactLog(x))) }},
	{"Sin", Sin, source.angle, sine},
	{"Cos", Cos, source.angle, cosine},
	{"Sincos.sin", SinOfSincos, source.angle, sine},
	{"Sincos.cos", CosOfSincos, source.angle, cosine},
	{"Tanh", Tanh, source.sigmoid, func(x, _ float64) *big.Float { return exactTanh(x) }},
	{"Erf", Erf, source.sigmoid, func(x, _ float64) *big.Float { return exactErf(x) }},
}

// onDevice returns a function that computes on the test's device.
func onDevice(t *testing.T) func(*testing.T, Function, [][2]float64) []float64 {
	dev, s := cudatest.Open(t)
	k, err := LoadKernels(dev)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = k.Close() })
	return func(t *testing.T, f Function, args [][2]float64) []float64 {
		scope := s.NewScope()
		defer scope.Close()
		s := scope.Stream()
		in, _ := cuda.Upload(s, args)
		out, _ := cuda.Alloc[float64](s, len(args))
		_ = k.Apply(s, cuda.Linear(len(args)), f, out, in)
		results, err := cuda.Download(s, out) // It has the scope's first error.
		if err != nil {
			t.Fatal(err)
		}
		return results
	}
}

func TestErrorsAreBelowOneUlp(t *testing.T) {
	compute := onDevice(t)
	for _, each := range functions {
		t.Run(each.name, func(t *testing.T) {
			r, args := source{rand.New(rand.NewPCG(1, 2))}, make([][2]float64, testenv.Size(*samples, 100))
			for i := range args {
				args[i][0], args[i][1] = each.draw(r)
			}
			var worst float64
			for i, got := range compute(t, each.f, args) {
				want, ulps := each.exact(args[i][0], args[i][1]), math.Inf(1)
				if !math.IsNaN(got) {
					miss := sub(exact(got), want)
					ulps, _ = miss.SetMantExp(miss.Abs(miss), 53-max(want.MantExp(nil), -1021)).Float64()
				}
				if worst = max(worst, ulps); ulps >= 1 {
					t.Fatalf("f%v = %v, which is %.3f ulps from %.20g", args[i], got, ulps, want)
				}
			}
			t.Logf("the largest error is %.3f ulps", worst)
		})
	}
}

func TestSpecialCasesArePackageMaths(t *testing.T) {
	values := []float64{math.NaN()}
	for _, x := range []float64{0, 0x1p-1074, 0.5, 1, 2, 3, 710, 746, 1<<53 - 1, 1 << 53, math.MaxFloat64, math.Inf(1)} {
		values = append(values, x, -x)
	}
	var args [][2]float64
	for _, x := range values {
		for _, y := range values {
			args = append(args, [2]float64{x, y})
		}
	}
	special := func(x float64) bool { return x == 0 || math.IsInf(x, 0) }
	compute := onDevice(t)
	for _, each := range functions {
		for i, got := range compute(t, each.f, args) {
			x, y := args[i][0], args[i][1]
			want := each.f.Of(x, y)
			// Ordinary results need only the same sign, since package math's can be further off than ours.
			mustEqual := special(x) || special(want) || math.Abs(want) == 1 || want == x
			if math.IsNaN(got) != math.IsNaN(want) || !math.IsNaN(want) && (math.Signbit(got) != math.Signbit(want) || mustEqual && got != want) {
				t.Errorf("%s(%v, %v) = %v, want %v", each.name, x, y, got, want)
			}
		}
	}
}
