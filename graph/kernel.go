package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph/internal/kernels"
	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/launch"
	"github.com/cugo/cugo/sys/libcuda"
)

// program is the kernels that this package adds to graphs itself.
var program = launch.Program{PTX: kernels.PTX}

// Kernel launches a kernel, as [cuda.Kernel.Launch] does. For a programmatic
// launch, use an edge with [Programmatic] data instead of the configuration's field.
// A configuration with nothing to cover gives a node that runs the kernel "empty_launch",
// which does nothing, until the node is set again.
type Kernel struct {
	Kernel *cuda.Kernel
	Config cuda.LaunchConfig
	Args   []any
	// Priority is as that of a stream. It counts only with [WithNodePriorities].
	Priority int
}

func (p Kernel) clone() Params {
	p.Args = slices.Clone(p.Args)
	return p
}

func (p Kernel) bind(b *binding) error {
	if p.Config.Programmatic {
		return fault.Invalidf("a node is made programmatic by its edge: see Graph.AddEdge")
	}
	k := (*launch.Kernel)(p.Kernel)
	l, err := k.Prepare(b.op, launch.ConfigOf(&p.Config), p.Args)
	if err != nil {
		return fmt.Errorf("kernel %s: %w", p.Kernel.Name(), err)
	}
	c, raw := &l.Config, b.is(NodeKernel).Kernel()
	*raw = libcuda.CUDA_KERNEL_NODE_PARAMS_v3{
		Func: l.Func, GridDimX: c.GridDimX, GridDimY: c.GridDimY, GridDimZ: c.GridDimZ,
		BlockDimX: c.BlockDimX, BlockDimY: c.BlockDimY, BlockDimZ: c.BlockDimZ, SharedMemBytes: c.SharedMemBytes, KernelParams: l.Params,
	}
	b.attributes = attributes{cooperative: p.Config.Cooperative, priority: p.Priority}
	if size := p.Config.Cluster; size != (cuda.Dim3{}) {
		b.attributes.cluster = snapshot.Dim3{max(size.X, 1), max(size.Y, 1), max(size.Z, 1)}
	}
	if l.Empty {
		// An executable's node cannot change its attributes, so the grid is one cluster.
		size := b.attributes.cluster
		*raw = libcuda.CUDA_KERNEL_NODE_PARAMS_v3{
			GridDimX: uint32(max(size[0], 1)), GridDimY: uint32(max(size[1], 1)), GridDimZ: uint32(max(size[2], 1)), BlockDimX: 1, BlockDimY: 1, BlockDimZ: 1,
		}
		if k, err = program.Kernel(b.op, "empty_launch"); err != nil {
			return err
		}
		raw.Func = k.Raw()
	}
	return nil
}

// attributes are the parameters of a kernel node that the driver sets one by one.
type attributes struct {
	cooperative bool
	priority    int
	cluster     snapshot.Dim3
}

func attributesOf(node libcuda.CUgraphNode) (attributes, error) {
	v := new([3]libcuda.CUkernelNodeAttrValue)
	err := cmp.Or(
		libcuda.GraphKernelNodeGetAttribute(node, libcuda.CU_LAUNCH_ATTRIBUTE_COOPERATIVE, &v[0]),
		libcuda.GraphKernelNodeGetAttribute(node, libcuda.CU_LAUNCH_ATTRIBUTE_PRIORITY, &v[1]),
		libcuda.GraphKernelNodeGetAttribute(node, libcuda.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &v[2]))
	return attributes{*v[0].Cooperative() != 0, int(*v[1].Priority()), clusterSize(&v[2])}, err
}

func clusterSize(v *libcuda.CUkernelNodeAttrValue) snapshot.Dim3 {
	size := v.ClusterDim()
	return snapshot.Dim3{int(size.X), int(size.Y), int(size.Z)}
}

// common returns a without the limits on a launch's size that b does not share.
func (a attributes) common(b attributes) attributes {
	a.cooperative = a.cooperative && b.cooperative
	if a.cluster != b.cluster {
		a.cluster = snapshot.Dim3{}
	}
	return a
}

// reshape changes the attributes of a node that an executable may have.
func (r *record) reshape(to, current attributes) error {
	if m := r.level.model; to != current {
		m.epoch++
		r.reshaped = m.epoch
	}
	return to.apply(r.raw, current)
}

// apply sets those of a node's attributes that are not current.
func (a attributes) apply(node libcuda.CUgraphNode, current attributes) (err error) {
	set := func(id libcuda.CUkernelNodeAttrID, differs bool, fill func(*libcuda.CUkernelNodeAttrValue)) {
		if differs && err == nil {
			value := new(libcuda.CUkernelNodeAttrValue)
			fill(value)
			if err = libcuda.GraphKernelNodeSetAttribute(node, id, value); err != nil {
				err = fmt.Errorf("%s: %w", id, err)
			}
		}
	}
	set(libcuda.CU_LAUNCH_ATTRIBUTE_COOPERATIVE, a.cooperative != current.cooperative, func(v *libcuda.CUkernelNodeAttrValue) {
		if a.cooperative {
			*v.Cooperative() = 1
		}
	})
	set(libcuda.CU_LAUNCH_ATTRIBUTE_PRIORITY, a.priority != current.priority, func(v *libcuda.CUkernelNodeAttrValue) {
		*v.Priority() = int32(min(max(a.priority, math.MinInt32), math.MaxInt32))
	})
	set(libcuda.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, a.cluster != current.cluster, func(v *libcuda.CUkernelNodeAttrValue) {
		size := v.ClusterDim()
		size.X, size.Y, size.Z = uint32(a.cluster[0]), uint32(a.cluster[1]), uint32(a.cluster[2])
	})
	return err
}
