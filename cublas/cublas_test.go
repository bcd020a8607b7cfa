package cublas_test

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/sys/libcuda"
)

func one[T cublas.Element](t *testing.T, s *cuda.Stream, v T) *cuda.Buffer[T] {
	return gt.Own(cuda.Upload(s, []T{v}))(t)
}

func TestVersion(t *testing.T) {
	gt.Open(t)
	if major, minor, err := cublas.Version(); major < 12 || major > 13 || minor > 9 || err != nil {
		t.Errorf("got %d.%d, %v", major, minor, err)
	}
}

func TestAForeignCaptureIsRefused(t *testing.T) {
	dev, s := gt.Open(t)
	x := one[float32](t, s, 2)
	var captured libcuda.CUgraph
	gt.Do(t, cublas.Scal(s, 2, cublas.NewVector(x)), dev.Do(func() error { return libcuda.StreamBeginCapture(s.Raw(), libcuda.CU_STREAM_CAPTURE_MODE_RELAXED) }))
	gt.Refused(t, cublas.Scal(s, 2, cublas.NewVector(x)), cuda.ErrCapturing, "package graph")
	gt.Do(t, dev.Do(func() error {
		return cmp.Or(libcuda.StreamEndCapture(s.Raw(), &captured), libcuda.GraphDestroy(captured))
	}))
	gt.Holds(t, s, x, 4)
}

func TestCapturedRoutines(t *testing.T) {
	dev, s := gt.Open(t)
	const n = 256
	ones := cublas.NewMatrix(gt.Own(cuda.Upload(s, slices.Repeat([]float32{1}, n*n)))(t), n, n)
	scale := one[float32](t, s, 1)
	before := gt.Used(t, dev)
	var execs []*graph.Exec
	var sums []*cuda.Buffer[float32]
	var owned []io.Closer
	fresh := gt.Get(dev.NewStream())(t) // Its first cuBLAS call is inside a capture.
	for i := range 2 {
		c, sum := gt.Get(cuda.Upload(s, make([]float32, n*n)))(t), gt.Get(cuda.Alloc[float32](s, 1))(t)
		g := gt.Get(graph.Capture(fresh, func(s *cuda.Stream) error {
			return cmp.Or(cublas.Gemm(s, scale, ones, ones, i, cublas.NewMatrix(c, n, n)), cublas.DotTo(s, sum, cublas.NewMatrix(c, n, n).Row(7), ones.Row(0)))
		}))(t)
		if types := gt.Get(gt.Get(g.Snapshot())(t).Summary())(t).Types; types[graph.NodeMemoryAlloc] > 0 {
			t.Errorf("the graph has allocation nodes: %v", types)
		}
		execs, sums = append(execs, gt.Get(g.Instantiate())(t)), append(sums, sum)
		owned = append(owned, execs[i], sum)
		gt.Do(t, g.Close(), c.Close())
	}
	gt.Do(t, cuda.Fill(s, scale, 2), fresh.WaitStream(s))
	for range 50 {
		gt.Do(t, execs[0].Launch(s), execs[1].Launch(fresh))
	}
	gt.Holds(t, s, sums[0], 2*n*n)
	gt.Holds(t, fresh, sums[1], 50*2*n*n)

	_, err := graph.Capture(fresh, func(s *cuda.Stream) error { return gt.Err(cublas.Nrm2(s, ones.Row(0))) })
	gt.Refused(t, err, cuda.ErrCapturing, "cublas.Nrm2", "result on the host")
	for _, c := range append(owned, fresh) {
		gt.Do(t, c.Close())
	}
	if after := gt.Used(t, dev); after != before {
		t.Errorf("%d bytes remain in use", after-before)
	}
}

func TestManyCapturesKeepMemoryFlat(t *testing.T) {
	dev, s := gt.Open(t)
	z := cublas.NewMatrix(gt.Own(cuda.Upload(s, []complex64{1i, 0, 0, 1i}))(t), 2, 2)
	sum := gt.Own(cuda.Upload(s, make([]complex64, 4)))(t)
	before := gt.Used(t, dev)
	var reserved int
	for i := range 500 {
		g := gt.Get(graph.Capture(s, func(s *cuda.Stream) error { return cublas.Gemm(s, 1, z, z.H().T(), 1, cublas.NewMatrix(sum, 2, 2)) }))(t)
		exec := gt.Get(g.Instantiate())(t)
		gt.Do(t, exec.Launch(s), s.Synchronize(t.Context()), exec.Close(), g.Close())
		if now := gt.Get(dev.MemoryInfo())(t).Reserved; i < 10 {
			reserved = max(reserved, now)
		} else if now > 3*reserved {
			t.Fatalf("%d bytes are reserved after %d captures, and %d after 10", now, i, reserved)
		}
	}
	gt.Holds(t, s, sum, 500, 0, 0, 500)
	if after := gt.Used(t, dev); after != before {
		t.Errorf("%d bytes remain in use", after-before)
	}
}

func TestGoroutinesMixScalarKinds(t *testing.T) {
	dev, s := gt.Open(t)
	streams := []*cuda.Stream{s, gt.Own(dev.NewStream())(t), gt.Own(dev.NewStream())(t)}
	var wg sync.WaitGroup
	var results []*cuda.Buffer[float64]
	for id := range 16 {
		s := streams[id%len(streams)]
		x, y, alpha := one[float64](t, s, 1), one[float64](t, s, 0), one(t, s, float64(id))
		results = append(results, y)
		wg.Go(func() {
			for range 100 {
				if err := cmp.Or(cublas.Axpy(s, id, cublas.NewVector(x), cublas.NewVector(y)), cublas.Axpy(s, alpha, cublas.NewVector(x), cublas.NewVector(y))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	for id, y := range results {
		gt.Holds(t, streams[id%len(streams)], y, float64(200*id))
	}
}

func TestRoutinesDoNotAllocate(t *testing.T) {
	_, s := gt.Open(t)
	a, c := cublas.NewMatrix(one[float32](t, s, 1), 1, 1), cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	dst, plan := one[float32](t, s, 1), new(cublas.Plan)
	gt.NoAllocs(t, func() {
		if err := cmp.Or(cublas.Matmul(s, plan, 1, a, a, 0, c, cublas.WithBias(a.Row(0)), cublas.WithTF32()), cublas.GemmMixed(s, 1, a, a, 0, c), cublas.Gemv(s, 1, a, a.Row(0), 0, c.Row(0)),
			cublas.Gemm(s, 1.5, a, a, dst, c), cublas.Axpy(s, 2, a.Row(0), c.Row(0)), cublas.DotTo(s, dst, a.Row(0), a.Row(0))); err != nil {
			t.Fatal(err)
		}
	})
}
