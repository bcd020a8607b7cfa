package cublas_test

import (
	"cmp"
	"sync"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/ffi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

type matrix32 = cublas.Matrix[float32]

// checkOrder takes a routine that computes dst = src, if need be with the identity matrix.
func checkOrder(t *testing.T, name string, move func(s *cuda.Stream, dst, src, identity matrix32) error) {
	t.Run(name, func(t *testing.T) {
		tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
			identity := cublas.MatrixOfTensor(tt.Identity(t, s))
			return func(dst, src tt.Matrix) error {
				return move(s, cublas.MatrixOfTensor(dst), cublas.MatrixOfTensor(src), identity)
			}
		})
	})
}

func TestStreamsWaitOnlyForConflicts(t *testing.T) {
	const n, h = tt.Side, tt.Side / 2
	checkOrder(t, "Gemm", func(s *cuda.Stream, dst, src, identity matrix32) error {
		return cublas.Gemm(s, 1, src, identity, 0, dst)
	})
	checkOrder(t, "a strided batch and a list", func(s *cuda.Stream, dst, src, identity matrix32) error {
		list := cublas.BatchOf(dst.Slice(0, h, 0, n), dst.Slice(h, n, 0, n))
		return cublas.GemmBatched(s, 1, src.Slice(0, h, 0, n).Repeat(2, h*n), identity, 0, list)
	})
	checkOrder(t, "a bias", func(s *cuda.Stream, dst, src, identity matrix32) error {
		// The inputs cancel what dst gets first, which leaves the bias.
		return cmp.Or(cublas.Lacpy(s, cublas.Full, identity, dst), cublas.Matmul(s, nil, -1, identity, identity, 1, dst, cublas.WithBias(src.Row(n-1))))
	})
	checkOrder(t, "Lacpy, which needs no handle", func(s *cuda.Stream, dst, src, _ matrix32) error {
		return cublas.Lacpy(s, cublas.Full, src, dst)
	})
}

func TestAScalarOnTheDeviceIsRead(t *testing.T) {
	tt.CheckOrder(t, func(s *cuda.Stream) tt.Mover {
		ones := gt.Own(cuda.Alloc[float32](s, tt.Side*tt.Side))(t)
		gt.Do(t, cuda.Fill(s, ones, 1))
		a := cublas.NewMatrix(ones, tt.Side, 1)
		return func(dst, src tt.Matrix) error {
			alpha, err := src.Index(0, 0).Index(0, 0).Buffer()
			return cmp.Or(err, cublas.Gemm(s, alpha, a, a.T(), 0, cublas.MatrixOfTensor(dst)))
		}
	})
}

func TestAFailureStopsAScope(t *testing.T) {
	_, s := gt.Open(t)
	m := cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	c := cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	tt.CheckScopes(t, s, map[string]func(*cuda.Stream) error{
		"an overlap": func(s *cuda.Stream) error { return cublas.Gemm(s, 1, m, m, 0, m) },
		"a bad plan": func(s *cuda.Stream) error { return cublas.Matmul(s, &cublas.Plan{Candidates: -1}, 1, m, m, 0, c) },
		"a number":   func(s *cuda.Stream) error { return gt.Err(cublas.Dot(s, m.Row(0), m.Row(1))) },
	})
}

// replaceSgemm has note see the handle of each plain product of float32, which is not computed.
func replaceSgemm(t testing.TB, note func(libcublas.Handle)) {
	gt.Replace(t, &ffi.CUBLAS, "cublasSgemm_64", func(h libcublas.Handle, _, _ libcublas.Operation, _, _, _ int64, _, _ *float32, _ int64,
		_ *float32, _ int64, _, _ *float32, _ int64) error {
		note(h)
		return nil
	})
}

func TestManyStreamsShareFewHandles(t *testing.T) {
	dev, s := gt.Open(t)
	var mu sync.Mutex
	handles := map[libcublas.Handle]bool{}
	replaceSgemm(t, func(h libcublas.Handle) {
		mu.Lock()
		defer mu.Unlock()
		handles[h] = true
	})
	const streams, few = 32, 8
	a := cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	var products []func() error
	for range streams {
		s := gt.Own(dev.NewStream())(t)
		c := cublas.NewMatrix(one[float32](t, s, 0), 1, 1)
		product := func() error { return cublas.Gemm(s, 1, a, a, 0, c) }
		gt.Do(t, product()) // This allocates the stream's workspace, which may be slow.
		products = append(products, product)
	}
	var running sync.WaitGroup
	for _, product := range products {
		running.Go(func() {
			for range 200 {
				if err := product(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	if len(handles) == 0 || len(handles) > few {
		t.Errorf("%d streams used %d handles", streams, len(handles))
	}
}

// The driver may give a new stream the raw handle of one that was closed.
func TestAHandleIsAttachedOnceToEachStream(t *testing.T) {
	dev, s := gt.Open(t)
	a, c := cublas.NewMatrix(one[float32](t, s, 1), 1, 1), cublas.NewMatrix(one[float32](t, s, 1), 1, 1)
	var streams, workspaces int
	replaceSgemm(t, func(libcublas.Handle) {})
	gt.Replace(t, &ffi.CUBLAS, "cublasSetStream", func(libcublas.Handle, libcuda.CUstream) error {
		streams++
		return nil
	})
	gt.Replace(t, &ffi.CUBLAS, "cublasSetWorkspace", func(libcublas.Handle, unsafe.Pointer, uintptr) error {
		workspaces++
		return nil
	})
	for range 3 {
		s := gt.Get(dev.NewStream())(t)
		gt.Do(t, cublas.Gemm(s, 1, a, a, 0, c), cublas.Gemm(s, 1, a, a, 0, c), s.Synchronize(t.Context()), s.Close())
	}
	if streams != 3 || workspaces != 3 {
		t.Errorf("3 streams set the stream %d times and the workspace %d times", streams, workspaces)
	}
}

// withoutCuBLAS returns a stream and two matrices, for products that stop short of the library.
func withoutCuBLAS(t testing.TB) (*cuda.Stream, matrix32, matrix32) {
	_, s := gt.Open(t)
	replaceSgemm(t, func(libcublas.Handle) {})
	square := func() matrix32 { return cublas.NewMatrix(gt.Own(cuda.Alloc[float32](s, 64*64))(t), 64, 64) }
	return s, square(), square()
}

func TestAProductAllocatesNothingOnItsWayToCuBLAS(t *testing.T) {
	s, a, c := withoutCuBLAS(t)
	testenv.WantNoAllocs(t, func() { gt.Do(t, cublas.Gemm(s, 1, a, a.T(), 0, c)) })
}

// BenchmarkGemmOverhead measures the host's time for a product, apart from cuBLAS's own.
func BenchmarkGemmOverhead(b *testing.B) {
	s, a, c := withoutCuBLAS(b)
	for b.Loop() {
		if err := cublas.Gemm(s, 1, a, a, 0, c); err != nil {
			b.Fatal(err)
		}
	}
}
