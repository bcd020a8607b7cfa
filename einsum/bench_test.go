package einsum_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/einsum"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

// BenchmarkPlanning makes plans for many operands. There are 52 letters, so they recur.
func BenchmarkPlanning(b *testing.B) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letter := func(i int) string { return string(letters[i%len(letters)]) }
	someOf := func(rng *rand.Rand, first, count int) (indices string) {
		for _, i := range rng.Perm(count)[:2+rng.IntN(2)] {
			indices += letter(first + i)
		}
		return indices
	}
	for _, network := range []struct {
		name    string
		extent  int
		operand func(rng *rand.Rand, i int) string
	}{
		{"chain", 8, func(_ *rand.Rand, i int) string { return letter(i) + letter(i+1) }},
		{"large-chain", 1024, func(_ *rand.Rand, i int) string { return letter(i) + letter(i+1) }},
		{"star", 8, func(_ *rand.Rand, i int) string { return "a" + letter(1+i%51) }},
		{"one-index", 8, func(*rand.Rand, int) string { return "a" }},
		{"random", 2, func(rng *rand.Rand, _ int) string { return someOf(rng, 0, 26) }},
		{"hub", 2, func(rng *rand.Rand, i int) string { return []string{letters[:24], someOf(rng, 0, 24)}[min(i, 1)] }},
		{"random-band", 4, func(rng *rand.Rand, _ int) string { return someOf(rng, rng.IntN(45), 8) }},
	} {
		for _, count := range []int{100, 1000} {
			b.Run(fmt.Sprint(network.name, "/", count), func(b *testing.B) {
				_, s := gt.Open(b)
				rng, byRank := rand.New(rand.NewPCG(1, 1)), map[int]array{}
				terms, operands := make([]string, count), make(arrays, count)
				for i := range terms {
					terms[i] = network.operand(rng, i)
					rank := len(terms[i])
					if byRank[rank] == nil {
						byRank[rank] = gt.Own(tensor.Alloc[float32](s, slices.Repeat([]int{network.extent}, rank)...))(b)
					}
					operands[i] = byRank[rank]
				}
				expr := strings.Join(terms, ",") + "->"
				for b.Loop() {
					gt.Get(einsum.NewPlan(s, expr, operands))(b)
				}
			})
		}
	}
}
