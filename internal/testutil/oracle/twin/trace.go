package twin

import (
	"unsafe"

	"github.com/cugo/cugo/gpu"
)

// A random kernel reports its loops and accesses through the functions of this file, so that
// Run can reject arguments for which it would race or not end. They leave no code on a device.

// maxSteps bounds the iterations of all the threads together.
const maxSteps = 20_000

// Step counts one iteration of a loop. After too many, [Run] gives [ErrTooLong].
func Step() {
	if gpu.OnDevice() {
		return
	}
	if running.steps++; running.steps > maxSteps {
		running.err = ErrTooLong
		panic(ErrTooLong)
	}
}

// An Integer is a type of index.
type Integer interface {
	int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64
}

// Read returns i, and notes that the thread reads s[i] if that exists.
func Read[T any, I Integer](s []T, i I) I {
	if !gpu.OnDevice() && uint64(i) < uint64(len(s)) {
		running.access(unsafe.Pointer(&s[i]), false)
	}
	return i
}

// Write returns i, and notes that the thread writes s[i] if that exists.
func Write[T any, I Integer](s []T, i I) I {
	if !gpu.OnDevice() && uint64(i) < uint64(len(s)) {
		running.access(unsafe.Pointer(&s[i]), true)
	}
	return i
}

// ReadAll returns s, and notes that the thread reads all of it.
func ReadAll[T any](s []T) []T {
	if !gpu.OnDevice() {
		for i := range s {
			Read(s, i)
		}
	}
	return s
}

// WriteAll returns s, and notes that the thread writes all of it.
func WriteAll[T any](s []T) []T {
	if !gpu.OnDevice() {
		for i := range s {
			Write(s, i)
		}
	}
	return s
}

// Extent returns the length of the shortest prefix of s that has all its noted accesses.
func Extent[T any](r *Result, s []T) int {
	for n := len(s); n > 0; n-- {
		if _, ok := r.history[unsafe.Pointer(&s[n-1])]; ok {
			return n
		}
	}
	return 0
}

// A history says who has used one element.
type history struct {
	reads, writes users
}

// users sums up the threads that have made one kind of access to an element.
type users struct {
	exist       bool
	last        Position
	epoch       int  // of the last access
	manyBlocks  bool // ever
	manyThreads bool // in that epoch
}

func (l *launch) access(element unsafe.Pointer, write bool) {
	h := l.history[element]
	if l.unordered(h.writes) || write && l.unordered(h.reads) {
		l.err = ErrRace
	}
	u := &h.reads
	if write {
		u = &h.writes
	}
	*u = users{
		exist: true, last: l.at, epoch: l.epoch,
		manyBlocks:  u.exist && (u.manyBlocks || u.last.Block != l.at.Block),
		manyThreads: l.unordered(*u),
	}
	l.history[element] = h
}

// unordered reports whether one of the users could run at the same time as the current thread.
func (l *launch) unordered(u users) bool {
	return u.exist && (u.manyBlocks || u.last.Block != l.at.Block || u.epoch == l.epoch && (u.manyThreads || u.last != l.at))
}
