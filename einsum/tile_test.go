package einsum_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cugo/cugo/einsum"
	"github.com/cugo/cugo/half"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

var byTiles = []einsum.Option{einsum.WithEngine(einsum.CuBLAS), einsum.WithMethod("tile kernel")}

// raggedProduct is two operands that take many tiles, with extents that tiles seldom divide.
func raggedProduct(rng *rand.Rand) (inputs [2]string, result string, extents map[rune]int) {
	var terms [3][]rune
	extents = map[rune]int{}
	count, bits := 1+rng.IntN(7), 11+7*rng.Float64()
	for i := range count {
		name, share := rune('a'+i), bits/float64(count-i)
		if i < count-1 {
			share *= 0.2 + 1.6*rng.Float64()
		}
		extents[name], bits = 1+int(math.Exp2(share)), bits-share
		for _, term := range [][]int{{0, 1}, {0, 1}, {0, 2}, {1, 2}, {0, 1, 2}}[rng.IntN(5)] {
			terms[term] = append(terms[term], name)
		}
	}
	return [2]string{string(terms[0]), string(terms[1])}, string(terms[2]), extents
}

func shapeOf(indices string, extents map[rune]int) (shape []int) {
	for _, index := range indices {
		shape = append(shape, extents[index])
	}
	return shape
}

func tiles[T tt.Element](t *testing.T) {
	_, s := gt.Open(t)
	count := 40
	if testenv.Race || testing.Short() {
		count = 5
	}
	for seed := range uint64(count) {
		rng := rand.New(rand.NewPCG(seed, math.Float64bits(tt.Epsilon[T]())))
		inputs, result, extents := raggedProduct(rng)
		expr := strings.Join(inputs[:], ",") + "->" + result
		var hosts []*tt.Host
		var operands []*tensor.Tensor[T]
		for _, indices := range inputs {
			// Positive terms cannot cancel, so one that is lost or counted twice shows.
			f := tt.New[T](t, s, tt.Scattered(rng, shapeOf(indices, extents)...), func() complex128 { return complex(rng.Float64()/2, rng.Float64()/2) })
			hosts, operands = append(hosts, f.Host), append(operands, f.Tensor)
		}
		dst := tt.New[T](t, s, tt.Scattered(rng, shapeOf(result, extents)...), tt.NaN)
		gt.Do(t, gt.Get(einsum.NewPlan(s, expr, operands, byTiles...))(t).EvalTo(s, dst.Tensor, operands...))
		dst.Check(t, tt.Einsum(inputs[:], result, hosts...), min(256*tt.Epsilon[T](), 1e-5))
	}
}

func TestTheTileKernel(t *testing.T) {
	tt.EachType(t, tiles[half.Float16], tiles[half.BFloat16], tiles[float32], tiles[float64], tiles[complex64], tiles[complex128])
}

// The last tile of a sum overlaps the one before it. An infinity there must not become NaN.
func TestAnInfinityWhereTilesOverlap(t *testing.T) {
	_, s := gt.Open(t)
	const n, terms = 8, 1021
	infinity := float32(math.Inf(1))
	ones, x := gt.Own(tensor.Alloc[float32](s, n, terms))(t), gt.Own(tensor.Alloc[float32](s, terms, terms))(t)
	gt.Do(t, tensor.Fill(s, ones, 1), tensor.Fill(s, x, 1), tensor.Fill(s, x.Diagonal(0, 1), infinity))
	product := gt.Own(gt.Get(einsum.NewPlan(s, "ik,jk", arrays{x, ones}, byTiles...))(t).Eval(s, x, ones))(t)
	for i, got := range gt.Get(tensor.Download(s, product))(t) {
		if got != infinity {
			t.Fatalf("element %d is %v", i, got)
		}
	}
}
