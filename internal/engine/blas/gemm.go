package blas

import (
	"unsafe"

	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// A Matrix is one operand of a [Gemm]. Its sizes are in elements.
type Matrix struct {
	Addr     libcuda.CUdeviceptr
	Type     *dtype.Type
	Stride   int // between rows or, if ColMajor, between columns
	Step     int // between the matrices of a strided batch
	ColMajor bool
	// Conj is only for an input whose order is not the result's, since cuBLAS conjugates only
	// while it transposes.
	Conj bool
}

// A Gemm is D = alpha·A·B + beta·D for each of Count sets of matrices, where A is M×K, B is K×N
// and D is M×N. Each may have either order.
type Gemm struct {
	M, N, K, Count int
	A, B, D        Matrix
	// Listed says that each Addr is that of an array on the device, which points to the matrices.
	Listed  bool
	Compute libcublas.ComputeType
	// Alpha and Beta are on the host or on the device, as the handle's pointer mode says.
	Alpha, Beta unsafe.Pointer
}

// ComputeType returns how to compute a product that is summed in the given type.
func ComputeType(inputs, sums *dtype.Type, tf32 bool) libcublas.ComputeType {
	switch {
	case sums == dtype.I32:
		return libcublas.CUBLAS_COMPUTE_32I
	case sums.Real() == dtype.F64:
		return libcublas.CUBLAS_COMPUTE_64F
	case tf32 && inputs.Real() == dtype.F32:
		return libcublas.CUBLAS_COMPUTE_32F_FAST_TF32
	}
	return libcublas.CUBLAS_COMPUTE_32F
}

// Gemm queues a product, by the entry point that suits it. The handle has its workspace.
func (h *Handle) Gemm(g *Gemm) error {
	const algo = libcublas.CUBLAS_GEMM_DEFAULT
	a, b, d := &g.A, &g.B, &g.D
	m, n, k := int64(g.M), int64(g.N), int64(g.K)
	if !d.ColMajor { // cuBLAS sees the memory as Dᵀ, which is Bᵀ·Aᵀ.
		a, b, m, n = b, a, n, m
	}
	opA, opB := a.toward(d), b.toward(d)
	lda, ldb, ldd := int64(a.Stride), int64(b.Stride), int64(d.Stride)
	switch {
	case g.Listed:
		return libcublas.GemmBatchedEx_64(h.Raw, opA, opB, m, n, k, g.Alpha, a.list(), a.Type.Data, lda,
			b.list(), b.Type.Data, ldb, g.Beta, d.list(), d.Type.Data, ldd, int64(g.Count), g.Compute, algo)
	case g.Count > 1:
		return libcublas.GemmStridedBatchedEx_64(h.Raw, opA, opB, m, n, k, g.Alpha, a.data(), a.Type.Data, lda, int64(a.Step),
			b.data(), b.Type.Data, ldb, int64(b.Step), g.Beta, d.data(), d.Type.Data, ldd, int64(d.Step), int64(g.Count), g.Compute, algo)
	case a.Type == dtype.F32 && g.Compute == libcublas.CUBLAS_COMPUTE_32F && k > 0:
		// This entry point takes less of the host's time than the general one.
		return libcublas.Sgemm_64(h.Raw, opA, opB, m, n, k, (*float32)(g.Alpha), (*float32)(a.data()), lda,
			(*float32)(b.data()), ldb, (*float32)(g.Beta), (*float32)(d.data()), ldd)
	}
	return libcublas.GemmEx_64(h.Raw, opA, opB, m, n, k, g.Alpha, a.data(), a.Type.Data, lda,
		b.data(), b.Type.Data, ldb, g.Beta, d.data(), d.Type.Data, ldd, g.Compute, algo)
}

// toward returns the operation that gives an input the order of the result.
func (x *Matrix) toward(result *Matrix) libcublas.Operation {
	switch {
	case x.ColMajor == result.ColMajor:
		return libcublas.CUBLAS_OP_N
	case x.Conj:
		return libcublas.CUBLAS_OP_C
	}
	return libcublas.CUBLAS_OP_T
}

func (x *Matrix) data() unsafe.Pointer { return unsafe.Pointer(libcuda.Pointer[byte](x.Addr)) }

func (x *Matrix) list() *unsafe.Pointer { return libcuda.Pointer[unsafe.Pointer](x.Addr) }
