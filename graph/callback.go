package graph

import (
	"cmp"

	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/sys/libcuda"
)

// Host calls a Go function at every launch, under the rules of [cuda.Stream.Callback]. Its
// failure goes to the waits that cover that launch.
type Host struct {
	Func func() error
}

func (p Host) clone() Params { return p }

func (p Host) bind(b *binding) (err error) {
	host := b.is(NodeHost).Host()
	host.Fn, host.UserData, err = b.op.HostFunc(p.Func)
	return err
}

// withOwnCallbacks calls take, which copies a graph's nodes into an executable. Meanwhile
// the host nodes, those of child graphs too, have arguments that are that executable's alone,
// and that op's set keeps. The caller has the family's lock.
func withOwnCallbacks(op *core.Op, g libcuda.CUgraph, take func() error) (err error) {
	shared := map[libcuda.CUgraphNode]*libcuda.CUDA_HOST_NODE_PARAMS{}
	defer func() {
		for node, params := range shared {
			err = cmp.Or(err, libcuda.GraphHostNodeSetParams(node, params))
		}
	}()
	err = eachHostNode(g, func(node libcuda.CUgraphNode) error {
		params := new(libcuda.CUDA_HOST_NODE_PARAMS)
		if err := libcuda.GraphHostNodeGetParams(node, params); err != nil {
			return err
		}
		shared[node] = params
		return libcuda.GraphHostNodeSetParams(node, &libcuda.CUDA_HOST_NODE_PARAMS{Fn: params.Fn, UserData: op.OwnHostFunc(params.Fn, params.UserData)})
	})
	if err != nil {
		return err
	}
	return take()
}

// eachHostNode passes over the bodies of conditionals, which cannot have such nodes.
func eachHostNode(g libcuda.CUgraph, f func(libcuda.CUgraphNode) error) error {
	nodes, err := nodesOf(g)
	for i := 0; i < len(nodes) && err == nil; i++ {
		var kind NodeType
		kind, err = typeOf(nodes[i])
		switch {
		case err != nil:
		case kind == NodeHost:
			err = f(nodes[i])
		case kind == NodeGraph:
			var child libcuda.CUgraph
			if err = libcuda.GraphChildGraphNodeGetGraph(nodes[i], &child); err == nil {
				err = eachHostNode(child, f)
			}
		}
	}
	return err
}
