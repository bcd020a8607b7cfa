package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"testing"
	"unsafe"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	cu "github.com/cugo/cugo/sys/libcuda"
)

// raw has the driver's own objects, for calls that the safe packages would refuse.
type raw struct {
	t           *testing.T
	k           *gt.Kernels
	s, t2       cu.CUstream
	e, untimed  cu.CUevent
	x           cu.CUdeviceptr // of 4 KiB
	pinned      cu.CUdeviceptr
	add, narrow cu.CUfunction
}

func withRaw(t *testing.T, f func(*raw)) {
	dev, s := gt.Open(t)
	k := gt.Load(t, dev)
	r := &raw{t: t, k: k, add: k.Add.Raw(), narrow: gt.Get(k.Kernel("narrow"))(t).Raw(), pinned: gt.Own(cuda.AllocPinned[byte](dev, 4096))(t).Raw()}
	gt.Do(t, s.Synchronize(t.Context()), dev.Do(func() error {
		gt.Do(t, cu.StreamCreate(&r.s, 1), cu.StreamCreate(&r.t2, 1), cu.EventCreate(&r.e, 0), cu.EventCreate(&r.untimed, 2), cu.MemAlloc(&r.x, 4096))
		f(r)
		return errors.Join(cu.CtxSynchronize(), cu.StreamDestroy(r.s), cu.StreamDestroy(r.t2), cu.EventDestroy(r.e), cu.EventDestroy(r.untimed), cu.MemFree(r.x))
	}))
}

// want fails the test unless a call gave that status.
func (r *raw) want(status cu.CUresult, err error) {
	r.t.Helper()
	if got, _ := errors.AsType[cu.CUresult](err); got != status || got == 0 && err != nil {
		r.t.Errorf("got %v, want %s", err, status)
	}
}

func (r *raw) ok(errs ...error) {
	r.t.Helper()
	r.want(cu.CUDA_SUCCESS, cmp.Or(errs...))
}

func (r *raw) launch(s cu.CUstream, threads, shared uint32) error {
	zero := int32(0)
	args := []unsafe.Pointer{unsafe.Pointer(new(r.x)), unsafe.Pointer(&zero), unsafe.Pointer(&zero)}
	return cu.LaunchKernel(r.add, 1, 1, 1, threads, 1, 1, shared, s, &args[0], nil)
}

func (r *raw) begin(s cu.CUstream) error {
	return cu.StreamBeginCapture(s, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
}

func (r *raw) end(s cu.CUstream) error {
	var g cu.CUgraph
	if err := cu.StreamEndCapture(s, &g); err != nil {
		return err
	}
	return cu.GraphDestroy(g)
}

func (r *raw) fork(s, from cu.CUstream) error {
	return cmp.Or(cu.EventRecord(r.untimed, from), cu.StreamWaitEvent(s, r.untimed, 0))
}

func TestStatusesOfCalls(t *testing.T) {
	withRaw(t, func(r *raw) {
		const invalid = cu.CUDA_ERROR_INVALID_VALUE
		var addr cu.CUdeviceptr
		var ctx cu.CUcontext
		var n int32
		var ms float32
		r.want(invalid, cu.MemAlloc(&addr, 0))
		r.want(cu.CUDA_ERROR_OUT_OF_MEMORY, cu.MemAlloc(&addr, 1<<45))
		r.want(invalid, cu.MemFree(r.x+256))
		r.want(invalid, cu.MemcpyAsync(r.x, r.pinned, 1<<30, r.s))
		r.want(invalid, cu.MemsetD8Async(r.x, 0, 1<<30, r.s))
		r.want(invalid, cu.MemsetD32Async(r.x+1, 0, 1, r.s))
		r.want(invalid, cu.MemsetD2D8Async(r.x, 4, 0, 8, 2, r.s))
		r.ok(cu.MemFree(0), cu.MemcpyAsync(r.x, r.pinned, 0, r.s), cu.MemAllocAsync(&addr, 0, r.s), cu.MemFreeAsync(addr, r.s))
		r.want(cu.CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, cu.MemHostRegister(unsafe.Pointer(cu.Pointer[byte](r.pinned)), 16, 0))

		r.want(invalid, r.launch(r.s, 0, 0))
		r.want(invalid, r.launch(r.s, 1025, 0))
		r.want(invalid, r.launch(r.s, 1, 49<<10))
		r.want(invalid, cu.LaunchKernel(r.narrow, 1, 1, 1, 256, 1, 1, 0, r.s, nil, nil))
		r.want(invalid, cu.FuncSetAttribute(r.add, cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1<<20))
		r.want(cu.CUDA_ERROR_INVALID_DEVICE, cu.DeviceGetAttribute(&n, cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99))

		r.ok(cu.EventQuery(r.e), cu.EventSynchronize(r.e), cu.StreamWaitEvent(r.s, r.e, 0))
		r.want(cu.CUDA_ERROR_INVALID_HANDLE, cu.EventElapsedTime(&ms, r.e, r.e))

		r.ok(cu.CtxPopCurrent(&ctx))
		r.want(cu.CUDA_ERROR_INVALID_CONTEXT, cu.MemAlloc(&addr, 1))
		r.ok(r.launch(r.s, 1, 0), cu.CtxPushCurrent(ctx))
	})
}

func TestStatusesOfCaptures(t *testing.T) {
	withRaw(t, func(r *raw) {
		const invalidated = cu.CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
		r.want(cu.CUDA_ERROR_ILLEGAL_STATE, r.end(r.s))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, r.begin(0))

		r.ok(r.begin(r.s))
		r.want(cu.CUDA_ERROR_ILLEGAL_STATE, r.begin(r.s))
		r.ok(r.launch(r.s, 1, 0))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, cu.StreamQuery(r.s))
		r.want(invalidated, r.launch(r.s, 1, 0))
		r.want(invalidated, r.end(r.s))

		r.ok(r.begin(r.s), cu.EventRecord(r.e, r.s))
		r.want(cu.CUDA_ERROR_CAPTURED_EVENT, cu.EventQuery(r.e))
		r.want(invalidated, r.end(r.s))
		r.want(cu.CUDA_ERROR_INVALID_VALUE, cu.EventQuery(r.e))
		r.want(cu.CUDA_ERROR_INVALID_VALUE, cu.StreamWaitEvent(r.s, r.e, 0))

		r.ok(r.begin(r.s), r.launch(r.t2, 1, 0))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_ISOLATION, r.fork(r.s, r.t2))
		r.want(invalidated, r.end(r.s))

		r.ok(r.begin(r.s), r.fork(r.t2, r.s), r.launch(r.t2, 1, 0))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_UNJOINED, r.end(r.s))
		r.ok(r.begin(r.s), r.launch(r.s, 1, 0), r.fork(r.t2, r.s), r.end(r.s)) // A fork without work needs no join.

		r.ok(r.begin(r.s), r.fork(r.t2, r.s))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, r.end(r.t2))
		r.want(invalidated, r.end(r.s))

		r.ok(r.begin(r.s), r.begin(r.t2), r.launch(r.t2, 1, 0))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_MERGE, r.fork(r.s, r.t2))
		r.want(invalidated, r.end(r.s))
		r.want(invalidated, r.end(r.t2))

		r.ok(r.begin(r.s))
		r.want(cu.CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, cu.CtxSynchronize())
		r.want(invalidated, r.end(r.s))
	})
}

