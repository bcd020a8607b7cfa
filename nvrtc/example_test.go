package nvrtc_test

import (
	"fmt"
	"testing"

	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/nvrtc"
)

// This needs NVRTC but no GPU, and prints _Z4fillIdEvPT_S0_.
func ExampleCompile() {
	p, err := nvrtc.Compile(`template <typename T> __global__ void fill(T *x, T v) { x[threadIdx.x] = v; }`,
		"sm_80", nvrtc.WithInstances("fill<double>"))
	if err != nil {
		panic(err)
	}
	fmt.Println(p.Symbols["fill<double>"])
}

func TestExamples(t *testing.T) {
	gt.NeedNVRTC(t)
	gt.Prints(t, ExampleCompile, "_Z4fillIdEvPT_S0_\n")
}
