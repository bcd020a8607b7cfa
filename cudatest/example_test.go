package cudatest_test

import (
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cudatest"
)

// A test takes its device from Open, as testFill does.
func Example() {}

// testFill runs on the GPU if there is one, and otherwise on the simulator.
func testFill(t *testing.T) {
	_, s := cudatest.Open(t)
	x, err := cuda.Alloc[int32](s, 3)
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close() // Without this, the test would fail.

	if err := cuda.Fill(s, x, 7); err != nil {
		t.Fatal(err)
	}
	if got, err := cuda.Download(s, x); err != nil || !slices.Equal(got, []int32{7, 7, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
}
