package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
)

// These are the same in peer/peer.c.
const elements, graphNodes, graphs, threads, gemmSide = 256, 100, 64, 8, 64

// Each side's turn begins with batches that are not timed. After an idle spell the
// processor is slower, and Go's monitor thread wakes every few microseconds.
const warmUp = 20 * time.Millisecond

// A cCase is a case against C, which checks its own results as ours does.
type cCase struct {
	name, peerCase string
	rounds, batch  int
	prepare        func() (*work, error)
}

// A work is our side of a case.
type work struct {
	run   func(n int) error // is timed
	check func() error      // comes last, and frees
}

func (b *bench) casesAgainstC() []cCase {
	// A batch of calls that do not wait is too short to fill the driver's queue.
	return []cCase{
		{"launch", "launch", 51, 500, b.withSaxpy(launch)},
		{"launch-wait", "launch-wait", 51, 100, b.withSaxpy(launchAndWait)},
		{"launch-parallel", "launch-parallel", 51, 500 * threads, b.launchParallel},
		{"replay", "replay", 21, 5 * graphs, b.replay},
		{"replay-vs-loop", "loop", 21, 5 * graphs, b.replay},
		{"runner", "changing-loop", 51, 20, b.withSaxpy(runner)},
		{"alloc", "alloc", 51, 500, b.allocator(1 << 20)},
		{"alloc-large", "alloc-large", 51, 500, b.allocator(16 << 20)},
		{"upload", "upload", 5, 1, b.copier(1<<30, true)},
		{"download", "download", 5, 1, b.copier(1<<30, false)},
		{"upload-small", "upload-small", 51, 200, b.copier(4<<10, true)},
		{"gemm-small", "gemm-small", 51, 200, b.gemmSmall},
	}
}

func (b *bench) againstC(c cCase) error {
	peer, err := b.c()
	if err != nil {
		return err
	}
	w, err := c.prepare()
	if err != nil {
		return err
	}
	ours := func() (int64, error) {
		start := time.Now()
		err := w.run(c.batch)
		took := time.Since(start)
		return took.Nanoseconds(), cmp.Or(err, b.dev.Synchronize(context.Background()))
	}
	medians, err := alternate(c.rounds, func() (int64, error) {
		for start := time.Now(); time.Since(start) < warmUp; {
			if _, err := ours(); err != nil {
				return 0, err
			}
		}
		return ours()
	}, func() (int64, error) { return query[int64](peer, c.peerCase, c.batch, warmUp.Nanoseconds()) })
	if err != nil {
		return err
	}
	_, err = query[int64](peer, c.peerCase, 0, 0)
	if err = errors.Join(err, w.check()); err == nil {
		report(c.name, "C", medians[0]/float64(c.batch), medians[1]/float64(c.batch))
	}
	return err
}

func wait(s *cuda.Stream) error { return s.Synchronize(context.Background()) }

func hash(i int) uint32 {
	h := uint32(i)
	for range 3 {
		h = (h ^ h>>16) * 0x45d9f3b
	}
	return h
}

// wholeNumbers returns random ones from -3 to 3, so that sums are exact.
func wholeNumbers(n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(hash(i)%7) - 3
	}
	return data
}

// A saxpy adds multiples of x to y.
type saxpy struct {
	k     *Kernels
	s     *cuda.Stream
	x, y  *cuda.Buffer[float32]
	total int // of the multiples

	runner graph.Runner
}

func (b *bench) newSaxpy(s *cuda.Stream) (*saxpy, error) {
	x, errX := cuda.Upload(s, wholeNumbers(elements))
	y, errY := cuda.Upload(s, make([]float32, elements))
	return &saxpy{k: b.kernels, s: s, x: x, y: y}, cmp.Or(errX, errY)
}

func (p *saxpy) capture() (*graph.Exec, error) {
	g, err := graph.Capture(p.s, func(*cuda.Stream) error { return p.launch(graphNodes, 1) })
	if err != nil {
		return nil, err
	}
	defer g.Close()
	return g.Instantiate()
}

func (p *saxpy) launch(n int, a float32) error {
	for range n {
		if err := p.k.Saxpy(p.s, cuda.Linear(elements), a, p.x, p.y, elements); err != nil {
			return err
		}
	}
	return nil
}

func (p *saxpy) check() error {
	y, err := cuda.Download(p.s, p.y)
	if err == nil && !slices.EqualFunc(y, wholeNumbers(elements), func(y, x float32) bool { return y == x*float32(p.total) }) {
		err = errors.New("the kernels' result is wrong")
	}
	return errors.Join(err, p.runner.Close(), p.x.Close(), p.y.Close())
}

func (b *bench) withSaxpy(run func(*saxpy, int) error) func() (*work, error) {
	return func() (*work, error) {
		p, err := b.newSaxpy(b.s)
		return &work{func(n int) error { return run(p, n) }, p.check}, err
	}
}

