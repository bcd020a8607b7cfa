package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The driver's DOT has a cluster for each graph, side by side. The first is the
// outermost, and a node's label names those that are its bodies.

type dumpGraph struct {
	nodes []dumpNode
	edges []dumpEdge
	used  bool
}

type dumpNode struct {
	Node
	bodies []string
}

type dumpEdge struct {
	from, to int
	order    int // among the edges to its node, or -1
}

type dumpPlace struct {
	graph *dumpGraph
	index int
}

type dumpParser struct {
	rest   string
	line   int
	word   string // the current token, unquoted
	quoted bool
	err    error

	cutShort bool // The last token has been reached, and it closes nothing.

	graphs map[string]*dumpGraph
	places map[string]dumpPlace
}

func (p *dumpParser) fail(format string, args ...any) {
	if p.err == nil && p.cutShort {
		p.err = errors.New("the file ends before its graph does; it may be cut short")
	} else if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", p.line, fmt.Sprintf(format, args...))
	}
	p.rest, p.word, p.quoted = "", "", false
}

func (p *dumpParser) atEnd() bool { return p.word == "" && !p.quoted }

// next returns the current token and moves on.
func (p *dumpParser) next() string {
	current, text := p.word, strings.TrimLeft(p.rest, " \t\r\n;,")
	n := strings.IndexAny(text, " \t\r\n;,\"{}[]=")
	switch p.quoted = strings.HasPrefix(text, `"`); {
	case n < 0:
		n = len(text)
	case p.quoted:
		for n = 1; n < len(text) && text[n] != '"'; n++ {
			if text[n] == '\\' {
				n++
			}
		}
		if n++; n > len(text) {
			p.fail("the file ends inside a string; it may be cut short")
			return current
		}
	default:
		n = max(n, 1)
	}
	p.line += strings.Count(p.rest[:len(p.rest)-len(text)+n], "\n")
	if p.word, p.rest = text[:n], text[n:]; p.quoted {
		p.word = text[1 : n-1]
	}
	p.cutShort = p.cutShort || !p.atEnd() && p.word != "}" && strings.TrimSpace(p.rest) == ""
	return current
}

func (p *dumpParser) accept(word string) bool {
	found := p.word == word && !p.quoted
	if found {
		p.next()
	}
	return found
}

func (p *dumpParser) expect(word string) {
	if !p.accept(word) {
		p.fail("expected %q, found %.40q", word, p.word)
	}
}

// until reports whether there is more before a closing bracket, which it consumes.
func (p *dumpParser) until(closer string) bool {
	if p.atEnd() {
		p.fail("the file ends before %q; it may be cut short", closer)
		return false
	}
	return !p.accept(closer)
}

func parseDump(data []byte) (*Graph, error) {
	p := &dumpParser{rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), line: 1, graphs: map[string]*dumpGraph{}, places: map[string]dumpPlace{}}
	if p.next(); p.atEnd() && p.err == nil {
		return nil, errors.New("the input is empty")
	} else if !p.accept("digraph") {
		return nil, errors.New("the input is neither a snapshot's JSON nor DOT from the CUDA driver")
	}
	if p.word != "{" {
		p.next()
	}
	outermost := ""
	for p.expect("{"); p.until("}"); {
		if !p.accept("subgraph") {
			p.fail("this DOT is not from the CUDA driver: expected a subgraph, found %.40q", p.word)
		}
		name := "graph_" + strings.TrimPrefix(p.next(), "cluster_")
		if outermost = cmp.Or(outermost, name); p.graphs[name] != nil {
			p.fail("%.40s is there twice", name)
		}
		p.graphs[name] = new(dumpGraph)
		for p.expect("{"); p.until("}"); {
			p.statement(p.graphs[name])
		}
	}
	if !p.atEnd() {
		p.cutShort = false
		p.fail("there is more after the graph: %.40q", p.word)
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.build(outermost, 1)
}

func (p *dumpParser) attributes() map[string]string {
	attrs := map[string]string{}
	for more := p.accept("["); more && p.until("]"); {
		key := p.next()
		p.expect("=")
		attrs[key] = p.next()
	}
	return attrs
}

func (p *dumpParser) statement(g *dumpGraph) {
	switch name := p.next(); {
	case p.accept("="):
		p.next()
	case p.accept("->"):
		from, to := p.places[name], p.places[p.next()]
		if from.graph != g || to.graph != g {
			p.fail("the edge from %.40s has an end that is not a node of its graph", name)
		}
		order, err := strconv.Atoi(p.attributes()["headlabel"])
		if err != nil {
			order = -1
		}
		g.edges = append(g.edges, dumpEdge{from.index, to.index, order})
	case name == "graph" || name == "node" || name == "edge":
		p.attributes()
	default:
		attrs := p.attributes()
		if attrs["label"] == "" || p.places[name].graph != nil {
			p.fail("the node %.40s has no label, or is there twice", name)
		}
		n := parseLabel(attrs["label"], attrs["shape"])
		n.Index, p.places[name] = len(g.nodes), dumpPlace{g, len(g.nodes)}
		g.nodes = append(g.nodes, n)
	}
}

// markGraphMemory finds the copies that use the graph's own allocations, which the
// driver prints as device memory.
func (g *Graph) markGraphMemory() {
	allocated := g.allocated()
	for _, n := range g.Nodes {
		if n.Copy == nil {
			continue
		}
		for _, end := range []*Place{&n.Copy.From, &n.Copy.To} {
			if allocated(end.Address) {
				end.Memory = GraphMemory
			}
		}
	}
}

func (p *dumpParser) build(name string, depth int) (*Graph, error) {
	dump, g := p.graphs[name], new(Graph)
	switch {
	case dump == nil || dump.used:
		return nil, fmt.Errorf("the graph %.40q is missing, or is the body of two nodes", name)
	case depth > MaxDepth:
		return nil, errTooDeep
	}
	dump.used = true
	for _, n := range dump.nodes {
		for _, body := range n.bodies {
			inner, err := p.build(body, depth+1)
			if err != nil {
				return nil, err
			}
			n.Bodies = append(n.Bodies, inner)
		}
		g.Nodes = append(g.Nodes, n.Node)
	}
	g.markGraphMemory()
	slices.SortStableFunc(dump.edges, func(a, b dumpEdge) int { return cmp.Or(cmp.Compare(a.to, b.to), cmp.Compare(a.order, b.order)) })
	for i, e := range dump.edges {
		if n := &g.Nodes[e.to]; e.order < 0 && i > 0 && dump.edges[i-1].to == e.to && n.Knows(DetailDependencyOrder) {
			n.Unknown = append(n.Unknown, DetailDependencyOrder)
		}
		if err := g.AddEdge(e.from, e.to, nil); err != nil {
			return nil, err
		}
	}
	return g, nil
}
