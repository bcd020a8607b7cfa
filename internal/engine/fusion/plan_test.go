package fusion_test

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

var add = binary(ir.Add, dtype.I64)

func plus(x, y *fusion.Node) *fusion.Node { return fusion.Map(add, x.Shape, x, y) }

func sum(x *fusion.Node, axes ...int) *fusion.Node { return fusion.Reduce(add, fusion.Bits{}, x, axes) }

func TestWhatFuses(t *testing.T) {
	_, s := gt.Open(t)
	memory := gt.Own(cuda.Alloc[int64](s, 1<<22))(t)
	matrix := func(rows, cols int) *fusion.Node { return leaf(tensor.View(memory, rows, cols)) }
	centred := func(x *fusion.Node, axis int) *fusion.Node { return plus(x, sum(x, axis)) }
	square, long := matrix(2048, 2048), matrix(1, 1<<22)
	for name, c := range map[string]struct {
		nodes []*fusion.Node
		want  []string // how each step's line starts
	}{
		"a map":                 {[]*fusion.Node{plus(square, plus(square, matrix(1, 2048)))}, []string{"map of 4194304, 2 in and 1 out: add"}},
		"two passes over a row": {[]*fusion.Node{centred(centred(square, 1), 1)}, []string{"reduction of 2048 × 2048, 1 in and 1 out"}},
		"work around a sum":     {[]*fusion.Node{plus(sum(plus(square, square), 1), matrix(2048, 1))}, []string{"reduction of 2048 × 2048, 2 in"}},
		"two outputs":           {[]*fusion.Node{plus(square, square), centred(square, 1)}, []string{"reduction of 2048 × 2048, 1 in and 2 out"}},
		"one long row":          {[]*fusion.Node{centred(long, 1)}, []string{"reduction of 1 × 4194304 in ", "reduction of 1 × ", "map of 4194304"}},
		"two long sums":         {[]*fusion.Node{sum(long, 1), sum(plus(long, long), 1)}, []string{"reduction of 1 × 4194304 in ", "reduction of 1 × "}},
		"a tall matrix":         {[]*fusion.Node{sum(matrix(1<<20, 3), 0)}, []string{"reduction of 3 × 1048576 in ", "reduction of 3 × "}},
		"a gather":              {[]*fusion.Node{plus(fusion.Gather(plus(square, square), square.Shape, []int{0}, matrix(2048, 1)), square)}, []string{"map of 4194304, 3 in"}},
	} {
		if got := fusion.Explain(c.nodes...); !slices.EqualFunc(got, c.want, strings.HasPrefix) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLargeTreesAreSplit(t *testing.T) {
	_, s := gt.Open(t)
	x, out := gt.Own(tensor.Upload(s, []int64{1, 2, 3}, 3))(t), gt.Own(tensor.Alloc[int64](s, 3))(t)
	deep, wide, doubled := leaf(x), leaf(x), leaf(x)
	for range 4999 {
		deep = plus(deep, leaf(x))
	}
	for range 599 {
		wide = plus(leaf(gt.Own(tensor.Clone(s, x))(t)), wide)
	}
	for range 50 {
		doubled = plus(doubled, doubled)
	}
	for factor, n := range map[int64]*fusion.Node{5000: deep, 600: wide, 1 << 50: doubled} {
		gt.Do(t, run(s, to(out, n)))
		if got := gt.Get(tensor.Download(s, out))(t); !slices.Equal(got, []int64{factor, 2 * factor, 3 * factor}) {
			t.Errorf("got %v, want multiples of %d", got, factor)
		}
	}
	if steps := fusion.Explain(doubled); len(steps) != 1 {
		t.Errorf("a value that is used twice at each level takes %q", steps)
	}
}

func TestShapesAndConstantsShareKernels(t *testing.T) {
	_, s := gt.Open(t)
	x, out := gt.Own(cuda.Upload(s, make([]int64, 1000)))(t), gt.Own(cuda.Alloc[int64](s, 1000))(t)
	before := fusion.Compiled()
	for n := range int64(1000) {
		gt.Do(t, run(s, to(tensor.View(out, 1000-int(n)), plus(leaf(tensor.View(x, 1000-int(n))), fusion.Const(dtype.I64, fusion.BitsOf(n))))))
	}
	gt.Holds(t, s, gt.Get(out.Slice(0, 3))(t), 999, 998, 997)
	if built := fusion.Compiled() - before; built > 4 {
		t.Errorf("%d kernels were built", built)
	}
}

// Kernels that the cache drops must still run where they are queued or captured.
func TestAFullCacheDropsKernelsSafely(t *testing.T) {
	dev, s := gt.Open(t)
	x, out := gt.Own(tensor.Upload(s, []int64{1}, 1))(t), gt.Own(tensor.Alloc[int64](s, 1))(t)
	var device *core.Device
	gt.Do(t, (*core.Stream)(s).Submit("device", func(op *core.Op) error { device = op.Device(); return nil }))
	held, restore := fusion.LimitCache(device, 2)
	defer restore()
	times := func(n int) *fusion.Node {
		total := leaf(x)
		for range n - 1 {
			total = plus(total, leaf(x))
		}
		return total
	}
	g := gt.Own(graph.Capture(s, func(s *cuda.Stream) error { return run(s, to(out, times(9))) }))(t)
	var workers sync.WaitGroup
	for range 4 {
		s := gt.Own(dev.NewStream())(t)
		own := gt.Own(tensor.Alloc[int64](s, 1))(t)
		workers.Go(func() {
			for i := range 12 {
				err := run(s, to(own, times(2+i%4)))
				if got, errGot := tensor.Download(s, own); cmp.Or(err, errGot) != nil || got[0] != int64(2+i%4) {
					t.Errorf("got %v, %v, %v", got, err, errGot)
				}
			}
		})
	}
	workers.Wait()
	gt.Do(t, gt.Own(g.Instantiate())(t).Launch(s))
	if got := gt.Get(tensor.Download(s, out))(t); got[0] != 9 || held() != 2 {
		t.Errorf("the graph gave %v, and the cache holds %d kernels", got, held())
	}
}

func TestBadIndicesAndDestinations(t *testing.T) {
	_, s := gt.Open(t)
	x, out := gt.Own(tensor.Upload(s, []int64{1, -4, 2}, 3))(t), gt.Own(tensor.Alloc[int64](s, 3))(t)
	gt.Do(t, run(s, to(out, fusion.Gather(leaf(x), []int{3}, []int{0}, leaf(x)))))
	gt.Refused(t, s.Synchronize(context.Background()), cuda.ErrPanic, "the index -4 is out of range for an axis of 3 elements")
	gt.Refused(t, run(s, to(out, leaf(x)), to(out.Slice(0, 1, 2), leaf(x.Slice(0, 0, 1)))), cuda.ErrInvalid, "the destinations 1 and 2 overlap")
	gt.Refused(t, run(s, to(out.Slice(0, 0, 1).Broadcast(3), leaf(x))), cuda.ErrInvalid)
	closed := gt.Get(tensor.Clone(s, x))(t)
	gt.Do(t, closed.Close())
	gt.Refused(t, run(s, to(out, leaf(closed))), cuda.ErrClosed)
}

// BenchmarkPlanning builds and plans a formula of 40 nodes.
func BenchmarkPlanning(b *testing.B) {
	_, s := gt.Open(b)
	x, out := gt.Own(tensor.Alloc[int64](s, 1024))(b), gt.Own(tensor.Alloc[int64](s, 1024))(b)
	b.ReportAllocs()
	for b.Loop() {
		n := leaf(x)
		for range 7 {
			n = plus(plus(n, fusion.Const(dtype.I64, fusion.Bits{})), plus(n, leaf(x)))
		}
		fusion.Prepare(to(out, n))
	}
}
