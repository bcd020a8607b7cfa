package cuda

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Dim3 is a size in three dimensions, in which 0 means 1.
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

// A LaunchConfig is the shape and the attributes of a launch.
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
}

// Linear returns a launch of at least n threads in one dimension, in blocks of
// 256. It rounds up to whole blocks, one at least, so the kernel must compare
// its index with n.
func Linear(n int) LaunchConfig {
	const block = 256
	blocks := n // If it is negative, Launch refuses it.
	if n > 0 {
		blocks = (n-1)/block + 1
	}
	return LaunchConfig{Grid: Dim3{X: blocks}, Block: Dim3{X: block}}
}

// Launch queues the kernel on s, by cuLaunchKernelEx. It does not allocate, and
// blocks only while the driver's queue is full. A fault in the kernel is
// reported by a later wait, as [ErrFatal].
//
// Each argument must have the size of its parameter: an int32 for a C int, a
// float32 for a float. The driver tells sizes only, so a mix-up of two types of
// one size goes unnoticed; the command cugo gen writes methods that rule it out.
// An argument is one of:
//
//   - a [*Buffer], [*Pinned] or [*Managed] for a pointer, or nil for a null one;
//   - a number, a bool or a [libcuda.CUdeviceptr];
//   - a struct or array of these, laid out as in C. A nil field is a null pointer.
//
// The buffers and the module stay alive until the kernel has finished.
func (k *Kernel) Launch(s *Stream, cfg LaunchConfig, args ...any) error {
	// The driver's calls nest deeply enough to make every return after them a
	// misprediction, so the usual launch is made from this frame.
	var spoiled error
	if op := s.core().Begin(); op != nil {
		l, err := k.prepare(op, &cfg, args)
		if err == nil {
			if err = libcuda.LaunchKernelEx(&l.Config, k.raw, l.Params, nil); err != nil && op.Capturing() {
				spoiled = err
			}
		}
		if op.End(); err == nil {
			return nil
		}
	}
	return k.submit(s, &cfg, args, spoiled)
}

// submit launches with the context current, or reports the refusal that has spoiled a capture.
func (k *Kernel) submit(s *Stream, cfg *LaunchConfig, args []any, spoiled error) error {
	return s.core().Submit("cuda.Kernel.Launch", func(op *core.Op) error {
		l, err := k.prepare(op, cfg, args)
		if err = cmp.Or(spoiled, err); err == nil {
			err = libcuda.LaunchKernelEx(&l.Config, k.raw, l.Params, nil)
		}
		switch {
		case err == nil, k.module() == nil:
			return err
		case errors.Is(err, libcuda.CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE):
			err = fmt.Errorf("the grid %s does not fit on the device at once; see Kernel.Occupancy: %w", cfg.Grid.String(), err)
		}
		return fmt.Errorf("kernel %s: %w", k.name, err)
	})
}

func init() {
	core.PrepareLaunch = func(op *core.Op, kernel, config any, args []any) (*core.LaunchScratch, error) {
		k, _ := kernel.(*Kernel)
		cfg, _ := config.(*LaunchConfig)
		return k.prepare(op, cfg, args)
	}
}

// prepare checks a launch, keeps what it uses alive, and returns it as the
// driver takes it.
func (k *Kernel) prepare(op *core.Op, cfg *LaunchConfig, args []any) (l *core.LaunchScratch, err error) {
	if k.module() == nil {
		return nil, core.Unset("kernel")
	}
	dev := op.Device()
	if own := k.mod.h.Device(); own != dev {
		return nil, core.Invalidf("it is on device %d and the stream on device %d", own.Ordinal, dev.Ordinal)
	}
	if err := op.Use(k.mod.h); err != nil {
		return nil, err
	}
	if !cfg.Grid.within(&dev.MaxGrid) {
		return nil, rangeError("grid", cfg.Grid, dev.MaxGrid)
	}
	if !cfg.Block.within(&dev.MaxBlock) {
		return nil, rangeError("block", cfg.Block, dev.MaxBlock)
	}
	l = op.Launch()
	c := &l.Config
	c.GridDimX, c.GridDimY, c.GridDimZ = cfg.Grid.raw()
	c.BlockDimX, c.BlockDimY, c.BlockDimZ = cfg.Block.raw()
	c.SharedMemBytes, c.HStream, c.NumAttrs = uint32(cfg.SharedBytes), op.Raw(), 0
	if threads := int(c.BlockDimX * c.BlockDimY * c.BlockDimZ); threads > k.maxThreads {
		return nil, core.Invalidf("the block %s has %d threads, and this kernel allows %d", cfg.Block.String(), threads, k.maxThreads)
	}
	if cfg.SharedBytes != 0 {
		if err := k.allowShared(cfg.SharedBytes); err != nil {
			return nil, err
		}
	}
	if cfg.Cooperative || cfg.Programmatic || cfg.Cluster != (Dim3{}) {
		attrs, err := k.attributes(l.Attrs[:0], cfg, dev)
		if err != nil {
			return nil, err
		}
		c.Attrs, c.NumAttrs = &attrs[0], uint32(len(attrs))
	}
	l.Params, err = op.Pack(&k.params, args)
	return l, err
}

func rangeError(what string, size Dim3, most [3]int) error {
	return core.Invalidf("the %s %s is outside the device's range of 1×1×1 to %s", what, size, Dim3{most[0], most[1], most[2]})
}

// attributes appends cfg's launch attributes to attrs.
func (k *Kernel) attributes(attrs []libcuda.CUlaunchAttribute, cfg *LaunchConfig, dev *core.Device) ([]libcuda.CUlaunchAttribute, error) {
	add := func(id libcuda.CUlaunchAttributeID) *libcuda.CUlaunchAttributeValue {
		attrs = append(attrs, libcuda.CUlaunchAttribute{Id: id})
		return &attrs[len(attrs)-1].Value
	}
	if cfg.Cooperative {
		*add(libcuda.CU_LAUNCH_ATTRIBUTE_COOPERATIVE).Cooperative() = 1
	}
	if cfg.Programmatic {
		*add(libcuda.CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION).ProgrammaticStreamSerializationAllowed() = 1
	}
	if cfg.Cluster == (Dim3{}) {
		return attrs, nil
	}
	if dev.Major < 9 {
		return nil, core.Invalidf("clusters need compute capability 9.0, and the device has %d.%d", dev.Major, dev.Minor)
	}
	grid, cluster := cfg.Grid.axes(), cfg.Cluster.axes()
	for axis := range 3 {
		if cluster[axis] < 0 || grid[axis]%cluster[axis] != 0 {
			return nil, core.Invalidf("the cluster %s does not divide the grid %s", cfg.Cluster.String(), cfg.Grid.String())
		}
	}
	dim := add(libcuda.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).ClusterDim()
	dim.X, dim.Y, dim.Z = uint32(cluster[0]), uint32(cluster[1]), uint32(cluster[2])
	return attrs, k.allowCluster(cluster[0] * cluster[1] * cluster[2])
}
