package cublas

import (
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/engine/blas"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/sys/libcublas"
)

// A GemmOption changes how a product is computed.
type GemmOption struct {
	tf32 bool
}

// WithTF32 lets a product of float32 or complex64 round its inputs to 10 bits of
// fraction, to use tensor cores. Other types ignore it.
func WithTF32() GemmOption { return GemmOption{tf32: true} }

// Gemm computes C = alpha·A·B + beta·C, by cublasGemmEx or cublasSgemm.
func Gemm[T Number, A, B Scalar[T]](s *cuda.Stream, alpha A, a, b Matrix[T], beta B, c Matrix[T], opts ...GemmOption) error {
	return gemm(s, "cublas.Gemm", new(alphaBeta(&alpha, &beta)), &a.v, &b.v, &c.v, opts)
}

// GemmBatched is [Gemm] for each matrix of a batch, by cublasGemmStridedBatchedEx or,
// if a batch is from [BatchOf], cublasGemmBatchedEx.
func GemmBatched[T Number, A, B Scalar[T]](s *cuda.Stream, alpha A, a, b Matrices[T], beta B, c Batch[T], opts ...GemmOption) error {
	return gemm(s, "cublas.GemmBatched", new(alphaBeta(&alpha, &beta)), new(matrices(a)), new(matrices(b)), &c.v, opts)
}

// GemmMixed is [Gemm] or [GemmBatched] for more types. A 16-bit float gives its own
// type or float32, and is summed in float32. int8 gives int32 or float32. For FP8, see [Matmul].
func GemmMixed[In, Out Element, A, B MixedScalar](s *cuda.Stream, alpha A, a, b Matrices[In], beta B, c Matrices[Out], opts ...GemmOption) error {
	return gemm(s, "cublas.GemmMixed", new(alphaBeta(&alpha, &beta)), new(matrices(a)), new(matrices(b)), new(matrices(c)), opts)
}

// A product is D = alpha·A·B + beta·D.
type product struct {
	a, b, d operand
	sums    *elem
	compute libcublas.ComputeType
}

// sumsOf returns the type in which a product is summed, or nil if cuBLAS has no such product.
func sumsOf(a, b, d *elem) *elem {
	switch {
	case a.IsFP8() && b.IsFP8():
		if (a == e4m3 || b == e4m3) && (d == f32 || d == f16 || d == bf16 || d == e4m3 || d == e5m2 && a != b) {
			return f32
		}
	case a != b:
	case a == i8:
		if d == i32 || d == f32 {
			return d
		}
	case a == f16 || a == bf16:
		if d == a || d == f32 {
			return f32
		}
	case a == d && a != i32:
		return d
	}
	return nil
}

// product takes the operands and the scalars, and reports whether the shapes fit.
func (c *call) product(p *product, f factors, a, b, d view, tf32 bool) (fits bool) {
	p.a, p.b, p.d = c.in("A", a), c.in("B", b), c.out("C", d)
	if p.sums = sumsOf(a.elem, b.elem, d.elem); c.ok() && p.sums == nil {
		c.err = fault.Invalidf("cuBLAS has no product of %s and %s that gives %s", a.elem, b.elem, d.elem)
	}
	c.scale(f, p.sums, p.sums)
	p.compute = blas.ComputeType(a.elem, p.sums, tf32)
	return a.cols == b.rows && d.rows == a.rows && d.cols == b.cols && p.a.suits(&p.d) && p.b.suits(&p.d)
}

// transpose makes it Dᵀ = Bᵀ·Aᵀ.
func (p *product) transpose() { p.a, p.b, p.d = p.b.t(), p.a.t(), p.d.t() }

func (p *product) listed() bool { return p.a.addrs != nil || p.b.addrs != nil || p.d.addrs != nil }

// aligned returns the largest power of two, up to 256, that divides the address of each matrix.
func (o *operand) aligned() int {
	bits := 256 | o.addr | o.step*o.elem.Size
	for _, addr := range o.addrs {
		bits |= addr
	}
	return bits & -bits
}

