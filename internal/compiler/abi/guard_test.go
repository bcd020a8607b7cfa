package abi

import (
	"math"
	"math/big"
	"testing"
)

func TestArithmeticIsExactOrFails(t *testing.T) {
	numbers := []int64{math.MinInt64, math.MinInt64 + 1, -1 << 62, -1 << 31, -7, -2, -1, 0, 1, 2, 7, 1<<31 - 1, 1 << 31, 1 << 32, 1<<62 - 1, 1 << 62, math.MaxInt64}
	exact := map[int64]func(z, a, b *big.Int) *big.Int{
		Add:      (*big.Int).Add,
		Multiply: (*big.Int).Mul,
		LowBits:  (*big.Int).And,
		Divide:   func(z, a, b *big.Int) *big.Int { return z.Div(a, big.NewInt(max(b.Int64(), 1))) },
		Min:      func(z, a, b *big.Int) *big.Int { return z.SetInt64(min(a.Int64(), b.Int64())) },
		Max:      func(z, a, b *big.Int) *big.Int { return z.SetInt64(max(a.Int64(), b.Int64())) },
	}
	for _, a := range numbers {
		for _, b := range numbers {
			for op, f := range exact {
				want := f(new(big.Int), big.NewInt(a), big.NewInt(b))
				got, ok := Apply(op, a, b)
				if ok && want.Cmp(big.NewInt(got)) != 0 || !ok && want.BitLen() < 62 {
					t.Errorf("operation %d on %d and %d gives %d, %t; want %s", op, a, b, got, ok, want)
				}
			}
			if _, ok := Apply(Require, a, b); ok != (a <= b) {
				t.Errorf("requiring %d ≤ %d gives %t", a, b, ok)
			}
		}
	}
}

func TestAGuardRunsItsSteps(t *testing.T) {
	g := Guard{ // the last index, block×grid-1, is below the length
		Inputs: []Input{{Source: Argument}, {Source: BlockDim}, {Source: GridDim}},
		Steps:  []Step{{Multiply, 1, 2}, {Number, -1}, {Add, 3, 4}, {Add, 0, 4}, {Require, 5, 6}},
	}
	for inputs, want := range map[[3]int64]bool{{512, 256, 2}: true, {511, 256, 2}: false, {0, 1, 1}: false, {math.MaxInt64, 1 << 32, 1 << 32}: false} {
		values := make([]int64, g.Size())
		if copy(values, inputs[:]); g.Holds(values) != want {
			t.Errorf("for %d, the guard gives %t", inputs, !want)
		}
	}
	if !new(Guard).Holds(nil) {
		t.Error("a guard without steps fails")
	}
}
