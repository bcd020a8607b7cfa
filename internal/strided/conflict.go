package strided

import (
	"cmp"
	"slices"
)

// A Claim is a region that one of a call's operands reads or writes.
type Claim struct {
	Region
	Operand int
	Written bool
}

// Conflict returns the operands of two claims that overlap, of which one is written. The two may
// be one operand. It reorders the claims.
//
// It compares only claims that interleave, and among blocks of one matrix only those that share
// columns. So a large batch takes about the time to sort it.
func Conflict(claims []Claim) (a, b int, found bool) {
	claims = slices.DeleteFunc(claims, func(c Claim) bool { return c.empty() })
	slices.SortFunc(claims, func(a, b Claim) int { return cmp.Compare(a.start, b.start) })
	for len(claims) > 0 && !found {
		n, end := 1, claims[0].end()
		for ; n < len(claims) && claims[n].start < end; n++ {
			end = max(end, claims[n].end())
		}
		a, b, found = conflictInGroup(claims[:n])
		claims = claims[n:]
	}
	return a, b, found
}

// conflictInGroup is [Conflict] for sorted claims that interleave.
func conflictInGroup(group []Claim) (a, b int, found bool) {
	n, stride := len(group), group[0].stride
	if n < 2 || !slices.ContainsFunc(group, func(c Claim) bool { return c.Written }) {
		return 0, 0, false
	}
	mayMeet := func(i, j int) bool { return j < n && group[j].start < group[i].end() }
	if group[0].width < stride && !slices.ContainsFunc(group, func(c Claim) bool { return c.stride != stride }) {
		// As blocks of one matrix, they can meet only where their columns do. A block may wrap
		// around the end of a row, so an index from n on stands for a claim one row further.
		column := func(i int) int { return group[i%n].start%stride + i/n*stride }
		slices.SortFunc(group, func(a, b Claim) int { return cmp.Compare(a.start%stride, b.start%stride) })
		mayMeet = func(i, j int) bool { return j < i+n && column(j) < column(i)+group[i].width }
	}
	for i := range group {
		for j := i + 1; mayMeet(i, j); j++ {
			first, second := &group[i], &group[j%n]
			if (first.Written || second.Written) && first.Overlaps(second.Region) {
				return first.Operand, second.Operand, true
			}
		}
	}
	return 0, 0, false
}
