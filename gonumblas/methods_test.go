package gonumblas_test

import (
	"fmt"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/cugo/cugo/gonumblas"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// A caller makes random arguments for any BLAS method, a few of them bad.
type caller struct {
	*rand.Rand
	name       string
	afterSlice bool
}

// often returns one of the good values or, rarely, one of the others.
func often[V any](c *caller, good []V, rare ...V) V {
	if len(rare) > 0 && c.IntN(24) == 0 {
		good = rare
	}
	return good[c.IntN(len(good))]
}

// number is never small, so that any triangle can be solved for.
func (c *caller) number() complex128 {
	part := func() float64 { return (1 + c.Float64()) * float64(1-2*c.IntN(2)) }
	return complex(part(), part())
}

func set(v reflect.Value, z complex128) {
	if v.CanComplex() {
		v.SetComplex(z)
	} else {
		v.SetFloat(real(z))
	}
}

func (c *caller) argument(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	switch p := v.Addr().Interface().(type) {
	case *int:
		if *p = often(c, []int{1, 2, 3, 4}, 0, -1); c.afterSlice { // a stride or an increment
			*p = often(c, []int{9, 9, 10, 12, 1, 4, -2}, 0)
		}
		if c.name[1:] == "ger" { // gonum's assembly gets a negative increment wrong.
			*p = max(*p, -1-*p)
		}
	case *blas.Transpose:
		*p = often(c, []blas.Transpose{blas.NoTrans, blas.Trans, blas.ConjTrans}, 0)
	case *blas.Uplo:
		*p = often(c, []blas.Uplo{blas.Lower, blas.Upper}, blas.All)
	case *blas.Diag:
		*p = often(c, []blas.Diag{blas.Unit, blas.NonUnit}, 0)
	case *blas.Side:
		*p = often(c, []blas.Side{blas.Left, blas.Right}, 0)
	case *blas.DrotmParams:
		*p = blas.DrotmParams{Flag: blas.Flag(c.IntN(4) - 2), H: [4]float64{2, 3, -4, 5}}
	case *blas.SrotmParams:
		*p = blas.SrotmParams{Flag: blas.Flag(c.IntN(4) - 2), H: [4]float32{2, 3, -4, 5}}
	case *float32, *float64, *complex64, *complex128:
		if set(v, often(c, []complex128{c.number(), c.number(), 1}, 0)); c.name == "Sgemv" && v.IsZero() {
			v.SetFloat(2) // With a beta of 0, gonum's clears y past its end.
		}
	default:
		n := often(c, []int{48}, 0, 3, 10)
		v, c.afterSlice = reflect.MakeSlice(t, n, n), true
		for i := range n {
			set(v.Index(i), c.number())
		}
	}
	return v
}

// call returns all that a method has left in its slices and results, and its panic.
func call(impl blas.Float64, name string, seed uint64) (numbers []complex128, refusal string) {
	c, method := &caller{Rand: rand.New(rand.NewPCG(seed, 1)), name: name}, reflect.ValueOf(impl).MethodByName(name)
	var values []reflect.Value
	for t := range method.Type().Ins() {
		values = append(values, c.argument(t))
	}
	func() {
		defer func() { refusal = fmt.Sprint(recover()) }()
		values = append(values, method.Call(values)...)
	}()
	for i := 0; i < len(values); i++ {
		switch v := values[i]; {
		case v.Kind() == reflect.Slice:
			for _, element := range v.Seq2() {
				values = append(values, element)
			}
		case v.CanComplex():
			numbers = append(numbers, v.Complex())
		case v.CanFloat(), v.CanInt():
			numbers = append(numbers, complex(v.Convert(reflect.TypeFor[float64]()).Float(), 0))
		}
	}
	return numbers, refusal
}

// Unlike gonum's suite, this has all four types, and compares complex numbers whole.
func TestEveryMethodAgreesWithGonum(t *testing.T) {
	dev, _ := gt.Open(t)
	g := gt.Own(gonumblas.New(dev, gonumblas.WithThreshold(0)))(t)
	for kind, tolerance := range map[reflect.Type]float64{
		reflect.TypeFor[blas.Float32](): 1e-5, reflect.TypeFor[blas.Complex64](): 1e-5,
		reflect.TypeFor[blas.Float64](): 1e-13, reflect.TypeFor[blas.Complex128](): 1e-13,
	} {
		for method := range kind.Methods() {
			name := method.Name
			t.Run(name, func(t *testing.T) {
				before := g.Stats()
				for seed := range uint64(120) {
					want, wantRefusal := call(gonum.Implementation{}, name, seed)
					got, refusal := call(g, name, seed)
					if refusal != wantRefusal {
						t.Fatalf("seed %d: the panic is %s, want %s", seed, refusal, wantRefusal)
					}
					scale := 0.0
					for _, z := range want {
						scale = max(scale, cmplx.Abs(z))
					}
					for i := range want {
						if near := cmplx.Abs(got[i]-want[i]) <= tolerance*scale; !near && (!cmplx.IsNaN(got[i]) || !cmplx.IsNaN(want[i])) {
							t.Fatalf("seed %d: number %d is %v, want %v", seed, i, got[i], want[i])
						}
					}
				}
				after, takesNoSlice := g.Stats(), slices.Contains([]string{"rotg", "rotmg"}, name[1:])
				if after.Failures > before.Failures || after.Calls < before.Calls+10 && !takesNoSlice {
					t.Errorf("from %+v to %+v", before, after)
				}
			})
		}
	}
}
