package cuda

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Launch queues the kernel on s, by cuLaunchKernelEx. It does not allocate, and
// blocks only while the driver's queue is full. A fault in the kernel is
// reported by a later wait, as [ErrFatal].
//
// An argument is one of:
//
//   - for a pointer, a [*Buffer], [*Pinned] or [*Managed] with the element type that it
//     points to; [Null] or a literal nil for a null pointer; or a [libcuda.CUdeviceptr];
//   - for a number, a Go number of its kind and size: an int32 for an int, a float64 for a
//     double. An integer may have the other sign if its value fits;
//   - for a struct or an array, one of these with the same layout, or an array of bytes.
//
// The sizes are always checked, and the types as far as the module reveals them; see
// docs/kernels.md. The buffers and the module stay alive until the kernel has finished.
func (k *Kernel) Launch(s *Stream, cfg LaunchConfig, args ...any) error {
	// The driver's calls nest deeply enough to make every return after them a
	// misprediction, so the usual launch is made from this frame.
	var spoiled error
	if op := s.core().Begin(); op != nil {
		l, err := k.prepare(op, &cfg, args)
		if err == nil && !l.Empty {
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
		if err = cmp.Or(spoiled, err); err == nil && !l.Empty {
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
	if _, err := k.use(op); err != nil {
		return nil, err
	}
	dev := op.Device()
	if !cfg.Grid.within(&dev.MaxGrid) {
		return nil, rangeError("grid", cfg.Grid, dev.MaxGrid)
	}
	if !cfg.Block.within(&dev.MaxBlock) {
		return nil, rangeError("block", cfg.Block, dev.MaxBlock)
	}
	l = op.Launch()
	l.Empty = false
	if cfg.Grid.X == 0 || cfg.Block.X == 0 {
		if l.Empty, err = cfg.checkZeros(); err != nil {
			return nil, err
		}
	}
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
	if !l.Empty && (cfg.Cooperative || cfg.Programmatic || cfg.Cluster != (Dim3{})) {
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
