package gpu_test

import (
	"runtime"
	"sync"
	"testing"

	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/half"
)

// The packages under internal test each operation's results, on the CPU too.
func TestAtomicsHoldBetweenGoroutines(t *testing.T) {
	const workers, rounds = 8, 200
	var count, greatest, guarded int
	var lock, toggled uint32
	var sum float32
	var small half.Float16
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for round := range rounds {
				gpu.AtomicAdd(&count, 1)
				gpu.AtomicAdd(&sum, 0.5)
				gpu.AtomicMax(&greatest, round*workers+worker)
				gpu.AtomicXor(&toggled, 1<<worker)
				gpu.AtomicAddHalf(&small, half.From[half.Float16](1))
				for !gpu.AtomicCompareAndSwap(&lock, 0, 1) {
					runtime.Gosched()
				}
				guarded++
				gpu.AtomicStore(&lock, 0)
			}
		})
	}
	group.Wait()
	const n = workers * rounds
	if count != n || sum != n/2 || greatest != n-1 || toggled != 0 || small.Float32() != n || guarded != n {
		t.Errorf("after %d steps: count %d, sum %v, greatest %d, toggled %#x, small %v, guarded %d", n, count, sum, greatest, toggled, small, guarded)
	}
}
