package blas

import (
	"strings"

	"gonum.org/v1/gonum/blas"

	cb "github.com/cugo/cugo/sys/libcublas"
)

// routines are the entry points for elements T, whose real part is R.
type routines[T number, R float] struct {
	*library
	letter string

	cpuGemm func(opA, opB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)
	cpuTrsm func(side blas.Side, fill blas.Uplo, op blas.Transpose, diag blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int)
	cpuNrm2 func(n int, x []T, incX int) R
}

// In a name, ? is the type's letter, # is its real part's, and ! is the first in lower case.
func (r routines[T, R]) funcs() map[string]any {
	const symmetric, hermitian = false, true
	named := map[string]any{
		"?axpy": r.axpy, "?scal": r.scal, "?copy": r.copy, "?swap": r.swap, "?rot": r.rot,
		"I!amax": r.search("iamax", func(a, b float64) bool { return a > b }), "I!amin": r.search("iamin", func(a, b float64) bool { return a < b }),
		"?gemv": r.gemv, "?gbmv": r.gbmv, "?symv": r.symv(symmetric),
		"?trmv": r.trxv("trmv"), "?tbmv": r.tbxv("tbmv"), "?tpmv": r.tpxv("tpmv"), "?trsv": r.trxv("trsv"), "?tbsv": r.tbxv("tbsv"), "?tpsv": r.tpxv("tpsv"),
		"?syr": syr[T, T](r.library, symmetric), "?syr2": r.syr2(symmetric), "?symm": r.symm(symmetric), "?syrk": syrk[T, R, T](r, symmetric),
		"?syr2k": syr2k[T, R, T](r, "syr2k"), "?syrkx": syr2k[T, R, T](r, "syrkx"),
		"?trmm": r.trmm, "?trsm": r.trsm, "?trsmBatched": r.trsmBatched, "?geam": r.geam, "?dgmm": r.dgmm,
	}
	either := [][3]any{ // The real routine's name, the complex one's, and the function.
		{"?dot", "?dotu", r.dot(false)}, {"", "?dotc", r.dot(true)}, {"?nrm2", "#!nrm2", r.nrm2}, {"?asum", "#!asum", r.asum},
		{"?rotm", "", r.rotm}, {"?ger", "?geru", r.ger}, {"?sbmv", "?hbmv", r.hbmv}, {"?spmv", "?hpmv", r.hpmv}, {"?spr", "?hpr", r.hpr}, {"?spr2", "?hpr2", r.hpr2},
		{"", "?hemv", r.symv(hermitian)}, {"", "?her", syr[T, R](r.library, hermitian)}, {"", "?her2", r.syr2(hermitian)}, {"", "?hemm", r.symm(hermitian)},
		{"", "?herk", syrk[T, R, R](r, hermitian)}, {"", "?her2k", syr2k[T, R, R](r, "her2k")}, {"", "?herkx", syr2k[T, R, R](r, "herkx")},
	}
	part, isComplex := map[string]string{"C": "S", "Z": "D"}[r.letter]
	for _, e := range either {
		if name, _ := e[flag(isComplex)].(string); name != "" {
			named[name] = e[2]
		}
	}
	if isComplex {
		named["?"+strings.ToLower(part)+"scal"] = r.realScal
	}
	letters := strings.NewReplacer("?", r.letter, "#", part, "!", strings.ToLower(r.letter))
	funcs := map[string]any{}
	for name, f := range named {
		funcs["cublas"+letters.Replace(name)+"_64"] = f
	}
	for name, f := range map[string]any{
		"rotg": r.rotg, "getrfBatched": r.getrf, "getrsBatched": r.getrs, "getriBatched": r.getri, "geqrfBatched": r.geqrf, "gelsBatched": r.gels,
	} {
		funcs["cublas"+r.letter+name] = f
	}
	if !isComplex {
		funcs["cublas"+r.letter+"rotmg"] = r.rotmg
	}
	return funcs
}

func flag(set bool) int {
	if set {
		return 1
	}
	return 0
}

// named returns a routine's name, given that of its symmetric form.
func named(name string, hermitian bool) string {
	if hermitian {
		return "he" + name[2:]
	}
	return name
}

func adjoint(hermitian bool) cb.Operation { return cb.CUBLAS_OP_T + cb.Operation(flag(hermitian)) }
