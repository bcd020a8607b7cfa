package einsum

import (
	"math/bits"
)

// A pair is one contraction of an order. Operands are numbered first, and then each
// pair's result.
type pair struct {
	a, b   int
	result set
}

// mostOptimal is the most operands for which every order is considered, in 3ⁿ steps.
const mostOptimal = 12

// order returns the pairs that contract operands, in which each index occurs twice or is kept.
func (n *network) order(operands []set, kept set) []pair {
	if len(operands) <= mostOptimal {
		return n.optimal(operands, kept)
	}
	return n.greedy(operands, kept)
}

// optimal finds the cheapest way to contract each subset of the operands, from those of
// its own subsets. Among equals it takes the one that writes least.
func (n *network) optimal(operands []set, kept set) (pairs []pair) {
	type subset struct {
		union, result       set
		operations, written float64
		left                int
	}
	best := make([]subset, 1<<len(operands))
	whole := len(best) - 1
	for s := 1; s <= whole; s++ {
		best[s].union = best[s&(s-1)].union | operands[bits.TrailingZeros(uint(s))]
	}
	for s := 1; s <= whole; s++ {
		b := &best[s]
		b.result = b.union & (kept | best[whole&^s].union)
		size := n.size(b.result)
		for left := s & (s - 1); left > s&^left; left = (left - 1) & s {
			l, r := &best[left], &best[s&^left]
			operations := l.operations + r.operations + n.operations(2, l.result|r.result, b.result)
			if written := l.written + r.written + size; b.left == 0 || operations < b.operations || operations == b.operations && written <= b.written {
				b.operations, b.written, b.left = operations, written, left
			}
		}
	}
	var emit func(s int) int
	emit = func(s int) int {
		if best[s].left == 0 {
			return bits.TrailingZeros(uint(s))
		}
		a, b := emit(s&^best[s].left), emit(best[s].left)
		pairs = append(pairs, pair{a, b, best[s].result})
		return len(operands) + len(pairs) - 1
	}
	emit(whole)
	return pairs
}
