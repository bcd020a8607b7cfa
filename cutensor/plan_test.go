package cutensor_test

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sim"
	"github.com/cugo/cugo/tensor"
)

// A product is a contraction that needs transposes to become a matrix product.
type product[T tt.Element] struct {
	*env
	a, b, c arg[T]
	want    func([]int) tt.Value
}

func newProduct[T tt.Element](e *env, offsets ...int) *product[T] {
	offsets = append(offsets, 0, 0, 0)
	at := func(modes string, i int) arg[T] {
		return laid[T](e, modes, tt.Packed(offsets[i], e.shape(modes)...), tt.Uniform(e.rng))
	}
	p := &product[T]{env: e, a: at("MKl", 0), b: at("NK", 1), c: at("lNM", 2)}
	p.want = tt.Einsum([]string{"MKl", "NK"}, "lNM", p.a.Host, p.b.Host)
	return p
}

func (p *product[T]) run(opts ...cutensor.Option) error {
	return cutensor.Contract(p.s, 1, p.a.op, p.b.op, 0, p.c.op, opts...)
}

func (p *product[T]) check(tolerance ...float64) {
	p.Helper()
	p.c.Check(p, p.want, tolerance...)
	gt.Do(p, tensor.Fill(p.s, p.c.Tensor, tt.From[T](tt.NaN())))
}

func offsetOperands[T tt.Element](t *testing.T) {
	e, plan, inPlace := open(t), new(cutensor.Plan), &cutensor.Plan{WorkspaceLimit: -1}
	if tt.Epsilon[T]() == tt.Epsilon[bf16]() {
		inPlace = nil // cuTENSOR has no kernel for that.
	}
	for offset := range 8 {
		offsets := make([]int, 3)
		offsets[offset%3] = offset
		for _, p := range []*product[T]{newProduct[T](e, offsets...), newProduct[T](e, offset, offset, offset)} {
			for _, plan := range []*cutensor.Plan{plan, nil, inPlace} {
				gt.Do(t, p.run(cutensor.WithPlan(plan)))
				p.check()
			}
		}
		a, b := laid[T](e, "MN", tt.Packed(offset, 64, 48), tt.Uniform(e.rng)), laid[T](e, "NM", tt.Packed(7-offset, 48, 64), tt.NaN)
		sum := laid[T](e, "N", tt.Packed(offset, 48), tt.NaN)
		gt.Do(t, cutensor.Permute(e.s, 1, a.op, b.op, cutensor.WithPlan(plan)), cutensor.Reduce(e.s, cutensor.Add, 1, a.op, 0, sum.op, cutensor.WithPlan(plan)))
		b.Check(t, tt.Einsum([]string{"MN"}, "NM", a.Host))
		sum.Check(t, tt.Einsum([]string{"MN"}, "N", a.Host))
	}
	// These reach the kernels for sums, for vectors and for outer products.
	for i, modes := range strings.Fields("MN,,M MN,, MKl,,lM MN,MN,M MN,MN,N Ml,Ml,M MN,MN, MN,N,M Ml,l,M MN,M,N MKl,KN,MN MK,KNl,MN MK,N, M,N,MN MN,MN,MN") {
		m := strings.Split(modes, ",")
		for shifted := range m {
			var x [3]arg[T]
			for k := range x {
				x[k] = laid[T](e, m[k], tt.Packed(map[bool]int{true: 1 + i%7}[k == shifted], e.shape(m[k])...), tt.Uniform(e.rng))
			}
			gt.Do(t, cutensor.Contract(e.s, 1, x[0].op, x[1].op, 1, x[2].op, cutensor.WithPlan(plan)))
			x[2].Check(t, tt.Scaled(1, tt.Einsum(m[:2], m[2], x[0].Host, x[1].Host), 1, x[2].Host))
		}
	}
}

func TestOffsetOperandsWithCachedPlans(t *testing.T) {
	if testing.Short() {
		offsetOperands[f16](t)
		return
	}
	tt.EachType(t, offsetOperands[f16], offsetOperands[bf16], offsetOperands[float32], offsetOperands[float64], offsetOperands[complex64], offsetOperands[complex128])
}

func TestAlgorithms(t *testing.T) {
	p := newProduct[float32](open(t))
	for algorithm := range cutensor.TTGT + 1 {
		gt.Do(t, p.run(cutensor.WithPlan(&cutensor.Plan{Algorithm: algorithm})))
		p.check()
	}
}

