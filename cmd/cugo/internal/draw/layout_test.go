package draw

import (
	"encoding/xml"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/cugo/cugo/graph/snapshot"
	"github.com/cugo/cugo/internal/base/picture"
	"github.com/cugo/cugo/internal/testutil/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, path string) *snapshot.Graph {
	file, err := os.Open(path)
	must(t, err)
	defer file.Close()
	g, err := snapshot.Read(file)
	must(t, err)
	return g
}

func resnet(t *testing.T) *snapshot.Graph { return load(t, "../../testdata/resnet18.dot") }

func pictureOf(t *testing.T, g *snapshot.Graph) *picture.Graph {
	p, err := picture.Of(g)
	must(t, err)
	return p
}

// random returns a graph with long and short edges, bodies, and some edges that close cycles.
func random(r *rand.Rand, nodes, depth int) *picture.Graph {
	g := &picture.Graph{Title: "body"}
	reach := 1 + r.IntN(12)
	for i := range nodes {
		n := picture.Node{ID: fmt.Sprint(i), Name: strings.Repeat("x", r.IntN(50)), Lines: make([]string, r.IntN(3))}
		for depth > 0 && r.IntN(20) == 0 {
			n.Bodies = append(n.Bodies, random(r, r.IntN(8), depth-1))
		}
		g.Nodes = append(g.Nodes, n)
		for range min(i, r.IntN(3)) {
			e := picture.Edge{From: max(0, i-1-r.IntN(reach)), To: i}
			if r.IntN(30) == 0 {
				e = picture.Edge{From: i, To: r.IntN(i), Label: "programmatic", Mark: picture.Removed}
			}
			g.Edges = append(g.Edges, e)
		}
	}
	return g
}

const tolerance = 0.01

// covers reports whether p is in the box, and more than inset from its border.
func (b *box) covers(p point, inset float64) bool {
	return p.x > b.at.x+inset && p.x < b.at.x+b.size.x-inset && p.y > b.at.y+inset && p.y < b.at.y+b.size.y-inset
}

func checkFrame(t *testing.T, f *frame) {
	whole := &box{size: f.size}
	for i, b := range f.boxes {
		if !whole.covers(b.at, -tolerance) || !whole.covers(b.at.plus(b.size.x, b.size.y), -tolerance) {
			t.Fatalf("node %d is outside its frame", i)
		}
		for j, other := range f.boxes[:i] {
			if b.at.x < other.at.x+other.size.x && other.at.x < b.at.x+b.size.x && b.at.y < other.at.y+other.size.y && other.at.y < b.at.y+b.size.y {
				t.Fatalf("nodes %d and %d overlap", i, j)
			}
		}
		for _, body := range b.bodies {
			checkFrame(t, body)
		}
	}
	for _, r := range f.routes {
		start, end := r.steps[0].point, r.steps[len(r.steps)-1].point
		if r.upward {
			start, end = end, start
		}
		if !f.boxes[r.From].covers(start, -tolerance) || !f.boxes[r.To].covers(end, -tolerance) {
			t.Fatalf("the edge %v misses its nodes", r.Edge)
		}
		for i, s := range r.steps[1:] {
			for part := range 9 {
				last := r.steps[i]
				p := last.plus((s.x-last.x)*float64(part)/8, (s.y-last.y)*float64(part)/8)
				if !whole.covers(p, -tolerance) {
					t.Fatalf("the edge %v leaves its frame", r.Edge)
				}
				for j, b := range f.boxes {
					if b.covers(p, tolerance) {
						t.Fatalf("the edge %v goes through node %d", r.Edge, j)
					}
				}
			}
		}
	}
}

func TestNothingOverlaps(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		checkFrame(t, layOut(random(r, r.IntN(150), 2)))
	}
}

func TestALongChainFitsAScreen(t *testing.T) {
	f := layOut(pictureOf(t, resnet(t)))
	if checkFrame(t, f); f.size.x > 2000 || f.size.y > 1400 {
		t.Errorf("119 nodes take %v", f.size)
	}
}

func TestLargeGraphsAreDrawn(t *testing.T) {
	if testing.Short() {
		t.Skip("lays out 40,000 nodes")
	}
	const nodes = 20_000
	for name, parent := range map[string]func(int) int{"chain": func(i int) int { return i - 1 }, "fan": func(int) int { return 0 }} {
		g := &picture.Graph{Nodes: make([]picture.Node, nodes)}
		for i := 1; i < nodes; i++ {
			g.Nodes[i].Name, g.Edges = "a_kernel_with_a_long_name", append(g.Edges, picture.Edge{From: parent(i), To: i})
		}
		var text strings.Builder
		if must(t, SVG(&text, g, nil)); strings.Count(text.String(), "<path") != nodes-1 {
			t.Errorf("the %s lacks edges", name)
		}
		testenv.WantError(t, PNG(io.Discard, g, nil), "too large for a PNG")
	}
}

func TestSVGKeepsMarkupAsText(t *testing.T) {
	const markup = "</text><script>&\x00\xff\ufffe"
	g := resnet(t)
	g.Nodes[0].Label, g.Nodes[1].Kernel.Name = markup, "a&b"
	var text strings.Builder
	must(t, SVG(&text, pictureOf(t, g), []string{markup}))
	var doc struct {
		Title  []string `xml:"text"`
		Groups []struct {
			Title string   `xml:"title"`
			Lines []string `xml:"text"`
		} `xml:"g"`
	}
	must(t, xml.Unmarshal([]byte(text.String()), &doc))
	if len(doc.Groups) != 119 || !strings.Contains(doc.Groups[0].Title, markup[:16]) || doc.Groups[1].Lines[0] != "1 a&b" || !strings.HasPrefix(doc.Title[0], markup[:16]) {
		t.Errorf("got %q and %q", doc.Title, doc.Groups[:2])
	}
}
