package fusion

import (
	"cmp"
	"slices"
)

// tile is for a kernel without reductions. If an input is contiguous along other axes than the
// outputs, it divides the axes, which are in the outputs' order, between the two sides of a tile.
func (k *kernel) tile(lead linear) {
	const (
		leastSide = 16
		sector    = 32 // the fewest bytes that a GPU reads or writes
		mostTiles = 2  // which fit in shared memory with room for several blocks
	)
	nearest := func(a *access) axis { return slices.MinFunc(k.axes, nearer(a.linear)) }
	var turned []*access
	widest := 0
	for i := range k.accesses {
		a := &k.accesses[i]
		if len(k.axes) < 2 || k.cost >= heavy || a.buffer == nil || a.indexed != 0 || k.code[a.instruction].operation != load || a.step(k.axes[0].variable) == 0 {
			continue
		}
		first := nearest(a)
		short := first.extent*a.elem.Size < sector && !slices.IsSortedFunc(k.axes, nearer(a.linear)) && a.step(k.axes[1].variable) != 0
		if (first != k.axes[0] || short) && len(turned) < mostTiles && (turned == nil || first == nearest(turned[0])) {
			turned, widest = append(turned, a), max(widest, a.elem.Size)
		}
	}
	if turned == nil {
		return
	}
	side := 64
	if widest > 4 || k.cost > light {
		side = 32
	}
	down, across := divideAxes(k.axes, turned[0].linear, side)
	switch {
	case count(across) < leastSide && len(k.accesses) == 2: // The order of the input is then the better one.
		slices.SortFunc(k.axes, nearer(turned[0].linear))
	case count(across) < leastSide || count(down) < leastSide:
		slices.SortFunc(k.axes, nearer(lead))
	default:
		k.side, k.outer, k.axes = side, len(down), slices.Concat(down, across)
		for _, a := range turned {
			a.staged = slices.ContainsFunc(across, func(x axis) bool { return a.step(x.variable) != 0 })
		}
	}
}

func nearer(l linear) func(x, y axis) int {
	return func(x, y axis) int { return cmp.Compare(distance(l, x.variable), distance(l, y.variable)) }
}

func count(axes []axis) int {
	n := 1
	for _, x := range axes {
		n *= x.extent
	}
	return n
}

// divideAxes lets the shorter side take the next axis in its own order, until none is left.
func divideAxes(axes []axis, input linear, side int) (down, across []axis) {
	rest := slices.Clone(axes)
	for len(rest) > 0 {
		// Once both sides are long, the rest only say which tile comes next.
		if count(across) <= count(down) || count(down) >= 4*side {
			i := slices.Index(rest, slices.MinFunc(rest, nearer(input)))
			across = append(across, rest[i])
			rest = slices.Delete(rest, i, i+1)
		} else {
			down, rest = append(down, rest[0]), rest[1:]
		}
	}
	return down, across
}
