package launch_test

import (
	"bytes"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/compiler/abi"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

// lengthCoversGrid returns a guard that the number at an offset in the first parameter is at
// least the number of threads along x.
func lengthCoversGrid(offset int) *abi.Guard {
	return &abi.Guard{
		Inputs: []abi.Input{{Source: abi.Argument, Offset: offset, Size: 8}, {Source: abi.BlockDim}, {Source: abi.GridDim}},
		Steps:  []abi.Step{{abi.Multiply, 1, 2}, {abi.Require, 3, 0}},
	}
}

func TestAGuardReadsEveryKindOfInput(t *testing.T) {
	dev, s := gt.Open(t)
	x, got := gt.Own(cuda.Alloc[float32](s, 77))(t), intercept(t)
	cfg := cuda.LaunchConfig{Grid: cuda.Dim3{X: 5, Z: 7}, Block: cuda.Dim3{X: 2, Y: 3}, SharedBytes: 96}
	for in, want := range map[abi.Input]int64{
		{Source: abi.BlockDim, Index: 1}: 3,
		{Source: abi.BlockDim, Index: 2}: 1,
		{Source: abi.GridDim}:            5,
		{Source: abi.GridDim, Index: 2}:  7,
		{Source: abi.SharedBytes}:        96,

		{Source: abi.Argument, Offset: 8, Size: 8}:                           77,
		{Source: abi.Argument, Index: 1, Size: 8}:                            -1 << 40,
		{Source: abi.Argument, Index: 2, Size: 1}:                            -2,
		{Source: abi.Argument, Index: 2, Size: 2, Unsigned: true}:            0xfffe,
		{Source: abi.Argument, Index: 2, Offset: 4, Size: 4}:                 -3,
		{Source: abi.Argument, Index: 2, Offset: 4, Size: 4, Unsigned: true}: 1<<32 - 3,
	} {
		for _, number := range []int64{want - 1, want, want + 1} {
			described := kernelOf[func([]float32, int, point)]()
			described.Guard = &abi.Guard{Inputs: []abi.Input{in}, Steps: []abi.Step{{abi.Number, number}, {abi.Require, 0, 1}, {abi.Require, 1, 0}}}
			gt.Do(t, load(t, dev, ptxOf(described)).Launch(s, cfg, x, -1<<40, point{-2, -3}))
			if got.fast != (number == want) {
				t.Errorf("with a guard that %+v is %d, fast is %t", in, number, got.fast)
			}
		}
	}
}

func TestLimitsHoldForBothEntries(t *testing.T) {
	dev, s := gt.Open(t)
	described := kernelOf[func(int)]()
	described.Guard = lengthCoversGrid(0)
	for _, narrow := range []string{described.Symbol, described.FastSymbol()} {
		head := []byte(narrow + "(.param .align 8 .b8 p0[8])\n")
		k := load(t, dev, bytes.Replace(ptxOf(described), head, append(bytes.Clone(head), ".maxntid 128\n"...), 1))
		threads, blocks, err := k.SuggestBlock(0)
		if err != nil || threads < 1 || threads > 128 {
			t.Errorf("with a limit on %s, %d threads are suggested: %v", narrow, threads, err)
		}
		for _, n := range []int{0, 1 << 40} { // for each entry
			gt.Refused(t, k.Launch(s, cuda.Blocks(1, 256), n), cuda.ErrInvalid, "this kernel allows 128")
			full, large := cuda.Blocks(blocks, threads), cuda.Blocks(16, 1)
			full.Cooperative, large.SharedBytes = true, 60<<10
			if major, _ := dev.ComputeCapability(); major == 9 {
				large.Cluster.X = 16
			}
			gt.Do(t, k.Launch(s, full, n), k.Launch(s, large, n), s.Synchronize(t.Context()))
		}
	}
}

func TestAFixedBlockIsEnforced(t *testing.T) {
	dev, s := gt.Open(t)
	described := kernelOf[func()]()
	described.Block = [3]int{32, 8, 1}
	k, block := load(t, dev, ptxOf(described)), cuda.Dim3{X: 32, Y: 8}
	gt.Do(t, k.Launch(s, cuda.Cover2D(40, 9, block)), k.Launch(s, cuda.Cover2D(0, 9, block)), k.Launch(s, cuda.Blocks(0, 0)))
	for _, cfg := range []cuda.LaunchConfig{cuda.Linear(256), cuda.Linear(0)} {
		gt.Refused(t, k.Launch(s, cfg), cuda.ErrInvalid, "kernel scale[float32]", "//cugo:block", "only blocks of 32×8×1 threads, and the launch has 256×1×1")
	}
	gt.Refused(t, gt.Err(k.Occupancy(128, 0)), cuda.ErrInvalid, "only in blocks of 256 threads")
	if threads, blocks, err := k.SuggestBlock(0); threads != 256 || blocks < 1 || err != nil {
		t.Errorf("suggested %d blocks of %d threads: %v", blocks, threads, err)
	}
}
