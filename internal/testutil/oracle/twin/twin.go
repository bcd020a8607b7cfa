// Package twin lets one function be both a kernel and plain Go. On a device its functions are
// those of package gpu, or vanish. On the host, [Run] calls the function once for each thread.
package twin

import (
	"reflect"

	"github.com/cugo/cugo/gpu"
)

// ThreadIdx is [gpu.ThreadIdx].
func ThreadIdx() gpu.Index {
	if gpu.OnDevice() {
		return gpu.ThreadIdx()
	}
	return running.at.Thread
}

// BlockIdx is [gpu.BlockIdx].
func BlockIdx() gpu.Index {
	if gpu.OnDevice() {
		return gpu.BlockIdx()
	}
	return running.at.Block
}

// BlockDim is [gpu.BlockDim].
func BlockDim() gpu.Index {
	if gpu.OnDevice() {
		return gpu.BlockDim()
	}
	return running.block
}

// GridDim is [gpu.GridDim].
func GridDim() gpu.Index {
	if gpu.OnDevice() {
		return gpu.GridDim()
	}
	return running.grid
}

// GlobalIdx is [gpu.GlobalIdx].
func GlobalIdx() gpu.Index {
	if gpu.OnDevice() {
		return gpu.GlobalIdx()
	}
	block, size, thread := BlockIdx(), BlockDim(), ThreadIdx()
	return gpu.Index{X: block.X*size.X + thread.X, Y: block.Y*size.Y + thread.Y, Z: block.Z*size.Z + thread.Z}
}

// GlobalDim is [gpu.GlobalDim].
func GlobalDim() gpu.Index {
	if gpu.OnDevice() {
		return gpu.GlobalDim()
	}
	grid, size := GridDim(), BlockDim()
	return gpu.Index{X: grid.X * size.X, Y: grid.Y * size.Y, Z: grid.Z * size.Z}
}

// SyncThreads is [gpu.SyncThreads].
func SyncThreads() {
	if gpu.OnDevice() {
		gpu.SyncThreads()
		return
	}
	running.wait(struct{}{})
}

// Shared is [gpu.Shared], for a kernel that calls it once for each type.
func Shared[T any]() *T {
	if gpu.OnDevice() {
		return gpu.Shared[T]()
	}
	key := reflect.TypeFor[T]()
	if running.shared[key] == nil {
		running.shared[key] = new(T)
	}
	return running.shared[key].(*T)
}
