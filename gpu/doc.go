// Package gpu is what a kernel written in Go calls: to find its place in a launch, to work with
// other threads, and to reach what a GPU has and a CPU lacks.
//
// A kernel is a function with the directive //cugo:kernel. The command "cugo gen ." compiles a
// package's kernels, and writes a typed method to launch each:
//
//	//cugo:kernel
//	func dot(total *float32, x, y []float32) {
//		var sum float32
//		for i := gpu.GlobalIdx().X; i < len(x); i += gpu.GlobalDim().X {
//			sum += x[i] * y[i]
//		}
//		if sum = gpu.BlockSum(sum); gpu.ThreadIdx().X == 0 {
//			gpu.AtomicAdd(total, sum)
//		}
//	}
//
// # Threads
//
// A launch runs the kernel once in each thread of a grid of blocks. The threads of a block run at the
// same time, can wait for each other with [SyncThreads], and have fast memory in common: see [Shared].
// They form warps of 32, which pass values without memory: see [Shuffle] and [Ballot].
// Blocks run in any order, and meet only through atomic operations.
//
// Sums, other reductions and scans exist for a warp and for a block: see [WarpReduce] and [BlockReduce].
//
// A function for a warp or a block must be called by all of its threads that are still running.
// Those that have returned or panicked are not waited for. But a thread that skips the call and
// goes on to wait somewhere else can hang a GPU. The simulator reports that as a deadlock.
//
// # Memory
//
// As in any Go program, two threads may not use the same memory, with one of them writing, unless
// something orders them. A barrier orders the threads that it waits for. The end of a kernel comes
// before the next work on its stream.
//
// The atomic functions work on buffers and on shared memory, but not on a thread's own variables.
// They are atomic among all threads of one device, and are of two kinds:
//
//   - The arithmetic, such as [AtomicAdd], orders no other memory, which makes it fast. It is for
//     counters, sums and histograms that are read after a barrier or after the kernel.
//   - [AtomicLoad], [AtomicStore], [AtomicSwap] and [AtomicCompareAndSwap] are for flags and locks.
//     A thread that reads the value of such a write also sees all that the writer did before.
//     They acquire and release, but are not sequentially consistent as those of sync/atomic are.
//     To keep a store before a later load, put a [Fence] between.
//
// [LoadVector] moves up to 16 bytes at once, and [CopyAsync] fills shared memory while the thread
// computes. [MulAdd] multiplies small matrices on the tensor cores. [Asm] reaches everything else.
//
// # On the CPU
//
// The maths, the atomic functions, [LoadVector], [StoreVector] and [Printf] also work in ordinary Go,
// so a kernel's helpers can be tested as any function is. What needs a launch panics there.
package gpu
