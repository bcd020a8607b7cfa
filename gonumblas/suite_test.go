package gonumblas_test

import (
	"testing"

	"gonum.org/v1/gonum/blas/testblas"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/gonumblas"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func suite(g *gonumblas.Implementation) map[string]func(*testing.T) {
	return map[string]func(*testing.T){
		"Dasum":  func(t *testing.T) { testblas.DasumTest(t, g) },
		"Daxpy":  func(t *testing.T) { testblas.DaxpyTest(t, g) },
		"Dcopy":  func(t *testing.T) { testblas.DcopyTest(t, g) },
		"Ddot":   func(t *testing.T) { testblas.DdotTest(t, g) },
		"Dgbmv":  func(t *testing.T) { testblas.DgbmvTest(t, g) },
		"Dgemv":  func(t *testing.T) { testblas.DgemvTest(t, g) },
		"Dger":   func(t *testing.T) { testblas.DgerTest(t, g) },
		"Dnrm2":  func(t *testing.T) { testblas.Dnrm2Test(t, g) },
		"Drot":   func(t *testing.T) { testblas.DrotTest(t, g) },
		"Drotg":  func(t *testing.T) { testblas.DrotgTest(t, g, false) },
		"Drotm":  func(t *testing.T) { testblas.DrotmTest(t, g) },
		"Drotmg": func(t *testing.T) { testblas.DrotmgTest(t, g) },
		"Dsbmv":  func(t *testing.T) { testblas.DsbmvTest(t, g) },
		"Dscal":  func(t *testing.T) { testblas.DscalTest(t, g) },
		"Dspmv":  func(t *testing.T) { testblas.DspmvTest(t, g) },
		"Dspr2":  func(t *testing.T) { testblas.Dspr2Test(t, g) },
		"Dspr":   func(t *testing.T) { testblas.DsprTest(t, g) },
		"Dswap":  func(t *testing.T) { testblas.DswapTest(t, g) },
		"Dsymm":  func(t *testing.T) { testblas.DsymmTest(t, g) },
		"Dsymv":  func(t *testing.T) { testblas.DsymvTest(t, g) },
		"Dsyr2":  func(t *testing.T) { testblas.Dsyr2Test(t, g) },
		"Dsyr2k": func(t *testing.T) { testblas.Dsyr2kTest(t, g) },
		"Dsyr":   func(t *testing.T) { testblas.DsyrTest(t, g) },
		"Dsyrk":  func(t *testing.T) { testblas.DsyrkTest(t, g) },
		"Dtbmv":  func(t *testing.T) { testblas.DtbmvTest(t, g) },
		"Dtbsv":  func(t *testing.T) { testblas.DtbsvTest(t, g) },
		"Dtpmv":  func(t *testing.T) { testblas.DtpmvTest(t, g) },
		"Dtpsv":  func(t *testing.T) { testblas.DtpsvTest(t, g) },
		"Dtrmm":  func(t *testing.T) { testblas.DtrmmTest(t, g) },
		"Dtrmv":  func(t *testing.T) { testblas.DtrmvTest(t, g) },
		"Dtrsm":  func(t *testing.T) { testblas.DtrsmTest(t, g) },
		"Dtrsv":  func(t *testing.T) { testblas.DtrsvTest(t, g) },
		"Dtxmv":  func(t *testing.T) { testblas.DtxmvTest(t, g) },
		"Dzasum": func(t *testing.T) { testblas.DzasumTest(t, g) },
		"Dznrm2": func(t *testing.T) { testblas.Dznrm2Test(t, g) },
		"Idamax": func(t *testing.T) { testblas.IdamaxTest(t, g) },
		"Izamax": func(t *testing.T) { testblas.IzamaxTest(t, g) },
		"Dgemm":  func(t *testing.T) { testblas.TestDgemm(t, g) },
		"Zaxpy":  func(t *testing.T) { testblas.ZaxpyTest(t, g) },
		"Zcopy":  func(t *testing.T) { testblas.ZcopyTest(t, g) },
		"Zdotc":  func(t *testing.T) { testblas.ZdotcTest(t, g) },
		"Zdotu":  func(t *testing.T) { testblas.ZdotuTest(t, g) },
		"Zdscal": func(t *testing.T) { testblas.ZdscalTest(t, g) },
		"Zgbmv":  func(t *testing.T) { testblas.ZgbmvTest(t, g) },
		"Zgemm":  func(t *testing.T) { testblas.ZgemmTest(t, g) },
		"Zgemv":  func(t *testing.T) { testblas.ZgemvTest(t, g) },
		"Zgerc":  func(t *testing.T) { testblas.ZgercTest(t, g) },
		"Zgeru":  func(t *testing.T) { testblas.ZgeruTest(t, g) },
		"Zhbmv":  func(t *testing.T) { testblas.ZhbmvTest(t, g) },
		"Zhemm":  func(t *testing.T) { testblas.ZhemmTest(t, g) },
		"Zhemv":  func(t *testing.T) { testblas.ZhemvTest(t, g) },
		"Zher2":  func(t *testing.T) { testblas.Zher2Test(t, g) },
		"Zher2k": func(t *testing.T) { testblas.Zher2kTest(t, g) },
		"Zher":   func(t *testing.T) { testblas.ZherTest(t, g) },
		"Zherk":  func(t *testing.T) { testblas.ZherkTest(t, g) },
		"Zhpmv":  func(t *testing.T) { testblas.ZhpmvTest(t, g) },
		"Zhpr2":  func(t *testing.T) { testblas.Zhpr2Test(t, g) },
		"Zhpr":   func(t *testing.T) { testblas.ZhprTest(t, g) },
		"Zscal":  func(t *testing.T) { testblas.ZscalTest(t, g) },
		"Zswap":  func(t *testing.T) { testblas.ZswapTest(t, g) },
		"Zsymm":  func(t *testing.T) { testblas.ZsymmTest(t, g) },
		"Zsyr2k": func(t *testing.T) { testblas.Zsyr2kTest(t, g) },
		"Zsyrk":  func(t *testing.T) { testblas.ZsyrkTest(t, g) },
		"Ztbmv":  func(t *testing.T) { testblas.ZtbmvTest(t, g) },
		"Ztbsv":  func(t *testing.T) { testblas.ZtbsvTest(t, g) },
		"Ztpmv":  func(t *testing.T) { testblas.ZtpmvTest(t, g) },
		"Ztpsv":  func(t *testing.T) { testblas.ZtpsvTest(t, g) },
		"Ztrmm":  func(t *testing.T) { testblas.ZtrmmTest(t, g) },
		"Ztrmv":  func(t *testing.T) { testblas.ZtrmvTest(t, g) },
		"Ztrsm":  func(t *testing.T) { testblas.ZtrsmTest(t, g) },
		"Ztrsv":  func(t *testing.T) { testblas.ZtrsvTest(t, g) },
	}
}

// The leak check is left to the other tests: it would note each of a million buffers.
func TestGonumsSuite(t *testing.T) {
	if testenv.Race || testing.Short() {
		t.Skip("takes too long for -short and for the race detector")
	}
	dev := gt.Own(cuda.Open(0))(t)
	for name := range suite(nil) {
		t.Run(name, func(t *testing.T) {
			if name[0] == 'Z' { // The others are quick, and some write to the same tables.
				t.Parallel()
			}
			g := gt.Own(gonumblas.New(dev, gonumblas.WithThreshold(0)))(t)
			suite(g)[name](t)
			if stats := g.Stats(); stats.Failures > 0 || stats.Calls == 0 && name != "Drotg" {
				t.Errorf("%+v", stats)
			}
			t.Log(g.Stats().Calls, "calls")
		})
	}
}