func TestTheDefaultStreamTakesTurns(t *testing.T) {
	dev, _ := gt.Open(t)
	k := gt.Load(t, dev)
	var blocking cu.CUstream
	gt.Do(t, dev.Do(func() error { return cu.StreamCreate(&blocking, 0) }))
	s, standard := gt.Get(dev.BorrowStream(blocking))(t), gt.Own(dev.BorrowStream(0))(t)
	x := gt.Own(cuda.Upload(s, []int32{1}))(t)
	release := k.Block(t, s)
	gt.Do(t, k.Add.Launch(s, cuda.Linear(1), x, int32(1), int32(1)), k.Add.Launch(standard, cuda.Linear(1), x, int32(10), int32(1)))
	gt.Refused(t, dev.Do(func() error { return cu.StreamQuery(0) }), cu.CUDA_ERROR_NOT_READY)
	release()
	gt.Holds(t, standard, x, 12)
	gt.Do(t, s.Close(), dev.Do(func() error { return cu.StreamDestroy(blocking) }))
}

func TestResultsOfUpdates(t *testing.T) {
	dev, s := gt.Open(t)
	k, fork := gt.Load(t, dev), gt.Own(dev.NewStream())(t)
	x, y, host := gt.Own(cuda.Alloc[int32](s, 64))(t), gt.Own(cuda.Alloc[int32](s, 64))(t), gt.Own(cuda.AllocPinned[int32](dev, 64))(t)
	type body = func(*cuda.Stream) error
	kernel := func(cfg cuda.LaunchConfig) body {
		return func(s *cuda.Stream) error { return k.Add.Launch(s, cfg, x, int32(0), int32(0)) }
	}
	add, other := kernel(cuda.LaunchConfig{}), func(s *cuda.Stream) error { return k.CountOther.Launch(s, cuda.Linear(999), x, int32(0), int32(0), y) }
	fill := func(pitch, width, height uintptr) body {
		return func(s *cuda.Stream) error {
			return s.Do(func(raw cu.CUstream) error { return cu.MemsetD2D32Async(x.Raw(), pitch, 1, width, height, raw) }, x)
		}
	}
	copying := func(from cuda.Memory[int32], width, height int) body {
		return func(s *cuda.Stream) error { return cuda.Copy2D(s, x, 8, from, 8, width, height) }
	}
	part := func(n int) body {
		return func(s *cuda.Stream) error { return cuda.Copy(s, gt.Get(x.Slice(0, n))(t), gt.Get(y.Slice(0, n))(t)) }
	}
	callback := func(s *cuda.Stream) error { return s.Callback(func() error { return nil }) }
	chain := func(s *cuda.Stream) error { return cmp.Or(add(s), add(s)) }
	branches := func(s *cuda.Stream) error { // Two writes of x would be ordered, and be a chain too.
		return cmp.Or(fork.WaitStream(s), add(s), k.Add.Launch(fork, cuda.LaunchConfig{}, y, int32(0), int32(0)), s.WaitStream(fork))
	}

	refusal := func(result graph.UpdateResult, node int) string { return fmt.Sprint(result, " at ", node) }
	for name, c := range map[string]struct {
		old, next body
		want      string
	}{
		"another kernel":       {add, other, ""},
		"another callback":     {callback, callback, ""},
		"a longer fill":        {fill(64, 2, 1), fill(64, 4, 1), ""},
		"a longer copy":        {part(2), part(4), ""},
		"a wider 2-D fill":     {fill(64, 2, 2), fill(64, 4, 2), refusal(graph.UpdateParametersChanged, 0)},
		"a wider 2-D copy":     {copying(y, 2, 2), copying(y, 4, 2), refusal(graph.UpdateParametersChanged, 0)},
		"a source on the host": {func(s *cuda.Stream) error { return cuda.Copy(s, x, y) }, func(s *cuda.Stream) error { return cuda.Copy(s, x, host) }, refusal(graph.UpdateParametersChanged, 0)},
		"cooperative":          {add, kernel(cuda.LaunchConfig{Grid: cuda.Dim3{X: 1}, Cooperative: true}), refusal(graph.UpdateAttributesChanged, 0)},
		"another type":         {add, callback, refusal(graph.UpdateNodeTypeChanged, 0)},
		"one more node":        {add, chain, refusal(graph.UpdateTopologyChanged, -1)},
		"one edge fewer":       {chain, branches, refusal(graph.UpdateTopologyChanged, 0)},
	} {
		exec := gt.Own(gt.Own(graph.Capture(s, c.old))(t).Instantiate())(t)
		err, got := exec.Update(gt.Own(graph.Capture(s, c.next))(t)), ""
		if e, ok := errors.AsType[*graph.UpdateError](err); ok {
			err, got = nil, refusal(e.Result, append(e.Node, -1)[0])
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

// BLAS leaves it open whether a factor of zero clears a NaN.
func TestZeroTimesNaN(t *testing.T) {
	_, s := gt.Open(t)
	holding := func(v float64) *cuda.Buffer[float64] { return gt.Own(cuda.Upload(s, []float64{v}))(t) }
	matrix := func(b *cuda.Buffer[float64]) cublas.Matrix[float64] { return cublas.NewMatrix(b, 1, 1) }
	nan, scaled, added, alpha0, beta0, b0 := holding(math.NaN()), holding(math.NaN()), holding(1), holding(1), holding(math.NaN()), holding(1)
	gt.Do(t, cublas.Scal(s, 0, cublas.NewVector(scaled)), cublas.Axpy(s, 0, cublas.NewVector(nan), cublas.NewVector(added)),
		cublas.Gemm(s, 0, matrix(nan), matrix(nan), 2, matrix(alpha0)), cublas.Gemm(s, 1, matrix(holding(3)), matrix(holding(3)), 0, matrix(beta0)),
		cublas.Gemm(s, 1, matrix(nan), matrix(holding(0)), 1, matrix(b0)))
	var got []float64
	for _, b := range []*cuda.Buffer[float64]{scaled, added, alpha0, beta0, b0} {
		got = append(got, gt.Get(cuda.Download(s, b))(t)...)
	}
	if want := "[NaN 1 2 9 NaN]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestStatusesOfFaults(t *testing.T) {
	for name, c := range map[string]struct {
		code string
		want cu.CUresult
	}{
		"null":       {"mov.u64 a, 0; st.global.u32 [a], 1;", cu.CUDA_ERROR_ILLEGAL_ADDRESS},
		"misaligned": {"st.global.u32 [a+2], 1;", cu.CUDA_ERROR_MISALIGNED_ADDRESS},
		"shared":     {"ld.global.u32 r, [a]; st.volatile.shared.u32 [r], 1;", cu.CUDA_ERROR_ILLEGAL_ADDRESS},
		"trap":       {"trap;", cu.CUDA_ERROR_LAUNCH_FAILED},
	} {
		t.Run(name, func(t *testing.T) {
			if !testenv.InChild(t) {
				testenv.RunChild(t)
				return
			}
			dev, s := gt.Open(t)
			m := gt.Own(dev.LoadModule([]byte(".version 7.0\n.target sm_60\n.address_size 64\n.entry k(.param .u64 p) {\n" +
				".reg .b64 a; .reg .b32 r; ld.param.u64 a, [p];" + c.code + "}")))(t)
			gt.Do(t, gt.Get(m.Kernel("k"))(t).Launch(s, cuda.LaunchConfig{}, gt.Own(cuda.Upload(s, []int32{1 << 22, 0}))(t)))
			gt.Refused(t, s.Synchronize(t.Context()), c.want, "fatal")
		})
	}
}
