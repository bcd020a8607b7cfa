package kernels

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/base/arith"
	"github.com/cugo/cugo/internal/dtype"
)

// These are as product.cu has them.
const (
	sharedBytes = 36 << 10
	mostDigits  = 8
	mostSlots   = 32
	mostResults = 16
	mostTilings = 30
	group       = 4
)

// The tensors of a product, as indices of the arrays that have something for each.
const (
	inputA = iota
	inputB
	output
	tensors
)

// strideIn returns the stride of an axis in tensor x.
func strideIn(a Axis, x int) int { return a.Strides[[tensors]int{inputA: A, inputB: B, output: To}[x]] }

// A tiler looks for the tile with which the product kernel is fastest.
type tiler struct {
	elem *dtype.Type
	axes []Axis
	// order lists the axes that each tensor has, its fastest first.
	order    [tensors][]int
	elements [tensors]float64
}

func newTiler(axes []Axis, elem *dtype.Type) *tiler {
	t := &tiler{elem: elem, axes: axes}
	for x := range tensors {
		t.elements[x] = 1
		for i, a := range axes {
			if strideIn(a, x) != 0 {
				t.order[x], t.elements[x] = append(t.order[x], i), t.elements[x]*float64(a.Extent)
			}
		}
		slices.SortStableFunc(t.order[x], func(i, j int) int { return cmp.Compare(strideIn(axes[i], x), strideIn(axes[j], x)) })
	}
	return t
}

// perAxis has a side of a tile, or a part of one, for each axis.
type perAxis [mostAxes]int16

// A sharing divides one tensor's part of a tile among a block's threads.
type sharing struct {
	across   perAxis // the threads along each axis
	threads  int
	slots    int // the elements of each thread
	elements int
}

// A tile is the box that a block works on at one time, and how its threads share that.
type tile struct {
	sides    perAxis
	sharings [tensors]sharing
	square   bool // Each thread makes some rows by some columns of results, and reuses what it reads.
	terms    int  // of each result, in one tile
	lanes    int  // the threads that share a result
	blocks   int  // the tiles that cover the results
	steps    int  // the tiles that cover one result's terms
	parts    int  // the blocks that share those
	time     float64
}

// piece returns the length, up to most, of the fewest equal pieces that cover an extent.
// A long piece is rounded up to whole sectors of memory if it can be.
func piece(extent, most int) int {
	if extent <= most {
		return extent
	}
	length := arith.CeilDiv(extent, arith.CeilDiv(extent, most))
	if round := arith.CeilDiv(length, 8) * 8; length > 24 && round <= most {
		return round
	}
	return length
}

// share gives the fastest axes of tensor x to the threads, and the rest to each one's slots.
func (t *tiler) share(sides *perAxis, x int) sharing {
	s := sharing{threads: 1, slots: 1, elements: 1}
	for _, i := range t.order[x] {
		s.across[i] = 1
		if sides[i] > 1 {
			side := int(sides[i])
			across := piece(side, block/s.threads)
			s.across[i], s.threads, s.slots, s.elements = int16(across), s.threads*across, s.slots*arith.CeilDiv(side, across), s.elements*side
		}
	}
	return s
}

// owner returns the only input that has an axis, if just one has.
func owner(a Axis) (input int, ok bool) {
	if a.Strides[B] == 0 {
		return inputA, true
	}
	return inputB, a.Strides[A] == 0
}

// shareSquares gives each thread up to four rows by four columns of the results, from their
// slowest axes. It fails if that leaves too much for the threads.
func (t *tiler) shareSquares(sides *perAxis) (s sharing, ok bool) {
	s = sharing{threads: 1, slots: mostResults, elements: 1}
	taken := [2]int{1, 1}
	for _, i := range slices.Backward(t.order[output]) {
		side := int(sides[i])
		across := side
		if input, ok := owner(t.axes[i]); ok && side > 1 {
			across = arith.CeilDiv(side, group/taken[input])
			taken[input] *= arith.CeilDiv(side, across)
		}
		s.across[i], s.threads, s.elements = int16(across), s.threads*across, s.elements*side
	}
	return s, s.threads <= block && min(taken[0], taken[1]) > 1
}

