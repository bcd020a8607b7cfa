package library_test

import (
	"compress/gzip"
	"io"
	"math"
	"math/cmplx"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/compiler/scalar/library/complexes"
	"github.com/cugo/cugo/internal/compiler/scalar/library/floats"
)

// The functions of float64 and complex128 that are not simply package math's.
var functions = map[string]any{
	"log2": floats.Log2[float64], "log10": floats.Log10[float64], "tan": floats.Tan[float64], "asin": floats.Asin[float64],
	"acos": floats.Acos[float64], "sinh": floats.Sinh[float64], "cosh": floats.Cosh[float64],
	"floor_divide": floats.FloorDivide[float64], "remainder": floats.Remainder[float64], "nextafter": floats.Nextafter[float64],
	"hypot": floats.Hypot[float64], "atan2": floats.Atan2[float64], "logaddexp": floats.Logaddexp[float64],
	"csqrt": complexes.Sqrt, "cexp": complexes.Exp, "clog": complexes.Log, "clog2": complexes.Log2, "clog10": complexes.Log10,
	"csin": complexes.Sin, "ccos": complexes.Cos, "ctan": complexes.Tan, "csinh": complexes.Sinh, "ccosh": complexes.Cosh, "ctanh": complexes.Tanh,
	"casin": complexes.Asin, "cacos": complexes.Acos, "catan": complexes.Atan, "casinh": complexes.Asinh, "cacosh": complexes.Acosh,
	"catanh": complexes.Atanh, "csign": complexes.Sign,
}

// near reports whether two numbers have one sign and are within a few ulps, or are both NaN.
func near(got, want float64) bool {
	const ulps = 8
	a, b := math.Float64bits(got), math.Float64bits(want)
	return math.IsNaN(got) && math.IsNaN(want) || max(a, b)-min(a, b) <= ulps && math.IsInf(got, 0) == math.IsInf(want, 0)
}

func readVectors(t *testing.T) string {
	f, err := os.Open("testdata/vectors.txt.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	r, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestAgainstNumPy(t *testing.T) {
	vectors := map[string][]float64{}
	for line := range strings.Lines(readVectors(t)) {
		name, rest, _ := strings.Cut(line, " ")
		var want []float64
		for word := range strings.FieldsSeq(rest) {
			x, err := strconv.ParseFloat(word, 64)
			if err != nil {
				t.Fatal(err)
			}
			want = append(want, x)
		}
		vectors[name] = want
		x, y, z := vectors["x"], vectors["y"], vectors["z"]
		for i := range want {
			switch f := functions[name].(type) {
			case func(float64) float64:
				if got := f(x[i]); !near(got, want[i]) {
					t.Errorf("%s(%v) = %v, want %v", name, x[i], got, want[i])
				}
			case func(x, y float64) float64:
				if got := f(x[i], y[i]); !near(got, want[i]) {
					t.Errorf("%s(%v, %v) = %v, want %v", name, x[i], y[i], got, want[i])
				}
			case func(complex128) complex128:
				if i%2 == 0 {
					checkComplex(t, name, f, complex(z[i], z[i+1]), complex(want[i], want[i+1]))
				}
			}
		}
	}
	for name := range functions {
		if vectors[name] == nil {
			t.Errorf("there are no vectors for %s", name)
		}
	}
}

func checkComplex(t *testing.T, name string, f func(complex128) complex128, z, want complex128) {
	t.Helper()
	got := f(z)
	same := near
	if complexes.Isnan(z) || complexes.Isinf(z) && complexes.Isnan(want) { // The standards leave many of these signs open.
		same = func(got, want float64) bool { return near(math.Abs(got), math.Abs(want)) }
	}
	if !same(real(got), real(want)) || !same(imag(got), imag(want)) {
		t.Errorf("%s%v = %v, want %v", name, z, got, want)
	}
}

// NumPy loses digits in some of these, and departs from the array API standard in others.
func TestComplexCasesBeyondNumPy(t *testing.T) {
	inf, nan := math.Inf(1), math.NaN()
	for _, c := range []struct {
		name    string
		f       func(complex128) complex128
		z, want complex128
	}{
		{"expm1", complexes.Expm1, 1e-20 + 1e-10i, 5e-21 + 1e-10i},
		{"expm1", complexes.Expm1, complex(inf, 0), complex(inf, 0)},
		{"expm1", complexes.Expm1, complex(-inf, inf), -1},
		{"expm1", complexes.Expm1, complex(nan, 0), complex(nan, 0)},
		{"expm1", complexes.Expm1, 0.5 + 2i, cmplx.Exp(0.5+2i) - 1},
		{"log1p", complexes.Log1p, 1e-20 + 1e-10i, 1.5e-20 + 1e-10i},
		{"log1p", complexes.Log1p, -1, complex(-inf, 0)},
		{"log1p", complexes.Log1p, complex(-inf, 1), complex(inf, math.Pi)},
		{"cube", func(z complex128) complex128 { return complexes.Pow(z, 3) }, 1 + 2i, -11 - 2i},
		{"inverse square", func(z complex128) complex128 { return complexes.Pow(z, -2) }, 2 + 1i, 0.12 - 0.16i},
		{"power of i", func(w complex128) complex128 { return complexes.Pow(1i, w) }, 1i, complex(math.Exp(-math.Pi/2), 0)},
	} {
		checkComplex(t, c.name, c.f, c.z, c.want)
	}
}
