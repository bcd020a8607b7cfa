package core

import (
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"time"

	"github.com/cugo/cugo/internal/device"
)

// The reaper frees what could not be freed when its last reference went, and
// drops the references of the collector and of host callbacks, neither of which
// may call the driver. Its goroutine runs only while it has something to do.
var reaper reaperState

type reaperState struct {
	sweeping sync.Mutex

	mu       sync.Mutex
	released []*Resource // each with a reference to drop
	retired  []*Resource // without references
	running  bool
}

// Stalling resources wait for an idle device only up to this backlog.
const (
	maxStalledCount = 64
	maxStalledBytes = 256 << 20
)

const minReapPause, maxReapPause = time.Millisecond, 16 * time.Millisecond

func (p *reaperState) release(r *Resource) { p.push(&p.released, r) }

func (p *reaperState) add(r *Resource) { p.push(&p.retired, r) }

func (p *reaperState) push(list *[]*Resource, r *Resource) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, r)
	p.startLocked()
}

func (p *reaperState) startLocked() {
	if !p.running {
		p.running = true
		go p.run()
	}
}

func (p *reaperState) run() {
	for pause := minReapPause; ; pause = min(2*pause, maxReapPause) {
		time.Sleep(pause)
		if p.sweep(false) {
			pause = minReapPause / 2
		}
		p.mu.Lock()
		p.running = len(p.released)+len(p.retired) > 0
		running := p.running
		p.mu.Unlock()
		if !running {
			return
		}
	}
}

// sweep frees what is ready, and reports whether there was any. With force,
// stalling resources do not wait for an idle device. Errors have nobody to go to.
func (p *reaperState) sweep(force bool) (progress bool) {
	p.sweeping.Lock()
	defer p.sweeping.Unlock()
	var b device.Binding
	runtime.LockOSThread() // until Leave
	defer b.Leave()
	b.Relax()

	p.mu.Lock()
	released := p.released
	p.released = nil
	p.mu.Unlock()
	for _, r := range released {
		_ = r.Release()
	}

	p.mu.Lock()
	retired := p.retired
	p.retired = nil
	p.mu.Unlock()
	before := len(retired)
	retired = freeReady(retired, force)

	p.mu.Lock()
	defer p.mu.Unlock()
	p.retired = append(retired, p.retired...)
	if len(p.retired) > 0 {
		p.startLocked()
	}
	return len(released) > 0 || len(retired) < before
}

// freeReady frees what it can of list, and returns the rest.
func freeReady(list []*Resource, force bool) []*Resource {
	var stalled []*Resource
	stalledBytes, stuck := 0, map[*queue]bool{}
	list = slices.DeleteFunc(list, func(r *Resource) bool {
		switch {
		case !r.ready(stuck):
			return false
		case r.Stalls:
			stalled, stalledBytes = append(stalled, r), stalledBytes+r.Bytes
		default:
			_ = r.free()
		}
		return true
	})
	force = force || len(stalled) > maxStalledCount || stalledBytes > maxStalledBytes
	for _, r := range stalled {
		if force || r.Dev.idle() {
			_ = r.free()
		} else {
			list = append(list, r)
		}
	}
	return list
}

// Reap frees everything that is closed and no longer in use.
func Reap() { reap(true) }

// reap without force leaves what would stall a busy device.
func reap(force bool) {
	for reaper.sweep(force) {
		// Freeing a graph makes its buffers ready.
	}
	for _, d := range Opened() {
		d.returnSpares()
	}
}

// Collect is Reap for forgotten objects too.
func Collect() {
	runtime.GC()
	counts := []metrics.Sample{{Name: "/gc/cleanups/queued:cleanups"}, {Name: "/gc/cleanups/executed:cleanups"}}
	for range 100 {
		metrics.Read(counts)
		if counts[1].Value.Uint64() >= counts[0].Value.Uint64() {
			break
		}
		time.Sleep(time.Millisecond)
	}
	Reap()
}
