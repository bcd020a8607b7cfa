package cutensor_test

import (
	"math"
	"math/cmplx"
	"strings"
	"testing"

	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
)

func contracts[A, B, C tt.Element](t *testing.T) {
	e := open(t)
	for _, modes := range []string{"ijk,lkj,li", "MK,KN,MN", "bik,kjb,jbi", "ijl,jkb,ik", "iij,jk,ki", "i,j,ji", "ij,ij,", ",,", "i1,1j,i1j", "i0,0j,ij", "0k,kj,0j"} {
		m := strings.Split(modes, ",")
		for _, w := range e.ways() {
			a, b, c := random[A](e, m[0]), random[B](e, m[1]), old[C](e, m[2], w.beta)
			w.do(func() error { return cutensor.Contract(e.s, 1.5, a.op, b.op, w.beta, c.op) })
			c.Check(t, tt.Scaled(1.5, tt.Einsum(m[:2], m[2], a.Host, b.Host), w.beta, c.Host))
		}
	}
}

func TestContract(t *testing.T) {
	tt.EachType(t, contracts[f16, f16, f16], contracts[bf16, bf16, bf16], contracts[float32, float32, float32],
		contracts[float64, float64, float64], contracts[complex64, complex64, complex64], contracts[complex128, complex128, complex128])
	t.Run("real by complex", contracts[float64, complex128, complex128])
	t.Run("complex by real", contracts[complex128, float64, complex128])
}

func contracts3[T tt.Element](t *testing.T) {
	e := open(t)
	for _, modes := range []string{"ij,jk,kl,li", "MK,Nb,KN,Mb", "i,i,i,", "i,j,k,kij", "i0,0j,jk,ik"} {
		m := strings.Split(modes, ",")
		for _, w := range e.ways() {
			a, b, c, d := random[T](e, m[0]), random[T](e, m[1]), random[T](e, m[2]), old[T](e, m[3], w.beta)
			w.do(func() error { return cutensor.Contract3(e.s, 1.5, a.op, b.op, c.op, w.beta, d.op) })
			d.Check(t, tt.Scaled(1.5, tt.Einsum(m[:3], m[3], a.Host, b.Host, c.Host), w.beta, d.Host))
		}
	}
}

func TestContract3(t *testing.T) {
	tt.EachType(t, contracts3[f16], contracts3[bf16], contracts3[float32], contracts3[float64], contracts3[complex64], contracts3[complex128])
}

var binaryOps = map[cutensor.BinaryOp]func(x, y complex128) complex128{
	cutensor.Add: func(x, y complex128) complex128 { return x + y },
	cutensor.Mul: func(x, y complex128) complex128 { return x * y },
	cutensor.Max: func(x, y complex128) complex128 { return complex(max(real(x), real(y)), 0) },
	cutensor.Min: func(x, y complex128) complex128 { return complex(min(real(x), real(y)), 0) },
}

func opsFor[T tt.Element]() []cutensor.BinaryOp {
	if imag(tt.Widen(tt.From[T](1i))) != 0 {
		return []cutensor.BinaryOp{cutensor.Add, cutensor.Mul}
	}
	return []cutensor.BinaryOp{cutensor.Add, cutensor.Mul, cutensor.Max, cutensor.Min}
}

// near1 is for results whose terms are about 1.
func near1(z complex128) tt.Value { return tt.Value{Exact: z, Magnitude: max(2, cmplx.Abs(z))} }

func times(factor, z complex128) complex128 {
	if factor == 0 {
		return 0
	}
	return factor * z
}

func reduces[T tt.Element](t *testing.T) {
	e := open(t)
	for _, w := range e.ways() {
		for _, op := range opsFor[T]() {
			a, c := random[T](e, "jik"), old[T](e, "kj", w.beta)
			w.do(func() error { return cutensor.Reduce(e.s, op, 1.5, a.op, w.beta, c.op) })
			c.Check(t, tt.Scaled(1.5, func(at []int) tt.Value {
				return near1(binaryOps[op](binaryOps[op](a.At(at[1], 0, at[0]), a.At(at[1], 1, at[0])), a.At(at[1], 2, at[0])))
			}, w.beta, c.Host))
		}
		for _, m := range [][]string{{"MNi", ""}, {"ij", "ji"}, {"jj", ""}, {"i0", "i"}} {
			a, c := random[T](e, m[0]), old[T](e, m[1], w.beta)
			w.do(func() error { return cutensor.Reduce(e.s, cutensor.Add, 1.5, a.op, w.beta, c.op) })
			c.Check(t, tt.Scaled(1.5, tt.Einsum(m[:1], m[1], a.Host), w.beta, c.Host))
		}
	}
	c := random[T](e, "i")
	gt.Do(t, cutensor.Reduce(e.s, cutensor.Mul, 2, random[T](e, "0i").op, 1, c.op))
	c.Check(t, func(at []int) tt.Value { return near1(2 + c.At(at...)) })
}

