package snapshot

import (
	"compress/gzip"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// Each line of driver-updates.txt.gz is "OLD|NEW|RESULT NODE FROM": two graphs, and
// what cuGraphExecUpdate said of them on an H100 with driver 580. The graphs are
// single nodes that differ in one parameter, and random ones with up to three
// mutations. A node is -1 if none was named, and -2 if it was inside another.
//
// A graph's nodes are split by semicolons. Each is a letter, the five parameters
// that recordedNode takes, and then for each dependency its index and edge data.

func recordedNode(letter string, p []int) Node {
	memory := func(kind, base int) Place { // The third is managed memory, declared as the device's.
		return Place{[]Memory{DeviceMemory, HostMemory, DeviceMemory}[kind], Address(base + kind), 256 << p[4], 0}
	}
	// A body is a chain of p[0] kernels, of which p[1] changes the last.
	body := func(count, last int) *Graph {
		g := new(Graph)
		for i := range count {
			n := recordedNode("K", []int{0, 1, 0, 0, 0})
			if i == count-1 {
				n = recordedNode("KSKK"[last:last+1], [][]int{{0, 1, 0, 0, 0}, {4, 8, 1, 0, 0}, {0, 1, 1, 0, 0}, {1, 1, 0, 0, 0}}[last])
			}
			n.Index = i
			if g.Nodes = append(g.Nodes, n); i > 0 {
				_ = g.AddEdge(i-1, i, new(EdgeData))
			}
		}
		return g
	}
	switch letter {
	case "K":
		k := NewKernel([]string{"first", "second"}[p[0]])
		k.Grid, k.Cooperative, k.Priority, k.Cluster = Dim3{8 * p[1], 1, 1}, p[2] != 0, -p[3], Dim3{p[4]}
		return Node{Type: NodeKernel, Kernel: k}
	case "C":
		return Node{Type: NodeMemcpy, Copy: NewCopy(memory(p[0], 100), memory(p[1], 200), p[2], p[3], 1)}
	case "S":
		return Node{Type: NodeMemset, Fill: &Fill{Address(p[4]), 5, p[0], p[1], p[2], min(p[2]-1, 1) * 1024 << p[3]}}
	case "B":
		return Node{Type: NodeBatchMemOp, MemOps: slices.Repeat([]MemOp{{Op: []string{"WRITE", "WAIT"}[p[1]], Value: uint64(p[2])}}, p[0])}
	case "G":
		return Node{Type: NodeGraph, Bodies: []*Graph{body(p[0], p[1])}}
	case "I":
		return Node{Type: NodeConditional, Conditional: &Conditional{[]string{"if", "while", "switch"}[p[2]%3]}, Bodies: []*Graph{body(p[0], p[1]), body(1, 0)}[:1+p[2]/2]}
	}
	return Node{Type: map[string]NodeType{"H": NodeHost, "E": NodeEmpty, "W": NodeWaitEvent, "R": NodeEventRecord}[letter]}
}

func numbers(text string) (list []int) {
	for word := range strings.FieldsSeq(text) {
		list = append(list, number(word))
	}
	return list
}

func recordedGraph(t *testing.T, text string) *Graph {
	g, nodes := new(Graph), strings.Split(text, ";")
	for i, node := range nodes {
		g.Nodes = append(g.Nodes, recordedNode(node[:1], numbers(node[1:])))
		g.Nodes[i].Index = i
	}
	for i, node := range nodes {
		for dep := range slices.Chunk(numbers(node[1:])[5:], 2) {
			must(t, g.AddEdge(dep[0], i, &[]EdgeData{{}, {FromPort: 1, Type: 1}, {FromPort: 2}}[dep[1]]))
		}
	}
	return g
}

func TestPredictionsMatchTheRecordedDriver(t *testing.T) {
	file := get(os.Open("testdata/driver-updates.txt.gz"))(t)
	defer file.Close()
	results := map[UpdateResult]int{}
	for line := range strings.Lines(string(get(io.ReadAll(get(gzip.NewReader(file))(t)))(t))) {
		parts := strings.Split(line, "|")
		d, want := get(Diff(recordedGraph(t, parts[0]), recordedGraph(t, parts[1])))(t), numbers(parts[2])
		got := d.Update
		if results[got.Result]++; !got.Known || got.Result != UpdateResult(want[0]) || len(got.Node) == 1 && got.Node[0] != want[1] {
			t.Errorf("%spredicted %s at node %s: %s", line, got, got.Node, got.Reason)
		}
		if blamed := slices.ContainsFunc(d.Changes, func(c Change) bool { return !c.Updatable }); blamed != (got.Result != UpdateSuccess || got.Ignored != nil) {
			t.Errorf("%sthe changes do not account for %s: %v", line, got, d.Changes)
		}
	}
	if len(results) != 6 || results[UpdateSuccess] < 1000 {
		t.Errorf("too few kinds of case: %v", results)
	}
}

func TestDumpsGiveTheDriversResults(t *testing.T) {
	for _, row := range table(t, "updates.tsv") {
		if got := get(Diff(load(t, row[0]), load(t, row[1])))(t).Update; got.String() != row[2] {
			t.Errorf("%v: predicted %s: %s", row, got, got.Reason)
		}
	}
	terse := get(Diff(load(t, "mlp-terse.dot"), load(t, "mlp.dot")))(t)
	if terse.Update.String() != "unknown" || !strings.Contains(terse.Update.Reason, "lacks the attributes of node 6") || len(terse.Changes) != 0 {
		t.Errorf("from a terse dump: %s, %s, %v", terse.Update, terse.Update.Reason, terse.Changes)
	}
}
