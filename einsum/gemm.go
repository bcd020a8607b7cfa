package einsum

import (
	"cmp"
	"fmt"
	"strings"
	"unsafe"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/blas"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A gemm is an arrangement as cuBLAS takes it, with a column-major result.
type gemm struct {
	elem           *dtype.Type
	compute        libcublas.ComputeType
	alpha          float64
	m, n, k, count int64
	swapped        bool // It computes the transpose, from b and a.
	matrices       [3]matrix
	loops          []strided.Axis // in bytes
	workspace      int            // cuBLAS's own, at the start of the scratch memory
}

type matrix struct {
	transposed   libcublas.Operation
	stride, step int64

	copied bool
	offset int // of the copy, in the scratch memory
	axes   []strided.Axis
}

func (c *compiler) gemmMethods(t task) (methods []*method) {
	for _, r := range c.arrangements(t) {
		g := &gemm{
			elem: c.elem, compute: blas.ComputeType(c.elem, c.elem.Sums(), c.tf32), alpha: t.alpha, workspace: blas.WorkspaceSize(c.op.Device()),
			m: int64(r.m.extent), n: int64(r.n.extent), k: int64(r.k.extent), count: int64(r.batch().extent),
		}
		m := &method{engine: CuBLAS, name: r.String(), d: cmp.Or(t.d, r.used[2]), scratch: g.workspace, cost: c.gemmCost(&r), run: g.run}
		_, resultByColumns, _ := r.matrix(2)
		if g.swapped = !resultByColumns; g.swapped {
			g.m, g.n = g.n, g.m
		}
		for i, used := range r.used {
			stride, colMajor, _ := r.matrix(i)
			x := &g.matrices[i]
			if x.stride, x.step = int64(stride), int64(r.batch().stride(used)); colMajor != resultByColumns {
				x.transposed = libcublas.CUBLAS_OP_T
			}
			if x.copied = r.copies(i); x.copied {
				x.offset, x.axes, m.scratch = m.scratch, c.loops(used, r.given[i], nil), m.scratch+aligned(used.reach*c.elem.Size)
			}
		}
		if r.copies(2) {
			g.matrices[2].axes = c.loops(t.d, r.used[2], nil)
		}
		for _, ch := range r.loops() {
			size := c.elem.Size
			g.loops = append(g.loops, strided.Axis{Extent: ch.extent, A: ch.stride(r.used[0]) * size, B: ch.stride(r.used[1]) * size, To: ch.stride(r.used[2]) * size})
		}
		methods = append(methods, m)
	}
	return methods
}

func (r *arrangement) String() string {
	var parts []string
	for i := range 2 {
		if r.copies(i) {
			parts = append(parts, "permute "+r.given[i].label)
		}
	}
	product := fmt.Sprintf("GEMM %d×%d×%d", r.m.extent, r.n.extent, r.k.extent)
	if n := r.batch().extent; n > 1 {
		product += fmt.Sprint(" in a batch of ", n)
	}
	if r.calls() > 1 {
		product += fmt.Sprintf(" %d times", r.calls())
	}
	if parts = append(parts, product); r.copies(2) {
		parts = append(parts, "permute the product")
	}
	return strings.Join(parts, ", ")
}

func (g *gemm) run(op *core.Op, at addresses) error {
	h, err := blas.Of(op)
	if err != nil {
		return err
	}
	given := [3]address{at.a, at.b, at.d}
	used := given
	for i := range g.matrices {
		if x := &g.matrices[i]; x.copied {
			if used[i] = at.scratch + address(x.offset); i < 2 && err == nil {
				err = strided.Copy(op, used[i], given[i], g.elem.Size, x.axes)
			}
		}
	}
	if err = cmp.Or(err, h.SetMode(libcublas.CUBLAS_POINTER_MODE_HOST), h.SetWorkspace(at.scratch, g.workspace)); err == nil {
		err = g.repeat(h, g.loops, used)
	}
	if x := &g.matrices[2]; x.copied && err == nil {
		err = strided.Copy(op, at.d, used[2], g.elem.Size, x.axes)
	}
	return err
}

func (g *gemm) repeat(h *blas.Handle, loops []strided.Axis, at [3]address) (err error) {
	if len(loops) == 0 {
		return g.multiply(h, at)
	}
	for i := 0; i < loops[0].Extent && err == nil; i++ {
		err = g.repeat(h, loops[1:], at)
		at = [3]address{at[0] + address(loops[0].A), at[1] + address(loops[0].B), at[2] + address(loops[0].To)}
	}
	return err
}

func pointer(addr address) unsafe.Pointer { return unsafe.Pointer(libcuda.Pointer[byte](addr)) }

func (g *gemm) multiply(h *blas.Handle, at [3]address) error {
	const algo = libcublas.CUBLAS_GEMM_DEFAULT
	a, b, d, data := &g.matrices[0], &g.matrices[1], &g.matrices[2], g.elem.Data
	if g.swapped {
		a, b, at[0], at[1] = b, a, at[1], at[0]
	}
	alpha, beta := h.Host.Set(0, g.elem.Sums(), complex(g.alpha, 0)), h.Host.Set(1, g.elem.Sums(), 0)
	if g.count == 1 {
		return libcublas.GemmEx_64(h.Raw, a.transposed, b.transposed, g.m, g.n, g.k, alpha, pointer(at[0]), data, a.stride,
			pointer(at[1]), data, b.stride, beta, pointer(at[2]), data, d.stride, g.compute, algo)
	}
	return libcublas.GemmStridedBatchedEx_64(h.Raw, a.transposed, b.transposed, g.m, g.n, g.k, alpha, pointer(at[0]), data, a.stride, a.step,
		pointer(at[1]), data, b.stride, b.step, beta, pointer(at[2]), data, d.stride, d.step, g.count, g.compute, algo)
}
