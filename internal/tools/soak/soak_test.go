package soak

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/marked"
	"github.com/cugo/cugo/profile"
	"github.com/cugo/cugo/sim"
)

var requested = flag.Duration("soak", 0, "how long to go on; the default is 6s, or 1s with -short")

const workers, rounds = 64, 6

// A sample is what the process holds between two rounds.
type sample struct {
	pool, device, heap, threads, goroutines int
}

func takeSample(t *testing.T, dev *cuda.Device) sample {
	gt.Do(t, dev.Synchronize(t.Context()))
	for range 3 { // A graph's buffers are forgotten only once the graph has gone.
		core.Collect()
	}
	gt.Do(t, dev.Trim())
	var heap runtime.MemStats
	runtime.ReadMemStats(&heap)
	info := gt.Get(dev.MemoryInfo())(t)
	return sample{info.Used, info.Total - info.Free, int(heap.HeapAlloc), pprof.Lookup("threadcreate").Count(), runtime.NumGoroutine()}
}

// The first rounds load code and fill caches. After them nothing may grow.
func TestSoak(t *testing.T) {
	length := cmp.Or(*requested, 6*time.Second)
	if testing.Short() {
		length = cmp.Or(*requested, time.Second)
	}
	gt.Get(sim.EnableIfNoGPU())(t)
	dev := gt.Own(cuda.Open(0))(t) // Package cudatest would count the objects that are dropped on purpose.
	f := &fixtures{dev: dev, k: gt.Load(t, dev), goKernels: gt.Own(marked.LoadKernels(dev))(t), alone: length >= time.Minute}
	profile.TrackMemory(true)
	defer profile.TrackMemory(false)
	var samples []sample
	for round := range rounds {
		f.scarce = round%3 == 1 && (f.alone || sim.Enabled())
		if f.round(t, round, length/rounds); t.Failed() {
			return
		}
		samples = append(samples, takeSample(t, dev))
		t.Logf("%d steps, and %d that lacked memory: %+v", f.done.Load(), f.starved.Load(), samples[round])
	}
	warm, last := samples[rounds/2-1], samples[rounds-1]
	// Go keeps a thread for each goroutine that was ever in the driver at once.
	if last.pool > 0 || f.alone && last.device > warm.device+64<<20 || last.goroutines > warm.goroutines+2 || last.threads > max(warm.threads, workers)+2*runtime.NumCPU()+8 {
		t.Errorf("it grew from %+v to %+v", warm, last)
	}
	if f.alone && f.starved.Load() == 0 {
		t.Error("no step has lacked memory")
	}
	if last.heap > warm.heap+4<<20 && !sim.Enabled() { // The simulator remembers freed memory.
		t.Errorf("the heap grew from %d to %d bytes", warm.heap, last.heap)
	}
}

// round lets the workers run for a while, beside the garbage collector and either a profile or a lack of memory.
func (f *fixtures) round(t *testing.T, round int, length time.Duration) {
	team := make([]*worker, workers)
	for i := range team {
		team[i] = &worker{Rand: rand.New(rand.NewPCG(uint64(round), uint64(i))), fixtures: f, s: gt.Get(f.dev.NewStream())(t)}
	}
	ctx, cancel := context.WithTimeout(t.Context(), length)
	defer cancel()
	var running sync.WaitGroup
	start := func(who string, work func() error) {
		running.Go(func() {
			if err := work(); err != nil {
				t.Errorf("round %d, %s: %v", round, who, err)
				cancel()
			}
		})
	}
	for i, w := range team {
		start(fmt.Sprint("worker ", i), func() error { return w.run(ctx, i) })
	}
	if f.scarce {
		start("the hog", func() error { return exhaust(ctx, f.dev) })
	} else if round%3 == 2 {
		start("the profiler", func() error { return record(ctx) })
	}
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		runtime.GC()
	}
	running.Wait()
}

// exhaust takes all of the device's memory, again and again, and holds it for a moment.
func exhaust(ctx context.Context, dev *cuda.Device) error {
	s, err := dev.NewStream()
	if err != nil {
		return err
	}
	for ; err == nil && ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		var held []*cuda.Buffer[byte]
		// A GPU does not give all that it calls free, and the pool has gaps. So this asks for less and less.
		size, until := math.MaxInt, time.Time{}
		for err == nil && ctx.Err() == nil && (until.IsZero() || time.Now().Before(until)) {
			info, errInfo := dev.MemoryInfo()
			size = min(size, max(info.Free/8*7, 32<<20))
			switch b, errAlloc := cuda.Alloc[byte](s, size); {
			case !errors.Is(errAlloc, cuda.ErrOutOfMemory):
				held, err = append(held, b), cmp.Or(errInfo, errAlloc)
			case size > 512:
				size /= 8
			case until.IsZero():
				until = time.Now().Add(100 * time.Millisecond)
			}
		}
		for _, b := range held {
			err = cmp.Or(err, b.Close())
		}
	}
	return cmp.Or(err, s.Close())
}

// record takes short profiles, and writes them.
func record(ctx context.Context) error {
	for ctx.Err() == nil {
		recorder, err := profile.Start()
		if err != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
		p, err := recorder.Stop(context.Background())
		if err != nil {
			return err
		}
		if err := cmp.Or(p.WritePprof(io.Discard), p.WriteTimeline(io.Discard), profile.WriteMemory(io.Discard)); err != nil {
			return err
		}
	}
	return nil
}
