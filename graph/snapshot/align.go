package snapshot

import "slices"

// align returns the old node that each new one stands for, or -1.
func align(old, next *Graph) []int {
	// If the shapes agree, an update would pair the nodes, and so should its account.
	// But if only that pairing makes nodes clash, the news is in the edges.
	if p, refusal := pair(old, next, nil, func(_, _ *Node, _ Path) *Prediction { return nil }); refusal == nil {
		inOrder := make([]int, len(next.Nodes))
		for j := range inOrder {
			inOrder[j] = j
		}
		if !slices.Equal(p.toOld, inOrder) && clash(old, next, p.toOld) && !clash(old, next, inOrder) {
			return inOrder
		}
		return p.toOld
	}
	// Equal nodes at both ends go first. Otherwise, in a run of one kernel, an
	// insertion would seem to change the arguments of all that follow.
	toOld := unpaired(len(next.Nodes))
	equal := func(i, j int) bool { return len(compareNodes(&old.Nodes[i], &next.Nodes[j]).deltas) == 0 }
	start, oldEnd, nextEnd := 0, len(old.Nodes), len(next.Nodes)
	for ; start < min(oldEnd, nextEnd) && equal(start, start); start++ {
		toOld[start] = start
	}
	for ; start < min(oldEnd, nextEnd) && equal(oldEnd-1, nextEnd-1); oldEnd, nextEnd = oldEnd-1, nextEnd-1 {
		toOld[nextEnd-1] = oldEnd - 1
	}

	kinds := map[kind]int{}
	matches := commonSubsequence(kindsOf(old.Nodes[start:oldEnd], kinds), kindsOf(next.Nodes[start:nextEnd], kinds))
	i, j := start, start
	for _, m := range append(matches, [2]int{oldEnd - start, nextEnd - start}) {
		// What lies between two matches on both sides has changed in place.
		for ; i < start+m[0] && j < start+m[1]; i, j = i+1, j+1 {
			toOld[j] = i
		}
		if i, j = start+m[0]+1, start+m[1]+1; j <= nextEnd {
			toOld[j-1] = i - 1
		}
	}
	return toOld
}

// clash reports whether the driver would refuse one of the pairs.
func clash(old, next *Graph, toOld []int) bool {
	for j, i := range toOld {
		c := compareNodes(&old.Nodes[i], &next.Nodes[j])
		if _, found := c.refusal(); found {
			return true
		}
	}
	return false
}

// A kind is what tells that two nodes are the same step, whatever their parameters.
type kind struct {
	NodeType
	symbol, label string
}

func kindsOf(nodes []Node, known map[kind]int) []int {
	numbers := make([]int, len(nodes))
	for i, n := range nodes {
		k := kind{n.Type, "", n.Label}
		if n.Kernel != nil {
			k.symbol = n.Kernel.Symbol
		}
		if known[k] == 0 {
			known[k] = len(known) + 1
		}
		numbers[i] = known[k]
	}
	return numbers
}
