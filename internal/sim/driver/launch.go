package driver

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/internal/sim/vm"
	cu "github.com/cugo/cugo/sys/libcuda"
)

type launch struct {
	vm.Launch
}

func (l *launch) run(d *Driver, t *task) error { return l.Run(d.watch(t)) }

func (*launch) nodeType() cu.CUgraphNodeType { return cu.CU_GRAPH_NODE_TYPE_KERNEL }

func (l *launch) replaceable(op operation) cu.CUgraphExecUpdateResult {
	if next, ok := op.(*launch); l.Cooperative != (ok && next.Cooperative) {
		return cu.CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED
	}
	return cu.CU_GRAPH_EXEC_UPDATE_SUCCESS
}

// A routine is a library's kernel, written in Go.
type routine func() error

func (r routine) run(*Driver, *task) error { return r() }

func (routine) nodeType() cu.CUgraphNodeType { return cu.CU_GRAPH_NODE_TYPE_KERNEL }

func (routine) replaceable(op operation) cu.CUgraphExecUpdateResult {
	return new(launch).replaceable(op)
}

// Launch queues f as a kernel, for a simulated library. An error from f is a fault
// of the device.
func (d *Driver) Launch(handle cu.CUstream, f func() error) error { return d.queue(handle, routine(f)) }

func (d *Driver) launchKernel(fn cu.CUfunction, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, handle cu.CUstream, params, extra *unsafe.Pointer) error {
	return d.launchKernelEx(&cu.CUlaunchConfig{
		GridDimX: gridX, GridDimY: gridY, GridDimZ: gridZ, BlockDimX: blockX, BlockDimY: blockY, BlockDimZ: blockZ, SharedMemBytes: shared, HStream: handle,
	}, fn, params, extra)
}

func dim(x, y, z uint32) vm.Dim { return vm.Dim{int(x), int(y), int(z)} }

func (d *Driver) launchKernelEx(c *cu.CUlaunchConfig, fn cu.CUfunction, params, extra *unsafe.Pointer) error {
	switch {
	case c == nil:
		return cu.CUDA_ERROR_INVALID_VALUE
	case extra != nil:
		return lacking("passing arguments through extra")
	}
	l := &launch{vm.Launch{Grid: dim(c.GridDimX, c.GridDimY, c.GridDimZ), Block: dim(c.BlockDimX, c.BlockDimY, c.BlockDimZ), Shared: int(c.SharedMemBytes)}}
	err := with(d, d.kernels, fn, func(k *kernel) error {
		l.Kernel, l.Cluster = k.Kernel, k.Cluster
		if err := l.setAttributes(unsafe.Slice(c.Attrs, c.NumAttrs)); err != nil {
			return err
		}
		return cmp.Or(l.check(k), l.setArgs(params))
	})
	if err != nil {
		return err
	}
	return d.queue(c.HStream, l)
}

func (l *launch) setAttributes(attrs []cu.CUlaunchAttribute) error {
	for i := range attrs {
		switch a := &attrs[i]; a.Id {
		case cu.CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
			l.Cooperative = *a.Value.Cooperative() != 0
		case cu.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
			size := a.Value.ClusterDim()
			l.Cluster = dim(size.X, size.Y, size.Z)
		case cu.CU_LAUNCH_ATTRIBUTE_IGNORE, cu.CU_LAUNCH_ATTRIBUTE_PRIORITY, cu.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
			// These only allow the GPU to start a kernel sooner.
		default:
			return lacking(a.Id.String())
		}
	}
	return nil
}

func (l *launch) setArgs(params *unsafe.Pointer) error {
	list := l.Kernel.Params
	if params == nil && len(list) > 0 {
		return cu.CUDA_ERROR_INVALID_VALUE
	}
	l.Args = make([]byte, l.Kernel.ParamBytes)
	for i, arg := range unsafe.Slice(params, len(list)) {
		copy(l.Args[list[i].Offset:], unsafe.Slice((*byte)(arg), list[i].Size))
	}
	return nil
}

const portableCluster, largestCluster = 8, 16

func (l *launch) check(k *kernel) error {
	clustered := l.Cluster != vm.Dim{}
	for axis := range l.Grid {
		switch {
		case l.Grid[axis] < 1 || l.Grid[axis] > maxGrid[axis] || l.Block[axis] < 1 || l.Block[axis] > maxBlock[axis]:
			return invalid("the grid %s or the block %s is out of range", l.Grid, l.Block)
		case clustered && (l.Cluster[axis] < 1 || l.Grid[axis]%l.Cluster[axis] != 0):
			return explain(cu.CUDA_ERROR_INVALID_CLUSTER_SIZE, "the cluster %s does not divide the grid %s", l.Cluster, l.Grid)
		}
	}
	switch cluster := l.Cluster.Count(); {
	case k.Unsupported != nil:
		return explain(cu.CUDA_ERROR_NOT_SUPPORTED, "%w", k.Unsupported)
	case l.Block.Count() > k.MaxThreads:
		return invalid("the block %s has more than %d threads", l.Block, k.MaxThreads)
	case k.Block != vm.Dim{} && k.Block != l.Block:
		return invalid("the kernel requires the block %s", k.Block)
	case l.Shared > k.maxShared:
		return invalid("the kernel allows %d bytes of dynamic shared memory", k.maxShared)
	case cluster > largestCluster || cluster > portableCluster && !k.largeClusters || k.Cluster != vm.Dim{} && k.Cluster != l.Cluster:
		return explain(cu.CUDA_ERROR_INVALID_CLUSTER_SIZE, "the kernel does not allow the cluster %s", l.Cluster)
	case l.Cooperative && l.Grid.Count() > vm.Multiprocessors*k.Occupancy(l.Block.Count(), l.Shared):
		return cu.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
	}
	return nil
}
