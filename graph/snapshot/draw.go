package snapshot

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
)

// caption returns the lines of text for a node's box.
func (n *Node) caption() []string {
	lines := []string{fmt.Sprint(n.Index, " ", n)}
	switch {
	case n.Kernel != nil && n.Knows(DetailLaunch):
		return append(lines, fmt.Sprintf("grid %s, block %s", n.Kernel.Grid, n.Kernel.Block))
	case n.Copy != nil:
		return append(lines, fmt.Sprintf("%s to %s, %s", n.Copy.From.Memory, n.Copy.To.Memory, n.Copy.size()))
	case n.Fill != nil:
		return append(lines, fmt.Sprintf("%#x over %d bytes", n.Fill.Value, n.Fill.Bytes()))
	case n.Allocation != nil && n.Type == NodeMemoryAlloc:
		return append(lines, fmt.Sprint(n.Allocation.Bytes, " bytes"))
	case n.Conditional != nil:
		return append(lines, n.Conditional.Kind)
	}
	return lines
}

// A notation is a language for drawings. Each format takes names and then a text.
type notation struct {
	begin, end         string
	node               string
	edge, labelledEdge string
	beginBody, endBody string
	toBody             string // from a node, to a body's name or its first node's
	newline            string
	escape             string // the format of a character that could be taken for markup
}

var dotNotation = notation{
	begin: "digraph {\ncompound=true;\nnode [shape=box];\n", end: "}\n",
	node: "%s [label=\"%s\"];\n", edge: "%s -> %s;\n", labelledEdge: "%s -> %s [label=\"%s\" style=dashed];\n",
	beginBody: "subgraph cluster_%s {\nlabel=\"%s\";\n", endBody: "}\n", toBody: "%[1]s -> %[3]s [lhead=cluster_%[2]s style=dotted];\n",
	newline: `\n`, escape: "&#%d;",
}

var mermaidNotation = notation{
	begin: "flowchart TD\n",
	node:  "%s[\"%s\"]\n", edge: "%s --> %s\n", labelledEdge: "%[1]s -. \"%[3]s\" .-> %[2]s\n",
	beginBody: "subgraph %s [\"%s\"]\n", endBody: "end\n", toBody: "%[1]s -.- %[2]s%.0[3]s\n",
	newline: "<br>", escape: "#%d;",
}

func (f *notation) text(lines ...string) string {
	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteString(f.newline)
		}
		for _, r := range line {
			switch {
			case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _-,./×", r):
				text.WriteRune(r)
			case unicode.IsPrint(r):
				fmt.Fprintf(&text, f.escape, r)
			default:
				text.WriteRune(unicode.ReplacementChar)
			}
		}
	}
	return text.String()
}

func (f *notation) write(w io.Writer, g *Graph) error {
	if err := g.check(1); err != nil {
		return fmt.Errorf("snapshot: %w", err)
	}
	buffered := bufio.NewWriter(w)
	fmt.Fprint(buffered, f.begin)
	f.graph(buffered, g, "")
	fmt.Fprint(buffered, f.end)
	return buffered.Flush()
}

func (f *notation) graph(w io.Writer, g *Graph, prefix string) {
	name := func(i int) string { return fmt.Sprint(prefix, "n", i) }
	for i := range g.Nodes {
		n := &g.Nodes[i]
		fmt.Fprintf(w, f.node, name(i), f.text(n.caption()...))
		for j, body := range n.Bodies {
			inner := fmt.Sprint(name(i), "b", j)
			fmt.Fprintf(w, f.beginBody, inner, f.text(fmt.Sprintf("body %d of node %d", j, i)))
			if f.graph(w, body, inner); len(body.Nodes) == 0 {
				fmt.Fprintf(w, f.node, inner+"n0", "no nodes")
			}
			fmt.Fprint(w, f.endBody)
			fmt.Fprintf(w, f.toBody, name(i), inner, inner+"n0")
		}
	}
	for _, e := range g.Edges {
		if e.Data == (EdgeData{}) {
			fmt.Fprintf(w, f.edge, name(e.From.Index), name(e.To.Index))
		} else {
			fmt.Fprintf(w, f.labelledEdge, name(e.From.Index), name(e.To.Index), f.text(e.Data.String()))
		}
	}
}

// WriteDOT draws the graph for Graphviz. [Read] does not take this drawing back.
func (g *Graph) WriteDOT(w io.Writer) error { return dotNotation.write(w, g) }

// WriteMermaid draws the graph as a Mermaid flowchart.
func (g *Graph) WriteMermaid(w io.Writer) error { return mermaidNotation.write(w, g) }
