package launch

import (
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// A goKernel is what a [Kernel] has besides if it is written in Go.
type goKernel struct {
	*abi.Kernel
	fast    libcuda.CUfunction // if it has a guard
	explain *core.Explainer
	serial  uint32 // spreads kernels over a stream's verdicts
}

func (g *goKernel) block() Dim3 { return Dim3{g.Block[0], g.Block[1], g.Block[2]} }

// fixedThreads returns the threads in the only block that the kernel allows, or 0. g may be nil.
func (g *goKernel) fixedThreads() int {
	if g == nil || g.Block == [3]int{} {
		return 0
	}
	axes := g.block().Axes()
	return axes[0] * axes[1] * axes[2]
}

func (g *goKernel) checkBlock(block Dim3) error {
	if g.Block != [3]int{} && block.Axes() != g.block().Axes() {
		return fault.Invalidf("its //cugo:block directive allows only blocks of %s threads, and the launch has %s", g.block().String(), block.String())
	}
	return nil
}

// complete chooses the entry for a launch whose arguments are packed, and adds its reporter.
func (g *goKernel) complete(op *core.Op, l *Prepared) (err error) {
	if g.Guard != nil && l.meets(g) {
		l.Func = g.fast
	}
	if g.Panics {
		args := &l.arguments
		args.reporter, err = op.Reporter(g.explain)
		args.pointers[len(g.Params)] = unsafe.Pointer(&args.reporter)
	}
	return err
}

// explainer returns what turns a kernel's records into errors.
func explainer(kernel string, sites []abi.Site) *core.Explainer {
	point := func(p [3]uint32) Dim3 { return Dim3{int(p[0]), int(p[1]), int(p[2])} }
	return new(core.Explainer(func(r abi.Record) error {
		e := &fault.PanicError{Kernel: kernel, Message: "the module does not describe the place", Block: point(r.Block), Thread: point(r.Thread)}
		if uint64(r.Site) < uint64(len(sites)) {
			site := &sites[r.Site]
			e.Message = site.Message(r.X, r.Y)
			for _, f := range site.Stack {
				e.Stack = append(e.Stack, fault.Frame(f))
			}
		}
		return e
	}))
}
