package draw

import (
	"cmp"
	"math"
	"slices"

	"github.com/cugo/cugo/internal/base/picture"
)

// A vertex is a node in a layer, or a point at which an edge passes through one.
type vertex struct {
	box      *box // nil for a point of an edge
	layer    int
	x        float64 // of its middle
	up, down []*vertex
}

func (v *vertex) size() point {
	if v.box == nil {
		return point{}
	}
	return v.box.size
}

// A chain is the vertices of an edge, from the top.
type chain struct {
	picture.Edge
	vertices []*vertex
	upward   bool
}

// topological orders the nodes so that edges lead forward. It breaks a cycle at its first node.
func topological(g *picture.Graph) []int {
	waiting, next := make([]int, len(g.Nodes)), make([][]int, len(g.Nodes))
	for _, e := range g.Edges {
		waiting[e.To]++
		next[e.From] = append(next[e.From], e.To)
	}
	var order []int
	for n, count := range waiting {
		if count == 0 {
			order = append(order, n)
		}
	}
	for done, stuck := 0, 0; done < len(g.Nodes); done++ {
		for ; done == len(order); stuck++ {
			if waiting[stuck] > 0 {
				waiting[stuck], order = 0, append(order, stuck)
			}
		}
		for _, to := range next[order[done]] {
			if waiting[to]--; waiting[to] == 0 {
				order = append(order, to)
			}
		}
	}
	return order
}

// assignLayers puts each node below those it depends on. A layer that is too wide spills into the next.
func assignLayers(g *picture.Graph) []int {
	order, position := topological(g), make([]int, len(g.Nodes))
	for i, n := range order {
		position[n] = i
	}
	above, below := make([][]int, len(g.Nodes)), make([][]int, len(g.Nodes))
	for _, e := range g.Edges {
		from, to := e.From, e.To
		if position[from] > position[to] {
			from, to = to, from
		}
		above[to], below[from] = append(above[to], from), append(below[from], to)
	}
	widest := max(12, int(math.Sqrt(float64(len(order)))))
	layer, count := make([]int, len(order)), make([]int, len(order)+1)
	for _, n := range order {
		for _, from := range above[n] {
			layer[n] = max(layer[n], layer[from]+1)
		}
		for count[layer[n]] == widest {
			layer[n]++
		}
		count[layer[n]]++
	}
	// A root moves down to its first use.
	for _, n := range order {
		if len(above[n]) == 0 && len(below[n]) > 0 {
			if to := layer[slices.MinFunc(below[n], func(a, b int) int { return layer[a] - layer[b] })] - 1; count[to] < widest {
				count[layer[n]]--
				layer[n], count[to] = to, count[to]+1
			}
		}
	}
	return layer
}

// maxPoints bounds the points of a graph's edges. Past it, long edges go straight.
const maxPoints = 500_000

// stratify returns the layers, each in an order with few crossings, and the edges.
func stratify(g *picture.Graph, boxes []*box) (layers [][]*vertex, chains []chain) {
	assigned := assignLayers(g)
	layers = make([][]*vertex, slices.Max(assigned)+1)
	add := func(b *box, layer int) *vertex {
		v := &vertex{box: b, layer: layer}
		layers[layer] = append(layers[layer], v)
		return v
	}
	nodes, points := make([]*vertex, len(boxes)), 0
	for i, b := range boxes {
		nodes[i] = add(b, assigned[i])
	}
	for _, e := range g.Edges {
		top, bottom := nodes[e.From], nodes[e.To]
		c := chain{Edge: e, upward: top.layer > bottom.layer}
		if c.upward {
			top, bottom = bottom, top
		}
		c.vertices = []*vertex{top}
		if span := bottom.layer - top.layer - 1; points+span <= maxPoints {
			for i := range span {
				c.vertices = append(c.vertices, add(nil, top.layer+1+i))
			}
			points += span
		}
		c.vertices = append(c.vertices, bottom)
		for i, v := range c.vertices[1:] {
			c.vertices[i].down, v.up = append(c.vertices[i].down, v), append(v.up, c.vertices[i])
		}
		chains = append(chains, c)
	}
	untangle(layers)
	return layers, chains
}

// sweep visits the layers downwards and upwards by turns, ending downwards, with
// the mean position of a vertex's neighbours on the side that was visited last.
func sweep(layers [][]*vertex, turns int, visit func(layer []*vertex, pull func(*vertex) float64)) {
	first, last := layers[0][0].layer, layers[len(layers)-1][0].layer
	for turn := range 2*turns + 1 {
		pull := func(v *vertex) float64 {
			sum, n := 0.0, 0.0
			for _, other := range [2][]*vertex{v.up, v.down}[turn%2] {
				if other.layer >= first && other.layer <= last {
					sum, n = sum+other.x, n+1
				}
			}
			if n == 0 {
				return v.x
			}
			return sum / n
		}
		for i := range layers {
			visit(layers[[2]int{i, len(layers) - 1 - i}[turn%2]], pull)
		}
	}
}

// untangle orders each layer by where its vertices' neighbours are.
func untangle(layers [][]*vertex) {
	number := func(layer []*vertex) {
		for i, v := range layer {
			v.x = float64(i) - float64(len(layer)-1)/2
		}
	}
	for _, layer := range layers {
		number(layer)
	}
	sweep(layers, 3, func(layer []*vertex, pull func(*vertex) float64) {
		for _, v := range layer {
			v.x = pull(v)
		}
		slices.SortStableFunc(layer, func(a, b *vertex) int { return cmp.Compare(a.x, b.x) })
		number(layer)
	})
}

// spread moves each vertex as near to its neighbours as its layer's order allows,
// with the leftmost edge at left. It returns the rightmost.
func spread(layers [][]*vertex, left float64) (right float64) {
	for _, layer := range layers {
		pack(layer, func(*vertex) float64 { return 0 })
	}
	sweep(layers, 2, pack)
	least, most := math.Inf(1), math.Inf(-1)
	for _, layer := range layers {
		first, last := layer[0], layer[len(layer)-1]
		least, most = min(least, first.x-first.size().x/2), max(most, last.x+last.size().x/2)
	}
	for _, layer := range layers {
		for _, v := range layer {
			v.x += left - least
		}
	}
	return most + left - least
}

// pack places a layer with the least squared distance from where its vertices want
// to be. Neighbours that would overlap move as one block.
func pack(layer []*vertex, want func(*vertex) float64) {
	type block struct {
		sum   float64 // of where its vertices want the layer to start
		count int
	}
	start := func(b block) float64 { return b.sum / float64(b.count) }
	var blocks []block
	offsets := make([]float64, len(layer))
	for i, v := range layer {
		if i > 0 {
			gap := nodeGap
			if v.box == nil && layer[i-1].box == nil {
				gap = laneGap
			}
			offsets[i] = offsets[i-1] + layer[i-1].size().x/2 + gap + v.size().x/2
		}
		b := block{want(v) - offsets[i], 1}
		for ; len(blocks) > 0 && start(blocks[len(blocks)-1]) > start(b); blocks = blocks[:len(blocks)-1] {
			b.sum, b.count = b.sum+blocks[len(blocks)-1].sum, b.count+blocks[len(blocks)-1].count
		}
		blocks = append(blocks, b)
	}
	i := 0
	for _, b := range blocks {
		for range b.count {
			layer[i].x = start(b) + offsets[i]
			i++
		}
	}
}