// pad gives the product the one form that every kernel takes: strided, aligned, with A
// row-major, the others column-major, and rows and depth padded with zeros.
func (c *call) pad(p *product) {
	m, n, k := roundUp(p.d.rows, alignment), p.d.cols, roundUp(max(p.a.cols, 1), alignment)
	p.a, p.b, p.d = c.padded(p.a, m, k, false), c.padded(p.b, k, n, true), c.padded(p.d, m, n, true)
}

func (c *call) padded(o operand, rows, cols int, colMajor bool) operand {
	whole := o.rows == rows && o.cols == cols
	if whole && o.colMajor == colMajor && !o.conj && o.addrs == nil && (o.aligned()|o.stride*o.elem.Size)%alignment == 0 {
		return o
	}
	t := o
	t.rows, t.cols = rows, cols
	if t = c.temp(t, colMajor, false); !whole {
		c.zero(t.addr, t.size())
	}
	c.move(t, o)
	return t
}

// size returns the bytes from the first element of a strided batch to the last.
func (o *operand) size() int { return ((o.count-1)*o.step + o.extent()) * o.elem.Size }

func gemm(s *cuda.Stream, name string, f *factors, a, b, d *view, opts []GemmOption) error {
	return submit(s, name, func(c *call) { c.anyProduct(*f, *a, *b, *d, slices.Contains(opts, WithTF32())) })
}

func (c *call) anyProduct(f factors, av, bv, cv view, tf32 bool) {
	var p product
	fits := c.product(&p, f, av, bv, cv, tf32)
	if av.elem.IsFP8() {
		c.note(fault.Invalidf("FP8 needs Matmul"))
	}
	if !c.ready(matrixLevel, fits) {
		return
	}
	if !p.d.colMajor {
		p.transpose()
	}
	result := p.d
	// cuBLAS cannot see how a list is aligned, and its tensor cores would fault.
	tensorCores := av.elem.Size == 2 || p.compute == libcublas.CUBLAS_COMPUTE_32F_FAST_TF32
	if av.elem == i8 || tensorCores && p.listed() && min(p.a.aligned(), p.b.aligned(), p.d.aligned()) < alignment {
		c.pad(&p)
	}
	if p.a.awkward() || p.b.awkward() {
		p.a, p.b = c.operable(p.a), c.operable(p.b)
	}
	c.gemm(&p)
	c.writeBack(result, p.d)
}

func (c *call) gemm(p *product) {
	const algo = libcublas.CUBLAS_GEMM_DEFAULT
	a, b, d, alpha, beta := &p.a, &p.b, &p.d, c.pointers[0], c.pointers[1]
	switch {
	case !c.ok():
	case p.listed():
		list := func(o *operand) *unsafe.Pointer { return pointer[unsafe.Pointer](c.pointerArray(o, d.count)) }
		if as, bs, ds := list(a), list(b), list(d); c.ok() {
			c.err = libcublas.GemmBatchedEx_64(c.Raw, a.operation(), b.operation(), d.m(), d.n(), a.n(), alpha, as, a.elem.Data, a.ld(),
				bs, b.elem.Data, b.ld(), beta, ds, d.elem.Data, d.ld(), int64(d.count), p.compute, algo)
		}
	case d.count > 1:
		c.err = libcublas.GemmStridedBatchedEx_64(c.Raw, a.operation(), b.operation(), d.m(), d.n(), a.n(), alpha, untyped(a.addr), a.elem.Data, a.ld(), int64(a.step),
			untyped(b.addr), b.elem.Data, b.ld(), int64(b.step), beta, untyped(d.addr), d.elem.Data, d.ld(), int64(d.step), int64(d.count), p.compute, algo)
	default:
		c.err = libcublas.GemmEx_64(c.Raw, a.operation(), b.operation(), d.m(), d.n(), a.n(), alpha, untyped(a.addr), a.elem.Data, a.ld(),
			untyped(b.addr), b.elem.Data, b.ld(), beta, untyped(d.addr), d.elem.Data, d.ld(), p.compute, algo)
	}
}
