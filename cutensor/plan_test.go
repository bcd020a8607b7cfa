package cutensor_test

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/gputest"
	tt "github.com/cugo/cugo/internal/tensortest"
	"github.com/cugo/cugo/internal/testenv"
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
	e, plan := open(t), new(cutensor.Plan)
	for offset := range 8 {
		offsets := make([]int, 3)
		offsets[offset%3] = offset
		for _, p := range []*product[T]{newProduct[T](e, offsets...), newProduct[T](e, offset, offset, offset)} {
			gt.Do(t, p.run(cutensor.WithPlan([]*cutensor.Plan{plan, nil}[offset%2])))
			p.check()
		}
		a, b := laid[T](e, "MN", tt.Packed(offset, 64, 48), tt.Uniform(e.rng)), laid[T](e, "NM", tt.Packed(7-offset, 48, 64), tt.NaN)
		sum := laid[T](e, "N", tt.Packed(offset, 48), tt.NaN)
		gt.Do(t, cutensor.Permute(e.s, 1, a.op, b.op, cutensor.WithPlan(plan)), cutensor.Reduce(e.s, cutensor.Add, 1, a.op, 0, sum.op, cutensor.WithPlan(plan)))
		b.Check(t, tt.Einsum([]string{"MN"}, "NM", a.Host))
		sum.Check(t, tt.Einsum([]string{"MN"}, "N", a.Host))
	}
}

func TestOffsetOperandsWithCachedPlans(t *testing.T) {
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
	for precision, want := range map[cutensor.Precision]float32{cutensor.DefaultPrecision: 1 + 0x1p-14, cutensor.TF32: 1} {
		gt.Do(t, cutensor.Contract(e.s, 1, cutensor.Modes(x, "ij"), cutensor.Modes(x, "jk"), 0, cutensor.Modes(y, "ik"), cutensor.WithPrecision(precision)))
		gt.Holds(t, e.s, gt.Get(y.Index(0, 9).Index(0, 9).Buffer())(t), want)
	}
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
}

func TestAutotuningDoesEachCallOnce(t *testing.T) {
	e := open(t)
	p, plan := newProduct[float32](e), &cutensor.Plan{Candidates: 4}
	add := func() error { return cutensor.Contract(e.s, 1, p.a.op, p.b.op, 1, p.c.op, cutensor.WithPlan(plan)) }
	for i, timed := range []int{0, 1, 2, 2, 3, 4, 4, 4} {
		if i%3 == 0 {
			gt.Do(t, e.replay(add))
		} else {
			gt.Do(t, add())
		}
		if choice := plan.LastChoice(); choice.Timed != timed || (choice.Time > 0) != (timed > 0) {
			t.Errorf("after call %d the choice is %+v, want %d timed", i, choice, timed)
		}
	}
	p.c.Check(t, tt.Scaled(8, p.want, 1, p.c.Host))
}

func TestCachesPassBetweenProcesses(t *testing.T) {
	e := open(t)
	p, dir := newProduct[float32](e), cmp.Or(os.Getenv("CACHES"), t.TempDir())
	plans, kernels := filepath.Join(dir, "plans"), filepath.Join(dir, "kernels")
	jit, tuned := &cutensor.Plan{Algorithm: cutensor.GETT, JIT: true}, &cutensor.Plan{Candidates: 3}
	if testenv.InChild(t) {
		gt.Do(t, cutensor.LoadKernelCache(e.dev, kernels))
		if n := gt.Get(cutensor.LoadPlanCache(e.dev, plans))(t); n < 2 {
			t.Errorf("loaded %d choices", n)
		}
		again := filepath.Join(dir, "again")
		gt.Do(t, cutensor.SaveKernelCache(e.dev, again))
		if first, second := gt.Get(os.Stat(kernels))(t).Size(), gt.Get(os.Stat(again))(t).Size(); first < 100 || second != first {
			t.Errorf("loaded %d bytes of kernels, and saved %d", first, second)
		}
	}
	gt.Refused(t, e.replay(func() error { return p.run(cutensor.WithPlan(jit)) }), cuda.ErrCapturing, "use the plan once beforehand")
	for _, plan := range []*cutensor.Plan{jit, tuned, tuned, tuned, tuned} {
		gt.Do(t, p.run(cutensor.WithPlan(plan)))
		p.check()
	}
	gt.Do(t, e.replay(func() error { return p.run(cutensor.WithPlan(jit)) }))
	p.check()
	if !testenv.InChild(t) {
		gt.Do(t, cutensor.SavePlanCache(e.dev, plans), cutensor.SaveKernelCache(e.dev, kernels))
		testenv.RunChild(t, "CACHES="+dir)
	}
}

func TestBadCacheFiles(t *testing.T) {
	e, dir := open(t), t.TempDir()
	p, path := newProduct[float32](e), filepath.Join(dir, "cache")
	gt.Do(t, p.run(cutensor.WithPlan(new(cutensor.Plan))), cutensor.SavePlanCache(e.dev, path))
	whole := gt.Get(os.ReadFile(path))(t)
	load := func(data []byte) error {
		gt.Do(t, os.WriteFile(path, data, 0o644))
		return gt.Err(cutensor.LoadPlanCache(e.dev, path))
	}
	gt.Refused(t, load(whole[:len(whole)/2]), cutensor.StatusIOError, path, "cut short")
	gt.Refused(t, load(append([]byte("something else, from its first byte"), whole...)), cutensor.StatusInvalidValue, path, "not such a cache")
	gt.Refused(t, cutensor.LoadKernelCache(e.dev, path+"s"), fs.ErrNotExist, "caches")
	gt.Refused(t, cutensor.LoadKernelCache(e.dev, dir), cutensor.StatusIOError, "is a folder")
	gt.Refused(t, cutensor.SavePlanCache(e.dev, filepath.Join(dir, "no", "cache")), cutensor.StatusIOError, "no/cache")
	gt.Refused(t, cutensor.SavePlanCache(e.dev, ""), cuda.ErrInvalid)
	gt.Refused(t, cutensor.SaveKernelCache(nil, path), cuda.ErrInvalid, "device")
	gt.Do(t, p.run(cutensor.WithPlan(new(cutensor.Plan))), load(whole))
	if p.check(); len(gt.Get(os.ReadDir(dir))(t)) != 1 {
		t.Error("a temporary file is left")
	}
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
		return errors.Join(tensor.Fill(e.s, x.Tensor, 3), p.run(), p.run(tuned), p.run(tuned), sparse.run(-0.5),
			p.run(cutensor.WithPlan(&cutensor.Plan{Algorithm: cutensor.GETT, JIT: true})))
	}))
	x.Check(t, func([]int) tt.Value { return tt.Exactly(3) })
	p.check()
	sparse.check(-0.5)
}
