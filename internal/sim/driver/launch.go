package driver

import (
	"cmp"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/sim/vm"
	cu "github.com/cugo/cugo/sys/libcuda"
)

type launch struct {
	vm.Launch
	fn           cu.CUfunction
	routine      func(*task) error // for a library's kernel, which is written in Go
	priority     *int32            // nil for that of its stream
	programmatic bool
}

func (l *launch) run(d *Driver, t *task) error {
	if l.routine != nil {
		return l.routine(t)
	}
	run := l.Launch
	if t.replay != nil {
		run.Conditions = t.replay.conditions
	}
	return run.Run(d.watch(t))
}

func (*launch) nodeType() cu.CUgraphNodeType { return cu.CU_GRAPH_NODE_TYPE_KERNEL }

// withClusterOf returns a copy that has another's cluster attribute.
func (l launch) withClusterOf(other *launch) *launch {
	if l.Cluster = l.Kernel.Cluster; other.Cluster != other.Kernel.Cluster {
		l.Cluster = other.Cluster
	}
	return &l
}

// Launch queues f as a kernel of the given name, for a simulated library. An error
// from f is a fault of the device.
func (d *Driver) Launch(handle cu.CUstream, name string, f func() error) error {
	return d.launchRoutine(handle, name, func(*task) error { return f() })
}

// LaunchWaiting is Launch for a kernel that waits for others: begin starts it, and
// returns what tells whether it has ended.
func (d *Driver) LaunchWaiting(handle cu.CUstream, name string, begin func() (ended func() (bool, error))) error {
	return d.launchRoutine(handle, name, func(t *task) error { return d.poll(t, name, begin()) })
}

func (d *Driver) launchRoutine(handle cu.CUstream, name string, f func(*task) error) error {
	d.mu.Lock()
	if d.routines[name] == 0 {
		d.routines[name] = add(d, d.kernels, &kernel{Kernel: &vm.Kernel{Name: name, MaxThreads: 1}, name: ffi.CString(name)})
	}
	l := &launch{Launch: vm.Launch{Grid: dim(1, 1, 1), Block: dim(1, 1, 1)}, fn: d.routines[name], routine: f}
	l.Kernel = d.kernels[l.fn].Kernel
	d.mu.Unlock()
	return d.queue(handle, l)
}

func (d *Driver) launchKernel(fn cu.CUfunction, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, handle cu.CUstream, params, extra *unsafe.Pointer) error {
	return d.launchKernelEx(&cu.CUlaunchConfig{
		GridDimX: gridX, GridDimY: gridY, GridDimZ: gridZ, BlockDimX: blockX, BlockDimY: blockY, BlockDimZ: blockZ, SharedMemBytes: shared, HStream: handle,
	}, fn, params, extra)
}

func dim(x, y, z uint32) vm.Dim { return vm.Dim{int(x), int(y), int(z)} }

func (d *Driver) launchKernelEx(c *cu.CUlaunchConfig, fn cu.CUfunction, params, extra *unsafe.Pointer) error {
	if c == nil {
		return cu.CUDA_ERROR_INVALID_VALUE
	}
	l := &launch{Launch: vm.Launch{Grid: dim(c.GridDimX, c.GridDimY, c.GridDimZ), Block: dim(c.BlockDimX, c.BlockDimY, c.BlockDimZ), Shared: int(c.SharedMemBytes)}, fn: fn}
	for _, a := range unsafe.Slice(c.Attrs, c.NumAttrs) {
		if err := l.setAttribute(a.Id, &a.Value); err != nil {
			return err
		}
	}
	if err := d.locked(func() error { return d.complete(l, params, extra) }); err != nil {
		return err
	}
	return d.queue(c.HStream, l)
}

// complete checks a launch, and gives it its kernel and arguments. The caller has the lock.
func (d *Driver) complete(l *launch, params, extra *unsafe.Pointer) error {
	k := d.kernels[l.fn]
	switch {
	case k == nil:
		return cu.CUDA_ERROR_INVALID_HANDLE
	case extra != nil:
		return lacking("passing arguments through extra")
	}
	l.Kernel, l.Cluster = k.Kernel, cmp.Or(l.Cluster, k.Cluster)
	return cmp.Or(l.check(k), l.setArgs(params))
}

func (l *launch) setAttribute(id cu.CUlaunchAttributeID, value *cu.CUlaunchAttributeValue) error {
	switch id {
	case cu.CU_LAUNCH_ATTRIBUTE_IGNORE:
	case cu.CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
		l.Cooperative = *value.Cooperative() != 0
	case cu.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
		size := value.ClusterDim()
		l.Cluster = dim(size.X, size.Y, size.Z)
	case cu.CU_LAUNCH_ATTRIBUTE_PRIORITY:
		l.priority = new(clampPriority(*value.Priority()))
	case cu.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
		l.programmatic = *value.ProgrammaticStreamSerializationAllowed() != 0
	default:
		return lacking(id.String())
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
