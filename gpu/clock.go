package gpu

import "time"

// Sleep suspends the thread for anything up to twice d, and for no more than about a millisecond.
// It is for backing off in a loop that polls.
func Sleep(d time.Duration) {
	Asm[none]("nanosleep.u32 $0;", uint32(min(max(d, 0), time.Millisecond)))
}

// Clock returns the time on the device's clock, which all threads share. Only differences mean
// anything, and the clock may advance in steps of a microsecond or more.
func Clock() time.Duration { return Asm[time.Duration]("mov.u64 $0, %globaltimer;") }