func TestPrecisions(t *testing.T) {
	e := open(t)
	p := newProduct[float32](e)
	for precision, tolerance := range map[cutensor.Precision]float64{cutensor.FP16: 2e-3, cutensor.BF16: 1e-2, cutensor.TF32: 2e-3, cutensor.TF32x3: 1e-5, cutensor.FP32: 0} {
		gt.Do(t, p.run(cutensor.WithPrecision(precision)))
		p.check(tolerance)
	}
	gt.Refused(t, p.run(cutensor.WithPrecision(cutensor.FP64)), cutensor.StatusNotSupported, "A of float32", "the precision FP64")
	wide := newProduct[float64](e)
	gt.Do(t, wide.run(cutensor.WithPrecision(cutensor.FP32)))
	wide.check(1e-6)

	// With these two the factors are 16 bits wide.
	a, b, c, d := random[f16](e, "ij"), random[f16](e, "ji"), random[bf16](e, "ij"), random[bf16](e, "ji")
	gt.Do(t, cutensor.Binary(e.s, cutensor.Add, 1.5, a.op, -0.5, b.op, cutensor.WithPrecision(cutensor.FP16)),
		cutensor.Binary(e.s, cutensor.Add, 1.5, c.op, -0.5, d.op, cutensor.WithPrecision(cutensor.BF16)))
	b.Check(t, tt.Scaled(1.5, tt.Einsum([]string{"ij"}, "ji", a.Host), -0.5, b.Host))
	d.Check(t, tt.Scaled(1.5, tt.Einsum([]string{"ij"}, "ji", c.Host), -0.5, d.Host))
}

func TestTF32OnlyWhenAsked(t *testing.T) {
	cudatest.NeedGPU(t, "the simulator has one precision")
	e := open(t)
	x, y := gt.Own(tensor.Alloc[float32](e.s, 512, 512))(t), gt.Own(tensor.Alloc[float32](e.s, 512, 512))(t)
	gt.Do(t, tensor.Fill(e.s, x, 0), tensor.Fill(e.s, x.Diagonal(0, 1), 1+0x1p-15))
	for option, want := range map[cutensor.Option]float32{{}: 1 + 0x1p-14, cutensor.WithTF32(): 1, cutensor.WithPrecision(cutensor.TF32): 1} {
		gt.Do(t, cutensor.Contract(e.s, 1, cutensor.Modes(x, "ij"), cutensor.Modes(x, "jk"), 0, cutensor.Modes(y, "ik"), option))
		gt.Holds(t, e.s, gt.Get(y.Index(0, 9).Index(0, 9).Buffer())(t), want)
	}
}

func TestTF32IsOnlyForContractionsOfFloat32(t *testing.T) {
	e := open(t)
	narrow, wide := newProduct[float32](e), newProduct[float64](e)
	gt.Do(t, narrow.run(cutensor.WithTF32()), wide.run(cutensor.WithTF32()))
	narrow.check(2e-3)
	wide.check()
	a, b := random[float32](e, "ij"), old[float32](e, "ji", 0)
	gt.Do(t, cutensor.Permute(e.s, 1, a.op, b.op, cutensor.WithTF32()))
	b.Check(t, tt.Einsum([]string{"ij"}, "ji", a.Host))
}

func TestOnlyTheNeededWorkspaceIsAllocated(t *testing.T) {
	e := open(t)
	p := newProduct[float32](e)
	for _, plan := range []*cutensor.Plan{{Algorithm: cutensor.TTGT}, {WorkspaceLimit: 1 << 30}, {WorkspaceLimit: 4096}, {WorkspaceLimit: -1}} {
		e.s = gt.Own(e.dev.NewStream())(t)
		before := gt.Used(t, e.dev)
		gt.Do(t, p.run(cutensor.WithPlan(plan)))
		used, need := gt.Used(t, e.dev)-before, plan.LastChoice().Workspace
		// For TTGT, cuTENSOR's estimate is at least 16 MiB.
		if limit := cmp.Or(plan.WorkspaceLimit, 1<<20); used < need || used > need+512 || need > max(limit, 0) || plan.Algorithm == cutensor.TTGT && need == 0 {
			t.Errorf("with the limit %d, %s needs %d bytes and took %d", plan.WorkspaceLimit, plan.Algorithm, need, used)
		}
		p.check()
	}
	err := p.run(cutensor.WithPlan(&cutensor.Plan{Algorithm: cutensor.TTGT, WorkspaceLimit: 16}))
	gt.Refused(t, err, cutensor.StatusNotSupported, "the algorithm TTGT", "at most 16 bytes")

	shifted, sum := laid[float32](e, "MN", tt.Packed(1, 64, 48), tt.NaN), random[float32](e, "M")
	err = cutensor.Reduce(e.s, cutensor.Add, 1, shifted.op, 0, sum.op, cutensor.WithPlan(&cutensor.Plan{WorkspaceLimit: 4096}))
	gt.Refused(t, err, cutensor.StatusInsufficientWorkspace, "not aligned to 16 bytes, which takes 12288 bytes")
}

