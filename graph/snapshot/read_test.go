package snapshot

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/sys/libcuda"
)

// The .dot files in testdata are from driver 580. The two tables hold what that
// driver said of the graphs.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		must(t, err)
		return value
	}
}

func text(t testing.TB, name string) string { return string(get(os.ReadFile("testdata/" + name))(t)) }

func load(t testing.TB, name string) *Graph { return get(Read(strings.NewReader(text(t, name))))(t) }

func table(t *testing.T, name string) (rows [][]string) {
	for line := range strings.Lines(text(t, name)) {
		rows = append(rows, strings.Fields(line))
	}
	return rows[1:]
}

func dumps(t testing.TB) (names []string) {
	for _, path := range get(filepath.Glob("testdata/*.dot"))(t) {
		names = append(names, filepath.Base(path))
	}
	return names
}

func TestDumpsGiveTheDriversCounts(t *testing.T) {
	for _, row := range append(table(t, "counts.tsv"), []string{"mlp-terse.dot", "7", "6"}, []string{"nested.dot", "20", "9"}, []string{"nested-terse.dot", "20", "9"}) {
		if s := get(load(t, row[0]).Summary())(t); s.Nodes != number(row[1]) || s.Edges != number(row[2]) {
			t.Errorf("%v: got %d and %d", row, s.Nodes, s.Edges)
		}
	}
	want := "{15 15 map[kernel:3 memcpy:3 memset:1 host:1 empty:1 wait-event:1 event-record:1 memory-alloc:1 memory-free:1 batch-mem-op:2] [0] [13 14] 14 2}"
	for _, name := range []string{"types.dot", "types-terse.dot"} {
		if got := fmt.Sprint(get(load(t, name).Summary())(t)); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestDumpsGiveParameters(t *testing.T) {
	g, terse, nested := load(t, "types.dot"), load(t, "types-terse.dot"), load(t, "nested.dot")
	const buffer = 0x7f3a6e800000
	for i, pair := range [][2]any{
		{g.Nodes[1].Kernel, &Kernel{Symbol: "_ZN2ns6secondIiEEvPT_if", Name: "ns::second<int>", Grid: Dim3{16, 1, 1}, Block: Dim3{32, 2, 1}, SharedBytes: 128, Priority: -1}},
		{[]any{g.Nodes[2].Kernel.Cooperative, g.Nodes[2].Unknown}, []any{true, []Detail{DetailArguments, DetailCluster}}},
		{g.Nodes[4].Copy, &Copy{Place{DeviceMemory, buffer, 256, 0}, Place{DeviceMemory, 0x7f3a4e800000, 256, 0}, 64, 3, 1}},
		{g.Nodes[5].Fill, &Fill{buffer, 5, 4, 8, 2, 1024}},
		{g.Nodes[10].MemOps, []MemOp{{"WRITE_VALUE_32", buffer, 9}, {"WRITE_VALUE_32", buffer, 9}}},
		{[]any{g.Nodes[12].Allocation, g.Nodes[13].Allocation}, []any{&Allocation{0x302000000, 4096}, &Allocation{Address: 0x302000000}}},
		{fmt.Sprint(g.Edges[1], g.Edges[1].HasData), "node 1 (kernel second) -> node 2 (kernel first) false"},
		{load(t, "types-runtime.dot"), g},
		{get(Read(strings.NewReader("\ufeff" + strings.ReplaceAll(text(t, "types.dot"), "\n", "\r\n"))))(t), g},
		{get(Read(strings.NewReader(strings.ReplaceAll(text(t, "types-terse.dot"), "\n", "\r"))))(t), terse},
		{get(Read(strings.NewReader(strings.ReplaceAll(text(t, "types.dot"), "\n", "\r"))))(t), g},
		{[]any{terse.Nodes[3].Copy.From.Memory, terse.Nodes[4].Copy.Bytes(), terse.Nodes[5].Fill.Bytes()}, []any{HostMemory, 192, 64}},
		{[]bool{terse.Nodes[2].Knows(DetailDependencyOrder), terse.Nodes[3].Knows(DetailDependencyOrder), terse.Nodes[10].Knows(DetailParameters)}, []bool{false, true, false}},
		{[]any{nested.Nodes[2].Conditional.Kind, len(nested.Nodes[2].Bodies), nested.Nodes[4].Conditional.Kind}, []any{"if", 2, "switch"}},
		{[]any{nested.Nodes[2].Bodies[0].Nodes[2].Bodies[0].Nodes[0].Type, nested.Nodes[1].Bodies[0].Nodes[2].Type}, []any{NodeMemset, NodeGraph}},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("part %d: got %+v, want %+v", i, pair[0], pair[1])
		}
	}
}

func TestADumpOfSemaphoresAndUnifiedAddresses(t *testing.T) {
	g := load(t, "semaphores.dot")
	if got := fmt.Sprint(&g.Nodes[0], g.Nodes[0].Semaphores, g.Nodes[2].describe(nil).Lines); got != "external-semaphores-wait [5] [managed to device, 84 bytes]" {
		t.Error(got)
	}
	alloc := load(t, "types.dot")
	own := alloc.Nodes[slices.IndexFunc(alloc.Nodes, func(n Node) bool { return n.Type == NodeMemoryAlloc })].Allocation.Address
	moved := strings.ReplaceAll(text(t, "types.dot"), "0x00007F3A4E800000", fmt.Sprintf("%#x", uint64(own)))
	if got := get(Read(strings.NewReader(moved)))(t).Nodes[4].Copy.To; got.Memory != GraphMemory {
		t.Errorf("a copy to the graph's own allocation: %+v", got)
	}
}

func TestJSONRoundTrips(t *testing.T) {
	graphs := []*Graph{new(Graph), recordedGraph(t, "K 0 1 0 0 2;K 1 2 1 1 0 0 1;I 2 1 3 0 0 1 0 0 0"), chain("a:1", "b:2"), {Nodes: []Node{{Type: 99}}}}
	for _, name := range dumps(t) {
		graphs = append(graphs, load(t, name))
	}
	for _, g := range graphs {
		data, back := get(json.Marshal(g))(t), new(Graph)
		if must(t, json.Unmarshal(data, back)); !reflect.DeepEqual(back, g) || !bytes.HasPrefix(data, []byte(`{"version":1,`)) {
			t.Errorf("it does not round-trip: %s", data)
		}
	}
}

// A file of a released version must always open. Never change this one.
func TestVersion1Opens(t *testing.T) {
	g := load(t, "version1.json")
	var want bytes.Buffer
	must(t, json.Compact(&want, []byte(text(t, "version1.json"))))
	if got := get(json.Marshal(g))(t); len(get(g.Summary())(t).Types) != 14 || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("it was read as %s", got)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	dump, node := text(t, "add-mul.dot"), `{"index":0,"type":"empty"}`
	var deepDump strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&deepDump, "subgraph cluster_%d { n%[1]d [label=\"0\ngraph_%d\"] }\n", i, i+1)
	}
	nest := func(n int) string {
		return `{"version":1,` + strings.Repeat(`"nodes":[{"bodies":[{`, n) + strings.Repeat(`}]}]`, n) + "}"
	}
	for input, want := range map[string]string{
		"\r\n":                 "is empty",
		"<svg/>":               "neither",
		`{"version":1,"nod`:    "cut short",
		"digraph g { a -> b }": "not from the CUDA driver",
		dump[:300]:             "cut short",
		dump[:len(dump)-2]:     "cut short",
		dump + dump:            "more after the graph",
		"digraph d { subgraph cluster_1 {\na -> b } }":                  "line 2: the edge from a",
		"digraph d { subgraph cluster_1 { a [label=\"0\ngraph_1\"] } }": "the body of two nodes",
		"digraph d {" + deepDump.String() + "}":                         "more than 64 deep",
		nest(100):                                                       "more than 64 deep",
		nest(100_000):                                                   "depth",
		`{"nodes":[]}`:                                                  `no "version"`,
		`{"version":2,"nodes":7}`:                                       "version 2, and this release reads up to 1",
		"{\n\"version\" 1}":                                             "line 2",
		`{"version":1,"nodes":[{"type":"gpu"}]}`:                        `"gpu" is not a type`,
		`{"version":1,"nodes":[` + node + "," + node + "]}":             "node 1 has the index 0",
		`{"version":1,"nodes":[` + node + `],"edges":[{"to":1}]}`:       "to node 1, in a graph of 1",
		`{"version":1,"nodes":[` + node + `],"edges":[{"to":0}]}`:       "cycle",
	} {
		_, err := Read(strings.NewReader(input))
		testenv.WantError(t, err, "snapshot: ", want)
	}
	testenv.WantError(t, new(Graph).UnmarshalJSON(make([]byte, MaxInput+1)), "larger than 512 MiB")
	_, err := Diff(nil, new(Graph))
	testenv.WantError(t, err, "nil")
}

