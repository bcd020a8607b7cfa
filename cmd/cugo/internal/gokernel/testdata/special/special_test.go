package special

import (
	_ "embed"
	"math"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/oracle"
)

//go:embed kernels.ptx
var ptx []byte

func signed(values ...float64) []float64 {
	all := []float64{math.NaN()}
	for _, v := range append(values, 0, math.Inf(1)) {
		all = append(all, v, -v)
	}
	return all
}

func TestAgainstGo(t *testing.T) {
	oracle.NeedUnfusedHost(t)
	dev, s := gputest.Open(t)
	module := gputest.Own(dev.LoadModule(ptx))(t)
	compare := func(name string, f any, args ...any) {
		if _, err := oracle.Compare(s, gputest.Get(module.Kernel(name))(t), f, cuda.LaunchConfig{}, args...); err != nil {
			t.Error(err)
		}
	}
	for i, x := range signed(1e-30, 1e-3, 0.3, 0.86, 0.99, 1, 1.3, 1.75, 2, 3.25, 5.5, 9, 30.5, 150.25, 1e9) {
		for _, n := range []int{-3, 0, 1, 2, i} {
			compare("specialMath", specialMath, oracle.Zeros[specialResults](1), x, n)
		}
	}
	parts := signed(0.3, 0.5, 1, 1.75, 3)
	for _, x := range parts {
		for _, y := range parts {
			compare("complexMath", complexMath, oracle.Zeros[cmplxResults](1), x, y)
		}
	}
}
