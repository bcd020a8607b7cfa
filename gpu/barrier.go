package gpu

// SyncThreads waits until every thread of the block has reached this call or has returned.
// After it, each thread sees all that the others wrote before it.
//
// The threads must reach the same call, so a condition around it must be the same for all.
func SyncThreads() { Asm[none]("bar.sync 0;") }

// SyncThreadsCount is [SyncThreads], and returns the number of threads that passed true.
func SyncThreadsCount(condition bool) int {
	return int(Asm[uint32]("bar.red.popc.u32 $0, 0, $1;", condition))
}

// SyncThreadsAll is [SyncThreads], and reports whether no thread passed false.
func SyncThreadsAll(condition bool) bool { return !SyncThreadsAny(!condition) }

// SyncThreadsAny is [SyncThreads], and reports whether any thread passed true.
func SyncThreadsAny(condition bool) bool {
	return Asm[bool]("bar.red.or.pred $0, 0, $1;", condition)
}

// SyncWarp waits until every thread of the warp has called it or has returned. After it, each
// thread sees all that the others of the warp wrote before it.
func SyncWarp() { Asm[none]("bar.warp.sync " + wholeWarp + ";") }

// wholeWarp is the member mask of every instruction for a warp. The instruction does not wait for
// a lane that has exited or that lies beyond the block's end.
const wholeWarp = "0xffffffff"

// Fence keeps the thread's earlier loads and stores before its later ones, as any thread of the
// device sees them. It does not wait for other threads.
//
// To hand data over through a counter, write the data, call Fence, and then [AtomicAdd]. The thread
// that sees the final count calls Fence too, and then reads the data.
func Fence() { Asm[none]("fence.sc.gpu;") }

// FenceBlock is a cheaper [Fence] that holds only for the threads of the block.
func FenceBlock() { Asm[none]("fence.sc.cta;") }

// FenceSystem is a slower [Fence] that holds for the host and for other devices too.
func FenceSystem() { Asm[none]("fence.sc.sys;") }
