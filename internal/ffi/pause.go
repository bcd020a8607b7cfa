package ffi

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// CUPTI must not be switched on or off while a thread is in the driver. Version 13.0 crashes if the
// call is on a graph. After any other, it can give all of that thread's later calls one number.

// GraphCalls is held for reading during each call of the driver that makes, changes or destroys a graph.
// A reader can wait for the device, so take it only by TryLock.
var GraphCalls sync.RWMutex

func isGraphCall(name string) bool {
	if name == "cuGraphLaunch" || name == "cuGraphUpload" { // They wait for as long as a stream's queue is full.
		return false
	}
	return strings.HasPrefix(name, "cuGraph") || strings.HasPrefix(name, "cuStream") && strings.Contains(name, "Capture")
}

// Calls are counted only from the first [Pause] on, so a program that never records pays one load for each.
var (
	counting, paused atomic.Bool
	inProgress       atomic.Int32
)

const pausePoll = 50 * time.Microsecond

// Pause runs f once the calls in progress have returned, or after the given time, and holds new
// ones back meanwhile. f may call only CUPTI. There is one pause at a time.
func Pause(patience time.Duration, f func()) {
	paused.Store(true)
	defer paused.Store(false)
	if !counting.Swap(true) {
		time.Sleep(time.Millisecond) // for the calls that have begun uncounted
	}
	for start := time.Now(); inProgress.Load() > 0 && time.Since(start) < patience; {
		time.Sleep(pausePoll)
	}
	f()
}

// enter waits for the end of any pause, and reports whether the call has been counted and must leave.
func (p *Proc) enter() bool {
	if p.Lib == &CUPTI || p.Lib == &NVRTC || p.Lib == &NVJitLink { // The compilers take long, and do not use the driver.
		return false
	}
	for inProgress.Add(1); paused.Load(); inProgress.Add(1) {
		for leave(); paused.Load(); {
			time.Sleep(pausePoll)
		}
	}
	return true
}

func leave() { inProgress.Add(-1) }