func TestEveryTruncationSaysSo(t *testing.T) {
	for _, name := range []string{"copy-host.dot", "nested-terse.dot", "version1.json"} {
		whole := strings.TrimSpace(text(t, name))
		for end := len("digraph"); end < len(whole); end++ {
			if _, err := Read(strings.NewReader(whole[:end])); !strings.Contains(fmt.Sprint(err), "cut short") {
				t.Fatalf("%s, up to %q: %v", name, whole[max(end-20, 0):end], err)
			}
		}
	}
}

func TestEncodingsReadAlike(t *testing.T) {
	for _, name := range append(dumps(t), "version1.json") {
		for kind, e := range map[string]encoding.Encoding{
			"UTF-8": unicode.UTF8, "UTF-8 with a mark": unicode.UTF8BOM,
			"UTF-16LE with a mark": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
			"UTF-16BE with a mark": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		} {
			saved := get(e.NewEncoder().String(strings.ReplaceAll(text(t, name), "\n", "\r\n")))(t)
			if g, err := Read(strings.NewReader(saved)); !reflect.DeepEqual(g, load(t, name)) {
				t.Errorf("%s, with CRLF in %s, reads as another graph: %v", name, kind, err)
			}
		}
	}
}

func TestDrawingsKeepNamesAsText(t *testing.T) {
	g := recordedGraph(t, "K 0 1 0 0 0;K 1 1 0 0 0 0 1;G 0 0 0 0 0 1 0")
	g.Nodes[0].Label = "\"]; <b>&\\N\n"
	var dot, mermaid strings.Builder
	must(t, g.WriteDOT(&dot))
	must(t, g.WriteMermaid(&mermaid))
	testenv.WantError(t, fmt.Errorf("%s", &dot), `n0 [label="0 first\n&#34;&#92;&#34;&#93;&#59; &#60;b&#62;&#38;&#92;&#92;N&#92;n&#34;\ngrid 8,`,
		`n0 -> n1 [label="programmatic"`, "n1 -> n2;", "subgraph cluster_n2b0 {", "n2 -> n2b0n0 [lhead=cluster_n2b0")
	testenv.WantError(t, fmt.Errorf("%s", &mermaid), `n0["0 first<br>#34;#92;#34;#93;#59; #60;b#62;`, `n0 -. "programmatic" .-> n1`, "end\nn2 -.- n2b0\n")
}

