package snapshot

import "slices"

// commonSubsequence returns the pairs of indices that a short edit of a into b keeps, in
// linear time. The edit is a shortest one if it only inserts, or only deletes, or has at most
// maxEdits steps; those for values that one side lacks altogether do not count.
func commonSubsequence(a, b []int) [][2]int {
	sharedA, placesA := shared(a, b)
	sharedB, placesB := shared(b, a)
	matches, ok := embed(sharedA, sharedB)
	for x, y := 0, 0; !ok && x < len(sharedA) && y < len(sharedB); {
		more, endX, endY := startOfEdit(sharedA[x:], sharedB[y:])
		for _, m := range more {
			matches = append(matches, [2]int{x + m[0], y + m[1]})
		}
		x, y = x+endX, y+endY
	}
	for i, m := range matches {
		matches[i] = [2]int{placesA[m[0]], placesB[m[1]]}
	}
	return matches
}

// shared returns the values of list that other has too, and their indices.
func shared(list, other []int) (values, places []int) {
	has := map[int]bool{}
	for _, v := range other {
		has[v] = true
	}
	for i, v := range list {
		if has[v] {
			values, places = append(values, v), append(places, i)
		}
	}
	return values, places
}

// embed matches all of the shorter list, if the longer has its values in their order.
func embed(a, b []int) (matches [][2]int, ok bool) {
	for x, y := 0, 0; x < len(a) && y < len(b); {
		switch {
		case a[x] == b[y]:
			matches, x, y = append(matches, [2]int{x, y}), x+1, y+1
		case len(a) > len(b):
			x++
		default:
			y++
		}
	}
	if len(matches) < min(len(a), len(b)) {
		return nil, false
	}
	return matches, true
}

// maxEdits bounds one search, whose time and memory grow with its square.
const maxEdits = 1000

// startOfEdit returns the matches of a shortest edit, by Myers's algorithm. If that takes more
// than maxEdits steps, it returns those of the steps that get furthest. They cover a[:x] and b[:y].
func startOfEdit(a, b []int) (matches [][2]int, x, y int) {
	// rounds[d][i] is how far into a a path gets with d edits, i of them deletions.
	// It is then d-2i further into b.
	var rounds [][]int
	deleted := func(d, i int) bool { return i == d || i > 0 && rounds[d-1][i-1] >= rounds[d-1][i] }
	entry := func(d, i int) int {
		switch {
		case d == 0:
			return 0
		case deleted(d, i):
			return rounds[d-1][i-1] + 1
		}
		return rounds[d-1][i]
	}
	// Of two paths that are equally far, the better leaves remainders of more equal lengths.
	imbalance := func(x, y int) int { return max(len(a)-x-len(b)+y, len(b)-y-len(a)+x) }
	var bestEdits, bestDeletions int
	for d := 0; d <= maxEdits && x+y < len(a)+len(b); d++ {
		rounds = append(rounds, make([]int, d+1))
		for i := range d + 1 {
			endX := entry(d, i)
			endY := endX + d - 2*i
			for endX < len(a) && endY < len(b) && a[endX] == b[endY] {
				endX, endY = endX+1, endY+1
			}
			rounds[d][i] = endX
			if gain := endX + endY - x - y; endX <= len(a) && endY <= len(b) && (gain > 0 || gain == 0 && imbalance(endX, endY) < imbalance(x, y)) {
				x, y, bestEdits, bestDeletions = endX, endY, d, i
			}
		}
	}
	for d, i := bestEdits, bestDeletions; d >= 0; d-- {
		for at := rounds[d][i] - 1; at >= entry(d, i); at-- {
			matches = append(matches, [2]int{at, at + d - 2*i})
		}
		if d > 0 && deleted(d, i) {
			i--
		}
	}
	slices.Reverse(matches)
	return matches, x, y
}
