package cublas

import (
	"unsafe"

	cb "github.com/cugo/cugo/sys/libcublas"
)

// The shapes of entry point that have a real scalar for complex elements.
type (
	scaling[T Number]     = func(h cb.Handle, n int64, alpha, x *T, incx int64) error
	reduction[T Number]   = func(h cb.Handle, n int64, x *T, incx int64, result *T) error
	rotation[T Number]    = func(h cb.Handle, n int64, x *T, incx int64, y *T, incy int64, c, s *T) error
	givens[T Number]      = func(h cb.Handle, a, b, c, s *T) error
	rank1[T Number]       = func(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incx int64, a *T, lda int64) error
	packedRank1[T Number] = func(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incx int64, a *T) error
	rankK[T Number]       = func(h cb.Handle, fill cb.FillMode, op cb.Operation, n, k int64, alpha, a *T, lda int64, beta, c *T, ldc int64) error
	rank2K[T Number]      = func(h cb.Handle, fill cb.FillMode, op cb.Operation, n, k int64, alpha, a *T, lda int64, b *T, ldb int64, beta, c *T, ldc int64) error
)

// realScalars lets an entry point be given a complex number where it takes a real
// one. Only the types of pointers differ, and a complex number begins with its real part.
func realScalars[To, From any](f From) To { return *(*To)(unsafe.Pointer(&f)) }

// routines holds the entry points for one element type: the 64-bit ones, where
// cuBLAS has them. For a real type, the Hermitian ones are the symmetric ones.
type routines[T Number] struct {
	axpy           func(h cb.Handle, n int64, alpha, x *T, incx int64, y *T, incy int64) error
	scal, realScal scaling[T]
	copy, swap     func(h cb.Handle, n int64, x *T, incx int64, y *T, incy int64) error
	dot, dotc      func(h cb.Handle, n int64, x *T, incx int64, y *T, incy int64, result *T) error
	nrm2, asum     reduction[T]
	iamax, iamin   func(h cb.Handle, n int64, x *T, incx int64, result *int64) error
	rot            rotation[T]
	rotg           givens[T]
	rotm           func(h cb.Handle, n int64, x *T, incx int64, y *T, incy int64, param *T) error
	rotmg          func(h cb.Handle, d1, d2, x1, y1, param *T) error

	gemv       func(h cb.Handle, op cb.Operation, m, n int64, alpha, a *T, lda int64, x *T, incx int64, beta, y *T, incy int64) error
	gbmv       func(h cb.Handle, op cb.Operation, m, n, kl, ku int64, alpha, a *T, lda int64, x *T, incx int64, beta, y *T, incy int64) error
	symv, hemv func(h cb.Handle, fill cb.FillMode, n int64, alpha, a *T, lda int64, x *T, incx int64, beta, y *T, incy int64) error
	hbmv       func(h cb.Handle, fill cb.FillMode, n, k int64, alpha, a *T, lda int64, x *T, incx int64, beta, y *T, incy int64) error
	hpmv       func(h cb.Handle, fill cb.FillMode, n int64, alpha, a, x *T, incx int64, beta, y *T, incy int64) error
	trmv, trsv func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n int64, a *T, lda int64, x *T, incx int64) error
	tbmv, tbsv func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n, k int64, a *T, lda int64, x *T, incx int64) error
	tpmv, tpsv func(h cb.Handle, fill cb.FillMode, op cb.Operation, diag cb.DiagType, n int64, a, x *T, incx int64) error
	ger        func(h cb.Handle, m, n int64, alpha, x *T, incx int64, y *T, incy int64, a *T, lda int64) error
	syr, her   rank1[T]
	hpr        packedRank1[T]
	syr2, her2 func(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incx int64, y *T, incy int64, a *T, lda int64) error
	hpr2       func(h cb.Handle, fill cb.FillMode, n int64, alpha, x *T, incx int64, y *T, incy int64, a *T) error

	symm, hemm                 func(h cb.Handle, side cb.SideMode, fill cb.FillMode, m, n int64, alpha, a *T, lda int64, b *T, ldb int64, beta, c *T, ldc int64) error
	syrk, herk                 rankK[T]
	syr2k, her2k, syrkx, herkx rank2K[T]
	trmm                       func(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha, a *T, lda int64, b *T, ldb int64, c *T, ldc int64) error
	trsm                       func(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha, a *T, lda int64, b *T, ldb int64) error
	trsmBatched                func(h cb.Handle, side cb.SideMode, fill cb.FillMode, op cb.Operation, diag cb.DiagType, m, n int64, alpha *T, a **T, lda int64, b **T, ldb, count int64) error
	geam                       func(h cb.Handle, opA, opB cb.Operation, m, n int64, alpha, a *T, lda int64, beta, b *T, ldb int64, c *T, ldc int64) error
	dgmm                       func(h cb.Handle, side cb.SideMode, m, n int64, a *T, lda int64, x *T, incx int64, c *T, ldc int64) error

	getrf func(h cb.Handle, n int32, a **T, lda int32, pivots, info *int32, count int32) error
	getrs func(h cb.Handle, op cb.Operation, n, nrhs int32, a **T, lda int32, pivots *int32, b **T, ldb int32, hostInfo *int32, count int32) error
	getri func(h cb.Handle, n int32, a **T, lda int32, pivots *int32, c **T, ldc int32, info *int32, count int32) error
	geqrf func(h cb.Handle, m, n int32, a **T, lda int32, tau **T, hostInfo *int32, count int32) error
	gels  func(h cb.Handle, op cb.Operation, m, n, nrhs int32, a **T, lda int32, b **T, ldb int32, hostInfo, info *int32, count int32) error
}

