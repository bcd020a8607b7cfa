package draw

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/base/picture"
)

// laneMargin is the space between a column and the edges that go round it.
const laneMargin = 16.0

// A route is the line of an edge, from the top down.
type route struct {
	picture.Edge
	steps   []step
	upward  bool  // The arrow is at its start.
	labelAt point // its middle
}

// A step goes to a point, straight or in a curve that starts and ends vertically.
type step struct {
	point
	curved bool
}

func (r *route) line(points ...point) {
	for _, p := range points {
		// A line that goes on down replaces the last.
		if n := len(r.steps); n > 1 && !r.steps[n-1].curved && r.steps[n-1].x == p.x && r.steps[n-2].x == p.x {
			r.steps = r.steps[:n-1]
		}
		r.steps = append(r.steps, step{point: p})
	}
}

// port returns where on v's side the edge to a place meets it.
func (v *vertex) port(towards float64) float64 {
	reach := max(v.size().x/2-padding, 0)
	return v.x + min(max((towards-v.x)/4, -reach), reach)
}

// A hop is a chain's part between two layers.
type hop struct {
	chain, index int
}

// assignLanes numbers the hops from each column to the next, from the inside.
func assignLanes(chains []chain, bands []band) map[hop]int {
	leaving := map[*column][]hop{}
	for i, c := range chains {
		for j, to := range c.vertices[1:] {
			if from := c.vertices[j]; to.layer == from.layer+1 && bands[from.layer].column != bands[to.layer].column {
				leaving[bands[from.layer].column] = append(leaving[bands[from.layer].column], hop{i, j})
			}
		}
	}
	lanes := map[hop]int{}
	for _, hops := range leaving {
		x := func(h hop, end int) float64 { return chains[h.chain].vertices[h.index+end].x }
		slices.SortStableFunc(hops, func(a, b hop) int { return cmp.Or(cmp.Compare(x(b, 0), x(a, 0)), cmp.Compare(x(b, 1), x(a, 1))) })
		for lane, h := range hops {
			lanes[h] = lane
		}
	}
	return lanes
}

// routes draws the edges. top is where every column starts.
func routes(chains []chain, bands []band, top float64) []route {
	all, lanes := make([]route, len(chains)), assignLanes(chains, bands)
	for i, c := range chains {
		r := &all[i]
		r.Edge, r.upward = c.Edge, c.upward
		for j, to := range c.vertices[1:] {
			from := c.vertices[j]
			upper, lower := bands[from.layer], bands[to.layer]
			start, end := point{from.port(to.x), upper.top + upper.height}, point{to.port(from.x), lower.top}
			lane, turns := lanes[hop{i, j}]
			if turns {
				start.x, end.x = from.port(from.x-4*laneGap*float64(lane)), to.port(to.x-4*laneGap*float64(lane))
			}
			if j == 0 {
				r.line(point{start.x, upper.top + from.size().y})
				r.labelAt = point{(start.x + end.x) / 2, (start.y + end.y - arrowLength) / 2}
			}
			r.line(start)
			if !turns {
				r.steps = append(r.steps, step{end.plus(0, -arrowLength), start.x != end.x})
				r.line(end)
				continue
			}
			out, in := laneMargin+laneGap*float64(lane), laneMargin+laneGap*float64(upper.column.lanes-1-lane)
			side, below := upper.column.right+out, upper.column.bottom+out
			r.line(point{start.x, below}, point{side, below}, point{side, top - in}, point{end.x, top - in}, end)
			if j == 0 {
				r.labelAt = start.plus(0, laneMargin/2)
			}
		}
	}
	return all
}