func TestAutotuningLeavesTheResultAlone(t *testing.T) {
	e := open(t)
	p := newProduct[float32](e)
	for _, plan := range []*cutensor.Plan{{Candidates: 4}, {Algorithm: cutensor.GETT, Candidates: 64}} {
		add := func() error { return cutensor.Contract(e.s, 1, p.a.op, p.b.op, 1, p.c.op, cutensor.WithPlan(plan)) }
		plan.WorkspaceLimit = 1<<24 + rand.IntN(1<<24) // No earlier run of the test has the outcome.
		gt.Refused(t, e.replay(add), cuda.ErrCapturing, "use the plan once beforehand")
		gt.Do(t, add(), e.replay(add))
		if choice := plan.LastChoice(); choice.Timed < 2 || choice.Timed > plan.Candidates || choice.Time <= 0 {
			t.Errorf("of %d candidates, the choice is %+v", plan.Candidates, choice)
		}
	}
	p.c.Check(t, tt.Scaled(4, p.want, 1, p.c.Host))

	plan := cutensor.WithPlan(&cutensor.Plan{Candidates: 3})
	a, b, sum := random[float32](e, "MN"), random[float32](e, "NM"), random[float32](e, "N")
	gt.Do(t, cutensor.Binary(e.s, cutensor.Add, 1, a.op, 2, b.op, plan), cutensor.Reduce(e.s, cutensor.Add, 1, a.op, 2, sum.op, plan))
	b.Check(t, tt.Scaled(1, tt.Einsum([]string{"MN"}, "NM", a.Host), 2, b.Host))
	sum.Check(t, tt.Scaled(1, tt.Einsum([]string{"MN"}, "N", a.Host), 2, sum.Host))
}

// There are more problems than the cache holds, so plans are dropped while others run them.
func TestManyProblemsOnManyGoroutines(t *testing.T) {
	e := open(t)
	const longest = 300
	ones := gt.Own(tensor.Alloc[float32](e.s, longest))(t)
	gt.Do(t, tensor.Fill(e.s, ones, 1), e.s.Synchronize(t.Context()))
	streams := []*cuda.Stream{e.s, gt.Own(e.dev.NewStream())(t), gt.Own(e.dev.NewStream())(t)}
	var wg sync.WaitGroup
	for id := range 6 {
		s := streams[id%len(streams)]
		sum := gt.Own(tensor.Upload(s, []float32{0}))(t)
		wg.Go(func() {
			var err error
			for i := range longest {
				x := cutensor.Modes(ones.Slice(0, 0, 1+(i+50*id)%longest), "i")
				err = errors.Join(err, cutensor.Contract(s, id, x, x, 1, cutensor.Modes(sum, "")))
			}
			if got, errCopy := tensor.Download(s, sum); err != nil || errCopy != nil || int(got[0]) != id*longest*(longest+1)/2 {
				t.Errorf("goroutine %d: %v, %v, %v", id, got, err, errCopy)
			}
		})
	}
	wg.Wait()
}

func TestAKnownProblemDoesNotAllocate(t *testing.T) {
	p := newProduct[float32](open(t))
	gt.NoAllocs(t, func() { gt.Do(t, p.run(cutensor.WithPrecision(cutensor.FP32))) })
}

func TestOperandsOfMoreThan2To30Elements(t *testing.T) {
	e := open(t)
	cudatest.NeedGPU(t, "it takes 13 GiB")
	const rows, cols = 1<<16 + 1, 1<<15 + 8
	line := tt.New[f16](t, e.s, tt.Packed(0, rows), tt.Uniform(e.rng))
	x, y := gt.Own(tensor.Alloc[f16](e.s, rows, cols))(t), gt.Own(tensor.Alloc[f16](e.s, cols, rows))(t)
	ones, sums, products := gt.Own(tensor.Alloc[f16](e.s, cols))(t), tt.New[f16](t, e.s, tt.Packed(0, rows), tt.NaN), tt.New[f16](t, e.s, tt.Packed(0, rows), tt.NaN)
	gt.Do(t, tensor.Fill(e.s, ones, tt.From[f16](1)),
		cutensor.Permute(e.s, 1, cutensor.Modes(line.Tensor, "i"), cutensor.Modes(x, "ij")),
		cutensor.Permute(e.s, 1, cutensor.Modes(x, "ij"), cutensor.Modes(y, "ji")),
		cutensor.Reduce(e.s, cutensor.Add, 1.0/cols, cutensor.Modes(y, "ji"), 0, cutensor.Modes(sums.Tensor, "i")),
		cutensor.Contract(e.s, 1.0/cols, cutensor.Modes(x, "ij"), cutensor.Modes(ones, "j"), 0, cutensor.Modes(products.Tensor, "i")))
	sums.Check(t, line.Unchanged)
	products.Check(t, line.Unchanged)
}

// The first use of the library, JIT, tuning and sparse work must all leave another stream's capture alone.
func TestWorkBesideACapture(t *testing.T) {
	if !testenv.InChild(t) && !sim.Enabled() {
		testenv.RunChild(t)
		return
	}
	e, other := open(t), open(t)
	p, sparse, x := newProduct[float32](other), newSparseProduct[float32](other, "ik", "kj", "ij", true), random[float32](e, "i")
	gt.Do(t, e.replay(func() error {
		tuned := cutensor.WithPlan(&cutensor.Plan{Candidates: 2})
		return errors.Join(tensor.Fill(e.s, x.Tensor, 3), p.run(), p.run(tuned), sparse.run(-0.5),
			cutensor.Contract3(other.s, 1, p.a.op, p.b.op, random[float32](other, "").op, 0, p.c.op),
			p.run(cutensor.WithPlan(&cutensor.Plan{Algorithm: cutensor.GETT, JIT: true})))
	}))
	x.Check(t, func([]int) tt.Value { return tt.Exactly(3) })
	p.check()
	sparse.check(-0.5)
}