var tables = [...]any{
	&routines[float32]{
		axpy: cb.Saxpy_64, scal: cb.Sscal_64, realScal: cb.Sscal_64, copy: cb.Scopy_64, swap: cb.Sswap_64, dot: cb.Sdot_64, dotc: cb.Sdot_64,
		nrm2: cb.Snrm2_64, asum: cb.Sasum_64, iamax: cb.Isamax_64, iamin: cb.Isamin_64, rot: cb.Srot_64, rotg: cb.Srotg, rotm: cb.Srotm_64,
		rotmg: cb.Srotmg,
		gemv:  cb.Sgemv_64, gbmv: cb.Sgbmv_64, symv: cb.Ssymv_64, hemv: cb.Ssymv_64, hbmv: cb.Ssbmv_64, hpmv: cb.Sspmv_64, trmv: cb.Strmv_64,
		tbmv: cb.Stbmv_64, tpmv: cb.Stpmv_64, trsv: cb.Strsv_64, tbsv: cb.Stbsv_64, tpsv: cb.Stpsv_64, ger: cb.Sger_64, syr: cb.Ssyr_64,
		her: cb.Ssyr_64, hpr: cb.Sspr_64, syr2: cb.Ssyr2_64, her2: cb.Ssyr2_64, hpr2: cb.Sspr2_64,
		symm: cb.Ssymm_64, hemm: cb.Ssymm_64, syrk: cb.Ssyrk_64, herk: cb.Ssyrk_64, syr2k: cb.Ssyr2k_64, her2k: cb.Ssyr2k_64,
		syrkx: cb.Ssyrkx_64, herkx: cb.Ssyrkx_64, trmm: cb.Strmm_64, trsm: cb.Strsm_64, trsmBatched: cb.StrsmBatched_64, geam: cb.Sgeam_64,
		dgmm:  cb.Sdgmm_64,
		getrf: cb.SgetrfBatched, getrs: cb.SgetrsBatched, getri: cb.SgetriBatched, geqrf: cb.SgeqrfBatched, gels: cb.SgelsBatched,
	},
	&routines[float64]{
		axpy: cb.Daxpy_64, scal: cb.Dscal_64, realScal: cb.Dscal_64, copy: cb.Dcopy_64, swap: cb.Dswap_64, dot: cb.Ddot_64, dotc: cb.Ddot_64,
		nrm2: cb.Dnrm2_64, asum: cb.Dasum_64, iamax: cb.Idamax_64, iamin: cb.Idamin_64, rot: cb.Drot_64, rotg: cb.Drotg, rotm: cb.Drotm_64,
		rotmg: cb.Drotmg,
		gemv:  cb.Dgemv_64, gbmv: cb.Dgbmv_64, symv: cb.Dsymv_64, hemv: cb.Dsymv_64, hbmv: cb.Dsbmv_64, hpmv: cb.Dspmv_64, trmv: cb.Dtrmv_64,
		tbmv: cb.Dtbmv_64, tpmv: cb.Dtpmv_64, trsv: cb.Dtrsv_64, tbsv: cb.Dtbsv_64, tpsv: cb.Dtpsv_64, ger: cb.Dger_64, syr: cb.Dsyr_64,
		her: cb.Dsyr_64, hpr: cb.Dspr_64, syr2: cb.Dsyr2_64, her2: cb.Dsyr2_64, hpr2: cb.Dspr2_64,
		symm: cb.Dsymm_64, hemm: cb.Dsymm_64, syrk: cb.Dsyrk_64, herk: cb.Dsyrk_64, syr2k: cb.Dsyr2k_64, her2k: cb.Dsyr2k_64,
		syrkx: cb.Dsyrkx_64, herkx: cb.Dsyrkx_64, trmm: cb.Dtrmm_64, trsm: cb.Dtrsm_64, trsmBatched: cb.DtrsmBatched_64, geam: cb.Dgeam_64,
		dgmm:  cb.Ddgmm_64,
		getrf: cb.DgetrfBatched, getrs: cb.DgetrsBatched, getri: cb.DgetriBatched, geqrf: cb.DgeqrfBatched, gels: cb.DgelsBatched,
	},
	&routines[complex64]{
		axpy: cb.Caxpy_64, scal: cb.Cscal_64, realScal: realScalars[scaling[complex64]](cb.Csscal_64), copy: cb.Ccopy_64, swap: cb.Cswap_64,
		dot: cb.Cdotu_64, dotc: cb.Cdotc_64, nrm2: realScalars[reduction[complex64]](cb.Scnrm2_64),
		asum: realScalars[reduction[complex64]](cb.Scasum_64), iamax: cb.Icamax_64, iamin: cb.Icamin_64,
		rot: realScalars[rotation[complex64]](cb.Crot_64), rotg: realScalars[givens[complex64]](cb.Crotg),
		gemv: cb.Cgemv_64, gbmv: cb.Cgbmv_64, symv: cb.Csymv_64, hemv: cb.Chemv_64, hbmv: cb.Chbmv_64, hpmv: cb.Chpmv_64, trmv: cb.Ctrmv_64,
		tbmv: cb.Ctbmv_64, tpmv: cb.Ctpmv_64, trsv: cb.Ctrsv_64, tbsv: cb.Ctbsv_64, tpsv: cb.Ctpsv_64, ger: cb.Cgeru_64, syr: cb.Csyr_64,
		her: realScalars[rank1[complex64]](cb.Cher_64), hpr: realScalars[packedRank1[complex64]](cb.Chpr_64), syr2: cb.Csyr2_64,
		her2: cb.Cher2_64, hpr2: cb.Chpr2_64,
		symm: cb.Csymm_64, hemm: cb.Chemm_64, syrk: cb.Csyrk_64, herk: realScalars[rankK[complex64]](cb.Cherk_64), syr2k: cb.Csyr2k_64,
		her2k: realScalars[rank2K[complex64]](cb.Cher2k_64), syrkx: cb.Csyrkx_64, herkx: realScalars[rank2K[complex64]](cb.Cherkx_64),
		trmm: cb.Ctrmm_64, trsm: cb.Ctrsm_64, trsmBatched: cb.CtrsmBatched_64, geam: cb.Cgeam_64, dgmm: cb.Cdgmm_64,
		getrf: cb.CgetrfBatched, getrs: cb.CgetrsBatched, getri: cb.CgetriBatched, geqrf: cb.CgeqrfBatched, gels: cb.CgelsBatched,
	},
	&routines[complex128]{
		axpy: cb.Zaxpy_64, scal: cb.Zscal_64, realScal: realScalars[scaling[complex128]](cb.Zdscal_64), copy: cb.Zcopy_64, swap: cb.Zswap_64,
		dot: cb.Zdotu_64, dotc: cb.Zdotc_64, nrm2: realScalars[reduction[complex128]](cb.Dznrm2_64),
		asum: realScalars[reduction[complex128]](cb.Dzasum_64), iamax: cb.Izamax_64, iamin: cb.Izamin_64,
		rot: realScalars[rotation[complex128]](cb.Zrot_64), rotg: realScalars[givens[complex128]](cb.Zrotg),
		gemv: cb.Zgemv_64, gbmv: cb.Zgbmv_64, symv: cb.Zsymv_64, hemv: cb.Zhemv_64, hbmv: cb.Zhbmv_64, hpmv: cb.Zhpmv_64, trmv: cb.Ztrmv_64,
		tbmv: cb.Ztbmv_64, tpmv: cb.Ztpmv_64, trsv: cb.Ztrsv_64, tbsv: cb.Ztbsv_64, tpsv: cb.Ztpsv_64, ger: cb.Zgeru_64, syr: cb.Zsyr_64,
		her: realScalars[rank1[complex128]](cb.Zher_64), hpr: realScalars[packedRank1[complex128]](cb.Zhpr_64), syr2: cb.Zsyr2_64,
		her2: cb.Zher2_64, hpr2: cb.Zhpr2_64,
		symm: cb.Zsymm_64, hemm: cb.Zhemm_64, syrk: cb.Zsyrk_64, herk: realScalars[rankK[complex128]](cb.Zherk_64), syr2k: cb.Zsyr2k_64,
		her2k: realScalars[rank2K[complex128]](cb.Zher2k_64), syrkx: cb.Zsyrkx_64, herkx: realScalars[rank2K[complex128]](cb.Zherkx_64),
		trmm: cb.Ztrmm_64, trsm: cb.Ztrsm_64, trsmBatched: cb.ZtrsmBatched_64, geam: cb.Zgeam_64, dgmm: cb.Zdgmm_64,
		getrf: cb.ZgetrfBatched, getrs: cb.ZgetrsBatched, getri: cb.ZgetriBatched, geqrf: cb.ZgeqrfBatched, gels: cb.ZgelsBatched,
	},
}

func routinesOf[T Number]() (r *routines[T]) {
	for i := 0; r == nil; i++ {
		r, _ = tables[i].(*routines[T])
	}
	return r
}
