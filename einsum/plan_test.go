package einsum_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	ct "github.com/cugo/cugo/sys/libcutensor"
	"github.com/cugo/cugo/tensor"
)

// A chain is an expression of several steps, with permutes, a sum and intermediate results.
type chain struct {
	operands arrays
	dst      *tt.Fixture[float32]
	want     func([]int) tt.Value
}

const chainExpr = "jiz,ljk,mkl->mi"

func newChain(t testing.TB, s *cuda.Stream, seed uint64, offset int) *chain {
	rng, c := rand.New(rand.NewPCG(seed, 1)), new(chain)
	var hosts []*tt.Host
	for _, shape := range [][]int{{8, 4, 2}, {3, 8, 5}, {6, 5, 3}} {
		f := tt.New[float32](t, s, tt.Packed(offset, shape...), tt.Uniform(rng))
		hosts, c.operands = append(hosts, f.Host), append(c.operands, f.Tensor)
	}
	c.dst, c.want = tt.New[float32](t, s, tt.Packed(offset, 6, 4), tt.NaN), tt.Einsum([]string{"jiz", "ljk", "mkl"}, "mi", hosts...)
	return c
}

// byGEMM passes over the kernel that such small products would get.
var byGEMM = einsum.WithMethod("GEMM")

func TestAPlanServesOtherOffsets(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		plan := gt.Get(einsum.NewPlan(s, chainExpr, newChain(t, s, 0, 0).operands, engine, byGEMM))(t)
		for offset := range 8 {
			c := newChain(t, s, uint64(offset), offset)
			gt.Do(t, plan.EvalTo(s, c.dst.Tensor, c.operands...))
			c.dst.Check(t, c.want)
		}
	})
}

func TestARerunAllocatesNothing(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		c := newChain(t, s, 1, 0)
		plan := gt.Get(einsum.NewPlan(s, chainExpr, c.operands, engine, byGEMM))(t)
		run := func() { gt.Do(t, plan.EvalTo(s, c.dst.Tensor, c.operands...)) }
		before := gt.Used(t, s.Device())
		for range 3 {
			if run(); gt.Used(t, s.Device())-before != plan.Workspace() || plan.Workspace() == 0 {
				t.Errorf("took %d bytes for %v", gt.Used(t, s.Device())-before, plan)
			}
		}
		t.Run("in Go", func(t *testing.T) {
			gt.NoAllocs(t, run)
			gt.NoAllocs(t, func() { gt.Do(t, einsum.EvalTo(s, c.dst.Tensor, chainExpr, c.operands...)) })
		})
	})
}

func TestGraphsRunAtOnce(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		var launch []func() error
		var chains []*chain
		for seed := range uint64(2) {
			s := gt.Own(s.Device().NewStream())(t)
			c := newChain(t, s, seed, 0)
			g := gt.Own(graph.Capture(s, func(s *cuda.Stream) error {
				plan, err := einsum.NewPlan(s, chainExpr, c.operands, engine, einsum.WithAutotune(), byGEMM)
				result, errEval := plan.Eval(s, c.operands...)
				return cmp.Or(err, errEval, einsum.EvalTo(s, c.dst.Tensor, "mi->mi", result), result.Close())
			}))(t)
			if slices.ContainsFunc(gt.Get(g.Snapshot())(t).Nodes, func(n snapshot.Node) bool { return n.Type == snapshot.NodeMemoryAlloc }) {
				t.Error("the graph allocates")
			}
			exec := gt.Own(g.Instantiate())(t)
			chains, launch = append(chains, c), append(launch, func() error { return exec.Launch(s) })
		}
		for range 20 {
			gt.Do(t, launch[0](), launch[1]())
		}
		for _, c := range chains {
			c.dst.Check(t, c.want)
		}
	})
}

func TestGoroutinesShareAPlanAndStreams(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		plan := gt.Get(einsum.NewPlan(s, chainExpr, newChain(t, s, 0, 0).operands, engine, byGEMM))(t)
		streams := []*cuda.Stream{s, gt.Own(s.Device().NewStream())(t)}
		var wg sync.WaitGroup
		for id := range 8 {
			s := streams[id%2]
			c := newChain(t, s, uint64(id), id/4)
			defer c.dst.Check(t, c.want)
			wg.Go(func() {
				for range 20 {
					if err := plan.EvalTo(s, c.dst.Tensor, c.operands...); err != nil {
						t.Error(err)
					}
				}
			})
		}
		wg.Wait()
	})
}

