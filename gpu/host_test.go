package gpu_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cugo/cugo/gpu"
)

func TestMisuseOnTheCPUPanics(t *testing.T) {
	x := make([]float32, 6, 8)
	for _, c := range []struct {
		call func()
		want string
	}{
		{gpu.SyncThreads, "works only in a kernel"},
		{func() { gpu.WarpSum(1) }, "works only in a kernel"},
		{func() { gpu.LoadVector[[4]float32](x, 4) }, "index out of range [7] with length 6"},
		{func() { gpu.StoreVector(x, -1, [2]float32{}) }, "index out of range [-1]"},
		{func() { gpu.LoadVector[[8]float32](x, 0) }, "must have 4, 8 or 16 bytes"},
		{func() { gpu.CopyAsync(new(int16), new(int16)) }, "copies 4, 8 or 16 bytes"},
		{func() { gpu.WaitCopies(-1) }, "not negative"},
		{func() { gpu.Shuffle([65]byte{}, 0) }, "at most 64 bytes"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.want) {
					t.Errorf("the panic is %q, want %q", got, c.want)
				}
			}()
			c.call()
		}()
	}
}
