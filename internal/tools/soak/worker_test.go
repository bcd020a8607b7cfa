package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/graph"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

// A worker does steps at random, each of which checks its own result.
type worker struct {
	*rand.Rand
	dev    *cuda.Device
	k      *gt.Kernels
	s      *cuda.Stream
	runner graph.Runner

	made []io.Closer // by this step
	err  error       // its first
}

var steps = []struct {
	name string
	do   func(*worker)
}{
	{"launch", (*worker).launch}, {"copy", (*worker).copy}, {"update", (*worker).update}, {"runner", (*worker).runSteps},
	{"failed capture", (*worker).failCapture}, {"gemm", (*worker).gemm}, {"einsum", (*worker).einsum}, {"cancel", (*worker).cancel},
	{"second stream", (*worker).secondStream},
}

// run does every step once, and goes on until ctx ends.
func (w *worker) run(ctx context.Context) (count int, err error) {
	if w.s, err = w.dev.NewStream(); err != nil {
		return 0, err
	}
	for ; count < len(steps) || ctx.Err() == nil; count++ {
		step := steps[w.IntN(len(steps))]
		if count < len(steps) {
			step = steps[count]
		}
		step.do(w)
		for _, c := range w.made {
			if w.IntN(4) > 0 { // The rest are dropped.
				w.note(c.Close())
			}
		}
		if w.made = nil; w.err != nil {
			return count, fmt.Errorf("%s: %w", step.name, w.err)
		}
	}
	return count, errors.Join(w.runner.Close(), w.s.Close())
}

func (w *worker) note(errs ...error) { w.err = cmp.Or(w.err, cmp.Or(errs...)) }

func keep[T io.Closer](value T, err error) func(*worker) T {
	return func(w *worker) T {
		w.note(err)
		w.made = append(w.made, value)
		return value
	}
}

// numbers returns small whole ones, so that every result is exact, and a buffer of them.
func (w *worker) numbers(n int) ([]float32, *cuda.Buffer[float32]) {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(w.IntN(7) - 3)
	}
	return data, keep(cuda.Upload(w.s, data))(w)
}

func (w *worker) expect(b *cuda.Buffer[float32], want []float32, factor float32) {
	got, err := cuda.Download(w.s, b)
	if w.note(err); !slices.EqualFunc(got, want, func(got, want float32) bool { return got == factor*want }) {
		w.note(errors.New("a wrong result"))
	}
}

// scale multiplies x by a+1.
func (w *worker) scale(s *cuda.Stream, x *cuda.Buffer[float32], a float32) error {
	return w.k.Saxpy.Launch(s, cuda.Linear(x.Len()), a, x, x, int32(x.Len()))
}

func (w *worker) launch() {
	data, x := w.numbers(1 + w.IntN(1000))
	_, y := w.numbers(len(data))
	w.note(cuda.Fill(w.s, y, 0), w.k.Saxpy.Launch(w.s, cuda.Linear(len(data)), float32(3), x, y, int32(len(data))), x.Close())
	w.numbers(len(data)) // It may get x's memory.
	w.expect(y, data, 3)
}

func (w *worker) copy() {
	data, x := w.numbers(w.IntN(1 << w.IntN(19)))
	y := keep(cuda.Alloc[float32](w.s, len(data)))(w)
	w.note(cuda.Copy(w.s, y, x))
	w.expect(y, data, 1)
}

func (w *worker) update() {
	capture := func(x *cuda.Buffer[float32], a float32) *graph.Graph {
		return keep(graph.Capture(w.s, func(s *cuda.Stream) error { return cmp.Or(w.scale(s, x, a), w.scale(s, x, 1)) }))(w)
	}
	first, x := w.numbers(100)
	second, y := w.numbers(300)
	exec := keep(capture(x, 1).Instantiate())(w)
	w.note(exec.Launch(w.s), exec.Update(capture(y, 2)), exec.Launch(w.s))
	w.expect(x, first, 4)
	w.expect(y, second, 6)
}

func (w *worker) runSteps() {
	data, x := w.numbers(200)
	kernels := 1 + w.IntN(6) // more shapes than the runner keeps
	w.note(w.runner.Run(w.s, func(s *cuda.Stream) (err error) {
		for range kernels {
			err = cmp.Or(err, w.scale(s, x, 1))
		}
		return err
	}))
	w.expect(x, data, float32(int(1)<<kernels))
}

func (w *worker) failCapture() {
	data, x := w.numbers(10)
	_, err := graph.Capture(w.s, func(s *cuda.Stream) error { return cmp.Or(w.scale(s, x, 1), s.Synchronize(context.Background())) })
	if !errors.Is(err, cuda.ErrCapturing) {
		w.note(fmt.Errorf("a wait in a capture gave %w", err))
	}
	w.expect(x, data, 1)
}

// square returns a matrix and its product with itself.
func (w *worker) square() (n int, a *cuda.Buffer[float32], product []float32) {
	n = 8 << w.IntN(3)
	data, a := w.numbers(n * n)
	product = make([]float32, n*n)
	for i := range product {
		for k := range n {
			product[i] += data[i/n*n+k] * data[k*n+i%n]
		}
	}
	return n, a, product
}

func (w *worker) gemm() {
	n, a, want := w.square()
	c := keep(cuda.Alloc[float32](w.s, n*n))(w)
	multiply := func(s *cuda.Stream) error {
		return cublas.Gemm(s, 1, cublas.NewMatrix(a, n, n), cublas.NewMatrix(a, n, n), 0, cublas.NewMatrix(c, n, n))
	}
	if w.IntN(8) == 0 {
		multiply = keep(keep(graph.Capture(w.s, multiply))(w).Instantiate())(w).Launch
	}
	w.note(multiply(w.s))
	w.expect(c, want, 1)
}

func (w *worker) einsum() {
	n, a, want := w.square()
	result, err := keep(einsum.Eval(w.s, "ij,jk", tensor.View(a, n, n), tensor.View(a, n, n)))(w).Buffer()
	w.note(err)
	w.expect(result, want, 1)
}

func (w *worker) cancel() {
	data, x := w.numbers(1000)
	for range 8 {
		w.note(w.scale(w.s, x, 1))
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(w.IntN(20))*time.Microsecond)
	defer cancel()
	if err := w.s.Synchronize(ctx); !errors.Is(err, context.DeadlineExceeded) {
		w.note(err)
	}
	w.expect(x, data, 256)
}

func (w *worker) secondStream() {
	data, x := w.numbers(500)
	other := keep(w.dev.NewStream())(w)
	w.note(w.scale(other, x, 1), w.s.WaitStream(other))
	w.expect(x, data, 2)
}
