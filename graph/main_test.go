package graph_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
	"github.com/cugo/cugo/graph/snapshot"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
)

func TestMain(m *testing.M) { gt.Main(m) }

// A rig is a stream and a counter that its work adds to.
type rig struct {
	*gt.Kernels
	t   testing.TB
	dev *cuda.Device
	s   *cuda.Stream
	x   *cuda.Buffer[int32]
}

func newRig(t testing.TB) *rig {
	dev, s := gt.Open(t)
	return &rig{gt.Load(t, dev), t, dev, s, gt.Own(cuda.Upload(s, []int32{0}))(t)}
}

// adding returns a body that adds each value to x with a kernel of its own.
func (r *rig) adding(x *cuda.Buffer[int32], values ...int32) func(*cuda.Stream) error {
	return func(s *cuda.Stream) (err error) {
		for _, v := range values {
			err = cmp.Or(err, r.Add.Launch(s, cuda.Linear(x.Len()), x, v, int32(x.Len())))
		}
		return err
	}
}

func (r *rig) capture(body func(*cuda.Stream) error) *graph.Graph {
	r.t.Helper()
	return gt.Own(graph.Capture(r.s, body))(r.t)
}

func (r *rig) run(g *graph.Graph) *graph.Exec {
	r.t.Helper()
	e := gt.Own(g.Instantiate())(r.t)
	gt.Do(r.t, e.Launch(r.s))
	return e
}

// add is the parameters of a kernel that adds a value to x.
func (r *rig) add(x *cuda.Buffer[int32], value int32) graph.Kernel {
	return graph.Kernel{Kernel: r.Add, Config: cuda.Linear(x.Len()), Args: []any{x, value, int32(x.Len())}}
}

func (r *rig) ints(values ...int32) *cuda.Buffer[int32] { return gt.Own(cuda.Upload(r.s, values))(r.t) }

func (r *rig) newGraph() *graph.Graph { return gt.Own(graph.New(r.dev))(r.t) }

// chain adds nodes to g, each after the one before.
func (r *rig) chain(g *graph.Graph, params ...graph.Params) (nodes []graph.Node) {
	r.t.Helper()
	for _, p := range params {
		nodes = append(nodes, gt.Get(g.Add(p, nodes[max(len(nodes)-1, 0):]...))(r.t))
	}
	return nodes
}

// chainOf returns a new graph that is a chain.
func (r *rig) chainOf(params ...graph.Params) (*graph.Graph, []graph.Node) {
	r.t.Helper()
	g := r.newGraph()
	return g, r.chain(g, params...)
}

// snapshot also checks that the snapshot survives JSON.
func (r *rig) snapshot(g *graph.Graph) *snapshot.Graph {
	r.t.Helper()
	snap := gt.Get(g.Snapshot())(r.t)
	data := gt.Get(json.Marshal(snap))(r.t)
	if again := gt.Get(json.Marshal(gt.Get(snapshot.Read(bytes.NewReader(data)))(r.t)))(r.t); !bytes.Equal(data, again) {
		r.t.Errorf("the JSON\n%s\nwas read as\n%s", data, again)
	}
	return snap
}

func (r *rig) hasClusters() bool {
	major, _ := r.dev.ComputeCapability()
	return major >= 9
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// listing returns a graph's nodes and edges, as in "kernel add, memset; 0>1".
func listing(g *snapshot.Graph) string {
	var text strings.Builder
	for _, n := range g.Nodes {
		fmt.Fprint(&text, ", ", &n)
		for _, body := range n.Bodies {
			fmt.Fprintf(&text, " {%s}", listing(body))
		}
	}
	text.WriteString(";")
	for _, e := range g.Edges {
		if fmt.Fprintf(&text, " %d>%d", e.From.Index, e.To.Index); e.Data != (graph.EdgeData{}) {
			fmt.Fprintf(&text, "(%s)", e.Data)
		}
	}
	return strings.Trim(text.String(), ",; ")
}
