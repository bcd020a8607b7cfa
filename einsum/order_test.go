package einsum

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// neededBy returns the indices of a product of two that the others, or the result, have.
func neededBy(a, b, kept set, others []set) set {
	for _, s := range others {
		kept |= s
	}
	return (a | b) & kept
}

// cheapest tries every order.
func (n *network) cheapest(operands []set, kept set) float64 {
	if len(operands) == 1 {
		return 0
	}
	least := math.Inf(1)
	for j, b := range operands {
		for i, a := range operands[:j] {
			rest := slices.Concat(operands[:i], operands[i+1:j], operands[j+1:])
			result := neededBy(a, b, kept, rest)
			least = min(least, n.operations(2, a|b, result)+n.cheapest(append(rest, result), kept))
		}
	}
	return least
}

// price checks that pairs contract everything, and returns their operations.
func (n *network) price(t *testing.T, pairs []pair, operands []set, kept set) (total float64) {
	live, used := slices.Clone(operands), map[int]bool{}
	for _, p := range pairs {
		a, b := live[p.a], live[p.b]
		live[p.a], live[p.b], used[p.a], used[p.b] = 0, 0, true, true
		if p.result != neededBy(a, b, kept, live) {
			t.Fatalf("%b and %b give %b, among %b with %b kept", a, b, p.result, live, kept)
		}
		live, total = append(live, p.result), total+n.operations(2, a|b, p.result)
	}
	if len(pairs) != len(operands)-1 || len(used) != 2*len(pairs) {
		t.Fatalf("%v is no order for %d operands", pairs, len(operands))
	}
	return total
}

func TestOrdersAgainstEveryOrder(t *testing.T) {
	const tries = 500
	rng, logExcess := rand.New(rand.NewPCG(5, 5)), 0.0
	for range tries {
		n, operands, kept := new(network), make([]set, 2+rng.IntN(5)), set(0)
		for index := range 2 + rng.IntN(8) {
			n.extents = append(n.extents, 2+rng.IntN(20))
			owners := rng.Perm(len(operands))[:min(1+rng.IntN(3), len(operands))]
			for _, i := range owners {
				operands[i] |= 1 << index
			}
			if len(owners) == 1 || rng.IntN(6) == 0 {
				kept |= 1 << index
			}
		}
		want := n.cheapest(operands, kept)
		if got := n.price(t, n.order(operands, kept), operands, kept); got != want {
			t.Fatalf("%b to %b with the extents %v takes %v operations, want %v", operands, kept, n.extents, got, want)
		}
		logExcess += math.Log(n.price(t, n.greedy(operands, kept), operands, kept) / want)
	}
	if excess := math.Exp(logExcess / tries); excess > 1.25 {
		t.Errorf("greedy orders take %.2f times the fewest operations", excess)
	}
}

// greedyByEveryPair follows the rule of [network.greedy] by scoring every pair at every step.
func (n *network) greedyByEveryPair(operands []set, kept set) (pairs []pair) {
	type tensor struct {
		id      int
		indices set
		size    float64
	}
	var live []tensor
	for i, s := range operands {
		live = append(live, tensor{i, s, n.size(s)})
	}
	for len(live) > 1 {
		var once, twice, thrice set // in at least so many tensors
		for _, t := range live {
			once, twice, thrice = once|t.indices, twice|once&t.indices, thrice|twice&t.indices
		}
		bestScore, bestI, bestJ, bestResult := []float64{math.Inf(1)}, 0, 1, set(0)
		for i, a := range live {
			for j := i + 1; j < len(live); j++ {
				b := live[j]
				shared, all := a.indices&b.indices, a.indices|b.indices
				result := all &^ (shared &^ thrice &^ kept)
				score := [...]float64{1, a.size + b.size, 0}
				if shared != 0 {
					score = [...]float64{0, n.size(result) - a.size - b.size, n.size(all)}
				}
				if slices.Compare(score[:], bestScore) < 0 {
					bestScore, bestI, bestJ, bestResult = append(bestScore[:0], score[:]...), i, j, result
				}
			}
		}
		pairs = append(pairs, pair{live[bestI].id, live[bestJ].id, bestResult})
		live[bestI] = tensor{len(operands) + len(pairs) - 1, bestResult, n.size(bestResult)}
		live = slices.Delete(live, bestJ, bestJ+1)
	}
	return pairs
}

func TestGreedyOrdersFollowTheirRule(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 300 {
		n, operands, kept := new(network), make([]set, 2+rng.IntN(60)), set(0)
		mostOwners, mostExtent := 2+rng.IntN(len(operands))*rng.IntN(2), 1+rng.IntN(5) // Equal extents make ties.
		for index := range 1 + rng.IntN(mostIndices) {
			n.extents = append(n.extents, 2+rng.IntN(mostExtent))
			owners := rng.Perm(len(operands))[:min(1+rng.IntN(mostOwners), len(operands))]
			for _, i := range owners {
				operands[i] |= 1 << index
			}
			if len(owners) == 1 || rng.IntN(6) == 0 {
				kept |= 1 << index
			}
		}
		if got, want := n.greedy(operands, kept), n.greedyByEveryPair(operands, kept); !slices.Equal(got, want) {
			t.Fatalf("%b to %b with the extents %v has the order %v, want %v", operands, kept, n.extents, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"ij,jk->ik", "...a, b...A", "ii", "->", "a..,-"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if e, err := parse(text); err == nil {
			if again, err := parse(e.String()); err != nil || again.String() != e.String() {
				t.Errorf("%q prints as %q, which reads as %v, %v", text, e, again, err)
			}
		}
	})
}
