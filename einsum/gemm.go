package einsum

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/blas"
	"github.com/cugo/cugo/internal/engine/kernels"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/sys/libcublas"
)

// A gemm is an arrangement as cuBLAS takes it.
type gemm struct {
	product   blas.Gemm // without its addresses and scalars
	alpha     float64
	copies    [3]staging     // of a, b and d
	loops     []kernels.Axis // of calls, in bytes
	workspace int            // cuBLAS's own, at the start of the scratch memory
}

// A staging is a term's copy in the scratch memory, if it needs one.
type staging struct {
	needed bool
	offset int
	axes   []kernels.Axis // to the copy for an input, and from it for the result
}

func (c *compiler) gemmMethods(t task) (methods []*method) {
	for _, r := range c.arrangements(t) {
		g := &gemm{alpha: t.alpha, workspace: blas.WorkspaceSize(c.op.Device())}
		g.product = blas.Gemm{
			M: r.m.extent, N: r.n.extent, K: r.k.extent, Count: r.batch().extent,
			A: c.matrix(&r, 0), B: c.matrix(&r, 1), D: c.matrix(&r, 2),
			Compute: blas.ComputeType(c.elem, c.elem.Sums(), c.tf32),
		}
		m := &method{engine: CuBLAS, name: r.String(), d: cmp.Or(t.d, r.used[2]), scratch: g.workspace, cost: c.gemmCost(&r), run: g.run}
		size := c.elem.Size
		for i, used := range r.used {
			if !r.copies(i) {
				continue
			}
			to, from := used, r.given[i]
			if i == 2 {
				to, from = from, to
			}
			g.copies[i] = staging{needed: true, offset: m.scratch, axes: c.loops(to, from, nil)}
			m.scratch += aligned(used.reach * size)
		}
		for _, ch := range r.loops() {
			g.loops = append(g.loops, kernels.NewAxis(ch.extent, ch.stride(r.used[2])*size, ch.stride(r.used[0])*size, ch.stride(r.used[1])*size))
		}
		methods = append(methods, m)
	}
	return methods
}

// matrix describes the i-th term of an arrangement to cuBLAS.
func (c *compiler) matrix(r *arrangement, i int) blas.Matrix {
	stride, colMajor, _ := r.matrix(i)
	return blas.Matrix{Type: c.elem, Stride: stride, Step: r.batch().stride(r.used[i]), ColMajor: colMajor}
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
	parts = append(parts, product)
	if r.copies(2) {
		parts = append(parts, "permute the product")
	}
	return strings.Join(parts, ", ")
}

func (g *gemm) run(op *core.Op, at addresses) error {
	size := g.product.D.Type.Size
	given := [3]address{at.a, at.b, at.d}
	used := given
	for i := range g.copies {
		if g.copies[i].needed {
			used[i] = at.scratch + address(g.copies[i].offset)
		}
	}
	for i, input := range g.copies[:2] {
		if !input.needed {
			continue
		}
		if err := kernels.Copy(op, used[i], given[i], size, input.axes); err != nil {
			return err
		}
	}
	if err := g.multiply(op, addresses{used[0], used[1], used[2], at.scratch}); err != nil {
		return err
	}
	if result := &g.copies[2]; result.needed {
		return kernels.Copy(op, at.d, used[2], size, result.axes)
	}
	return nil
}

// multiply makes the calls of cuBLAS, on terms that it can take as they are.
func (g *gemm) multiply(op *core.Op, at addresses) error {
	h, err := blas.Borrow(op)
	if err != nil {
		return err
	}
	defer h.Return()
	if err := cmp.Or(h.SetMode(libcublas.CUBLAS_POINTER_MODE_HOST), h.SetWorkspace(at.scratch, g.workspace)); err != nil {
		return err
	}
	p, host := g.product, core.Local[dtype.Scalars](op)
	sums := p.D.Type.Sums()
	p.Alpha, p.Beta = host.Set(0, sums, complex(g.alpha, 0)), host.Set(1, sums, 0)
	return strided.Each(g.loops, [3]int{}, func(offsets [3]int) error {
		p.A.Addr = at.a + address(offsets[kernels.A])
		p.B.Addr = at.b + address(offsets[kernels.B])
		p.D.Addr = at.d + address(offsets[kernels.To])
		return h.Gemm(&p)
	})
}
