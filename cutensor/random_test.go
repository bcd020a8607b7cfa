package cutensor_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

// some returns a random choice of the modes, in a random order.
func (e *env) some(modes string) (chosen string) {
	for _, i := range e.rng.Perm(len(modes)) {
		if e.rng.IntN(3) > 0 && !strings.Contains(chosen, modes[i:i+1]) {
			chosen += modes[i : i+1]
		}
	}
	return chosen
}

// randomOperation checks a product of one to three inputs. Its extents tempt cuTENSOR to
// use wide loads, and its offsets often forbid them.
func randomOperation[T tt.Element](e *env) {
	all, room := "abcd"[:1+e.rng.IntN(4)], 10_000
	for _, mode := range all {
		e.extents[mode] = min([]int{1, 2, 3, 4, 8, 8, 16, 32, 64}[e.rng.IntN(9)], max(room, 1))
		room /= e.extents[mode]
	}
	var described []string
	operand := func(modes string) arg[T] {
		layout := tt.Packed(e.rng.IntN(2)*e.rng.IntN(8), e.shape(modes)...)
		if e.rng.IntN(3) == 0 {
			layout = tt.Scattered(e.rng, e.shape(modes)...)
		}
		described = append(described, fmt.Sprint(modes, layout.Shape, layout.Strides, "+", layout.Offset))
		return laid[T](e, modes, layout, tt.Uniform(e.rng))
	}
	var modes []string
	var x []arg[T]
	var hosts []*tt.Host
	for i := range []int{1, 2, 2, 2, 3}[e.rng.IntN(5)] {
		modes = append(modes, e.some(all))
		x = append(x, operand(modes[i]))
		hosts = append(hosts, x[i].Host)
	}
	kept := e.some(strings.Join(modes, ""))
	result, beta := operand(kept), complex(-0.5*float64(e.rng.IntN(2)), 0)
	e.Log(described)

	inPlace := cutensor.WithPlan(&cutensor.Plan{WorkspaceLimit: -1}) // which not every layout allows
	elementwise := strings.Trim(strings.Join(modes, ""), kept) == "" && e.rng.IntN(2) == 0
	switch {
	case len(x) == 1 && elementwise:
		gt.Do(e, cutensor.Binary(e.s, cutensor.Add, 1.5, x[0].op, beta, result.op))
	case len(x) == 1:
		gt.Do(e, cutensor.Reduce(e.s, cutensor.Add, 1.5, x[0].op, beta, result.op))
	case len(x) == 2 && elementwise:
		gt.Do(e, cutensor.Trinary(e.s, cutensor.Add, cutensor.Mul, 1.5, x[0].op, 1, x[1].op, beta, result.op))
	case len(x) == 2 && e.rng.IntN(2) == 0 && cutensor.Contract(e.s, 1.5, x[0].op, x[1].op, beta, result.op, inPlace) == nil:
	case len(x) == 2:
		gt.Do(e, cutensor.Contract(e.s, 1.5, x[0].op, x[1].op, beta, result.op))
	default:
		gt.Do(e, cutensor.Contract3(e.s, 1.5, x[0].op, x[1].op, x[2].op, beta, result.op))
	}
	result.Check(e, tt.Scaled(1.5, tt.Einsum(modes, kept, hosts...), beta, result.Host), 4*tt.Epsilon[T](), min(32*tt.Epsilon[T](), 1e-5))
}

var randomOperations = []func(*env){
	randomOperation[f16], randomOperation[bf16], randomOperation[float32], randomOperation[float64], randomOperation[complex64], randomOperation[complex128],
}

func TestRandomOperations(t *testing.T) {
	e, count := open(t), 900
	if testenv.Race || testing.Short() {
		count /= 5
	}
	for seed := 0; seed < count && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			e.T, e.rng = t, rand.New(rand.NewPCG(uint64(seed), 7))
			randomOperations[seed%len(randomOperations)](e)
		})
	}
}
