package snapshot_test

import (
	"fmt"
	"os"

	"github.com/cugo/cugo/graph/snapshot"
)

func read(path string) *snapshot.Graph {
	file, err := os.Open(path)
	if err != nil {
		panic(err)
	}
	defer file.Close()
	g, err := snapshot.Read(file)
	if err != nil {
		panic(err)
	}
	return g
}

// The two files are from PyTorch's debug_dump.
func ExampleDiff() {
	d, err := snapshot.Diff(read("testdata/mlp.dot"), read("testdata/mlp-softmax.dot"))
	if err != nil {
		panic(err)
	}
	fmt.Println(d.Update)
	for _, c := range d.Changes {
		if !c.Updatable {
			fmt.Println(c)
		}
	}
	// Output:
	// CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED
	// kernel softmax_warp_forward was added after node 6
}