func TestReduce(t *testing.T) {
	tt.EachType(t, reduces[f16], reduces[bf16], reduces[float32], reduces[float64], reduces[complex64], reduces[complex128])
}

func permutes[From, To tt.Element](t *testing.T) {
	e := open(t)
	for _, m := range [][]string{{"ijk", "kij"}, {"MN", "NM"}, {"j", "ijk"}, {"ii", "i"}, {"", "i"}, {"", ""}, {"i1", "1i"}, {"i0", "0i"}} {
		for _, w := range e.ways()[:3] {
			a, b := old[From](e, m[0], w.beta), filled[To](e, m[1], tt.NaN)
			w.do(func() error { return cutensor.Permute(e.s, -3*w.beta, a.op, b.op) })
			moved := tt.Einsum(m[:1], m[1], a.Host)
			b.Check(t, func(at []int) tt.Value { return tt.Exactly(times(-3*w.beta, moved(at).Exact)) })
		}
	}
}

func TestPermute(t *testing.T) {
	tt.EachType(t, permutes[f16, f16], permutes[bf16, bf16], permutes[float32, float32], permutes[float64, float64],
		permutes[complex64, complex64], permutes[complex128, complex128])
	t.Run("widening", func(t *testing.T) {
		tt.EachType(t, permutes[bf16, f16], permutes[f16, bf16], permutes[f16, float32], permutes[float32, float64], permutes[bf16, float32], permutes[complex64, complex128])
	})
	t.Run("float32 to float16", permutes[float32, f16])
	t.Run("float32 to bfloat16", permutes[float32, bf16])
	t.Run("float64 to float32", permutes[float64, float32])
	t.Run("complex128 to complex64", permutes[complex128, complex64])
}

func binaries[A, C tt.Element](t *testing.T) {
	e := open(t)
	for _, op := range opsFor[C]() {
		for i, w := range e.ways() {
			m := [][]string{{"kij", "ijk"}, {"j", "ijk"}, {"NM", "MN"}, {"", ""}}[i]
			a, c := random[A](e, m[0]), old[C](e, m[1], w.beta)
			w.do(func() error { return cutensor.Binary(e.s, op, 1.5, a.op, w.beta, c.op) })
			moved := tt.Einsum(m[:1], m[1], a.Host)
			c.Check(t, func(at []int) tt.Value { return near1(binaryOps[op](1.5*moved(at).Exact, times(w.beta, c.At(at...)))) })
		}
	}
}

func TestBinary(t *testing.T) {
	tt.EachType(t, binaries[f16, f16], binaries[bf16, bf16], binaries[float32, float32], binaries[float64, float64],
		binaries[complex64, complex64], binaries[complex128, complex128])
	for name, f := range map[string]func(*testing.T){
		"32 to 16": binaries[float32, f16], "64 to 32": binaries[float64, float32], "128 to 64": binaries[complex128, complex64],
		"16 to 32": binaries[f16, float32], "32 to 64": binaries[float32, float64], "64 to 128": binaries[complex64, complex128],
	} {
		t.Run(name, f)
	}
}

func trinaries[In, Out tt.Element](t *testing.T) {
	e := open(t)
	for _, outer := range opsFor[Out]() {
		for i, inner := range opsFor[Out]() {
			w := e.ways()[i]
			a, b, c := random[In](e, "kij"), random[In](e, "ki"), old[Out](e, "ijk", w.beta)
			w.do(func() error { return cutensor.Trinary(e.s, outer, inner, 1.5, a.op, 0.25, b.op, w.beta, c.op) })
			c.Check(t, func(at []int) tt.Value {
				first := binaryOps[inner](1.5*a.At(at[2], at[0], at[1]), 0.25*b.At(at[2], at[0]))
				return near1(binaryOps[outer](first, times(w.beta, c.At(at...))))
			})
		}
	}
}