func TestEnumsHaveTheDriversValues(t *testing.T) {
	for r := range UpdateResult(12) {
		if want := libcuda.CUgraphExecUpdateResult(r).String(); r.String() != want {
			t.Errorf("got %s, want %s", r, want)
		}
	}
	for kind, raw := range map[NodeType]string{
		NodeKernel: "KERNEL", NodeMemcpy: "MEMCPY", NodeMemset: "MEMSET", NodeHost: "HOST", NodeGraph: "GRAPH", NodeEmpty: "EMPTY",
		NodeWaitEvent: "WAIT_EVENT", NodeEventRecord: "EVENT_RECORD", NodeExternalSemaphoresSignal: "EXT_SEMAS_SIGNAL", NodeExternalSemaphoresWait: "EXT_SEMAS_WAIT",
		NodeMemoryAlloc: "MEM_ALLOC", NodeMemoryFree: "MEM_FREE", NodeBatchMemOp: "BATCH_MEM_OP", NodeConditional: "CONDITIONAL",
	} {
		var back NodeType
		if must(t, back.UnmarshalText([]byte(kind.String()))); back != kind || libcuda.CUgraphNodeType(kind).String() != "CU_GRAPH_NODE_TYPE_"+raw {
			t.Errorf("%s is %s, and reads back as %s", kind, libcuda.CUgraphNodeType(kind), back)
		}
	}
}

// Whatever is read can be written, read again, drawn and compared.
func FuzzRead(f *testing.F) {
	for _, name := range []string{"types.dot", "types-runtime.dot", "types-terse.dot", "nested.dot", "copy-host.dot"} {
		f.Add(text(f, name))
		f.Add(string(get(json.Marshal(load(f, name)))(f)))
	}
	others := []*Graph{load(f, "types.dot"), load(f, "nested.dot")}
	f.Fuzz(func(t *testing.T, input string) {
		g, err := Read(strings.NewReader(input))
		if err != nil {
			return
		}
		back := get(Read(bytes.NewReader(get(json.Marshal(g))(t))))(t)
		if want := get(g.Summary())(t); !reflect.DeepEqual(get(back.Summary())(t), want) {
			t.Error("JSON changed the graph")
		}
		if d := get(Diff(g, g))(t); d.Update.Result != UpdateSuccess {
			t.Errorf("it differs from itself: %v", d)
		}
		must(t, g.WriteDOT(io.Discard))
		for _, other := range others {
			get(Diff(other, g))(t)
		}
	})
}