// fit completes a tile from its sides, and reports whether a block can hold it.
func (t *tiler) fit(c *tile) bool {
	const roomForPadding = sharedBytes / 9
	a, b := t.share(&c.sides, inputA), t.share(&c.sides, inputB)
	if max(a.slots, b.slots) > mostSlots || (a.elements+b.elements)*t.elem.Sums().Size > sharedBytes-roomForPadding {
		return false
	}
	c.sharings[inputA], c.sharings[inputB], c.terms, c.blocks, c.steps = a, b, 1, 1, 1
	for i, axis := range t.axes {
		if side := int(c.sides[i]); axis.Strides[To] == 0 {
			c.terms, c.steps = c.terms*side, c.steps*arith.CeilDiv(axis.Extent, side)
		} else {
			c.blocks *= arith.CeilDiv(axis.Extent, side)
		}
	}
	best := tile{time: math.Inf(1)}
	weigh := func(parts int) {
		c.parts = parts
		c.time = t.estimate(c)
		if c.time < best.time {
			best = *c
		}
	}
	try := func(results sharing, square bool) {
		const leastForLane = 4
		c.sharings[output], c.square = results, square
		c.lanes = 1 << (bits.Len(uint(max(1, min(block/results.threads, c.terms/leastForLane)))) - 1)
		weigh(1)
		if parts := min(c.steps, 2*t.blocksAtOnce()/c.blocks); parts > 1 {
			weigh(parts)
		}
	}
	if s := t.share(&c.sides, output); s.slots <= mostResults {
		try(s, false)
	}
	if s, ok := t.shareSquares(&c.sides); ok {
		try(s, true)
	}
	*c = best
	return best.parts > 0
}

// resized returns a tile with other sides, if a block can hold that.
func (t *tiler) resized(sides perAxis, axis, side int) (c tile, ok bool) {
	c.sides = sides
	c.sides[axis] = int16(side)
	ok = t.fit(&c)
	return c, ok
}

// longer returns the sides that may follow one along an axis, the longest first.
func longer(side, extent int) []int {
	if side == extent {
		return nil
	}
	sides := []int{piece(extent, 2*side), piece(extent, side+arith.CeilDiv(side, 2)), piece(extent, side+arith.CeilDiv(side, 4))}
	if extent <= min(4*side, math.MaxInt16) {
		sides = slices.Insert(sides, 0, extent)
	}
	return slices.DeleteFunc(slices.Compact(sides), func(n int) bool { return n <= side })
}

// grow lengthens a tile until nothing more fits, each time along the axis that saves the
// most time for the room that it takes, and returns the fastest that it met. The axis
// given as fixed is left alone.
func (t *tiler) grow(current tile, fixed int) tile {
	for best := current; ; {
		next, bestGain := current, math.Inf(-1)
		for i, axis := range t.axes {
			if i == fixed {
				continue
			}
			side := int(current.sides[i])
			for _, n := range longer(side, axis.Extent) {
				c, ok := t.resized(current.sides, i, n)
				if !ok {
					continue
				}
				if gain := math.Log(current.time/c.time) / math.Log(float64(n)/float64(side)); gain > bestGain {
					next, bestGain = c, gain
				}
				if n <= 2*side {
					break
				}
			}
		}
		if next.sides == current.sides {
			return best
		}
		current = next
		if current.time < best.time {
			best = current
		}
	}
}

// search grows a tile from one element. An early choice can prove bad once the tile is full,
// so for a product that is worth the effort, it then shortens each side in turn and grows the others again.
func (t *tiler) search() tile {
	const worthRefining, mostRounds = 15e-6, 3
	var best tile
	for i := range t.axes {
		best.sides[i] = 1
	}
	t.fit(&best)
	best = t.grow(best, -1)
	for round, before := 0, math.Inf(1); round < mostRounds && best.time > worthRefining && best.time < before; round++ {
		before = best.time
		for i, axis := range t.axes {
			for _, divisor := range [...]int{2, 4} {
				side := int(best.sides[i])
				if side <= divisor/2 {
					break
				}
				if c, ok := t.resized(best.sides, i, piece(axis.Extent, arith.CeilDiv(side, divisor))); ok {
					c = t.grow(c, i)
					if c.time < best.time {
						best = c
					}
				}
			}
		}
	}
	return best
}
