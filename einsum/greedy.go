package einsum

import (
	"cmp"
	"slices"
)

// A node is a tensor during a greedy search: an operand, or the result of a pair.
type node struct {
	id       int
	position int // of the first operand that went into it, to break ties
	indices  set
	size     float64
	used     bool

	// partner is the best of the older nodes to contract with, and score is that of the pair.
	// Once the partner is used, the score is only a bound on those of the others.
	partner *node
	score   score
}

// A score ranks a pair of nodes; the least is best. It never changes while both are unused.
type score struct {
	apart         bool    // The two have no index in common.
	growth, terms float64 // For two that are apart, growth is the sum of their sizes.
	first, second int     // their positions
}

func (s *score) less(t *score) bool {
	switch {
	case s.apart != t.apart:
		return t.apart
	case s.growth != t.growth:
		return s.growth < t.growth
	case s.terms != t.terms:
		return s.terms < t.terms
	}
	return cmp.Or(s.first-t.first, s.second-t.second) < 0
}

// A search is the state of [network.greedy].
type search struct {
	*network
	live    []*node // the oldest first
	holders [mostIndices]int
	kept    set
	// summable are the indices that the result lacks and at most two nodes have.
	summable set
}

// greedy contracts, each time, the two tensors with an index in common that shrink the
// most together. If none have one, it multiplies the two smallest. Each tensor remembers its
// best partner, so the time grows as the square of the number of operands, and not the cube.
func (n *network) greedy(operands []set, kept set) (pairs []pair) {
	s := &search{network: n, kept: kept}
	for _, indices := range operands {
		s.count(indices, 1)
	}
	for i, indices := range operands {
		s.add(&node{id: i, position: i, indices: indices})
	}
	for len(s.live) > 1 {
		a, b := s.bestPair()
		result := s.result(a, b)
		a.used, b.used = true, true
		s.live = slices.DeleteFunc(s.live, func(x *node) bool { return x.used })
		s.count(a.indices, -1)
		s.count(b.indices, -1)
		s.count(result, 1)
		s.add(&node{id: len(operands) + len(pairs), position: a.position, indices: result})
		pairs = append(pairs, pair{a.id, b.id, result})
	}
	return pairs
}

// count changes the number of nodes that have some indices.
func (s *search) count(indices set, change int) {
	for index := range (indices &^ s.kept).all() {
		s.summable &^= 1 << index
		s.holders[index] += change
		if s.holders[index] <= 2 {
			s.summable |= 1 << index
		}
	}
}

func (s *search) result(a, b *node) set {
	return (a.indices | b.indices) &^ (a.indices & b.indices & s.summable)
}

func (s *search) add(x *node) {
	x.size, s.live = s.size(x.indices), append(s.live, x)
	s.findPartner(x)
}

func (s *search) findPartner(x *node) {
	x.partner = nil
	for _, older := range s.live {
		if older == x {
			break
		}
		a, b := older, x
		if b.position < a.position {
			a, b = b, a
		}
		next := score{apart: true, growth: a.size + b.size, first: a.position, second: b.position}
		if a.indices&b.indices != 0 {
			all, result := a.indices|b.indices, s.result(a, b)
			next.apart, next.terms = false, s.size(all)
			size := next.terms
			if result != all {
				size = s.size(result)
			}
			next.growth = size - a.size - b.size
		}
		if x.partner == nil || next.less(&x.score) {
			x.partner, x.score = older, next
		}
	}
}

// bestPair returns the two nodes with the least score, by position.
func (s *search) bestPair() (a, b *node) {
	for {
		best := s.live[1] // The oldest has no partner.
		for _, x := range s.live[2:] {
			if x.score.less(&best.score) {
				best = x
			}
		}
		switch {
		case best.partner.used:
			s.findPartner(best)
		case best.position < best.partner.position:
			return best, best.partner
		default:
			return best.partner, best
		}
	}
}