func launch(p *saxpy, n int) error {
	p.total += n
	return p.launch(n, 1)
}

func launchAndWait(p *saxpy, n int) (err error) {
	for range n {
		err = cmp.Or(err, launch(p, 1), wait(p.s))
	}
	return err
}

// replay spreads a batch over many graphs with buffers of their own, because on
// an H200 a graph's time depends on its buffers' addresses, by a tenth.
func (b *bench) replay() (*work, error) {
	var all [graphs]*saxpy
	var execs [graphs]*graph.Exec
	for i := range all {
		var err error
		if all[i], err = b.newSaxpy(b.s); err != nil {
			return nil, err
		}
		if execs[i], err = all[i].capture(); err != nil {
			return nil, err
		}
	}
	return &work{func(n int) (err error) {
		for i, p := range all {
			for range n / graphs {
				p.total, err = p.total+graphNodes, cmp.Or(err, execs[i].Launch(p.s), wait(p.s))
			}
		}
		return err
	}, func() (err error) {
		for i, p := range all {
			err = cmp.Or(err, execs[i].Close(), p.check())
		}
		return err
	}}, nil
}

func runner(p *saxpy, n int) (err error) {
	for step := range n {
		a := 1 + step%3
		p.total += a * graphNodes
		err = cmp.Or(err, p.runner.Run(p.s, func(*cuda.Stream) error { return p.launch(graphNodes, float32(a)) }))
	}
	return cmp.Or(err, wait(p.s))
}

func (b *bench) launchParallel() (*work, error) {
	var all [threads]*saxpy
	for i := range all {
		s, err := b.dev.NewStream()
		if err != nil {
			return nil, err
		}
		if all[i], err = b.newSaxpy(s); err != nil {
			return nil, err
		}
	}
	each := func(f func(*saxpy) error) error {
		var errs [threads]error
		var running sync.WaitGroup
		for i, p := range all {
			running.Go(func() { errs[i] = f(p) })
		}
		running.Wait()
		return errors.Join(errs[:]...)
	}
	return &work{
		func(n int) error { return each(func(p *saxpy) error { return launch(p, n/threads) }) },
		func() error { return each(func(p *saxpy) error { return errors.Join(p.check(), p.s.Close()) }) },
	}, nil
}

func (b *bench) allocator(size int) func() (*work, error) {
	return func() (*work, error) {
		before, err := b.dev.MemoryInfo()
		return &work{func(n int) error {
			for range n {
				x, err := cuda.Alloc[byte](b.s, size)
				if err := cmp.Or(err, x.Close()); err != nil {
					return err
				}
			}
			return nil
		}, func() error {
			after, err := b.dev.MemoryInfo()
			if err == nil && after.Used > before.Used {
				err = fmt.Errorf("%d bytes were not freed", after.Used-before.Used)
			}
			return err
		}}, err
	}
}

// copier times copies until they have arrived.
func (b *bench) copier(size int, upload bool) func() (*work, error) {
	return func() (*work, error) {
		data, back := make([]uint32, size/4), make([]uint32, size/4)
		for i := range data {
			data[i] = hash(i)
		}
		x, err := cuda.Alloc[uint32](b.s, len(data))
		to, from := cuda.Memory[uint32](x), cuda.Host(data)
		if !upload {
			to, from, err = cuda.Host(back), x, cmp.Or(err, cuda.Copy(b.s, to, from))
		}
		return &work{func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				err = cuda.Copy(b.s, to, from)
			}
			return cmp.Or(err, wait(b.s))
		}, func() error {
			var err error
			if upload {
				err = cuda.Copy(b.s, cuda.Host(back), x)
			}
			if err == nil && !slices.Equal(back, data) {
				err = errors.New("the bytes have changed")
			}
			return errors.Join(err, x.Close())
		}}, err
	}
}

func (b *bench) gemmSmall() (*work, error) {
	const n = gemmSide
	data := wholeNumbers(n * n)
	in, errIn := cuda.Upload(b.s, data)
	out, errOut := cuda.Upload(b.s, slices.Repeat([]float32{float32(math.NaN())}, n*n))
	a, c := cublas.NewMatrix(in, n, n), cublas.NewMatrix(out, n, n)
	return &work{func(calls int) (err error) {
		for range calls {
			err = cmp.Or(err, cublas.Gemm(b.s, 1, a, a, 0, c))
		}
		return err
	}, func() error {
		product, err := cuda.Download(b.s, out)
		for i, got := range product {
			for k := range n {
				got -= data[i/n*n+k] * data[k*n+i%n]
			}
			if got != 0 {
				err = errors.New("the product is wrong")
			}
		}
		return errors.Join(err, in.Close(), out.Close())
	}}, cmp.Or(errIn, errOut)
}