func TestTrinary(t *testing.T) {
	tt.EachType(t, trinaries[f16, f16], trinaries[bf16, bf16], trinaries[float32, float32], trinaries[float64, float64],
		trinaries[complex64, complex64], trinaries[complex128, complex128])
	t.Run("32 to 16", trinaries[float32, f16])
	t.Run("64 to 32", trinaries[float64, float32])
	t.Run("128 to 64", trinaries[complex128, complex64])
}

func TestUnaryOperators(t *testing.T) {
	e := open(t)
	for op, f := range map[cutensor.UnaryOp]func(float64) float64{
		cutensor.Sqrt: math.Sqrt, cutensor.Exp: math.Exp, cutensor.Log: math.Log, cutensor.Abs: math.Abs, cutensor.Ceil: math.Ceil, cutensor.Floor: math.Floor,
		cutensor.Sin: math.Sin, cutensor.Cos: math.Cos, cutensor.Tan: math.Tan, cutensor.Sinh: math.Sinh, cutensor.Cosh: math.Cosh, cutensor.Tanh: math.Tanh,
		cutensor.Asin: math.Asin, cutensor.Acos: math.Acos, cutensor.Atan: math.Atan, cutensor.Asinh: math.Asinh, cutensor.Acosh: math.Acosh, cutensor.Atanh: math.Atanh,
		cutensor.Identity:   func(x float64) float64 { return x },
		cutensor.Conj:       func(x float64) float64 { return x },
		cutensor.Neg:        func(x float64) float64 { return -x },
		cutensor.ReLU:       func(x float64) float64 { return (x + math.Abs(x)) / 2 },
		cutensor.Reciprocal: func(x float64) float64 { return 1 / x },
		cutensor.Sigmoid:    func(x float64) float64 { return (1 + math.Tanh(x/2)) / 2 },
		cutensor.Swish:      func(x float64) float64 { return x * (1 + math.Tanh(x/2)) / 2 },
		cutensor.SoftPlus:   func(x float64) float64 { return math.Log(1 + math.Exp(x)) },
		cutensor.Mish:       func(x float64) float64 { return x * math.Tanh(math.Log(1+math.Exp(x))) },
		cutensor.SoftSign:   func(x float64) float64 { return x / (1 + math.Abs(x)) },
	} {
		inDomain := func() complex128 {
			for {
				if x := 6*e.rng.Float64() - 3; !math.IsNaN(f(x)) {
					return complex(x, 0)
				}
			}
		}
		t.Run(op.String(), func(t *testing.T) {
			a, b, c, sum := filled[float32](e, "ji", inDomain), filled[float32](e, "ij", tt.NaN), filled[float32](e, "ij", inDomain), filled[float32](e, "j", inDomain)
			of := func(x arg[float32], at ...int) complex128 { return complex(f(real(x.At(at...))), 0) }
			gt.Do(t, cutensor.Permute(e.s, 2, a.op.With(op), b.op),
				cutensor.Trinary(e.s, cutensor.Add, cutensor.Add, 2, a.op.With(op), 1, sum.op.With(op), 3, c.op.With(op)),
				cutensor.Reduce(e.s, cutensor.Add, 2, a.op.With(op), 3, sum.op.With(op)))
			b.Check(t, func(at []int) tt.Value { return near1(2 * of(a, at[1], at[0])) }, 1e-5)
			c.Check(t, func(at []int) tt.Value { return near1(2*of(a, at[1], at[0]) + of(sum, at[1]) + 3*of(c, at...)) }, 1e-4)
			sum.Check(t, func(at []int) tt.Value {
				return near1(2*(of(a, at[0], 0)+of(a, at[0], 1)+of(a, at[0], 2)) + 3*of(sum, at...))
			}, 1e-4)
		})
	}
}

func conjugated(h *tt.Host) *tt.Host {
	c := *h
	c.Memory = nil
	for _, z := range h.Memory {
		c.Memory = append(c.Memory, cmplx.Conj(z))
	}
	return &c
}

