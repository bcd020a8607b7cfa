package gpu

// An Index is a position or a size in three dimensions.
type Index struct {
	X, Y, Z int
}

// ThreadIdx returns the thread's position in its block.
func ThreadIdx() Index { return Index{register("tid.x"), register("tid.y"), register("tid.z")} }

// BlockIdx returns the position of the thread's block in the grid.
func BlockIdx() Index { return Index{register("ctaid.x"), register("ctaid.y"), register("ctaid.z")} }

// BlockDim returns the size of a block, in threads.
func BlockDim() Index { return Index{register("ntid.x"), register("ntid.y"), register("ntid.z")} }

// GridDim returns the size of the grid, in blocks.
func GridDim() Index { return Index{register("nctaid.x"), register("nctaid.y"), register("nctaid.z")} }

// GlobalIdx returns the thread's position among all the threads of the launch.
func GlobalIdx() Index {
	block, size, thread := BlockIdx(), BlockDim(), ThreadIdx()
	return Index{block.X*size.X + thread.X, block.Y*size.Y + thread.Y, block.Z*size.Z + thread.Z}
}

// GlobalDim returns the size of the grid, in threads.
func GlobalDim() Index {
	grid, size := GridDim(), BlockDim()
	return Index{grid.X * size.X, grid.Y * size.Y, grid.Z * size.Z}
}

// WarpSize is the number of threads that run together. A block's threads form warps in the
// order of their positions, with X changing fastest.
const WarpSize = 32

// Lane returns the thread's position in its warp, from 0 to 31.
func Lane() int { return register("laneid") }