func TestAutotuningLeavesTheResultAlone(t *testing.T) {
	_, s := gt.Open(t)
	c := newChain(t, s, 2, 1)
	plan := gt.Get(einsum.NewPlan(s, chainExpr, c.operands, einsum.WithAutotune()))(t)
	gt.Do(t, plan.EvalTo(s, c.dst.Tensor, c.operands...))
	c.dst.Check(t, c.want)
}

func TestOnlyPlansKeepALargeWorkspace(t *testing.T) {
	dev, s := gt.Open(t)
	cudatest.NeedGPU(t, "it multiplies matrices of 128 MiB")
	x, y := gt.Own(tensor.Alloc[float32](s, 128, 512, 512))(t), gt.Own(tensor.Alloc[float32](s, 128, 512, 512))(t)
	const expr = "bij,bjk,bkl->bil"
	gt.Do(t, tensor.Fill(s, x, 1))
	plan, before := gt.Get(einsum.NewPlan(s, expr, arrays{x, x, x}))(t), gt.Used(t, dev)
	gt.Do(t, einsum.EvalTo(s, y, expr, x, x, x))
	once := gt.Used(t, dev) - before
	gt.Do(t, plan.EvalTo(s, y, x, x, x))
	if kept := gt.Used(t, dev) - before; once != 0 || kept < 128<<20 {
		t.Errorf("one call kept %d bytes, and a plan %d", once, kept)
	}
	holds(t, s, expr, y.Reshape(-1).Slice(0, 7, 8), []int{1}, 512*512)
}

func TestStridesAbsorbTransposes(t *testing.T) {
	_, s := gt.Open(t)
	buf := gt.Own(cuda.Alloc[float32](s, 1<<24))(t)
	of := func(shape ...int) array { return tensor.View(buf, shape...) }
	for _, c := range []struct {
		expr   string
		a, b   array
		method string
	}{
		{"ki,jk->ji", of(512, 256), of(384, 512), "GEMM 256×384×512"},
		{"ik,kj->ij", of(256, 600).Slice(1, 3, 515), of(384, 512).T(), "GEMM 256×384×512"},
		{"abkl,klc->abc", of(32, 16, 8, 64), of(8, 64, 256), "GEMM 512×256×512"},
		{"qhd,khd->hqk", of(256, 32, 64), of(384, 32, 64), "GEMM 256×384×64 in a batch of 32"},
		{"akb,kc->acb", of(64, 256, 384), of(256, 128), "GEMM 384×128×256 in a batch of 64"},
		{"bqhd,bkhd->bhqk", of(2, 512, 16, 128), of(2, 512, 16, 128), "GEMM 512×512×128 in a batch of 16 2 times"},
		{"ikl,lkj->ij", of(4096, 32, 64), of(64, 32, 256), "permute #1, GEMM 4096×256×2048"},
	} {
		if plan := gt.Get(einsum.NewPlan(s, c.expr, arrays{c.a, c.b}, einsum.WithEngine(einsum.CuBLAS)))(t); !strings.HasSuffix(plan.String(), "  "+c.method) {
			t.Errorf("want %q, got %v", c.method, plan)
		}
	}
}

func TestManyOperands(t *testing.T) {
	eachEngine(t, func(t *testing.T, s *cuda.Stream, engine einsum.Option) {
		// A shuffled chain of 51 shears, and 100 scalars.
		const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
		shear, one := gt.Own(tensor.Upload(s, []float32{1, 1, 0, 1}, 2, 2))(t), gt.Own(tensor.Upload(s, []float32{1}))(t)
		var terms []string
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(51) {
			terms = append(terms, letters[i:i+2])
		}
		operands := slices.Concat(slices.Repeat(arrays{shear}, 51), slices.Repeat(arrays{one}, 100))
		plan := gt.Get(einsum.NewPlan(s, strings.Join(terms, ",")+strings.Repeat(",", 100)+"->aZ", operands, engine))(t)
		holds(t, s, "the chain", gt.Own(plan.Eval(s, operands...))(t), []int{2, 2}, 1, 51, 0, 1)
		if want := 50.0*16 + 99 + 4; plan.Operations() != want {
			t.Errorf("%v operations, want %v", plan.Operations(), want)
		}
	})
}

