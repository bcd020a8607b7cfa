package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// chain returns kernels that each depend on the last. A word is a name, or a name
// and its argument, as in "add:3".
func chain(words ...string) *Graph {
	g := new(Graph)
	for i, word := range words {
		name, arg, _ := strings.Cut(word, ":")
		g.Nodes = append(g.Nodes, Node{Index: i, Kernel: &Kernel{Symbol: name, Name: name, Args: [][]byte{{byte(number(arg))}}}})
		_ = g.AddEdge(i-1, i, new(EdgeData)) // It refuses the first.
	}
	return g
}

func TestChangesReadWell(t *testing.T) {
	words := func(text string) *Graph { return chain(strings.Fields(text)...) }
	labelled := load(t, "copy-host.dot")
	labelled.Nodes[0].Label = "load weights"
	shape := func(deps string) *Graph { return recordedGraph(t, "K 0 1 0 0 0;E 0 0 0 0 0 0 0;H 0 0 0 0 0 0 0;"+deps) }
	for _, c := range []struct {
		old, next *Graph
		want      []string
	}{
		{words("a b c"), words("a b c"), nil},
		{words("a b c"), words("a x b c"), []string{"kernel x was added after node 0"}},
		{words("a b c"), words("x a b c"), []string{"kernel x was added before node 1"}},
		{words("a b c"), words("a c"), []string{"node 1 (kernel b) was removed"}},
		{words("a:1 a:2 a:3"), words("a:1 a:9 a:2 a:3"), []string{"kernel a was added after node 0"}},
		{words("a:1 b c d:1"), words("a:2 b x c d:2"), []string{
			"node 0 (kernel a): argument 1 changed from 0x1 to 0x2", "kernel x was added after node 1", "node 4 (kernel d): argument 1 changed from 0x1 to 0x2",
		}},
		{words("a b"), words("a c"), []string{"node 1 (kernel c): function changed from b to c"}},
		{load(t, "mlp-terse.dot"), load(t, "mlp-softmax.dot"), []string{"kernel softmax_warp_forward was added after node 6"}},
		{load(t, "copy-device.dot"), labelled, []string{
			`node 0 (memcpy "load weights"): label changed from "" to "load weights"`, `node 0 (memcpy "load weights"): source changed from device to host memory`,
		}},
		{shape("W 0 0 0 0 0 1 0"), shape("W 0 0 0 0 0 0 0"), []string{"node 3 (wait-event): now depends on node 0 (kernel first)", "node 3 (wait-event): no longer depends on node 1 (empty)"}},
		{shape("E 0 0 0 0 0 0 0 2 0 1 0"), shape("E 0 0 0 0 0 2 0 0 0 1 0"), []string{"node 3 (empty): the order of its dependencies changed from [0 2 1] to [2 0 1]"}},
		{shape("E 0 0 0 0 0 1 0 2 0"), shape("E 0 0 0 0 0 2 0 1 0"), []string{"node 3 (empty): the order of its dependencies changed from [1 2] to [2 1]"}},
		{shape("K 0 1 0 0 0 0 0"), shape("K 0 1 0 0 0 0 1"), []string{"node 3 (kernel first): the edge from node 0 (kernel first) changed from plain to programmatic"}},
		{shape("I 2 0 1 0 0"), shape("I 2 1 1 0 0"), []string{"node 3/0/1 (memset): type changed from kernel first to memset"}},
	} {
		if got := fmt.Sprintf("%q", get(Diff(c.old, c.next))(t).Changes); got != fmt.Sprintf("%q", c.want) {
			t.Errorf("got  %s\nwant %q", got, c.want)
		}
	}
}

func TestCommonSubsequenceIsLongest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (list []int) {
		for range random.IntN(12) {
			list = append(list, random.IntN(3))
		}
		return list
	}
	for range 5000 {
		a, b := draw(), draw()
		longest := make([]int, len(b)+1)
		for _, x := range a {
			previous := slices.Clone(longest)
			for j, y := range b {
				if longest[j+1] = max(longest[j], previous[j+1]); x == y {
					longest[j+1] = previous[j] + 1
				}
			}
		}
		matches := commonSubsequence(a, b)
		for k, m := range matches {
			if a[m[0]] != b[m[1]] || k > 0 && (m[0] <= matches[k-1][0] || m[1] <= matches[k-1][1]) {
				t.Fatalf("%v and %v: %v is no subsequence", a, b, matches)
			}
		}
		if len(matches) != longest[len(b)] {
			t.Fatalf("%v and %v: %d matches, want %d", a, b, len(matches), longest[len(b)])
		}
	}
}

func TestManyEditsAreEachOneChange(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	kernel := func() string { return fmt.Sprint("k", random.IntN(50)) }
	for _, c := range []struct {
		insertions, removals int
		inOnePlace           bool
	}{{1000, 0, false}, {1001, 0, false}, {8000, 0, false}, {5000, 0, true}, {0, 3000, false}, {1500, 1400, false}} {
		before := make([]string, 10_000)
		for i := range before {
			before[i] = kernel()
		}
		after := slices.Clone(before)
		for range c.removals {
			i := random.IntN(len(after))
			after = slices.Delete(after, i, i+1)
		}
		for range c.insertions {
			i := 700
			if !c.inOnePlace {
				i = random.IntN(len(after))
			}
			after = slices.Insert(after, i, kernel())
		}
		// A removal beside an insertion is one change.
		if got, most := len(get(Diff(chain(before...), chain(after...)))(t).Changes), c.insertions+c.removals; got > most || got < max(c.insertions, c.removals) {
			t.Errorf("%+v: %d changes", c, got)
		}
	}
}

func TestEdgeDataOnOneSideLeavesTheAnswerUnknown(t *testing.T) {
	full, bare := chain("a", "b"), chain("a", "b")
	bare.Edges[0].HasData = false
	for _, d := range []*Difference{get(Diff(full, bare))(t), get(Diff(bare, full))(t)} {
		if d.Update.Known || !strings.Contains(d.Update.Reason, "lacks the data of an edge to node 1") {
			t.Errorf("%s: %s", d.Update, d.Update.Reason)
		}
	}
	if u := get(Diff(bare, chain("a", "b", "c")))(t).Update; u.Result != UpdateTopologyChanged {
		t.Errorf("with another node: %s", u)
	}
	for _, g := range []*Graph{full, bare} { // Such an edge can only be plain.
		g.Nodes[0].Type, g.Nodes[0].Kernel = NodeEmpty, nil
	}
	if u := get(Diff(full, bare))(t).Update; !u.Known {
		t.Errorf("after an empty node: %s", u.Reason)
	}
}

func BenchmarkSize(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		var before, after []string
		for i := range n {
			before, after = append(before, fmt.Sprint("k", i%50, ":1")), append(after, fmt.Sprint("k", i%50, ":2"))
		}
		old, next := chain(before...), chain(slices.Insert(after, n/2, "extra")...)
		b.Run(fmt.Sprint("json/", n), func(b *testing.B) {
			for b.Loop() {
				get(Read(bytes.NewReader(get(json.Marshal(old))(b))))(b)
			}
		})
		b.Run(fmt.Sprint("diff/", n), func(b *testing.B) {
			for b.Loop() {
				if got := len(get(Diff(old, next))(b).Changes); got != n+1 {
					b.Fatal(got, " changes")
				}
			}
		})
	}
}
