package cublas

import (
	"github.com/cugo/cugo/sys/libcublas"
	"github.com/cugo/cugo/sys/libcuda"
)

// routines holds the entry points for one element type. They are the 64-bit
// ones, so that no size wraps.
type routines[T Number] struct {
	axpy func(h libcublas.Handle, n int64, alpha, x *T, incx int64, y *T, incy int64) error
	scal func(h libcublas.Handle, n int64, alpha, x *T, incx int64) error
	copy func(h libcublas.Handle, n int64, x *T, incx int64, y *T, incy int64) error
	dot  func(h libcublas.Handle, n int64, x *T, incx int64, y *T, incy int64, result *T) error
	nrm2 func(h libcublas.Handle, n int64, x *T, incx int64, result libcuda.CUdeviceptr) error
	gemm func(h libcublas.Handle, opA, opB libcublas.Operation, m, n, k int64, alpha, a *T, lda int64, b *T, ldb int64, beta, c *T, ldc int64) error
}

// realResult hides that a routine's result has the real type R.
func realResult[T, R Number](f func(libcublas.Handle, int64, *T, int64, *R) error) func(libcublas.Handle, int64, *T, int64, libcuda.CUdeviceptr) error {
	return func(h libcublas.Handle, n int64, x *T, incx int64, result libcuda.CUdeviceptr) error {
		return f(h, n, x, incx, libcuda.Pointer[R](result))
	}
}

var tables = [...]any{
	&routines[float32]{
		axpy: libcublas.Saxpy_64, scal: libcublas.Sscal_64, copy: libcublas.Scopy_64,
		dot: libcublas.Sdot_64, nrm2: realResult(libcublas.Snrm2_64), gemm: libcublas.Sgemm_64,
	},
	&routines[float64]{
		axpy: libcublas.Daxpy_64, scal: libcublas.Dscal_64, copy: libcublas.Dcopy_64,
		dot: libcublas.Ddot_64, nrm2: realResult(libcublas.Dnrm2_64), gemm: libcublas.Dgemm_64,
	},
	&routines[complex64]{
		axpy: libcublas.Caxpy_64, scal: libcublas.Cscal_64, copy: libcublas.Ccopy_64,
		dot: libcublas.Cdotu_64, nrm2: realResult(libcublas.Scnrm2_64), gemm: libcublas.Cgemm_64,
	},
	&routines[complex128]{
		axpy: libcublas.Zaxpy_64, scal: libcublas.Zscal_64, copy: libcublas.Zcopy_64,
		dot: libcublas.Zdotu_64, nrm2: realResult(libcublas.Dznrm2_64), gemm: libcublas.Zgemm_64,
	},
}

func blas[T Number]() (r *routines[T]) {
	for i := 0; r == nil; i++ {
		r, _ = tables[i].(*routines[T])
	}
	return r
}