func TestWithoutCuTENSOR(t *testing.T) {
	if !testenv.InChild(t) {
		testenv.RunChild(t, gt.WithoutCuTENSOR(t))
		return
	}
	_, s := gt.Open(t)
	ffi.CUTENSOR.Install(nil)
	c := newChain(t, s, 3, 0)
	gt.Do(t, einsum.EvalTo(s, c.dst.Tensor, chainExpr, c.operands...))
	c.dst.Check(t, c.want)
	if plan := gt.Get(einsum.NewPlan(s, chainExpr, c.operands, einsum.WithAutotune()))(t); plan.Engine() != einsum.CuBLAS {
		t.Error(plan)
	}
	gt.Refused(t, gt.Err(einsum.NewPlan(s, chainExpr, c.operands, einsum.WithEngine(einsum.CuTENSOR))), cuda.ErrNoLibrary, "pip's cutensor")
}

func TestAStepThatCuTENSORRefuses(t *testing.T) {
	_, s := gt.Open(t)
	gt.NeedCuTENSOR(t)
	c, ifItWins := newChain(t, s, 4, 0), []einsum.Option{einsum.WithAutotune(), einsum.WithMethod("cuTENSOR")}
	if plan := gt.Get(einsum.NewPlan(s, chainExpr, c.operands, ifItWins...))(t); plan.Engine() != einsum.CuTENSOR {
		t.Error(plan)
	}
	answer := ct.CUTENSOR_STATUS_NOT_SUPPORTED
	gt.Replace(t, &ffi.CUTENSOR, "cutensorCreateReduction", func(ct.Handle, *ct.OperationDescriptor, ct.TensorDescriptor, *int32, ct.Operator,
		ct.TensorDescriptor, *int32, ct.Operator, ct.TensorDescriptor, *int32, ct.Operator, ct.ComputeDescriptor,
	) error {
		return answer
	})
	plan := gt.Get(einsum.NewPlan(s, chainExpr, c.operands, ifItWins...))(t)
	gt.Do(t, plan.EvalTo(s, c.dst.Tensor, c.operands...))
	if c.dst.Check(t, c.want); plan.Engine() != einsum.Auto || !strings.Contains(plan.String(), "on cuTENSOR and cuBLAS") {
		t.Error(plan)
	}
	gt.Refused(t, gt.Err(einsum.NewPlan(s, chainExpr, c.operands, einsum.WithEngine(einsum.CuTENSOR))), answer, "refuses the step jiz->ji")
	answer = ct.CUTENSOR_STATUS_INTERNAL_ERROR
	gt.Refused(t, gt.Err(einsum.NewPlan(s, chainExpr, c.operands, ifItWins...)), answer)
}

func TestBadPlans(t *testing.T) {
	_, s := gt.Open(t)
	a, b := counting(t, s, 2, 3), counting(t, s, 3, 2)
	plan := gt.Get(einsum.NewPlan(s, "ij,jk", arrays{a, b}, nil))(t)
	gt.Refused(t, gt.Err(plan.Eval(s, a)), cuda.ErrInvalid, "einsum.Plan.Eval", "takes 2 operands, not 1")
	gt.Refused(t, gt.Err(plan.Eval(s, a, a)), cuda.ErrInvalid, `operand 1: it has the shape (2, 3), and "ij,jk->ik" needs (3, 2)`)
	gt.Refused(t, gt.Err(einsum.NewPlan(s, "ij", arrays{a}, einsum.WithEngine(7))), cuda.ErrInvalid, "Engine(7)")
	holds(t, s, "other strides", gt.Own(plan.Eval(s, b.T(), a.T()))(t), []int{2, 2}, 10, 28, 13, 40)
	gt.Do(t, b.Close())
	if err := gt.Err(plan.Eval(s, a, b)); !errors.Is(err, cuda.ErrClosed) {
		t.Error(err)
	}
	gt.CallEveryMethod(t, new(einsum.Plan[float32]))
}
