// Package draw lays out the picture of a graph, and writes it as SVG, PNG or HTML.
//
// The layout is in layers, and a tall graph is folded into columns: most captured
// graphs are long chains, which Graphviz draws as one thin line. Its port to Go
// also panics at start-up for any user but the first on a machine, whose cache in
// the temporary folder it cannot read.
package draw

import (
	"math"
	"slices"

	"github.com/cugo/cugo/internal/base/picture"
)

// Sizes, in pixels. The font is monospaced.
const (
	fontSize   = 12.0
	charWidth  = 0.602 * fontSize
	lineHeight = 15.0
	padding    = 8.0
	nodeGap    = 20.0
	layerGap   = 22.0
	laneGap    = 7.0
)

type point struct {
	x, y float64
}

func (p point) plus(x, y float64) point { return point{p.x + x, p.y + y} }

// A frame is a graph that is laid out. Its places are from its top left corner.
type frame struct {
	title  string
	size   point
	boxes  []*box
	routes []route
}

// A box is a node, with its bodies in a row under its caption.
type box struct {
	node     *picture.Node
	caption  []string
	at, size point
	bodies   []*frame
}

func textWidth(text string) float64 {
	cells := 0
	for _, r := range text {
		if cells++; r >= 0x2e80 && r != '\ufffd' { // East Asian characters and emoji
			cells++
		}
	}
	return float64(cells) * charWidth
}

func (b *box) captionHeight() float64 { return float64(len(b.caption))*lineHeight + padding }

// outerSize is that of the frame around a body, with its title.
func (f *frame) outerSize() point {
	return point{max(f.size.x, textWidth(f.title)) + 2*padding, f.size.y + lineHeight + 2*padding}
}

func newBox(n *picture.Node) *box {
	b := &box{node: n, caption: n.Caption()}
	var row point
	for _, body := range n.Bodies {
		f := layOut(body)
		b.bodies, row = append(b.bodies, f), point{row.x + f.outerSize().x + padding, max(row.y, f.outerSize().y+padding)}
	}
	b.size = point{row.x + padding, b.captionHeight() + row.y}
	for _, line := range b.caption {
		b.size.x = max(b.size.x, textWidth(line)+2*padding)
	}
	return b
}

// A band is where a layer is.
type band struct {
	top, height float64
	gap         float64 // below it
	crossing    int     // the edges that pass below it
	column      *column
}

// A column is a run of layers. Edges to the next one go round in lanes on its right.
type column struct {
	right, bottom float64
	lanes         int
}

func layOut(g *picture.Graph) *frame {
	f := &frame{title: g.Title}
	if len(g.Nodes) == 0 {
		return f
	}
	for i := range g.Nodes {
		f.boxes = append(f.boxes, newBox(&g.Nodes[i]))
	}
	layers, chains := stratify(g, f.boxes)
	bands := measure(layers, chains)
	ends := fold(bands, spread(layers, 0))
	top := 0.0
	for _, end := range ends[:len(ends)-1] {
		top = max(top, laneMargin+laneGap*float64(bands[end-1].crossing))
	}
	left, start := 0.0, 0
	for _, end := range ends {
		c, y := &column{right: spread(layers[start:end], left), lanes: bands[end-1].crossing}, top
		for i := start; i < end; i++ {
			bands[i].top, bands[i].column, c.bottom = y, c, y+bands[i].height
			reach := 0.0
			for _, v := range layers[i] {
				if v.box != nil {
					v.box.at = point{v.x - v.box.size.x/2, y}
				}
				for _, below := range v.down {
					if below.layer < end {
						reach = max(reach, math.Abs(below.x-v.x))
					}
				}
			}
			y = c.bottom + bands[i].gap + min(reach/14, 120) // Edges that lean need more room.
		}
		lanes := laneGap * float64(c.lanes)
		if c.lanes > 0 {
			lanes += laneMargin
		}
		f.size = point{c.right, max(f.size.y, c.bottom+lanes)}
		left, start = c.right+lanes+laneMargin, end
	}
	for _, r := range routes(chains, bands, top) {
		reach := textWidth(r.Label) / 2
		r.labelAt.x = max(r.labelAt.x, reach)
		f.routes, f.size.x = append(f.routes, r), max(f.size.x, r.labelAt.x+reach)
	}
	return f
}

func measure(layers [][]*vertex, chains []chain) []band {
	bands := make([]band, len(layers))
	for i, layer := range layers {
		bands[i].gap = layerGap
		for _, v := range layer {
			bands[i].height, bands[i].crossing = max(bands[i].height, v.size().y), bands[i].crossing+len(v.down)
		}
	}
	for _, c := range chains {
		if c.Label != "" {
			bands[c.vertices[0].layer].gap = layerGap + lineHeight
		}
	}
	return bands
}

// fold returns where each column ends, for a picture about as wide as a screen is.
// It cuts where few edges cross.
func fold(bands []band, width float64) (ends []int) {
	const tallest, aspect, slack = 1100, 1.5, 0.12
	bottoms, total := make([]float64, len(bands)), 0.0
	for i, b := range bands {
		total += b.height + b.gap
		bottoms[i] = total
	}
	columns := 1.0
	if total > tallest {
		columns = max(1, math.Round(math.Sqrt(aspect*total/(width+3*laneMargin))))
	}
	for start, above := 0, 0.0; columns > 1; columns-- {
		height := (total - above) / columns
		cost := func(i int) float64 { return float64(bands[i].crossing) + math.Abs(bottoms[i]-above-height)/height }
		best, _ := slices.BinarySearch(bottoms, above+height*(1-slack))
		if best = max(best, start); best >= len(bands)-1 {
			break
		}
		for i := best; i < len(bands)-1 && bottoms[i] <= above+height*(1+slack); i++ {
			if cost(i) < cost(best) {
				best = i
			}
		}
		start, above, ends = best+1, bottoms[best], append(ends, best+1)
	}
	return append(ends, len(bands))
}
