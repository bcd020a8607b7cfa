package graph_test

import (
	"fmt"

	"github.com/cugo/cugo/cublas"
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/graph"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// This doubles a vector ten times.
func ExampleCapture() {
	dev, err := cuda.Open(0)
	check(err)
	s, err := dev.NewStream()
	check(err)
	defer s.Close()
	x, err := cuda.Upload(s, []float32{1, 2})
	check(err)
	defer x.Close()

	g, err := graph.Capture(s, func(s *cuda.Stream) error {
		return cublas.Scal(s, 2, cublas.NewVector(x))
	})
	check(err)
	defer g.Close()
	exec, err := g.Instantiate()
	check(err)
	defer exec.Close()

	for range 10 {
		check(exec.Launch(s))
	}
	out, err := cuda.Download(s, x)
	check(err)
	fmt.Println(out)
	// Output: [1024 2048]
}

func ExampleUpdateResult() {
	fmt.Println(graph.UpdateTopologyChanged)
	fmt.Println(graph.UpdateResult(99))
	// Output:
	// CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
	// CUgraphExecUpdateResult(99)
}
