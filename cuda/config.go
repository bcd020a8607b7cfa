package cuda

import "github.com/cugo/cugo/internal/launch"

// Dim3 is a size in three dimensions, in which an axis that is left 0 counts as 1.
type Dim3 struct {
	X, Y, Z int
}

// String returns the size as in "16×16×1".
func (d Dim3) String() string { return launch.Dim3(d).String() }

// A LaunchConfig is the shape and the attributes of a launch. The zero value is one thread.
// In any other, Grid.X must not be 0. For a size that the program computes, and that may
// be 0, start from [Linear], [Blocks], [Cover2D] or [Cover3D].
type LaunchConfig struct {
	Grid  Dim3 // in blocks
	Block Dim3 // in threads

	// SharedBytes is each block's dynamic shared memory. The opt-in that more
	// than 48 KiB needs is made for you.
	SharedBytes int
	// Cluster, if set, groups the blocks into clusters of this size, which must
	// divide Grid. It needs compute capability 9.0.
	Cluster Dim3
	// Cooperative lets the whole grid synchronize. All its blocks must fit on
	// the device at once; see [Kernel.Occupancy].
	Cooperative bool
	// Programmatic lets the kernel start before the previous kernel on the
	// stream has ended. It must call cudaGridDependencySynchronize before it
	// reads that kernel's results.
	Programmatic bool

	// literalZero says that a constructor was given a size of 0, which then means none.
	literalZero bool
}

// Linear returns a launch of at least n threads in one dimension, in blocks of 256. It
// rounds up to whole blocks, so the kernel must compare its index with n. If n is 0, the
// launch does nothing.
func Linear(n int) LaunchConfig {
	const threads = 256
	return Blocks(blocksFor(n, threads), threads)
}

// Blocks returns a launch of count blocks of that many threads each, as for a kernel that
// gives each row to one block. If count is 0, the launch does nothing.
func Blocks(count, threads int) LaunchConfig {
	return LaunchConfig{Grid: Dim3{X: count}, Block: Dim3{X: threads}, literalZero: count == 0 || threads == 0}
}

// Cover2D returns a launch with at least one thread for each point of width × height, in
// blocks of the given size. It is [Cover3D] with a depth of 1.
func Cover2D(width, height int, block Dim3) LaunchConfig { return Cover3D(width, height, 1, block) }

// Cover3D returns a launch with at least one thread for each point of width × height ×
// depth, which lie along x, y and z, in blocks of the given size. It rounds up to whole
// blocks, so the kernel must compare each index with its extent. If an extent is 0, the
// launch does nothing.
func Cover3D(width, height, depth int, block Dim3) LaunchConfig {
	if min(width, height, depth) == 0 {
		return LaunchConfig{Block: block, literalZero: true}
	}
	size := launch.Dim3(block).Axes()
	return LaunchConfig{Grid: Dim3{blocksFor(width, size[0]), blocksFor(height, size[1]), blocksFor(depth, size[2])}, Block: block}
}

// blocksFor returns how many blocks cover an extent. It leaves a negative number as it is,
// for Launch to refuse.
func blocksFor(extent, block int) int {
	if extent <= 0 || block < 0 {
		return extent
	}
	return (extent-1)/block + 1
}
