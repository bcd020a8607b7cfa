package expr_test

import (
	"math"
	"testing"

	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// The vectors have the standard's special cases wherever NumPy follows it. These are the others.
func TestSpecialCasesThatNumPyLacks(t *testing.T) {
	_, s := gt.Open(t)
	inf, nan := math.Inf(1), math.NaN()
	for name, c := range map[string]struct {
		f     func(expr.Expr[complex128]) expr.Expr[complex128]
		cases [][2]complex128
	}{
		"Expm1": {expr.Expm1[complex128], [][2]complex128{
			{0, 0}, {complex(1, inf), complex(nan, nan)}, {complex(1, nan), complex(nan, nan)}, {complex(inf, 0), complex(inf, 0)},
			{complex(-inf, 1), -1}, {complex(inf, 2), complex(-inf, inf)}, {complex(-inf, inf), -1}, {complex(inf, inf), complex(inf, nan)},
			{complex(-inf, nan), -1}, {complex(nan, 0), complex(nan, 0)}, {complex(nan, 1), complex(nan, nan)}, {1e-20 + 1e-20i, 1e-20 + 1e-20i},
		}},
		"Log1p": {expr.Log1p[complex128], [][2]complex128{
			{-1, complex(-inf, 0)}, {complex(1, inf), complex(inf, math.Pi/2)}, {complex(1, nan), complex(nan, nan)},
			{complex(-inf, 1), complex(inf, math.Pi)}, {complex(inf, 1), complex(inf, 0)}, {complex(-inf, inf), complex(inf, 3*math.Pi/4)},
			{complex(inf, nan), complex(inf, nan)}, {complex(nan, inf), complex(inf, nan)}, {1e-20 + 1e-20i, 1e-20 + 1e-20i},
		}},
		"Sign": {expr.Sign[complex128], [][2]complex128{{0, 0}, {complex(nan, 1), complex(nan, nan)}, {3 - 4i, 0.6 - 0.8i}}},
	} {
		var operands []complex128
		for _, pair := range c.cases {
			operands = append(operands, pair[0])
		}
		for i, got := range values(t, s, c.f(upload(t, s, operands, len(operands)))) {
			if want := c.cases[i][1]; !matches(got, want, near) {
				t.Errorf("%s%v is %v, want %v", name, operands[i], got, want)
			}
		}
	}
	gives(t, s, expr.Pow(expr.Arange[int32](-2, 3, 1), expr.Const[int32](-3)), 0, -1, 0, 1, 0)
}
