package oracle

import (
	"math"
	"testing"

	"github.com/cugo/cugo/internal/testutil/testenv"
)

func TestSameAllowsOnlyNaNsAndTaggedFieldsToDiffer(t *testing.T) {
	type results struct {
		Exact [2]float64
		Near  float32 `ulps:"2"`
	}
	want := []results{{[2]float64{0, math.NaN()}, 1}}
	if err := Same([]results{{[2]float64{0, -math.NaN()}, 1 + 0x2p-23}}, want); err != nil {
		t.Error(err)
	}
	err := Same([]results{{[2]float64{math.Copysign(0, -1), 1}, 1 + 0x3p-23}}, want)
	testenv.WantError(t, err, "[0].Exact[0] is -0", "[0].Exact[1] is 1", "[0].Near is 1.0000004")
}
