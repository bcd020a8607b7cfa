package cuda

import (
	"cmp"
	"fmt"

	"github.com/cugo/cugo/internal/core"
)

// Dim3 is a size in three dimensions, in which an axis that is left 0 counts as 1.
type Dim3 struct {
	X, Y, Z int
}

// String returns the size as in "16×16×1".
func (d Dim3) String() string {
	a := d.axes()
	return fmt.Sprintf("%d×%d×%d", a[0], a[1], a[2])
}

func (d Dim3) axes() [3]int { return [3]int{cmp.Or(d.X, 1), cmp.Or(d.Y, 1), cmp.Or(d.Z, 1)} }

func (d Dim3) within(most *[3]int) bool {
	return uint(d.X) <= uint(most[0]) && uint(d.Y) <= uint(most[1]) && uint(d.Z) <= uint(most[2])
}

// raw returns the axes of a size that is within the device's range.
func (d Dim3) raw() (x, y, z uint32) {
	return max(uint32(d.X), 1), max(uint32(d.Y), 1), max(uint32(d.Z), 1)
}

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
	size := block.axes()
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

// checkZeros reports whether a configuration whose Grid.X or Block.X is 0 launches nothing.
func (cfg *LaunchConfig) checkZeros() (empty bool, err error) {
	switch {
	case cfg.literalZero && cfg.Grid.X == 0:
		return true, nil
	case cfg.literalZero && cfg.Block.X == 0:
		return false, core.Invalidf("the blocks have 0 threads")
	case cfg.Grid.X == 0 && *cfg != LaunchConfig{}:
		return false, core.Invalidf("the grid's X is 0: write 1 for one block, or use cuda.Blocks, Linear or Cover2D, which launch nothing for a size of 0")
	}
	return false, nil
}
