package fp

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// The tests in package conformance compare every operation with a GPU's.

func TestEverySmallNumberSurvivesARoundTrip(t *testing.T) {
	for _, f := range []Format{Half, BFloat, E5M2, E4M3} {
		previous := -1.0
		for b := range f.largest() + 1 {
			x := f.Value(b)
			if x <= previous || f.Round(x, Up) != b || f.Round(-x, Nearest) != b|f.Sign() {
				t.Fatalf("%v: %#x is %g, after %g", f, b, x, previous)
			}
			previous = x
		}
		if !f.IsNaN(f.Round(math.NaN(), Nearest)) || f.Saturate(f.Round(math.Inf(1), Nearest)) != f.largest() {
			t.Errorf("%v mishandles a NaN or an infinity", f)
		}
	}
}

func TestFMAMatchesExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	modes := map[Mode]big.RoundingMode{Nearest: big.ToNearestEven, TowardZero: big.ToZero, Down: big.ToNegativeInf, Up: big.ToPositiveInf}
	for _, f := range []Format{BFloat, Single, Double} {
		draw := func() float64 { return f.Value(f.Round(math.Ldexp(random.Float64()-0.5, random.IntN(60)-30), Nearest)) }
		for range 2000 {
			a, b, c := draw(), draw(), draw()
			for mode, bigMode := range modes {
				exact := new(big.Float).SetPrec(1000).Mul(big.NewFloat(a), big.NewFloat(b))
				want, _ := exact.Add(exact, big.NewFloat(c)).SetMode(bigMode).SetPrec(uint(f.fraction + 1)).Float64()
				if got := f.Value(f.Round(f.FMA(a, b, c, mode), mode)); got != want {
					t.Fatalf("%v in mode %d: %x·%x + %x is %x, want %x", f, mode, a, b, c, got, want)
				}
			}
		}
	}
}
