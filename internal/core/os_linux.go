package core

import (
	"math"
	"syscall"
	"time"
)

// shortSleep sleeps for less than the millisecond that Go's timers round up to.
func shortSleep(d time.Duration) {
	ts := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&ts, nil)
}

// hostMemory returns an upper bound on what can be pinned.
func hostMemory() int {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxInt
	}
	return int(info.Totalram) * int(info.Unit)
}
