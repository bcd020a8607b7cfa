package soak

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/core"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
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
	k := gt.Load(t, dev)
	var samples []sample
	var done atomic.Int64
	for round := range uint64(rounds) {
		ctx, cancel := context.WithTimeout(t.Context(), length/rounds)
		var running sync.WaitGroup
		for i := range uint64(workers) {
			running.Go(func() {
				w := &worker{Rand: rand.New(rand.NewPCG(round, i)), dev: dev, k: k}
				steps, err := w.run(ctx)
				done.Add(int64(steps))
				if err != nil {
					t.Errorf("round %d, worker %d: %v", round, i, err)
					cancel()
				}
			})
		}
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			runtime.GC()
		}
		running.Wait()
		cancel()
		if t.Failed() {
			return
		}
		samples = append(samples, takeSample(t, dev))
		t.Logf("%d steps: %+v", done.Load(), samples[round])
	}
	warm, last := samples[rounds/2-1], samples[rounds-1]
	alone := length >= time.Minute // In the suite, other packages' tests take the device's memory too.
	// Go keeps a thread for each goroutine that was ever in the driver at once.
	if last.pool > 0 || alone && last.device > warm.device+64<<20 || last.goroutines > warm.goroutines+2 || last.threads > max(warm.threads, workers)+2*runtime.NumCPU()+8 {
		t.Errorf("it grew from %+v to %+v", warm, last)
	}
	if last.heap > warm.heap+4<<20 && !sim.Enabled() { // The simulator remembers freed memory.
		t.Errorf("the heap grew from %d to %d bytes", warm.heap, last.heap)
	}
}