func TestConjugatesAndComplexFactors(t *testing.T) {
	e := open(t)
	a, b, c, d := random[complex64](e, "ij"), random[complex64](e, "jk"), random[complex64](e, "ik"), random[complex64](e, "ji")
	gt.Do(t, cutensor.Contract(e.s, 1+2i, a.op.With(cutensor.Conj), b.op, -0.5i, c.op.With(cutensor.Conj)), cutensor.Permute(e.s, 2i, a.op.With(cutensor.Conj), d.op))
	c.Check(t, tt.Scaled(1+2i, tt.Einsum([]string{"ij", "jk"}, "ik", conjugated(a.Host), b.Host), -0.5i, conjugated(c.Host)))
	d.Check(t, tt.Scaled(2i, tt.Einsum([]string{"ij"}, "ji", conjugated(a.Host)), 0, nil))

	conj := func(x arg[complex64]) cutensor.Operand[complex64] { return x.op.With(cutensor.Conj) }
	for _, w := range e.ways() {
		for _, modes := range []string{"MK,KN,MN", "MKl,NK,lNM", "ij,ij,i", "ij,j,i", "ijl,jk,ik", "ij,ij,ij", "i,j,ij"} {
			m := strings.Split(modes, ",")
			a, b, c, z := random[complex64](e, m[0]), random[complex64](e, m[1]), old[complex64](e, m[2], w.beta), random[complex64](e, "b")
			w.do(func() error { return cutensor.Contract(e.s, 1i, conj(a), conj(b), w.beta, conj(c)) })
			c.Check(t, tt.Scaled(1i, tt.Einsum(m[:2], m[2], conjugated(a.Host), conjugated(b.Host)), w.beta, conjugated(c.Host)))
			d := old[complex64](e, m[2], w.beta)
			w.do(func() error { return cutensor.Contract3(e.s, 1i, conj(a), conj(z), conj(b), w.beta, conj(d)) })
			d.Check(t, tt.Scaled(1i, tt.Einsum([]string{m[0], m[1], "b"}, m[2], conjugated(a.Host), conjugated(b.Host), conjugated(z.Host)), w.beta, conjugated(d.Host)))
		}
		a, sum := random[complex64](e, "Mi"), old[complex64](e, "i", w.beta)
		w.do(func() error { return cutensor.Reduce(e.s, cutensor.Add, 1i, conj(a), w.beta, conj(sum)) })
		sum.Check(t, tt.Scaled(1i, tt.Einsum([]string{"Mi"}, "i", conjugated(a.Host)), w.beta, conjugated(sum.Host)))
	}
}

func TestStridesOf0(t *testing.T) {
	e := open(t)
	repeating := func(modes string, bits int) arg[float32] {
		l := tt.Scattered(e.rng, e.shape(modes)...)
		for axis := range l.Strides {
			l.Strides[axis] *= bits >> axis & 1
		}
		return laid[float32](e, modes, l, tt.Uniform(e.rng))
	}
	for bits := range 16 {
		w := e.ways()[bits%2]
		a, b, c, sum := repeating("ik", bits), repeating("kj", bits>>2), random[float32](e, "ij"), random[float32](e, "i")
		w.do(func() error { return cutensor.Contract(e.s, 1, a.op, b.op, w.beta, c.op) })
		c.Check(t, tt.Scaled(1, tt.Einsum([]string{"ik", "kj"}, "ij", a.Host, b.Host), w.beta, c.Host))
		w.do(func() error { return cutensor.Reduce(e.s, cutensor.Add, 1, a.op, w.beta, sum.op) })
		sum.Check(t, tt.Scaled(1, tt.Einsum([]string{"ik"}, "i", a.Host), w.beta, sum.Host))
	}
}

func TestTo(t *testing.T) {
	e := open(t)
	a, b := random[float32](e, "MK"), random[float32](e, "KN")
	for _, layout := range []*tt.Host{tt.Packed(0, 64, 48), tt.Packed(1, 64, 48), {Shape: []int{64, 48}, Strides: []int{0, 1}}} {
		c, d := laid[float32](e, "MN", layout, tt.Uniform(e.rng)), laid[float32](e, "MN", tt.Packed(0, 64, 48), tt.NaN)
		gt.Do(t, cutensor.Contract(e.s, 1.5, a.op, b.op, -0.5, c.op.To(d.Tensor)))
		d.Check(t, tt.Scaled(1.5, tt.Einsum([]string{"MK", "KN"}, "MN", a.Host, b.Host), -0.5, c.Host))
		c.Check(t, c.Unchanged)
	}
}
