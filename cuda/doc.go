// Package cuda runs work on NVIDIA GPUs, without cgo.
//
// [Open] a [Device], make a [Stream], put data in a [Buffer], load a [Module]
// and launch a [Kernel]. There is no current device or stream: work names its
// stream, and every object may be used from any goroutine.
//
// # Order
//
// Calls that take a stream queue their work and return; a stream does its work
// in order. Such calls can be captured by package graph unless their doc says otherwise.
//
// Different streams run at the same time, except where their work conflicts: work waits for
// what was queued earlier on any stream and writes the memory that it uses, or reads the memory
// that it writes. [Buffer.Unordered] turns that off, and [Stream.WaitStream] and
// [Stream.WaitEvent] add any other order. docs/streams.md has the rules.
//
// # Lifetimes
//
// Close drops your reference. It may be repeated, it does not wait for the
// GPU, and use after it fails with [ErrClosed]. The object itself lives until
// queued work and every graph that uses it are finished with it. An object that
// is never closed is reclaimed some time after the garbage collector finds it.
// A [Scope] closes many objects at once, and stops queuing work at its first error.
//
// # Errors
//
// Every error is an [*Error] that names the operation. It wraps the driver's
// status, if there is one, so errors.Is and errors.As work with
// [libcuda.CUresult] as well as with the sentinels here.
//
// # The way down
//
// Each object's Raw method gives its driver handle, [Device.Do] and [Stream.Do]
// run calls from package libcuda or from cgo code, and [Borrow],
// [Device.BorrowStream] and [Device.BorrowEvent] take in foreign objects. A raw
// handle does not keep its object alive: as with a file's descriptor, keep the
// object open and reachable for as long as the handle is in use.
package cuda
