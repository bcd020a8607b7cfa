package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cugo/cugo/sys/libcuda"
)

// An UpdateResult is the driver's verdict on an update. It has the values of
// [libcuda.CUgraphExecUpdateResult]; a newer driver may give others.
type UpdateResult int32

// The results of an update.
const (
	UpdateSuccess                   = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_SUCCESS)
	UpdateFailed                    = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR)
	UpdateTopologyChanged           = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED)
	UpdateNodeTypeChanged           = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED)
	UpdateFunctionChanged           = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_FUNCTION_CHANGED)
	UpdateParametersChanged         = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED)
	UpdateNotSupported              = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED)
	UpdateUnsupportedFunctionChange = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE)
	UpdateAttributesChanged         = UpdateResult(libcuda.CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED)
)

// String returns the C name.
func (r UpdateResult) String() string { return libcuda.CUgraphExecUpdateResult(r).String() }

var updateReasons = map[UpdateResult]string{
	UpdateTopologyChanged:           "the nodes or edges differ",
	UpdateNodeTypeChanged:           "a node's type changed",
	UpdateFunctionChanged:           "a kernel's function changed",
	UpdateParametersChanged:         "a parameter that cannot be updated changed",
	UpdateNotSupported:              "a node cannot be updated",
	UpdateUnsupportedFunctionChange: "a kernel changed to a function that cannot replace it",
	UpdateAttributesChanged:         "a launch attribute that cannot be updated changed",
}

// An UpdateError is the driver's refusal of an update. The executable is as it
// was; instantiate the new graph instead.
type UpdateError struct {
	Result UpdateResult
	// Node is the index in the new graph, in order of capture, of the node that
	// the driver blames, or -1 if it names none.
	Node int

	err error
}

func (e *UpdateError) Error() string {
	text := "the update was refused"
	if e.Node >= 0 {
		text += fmt.Sprint(" at node ", e.Node)
	}
	if reason, ok := updateReasons[e.Result]; ok {
		text += ": " + reason
	}
	return fmt.Sprintf("%s (%s)", text, e.Result)
}

// Unwrap returns the driver's status.
func (e *UpdateError) Unwrap() error { return e.err }

// Update makes later launches of e do next's work, by cuGraphExecUpdate, which
// is much faster than instantiating next. Launches that are already queued are
// not affected, and next may be closed afterwards.
//
// Arguments, kernels and launch sizes may differ; the nodes' types and edges may
// not. On refusal the error is an [*UpdateError].
func (e *Exec) Update(next *Graph) error {
	return next.held("graph.Exec.Update", func() error {
		return e.locked(func(state *execState) error {
			if err := exclusively(func() error { return update(state.raw, next) }); err != nil {
				return err
			}
			old := state.uses
			state.uses = next.uses.Retain()
			return old.Release()
		})
	})
}

func update(exec libcuda.CUgraphExec, next *Graph) error {
	var info libcuda.CUgraphExecUpdateResultInfo
	err := libcuda.GraphExecUpdate(exec, next.raw, &info)
	if !errors.Is(err, libcuda.CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE) {
		return err
	}
	nodes, _ := next.nodes() // Without them, no node is named.
	return &UpdateError{Result: UpdateResult(info.Result), Node: slices.Index(nodes, info.ErrorNode), err: err}
}
