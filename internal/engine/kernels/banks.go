package kernels

import (
	"math"
	"slices"
)

// A staging is where one input's part of a tile lies in shared memory, in elements. It is a
// matrix with a row for each term, and either its rows or its columns are contiguous.
type staging struct {
	strides                          [mostAxes]int
	termStride, elementStride, width int
	size                             int
}

// termStrides numbers a tile's terms in the first input's order.
func (t *tiler) termStrides(c *tile) (strides [mostAxes]int) {
	terms := 1
	for _, i := range t.order[inputA] {
		if t.axes[i].Strides[To] == 0 {
			strides[i], terms = terms, terms*int(c.sides[i])
		}
	}
	return strides
}

// A padding is the unused elements before each step along an axis, and last between the
// contiguous rows or columns of a staging.
type padding [mostAxes + 1]int

// layOut places an input with its kept axes in the results' order, and either the terms or those fastest.
func (t *tiler) layOut(c *tile, input int, termsFirst bool, pads *padding) staging {
	s := staging{width: 1, termStride: 1, elementStride: 1}
	for _, i := range t.order[output] {
		if c.sides[i] > 1 && strideIn(t.axes[i], input) != 0 {
			s.strides[i] = s.width + pads[i]
			s.width = s.strides[i] * int(c.sides[i])
		}
	}
	if termsFirst {
		s.elementStride = c.terms + pads[mostAxes]
		s.size = s.elementStride * s.width
	} else {
		s.termStride = s.width + pads[mostAxes]
		s.size = s.termStride * c.terms
	}
	terms := t.termStrides(c)
	for i := range t.axes {
		s.strides[i] = s.strides[i]*s.elementStride + terms[i]*s.termStride
	}
	return s
}

// repeated returns the first offsets, up to most, of a loop around those given.
func repeated(offsets []int, extent, stride, most int) []int {
	for i, n := len(offsets), len(offsets); i < min(n*extent, most); i++ {
		offsets = append(offsets, offsets[i-n]+stride)
	}
	return offsets
}

// conflicts returns how many turns shared memory takes to serve the first threads of tensor x.
// The threads beyond those of the sharing are further lanes, laneStride apart.
func (t *tiler) conflicts(c *tile, x int, s *staging, lanes, laneStride int) int {
	const bankBytes = 128
	banks := bankBytes / t.elem.Sums().Size
	offsets := make([]int, 1, warp)
	for _, i := range t.order[x] {
		offsets = repeated(offsets, int(c.sharings[x].across[i]), s.strides[i], banks)
	}
	offsets = repeated(offsets, lanes, laneStride, banks)
	slices.Sort(offsets)
	var turns [warp]int
	for _, offset := range slices.Compact(offsets) { // Threads that read one element are served together.
		turns[offset&(banks-1)]++
	}
	return slices.Max(turns[:])
}

// stage returns a layout of at most room elements for an input, padded so that the threads
// that write it, and those that read it, seldom meet in a bank of shared memory.
func (t *tiler) stage(c *tile, input, room int) (best staging) {
	writes, reads := c.sharings[input].elements, c.sharings[output].elements*c.terms
	if c.square {
		reads /= group
	}
	leastTurns := math.MaxInt
	for _, termsFirst := range [...]bool{false, true} {
		var pads padding
		turnsSoFar := math.MaxInt
		for _, at := range append([]int{mostAxes}, t.order[output]...) {
			if at < mostAxes && c.sharings[input].across[at] < 2 {
				continue
			}
			trial := pads
			for _, trial[at] = range [...]int{0, 1, 2, 4, 8, 16} {
				s := t.layOut(c, input, termsFirst, &trial)
				if s.size > room {
					break
				}
				turns := writes*t.conflicts(c, input, &s, 1, 0) + reads*t.conflicts(c, output, &s, c.lanes, s.termStride)
				if turns < turnsSoFar {
					pads, turnsSoFar = trial, turns
				}
				if turns < leastTurns {
					best, leastTurns = s, turns
				}
				if turns == writes+reads {
					return s
				}
			}
		}
	}
	return best
}
