package einsum_test

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

func TestStreamsWaitOnlyForConflicts(t *testing.T) {
	for name, option := range map[string]einsum.Option{
		"a kernel": einsum.WithMethod("reduce kernel"),
		"cuBLAS":   einsum.WithMethod("GEMM"),
		"cuTENSOR": einsum.WithEngine(einsum.CuTENSOR),
	} {
		t.Run(name, func(t *testing.T) {
			if name == "cuTENSOR" {
				gt.Open(t)
				gt.NeedCuTENSOR(t)
			}
			tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
				identity := tt.Identity(t, s)
				plan := gt.Get(einsum.NewPlan(s, "ij,jk", arrays{identity, identity}, option))(t)
				return func(dst, src tt.Matrix) error { return plan.EvalTo(s, dst, src, identity) }
			})
		})
	}
}

func TestAnotherStreamWaitsForAFreshResult(t *testing.T) {
	dev, s := gt.Open(t)
	k, other := gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	x := gt.Own(tensor.Upload(s, []float32{1, 2, 3, 4}, 2, 2))(t)
	seen := gt.Own(tensor.Clone(other, x))(t)
	gt.Own(einsum.Eval(s, "ij,jk", seen, seen))(t) // This and the clone load the code.
	gt.Do(t, dev.Synchronize(t.Context()))

	release := k.Block(t, s)
	gt.Do(t, tensor.Copy(other, seen, gt.Own(einsum.Eval(s, "ij,jk", x, x))(t)))
	tt.MustWait(t, other, "the copy")
	release()
	if got := gt.Get(tensor.Download(other, seen))(t); !slices.Equal(got, []float32{7, 10, 15, 22}) {
		t.Errorf("the other stream read %v", got)
	}
}

func TestAFailureStopsAScope(t *testing.T) {
	_, s := gt.Open(t)
	x := counting(t, s, 2, 2)
	var none *einsum.Plan[float32]
	tt.CheckScopes(t, s, map[string]func(*cuda.Stream) error{
		"Eval":        func(s *cuda.Stream) error { return gt.Err(einsum.Eval(s, "ijk", x)) },
		"EvalTo":      func(s *cuda.Stream) error { return einsum.EvalTo(s, x, "ij->", nil) },
		"an overlap":  func(s *cuda.Stream) error { return einsum.EvalTo(s, x, "ij->ji", x) },
		"NewPlan":     func(s *cuda.Stream) error { return gt.Err(einsum.NewPlan(s, "i?", arrays{x})) },
		"Plan.Eval":   func(s *cuda.Stream) error { return gt.Err(none.Eval(s, x)) },
		"Plan.EvalTo": func(s *cuda.Stream) error { return none.EvalTo(s, x, x) },
	})
}

func TestAKnownExpressionAllocatesNothingOnItsWayToAKernel(t *testing.T) {
	_, s := gt.Open(t)
	x, y := counting(t, s, 4, 4), counting(t, s, 4, 4)
	gt.NoAllocsInLaunches(t, func() {
		gt.Do(t, einsum.EvalTo(s, y, "ij,jk", x, x), einsum.EvalTo(s, y, "ij->ji", x), tensor.Copy(s, y, x))
	})
}
