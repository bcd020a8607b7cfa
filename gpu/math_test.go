package gpu_test

import (
	"embed"
	"flag"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/testutil/mathtest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

var stride = flag.Uint64("stride", 0, "also try every `n`th float32 in each function of one argument; 1 takes minutes for each")

func checkBounds(t *testing.T) {
	mathtest.Each(func(name string, f mathtest.Func) {
		t.Run(name, func(t *testing.T) {
			worst := mathtest.Worst{Spec: mathtest.Specs[name]}
			for x, y := range worst.Spec.Arguments(testenv.Size(50_000, 2_000)) {
				worst.Add(x, y, f(x, y))
			}
			for bits := uint64(0); *stride > 0 && !worst.Spec.Binary && bits < 1<<32; bits += *stride {
				x := math.Float32frombits(uint32(bits))
				worst.Add(x, 0, f(x, 0))
			}
			worst.Check(t)
		})
	})
}

func TestMathBounds(t *testing.T) { checkBounds(t) }

// Each approximation is off by the most that the PTX manual allows, in a direction that depends
// on its argument. The manual's tables make the results for zeros and infinities exact.
func TestMathBoundsOnTheWorstHardware(t *testing.T) {
	in := gpu.StandIns
	exact := *in
	t.Cleanup(func() { *in = exact })
	worsen(&in.Exp2, byUlps(2))
	worsen(&in.Recip, byUlps(1))
	worsen(&in.Log2, byAtMost(0x1p-22, 0x1p-22))
	worsen(&in.Sqrt, byAtMost(0, 0x1p-23))
	worsen(&in.Rsqrt, byAtMost(0, math.Exp2(-22.9)))
	worsen(&in.Tanh, byAtMost(0, 0x1p-11))
	worsen(&in.Sin, byAtMost(math.Exp2(-20.5), 0))
	worsen(&in.Cos, byAtMost(math.Exp2(-20.5), 0))
	checkBounds(t)
}

// An inaccuracy moves an exact result up or down, for a direction of 1 or -1.
type inaccuracy func(exact float64, direction int) float32

func worsen(f *func(float64) float64, move inaccuracy) {
	right := *f
	*f = func(x float64) float64 {
		y := right(x)
		if x == 0 || math.IsInf(x, 0) || float32(y) == 0 || !(math.Abs(y) <= math.MaxFloat32) {
			return y
		}
		return float64(move(y, int(int64(math.Float64bits(x)*0x9e3779b97f4a7c15)>>63|1)))
	}
}

// byUlps counts from the correctly rounded result, as the manual does. It stops at zero.
func byUlps(n int) inaccuracy {
	return func(exact float64, direction int) float32 {
		y := float32(exact)
		for range n {
			next := math.Nextafter32(y, gpu.Inf(direction))
			if y != 0 && math.Abs(float64(next)-exact) <= (float64(n)+0.5)*mathtest.Ulp(exact) {
				y = next
			}
		}
		return y
	}
}

// byAtMost takes the greater of two errors.
func byAtMost(absolute, relative float64) inaccuracy {
	return func(exact float64, direction int) float32 {
		limit := max(absolute, relative*math.Abs(exact))
		y := float32(exact + float64(direction)*limit)
		if math.Abs(float64(y)-exact) > limit {
			y = math.Nextafter32(y, gpu.Inf(-direction))
		}
		return y
	}
}

//go:embed math*.go
var mathSources embed.FS

func TestDocumentedBoundsAreTheTestedOnes(t *testing.T) {
	claim := regexp.MustCompile(`(?m)^// ([A-Z]\w*) .* within ([\d.]+) ulp`)
	files, _ := mathSources.ReadDir(".")
	claims := 0
	for _, file := range files {
		source, _ := mathSources.ReadFile(file.Name())
		for _, match := range claim.FindAllStringSubmatch(string(source), -1) {
			claims++
			if bound := fmt.Sprint(mathtest.Specs[match[1]].Bound); bound != match[2] {
				t.Errorf("%s claims %s ulps, and is tested for %s", match[1], match[2], bound)
			}
		}
	}
	if claims < 30 {
		t.Errorf("only %d doc comments give a bound", claims)
	}
}

func TestFMARoundsOnce(t *testing.T) {
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(1000) }
	r := rand.New(rand.NewPCG(1, 2))
	roundedTwice := 0
	for range 20_000 {
		// The product is a hair short of half an ulp of z, which may be subnormal.
		z := math.Float32frombits(r.Uint32() &^ (0xf << 27))
		k, halfUlp := float32(r.IntN(600))*0x1p-23, float64(math.Nextafter32(z, 1)-z)/2
		x, y := (1+k)*float32(1-2*r.IntN(2))*0x1p-70, float32(float64(1-k)*halfUlp*0x1p70)
		sum := exact(x)
		want, _ := sum.Add(sum.Mul(sum, exact(y)), exact(z)).Float32()
		if got := gpu.FMA(x, y, z); got != want {
			t.Fatalf("FMA(%x, %x, %x) = %x, want %x", x, y, z, got, want)
		}
		if float32(float64(x)*float64(y)+float64(z)) != want {
			roundedTwice++
		}
	}
	if roundedTwice == 0 {
		t.Error("no case could tell one rounding from two")
	}
}

func TestMathIsExactWherePeopleExpectIt(t *testing.T) {
	same := func(name string, x, got, want float32) {
		t.Helper()
		if got != want {
			t.Errorf("%s(%v) = %v, want %v", name, x, got, want)
		}
	}
	for n := -149; n < 128; n++ {
		power := float32(math.Ldexp(1, n))
		same("Log2", power, gpu.Log2(power), float32(n))
		same("Pow of 2", float32(n), gpu.Pow(2, float32(n)), power)
	}
	for n := float32(-255); n < 256; n++ {
		same("Cbrt", n*n*n, gpu.Cbrt(n*n*n), n)
		same("the square by Pow", n, gpu.Pow(n, 2), n*n)
		same("Hypot of 3n and 4n", n, gpu.Hypot(3*n, 4*n), 5*gpu.Abs(n))
	}
	factorial := float32(1)
	for n := float32(1); n < 12; n++ {
		same("Gamma", n, gpu.Gamma(n), factorial)
		factorial *= n
	}
}
