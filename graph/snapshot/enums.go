package snapshot

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A NodeType is a kind of node. It has the values of CUgraphNodeType, so the two
// convert to each other; a newer driver may give others.
type NodeType int32

// The types of node.
const (
	NodeKernel NodeType = iota
	NodeMemcpy
	NodeMemset
	NodeHost
	NodeGraph // a child graph
	NodeEmpty
	NodeWaitEvent
	NodeEventRecord
	NodeExternalSemaphoresSignal
	NodeExternalSemaphoresWait
	NodeMemoryAlloc
	NodeMemoryFree
	NodeBatchMemOp
	NodeConditional

	// NodeUnknown is for a node in the driver's DOT whose type has no known name.
	NodeUnknown NodeType = -1
)

var nodeTypeNames = []string{
	"unknown", "kernel", "memcpy", "memset", "host", "graph", "empty", "wait-event", "event-record",
	"external-semaphores-signal", "external-semaphores-wait", "memory-alloc", "memory-free", "batch-mem-op", "conditional",
}

func (t NodeType) known() bool { return t >= NodeKernel && t <= NodeConditional }

// String returns a name such as "memcpy", or for a newer type one such as "type-14".
func (t NodeType) String() string {
	if t.known() || t == NodeUnknown {
		return nodeTypeNames[t-NodeUnknown]
	}
	return fmt.Sprint("type-", int32(t))
}

// MarshalText returns the same as String.
func (t NodeType) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (t *NodeType) UnmarshalText(text []byte) error {
	if i := slices.Index(nodeTypeNames, string(text)); i >= 0 {
		*t = NodeType(i) + NodeUnknown
		return nil
	}
	number, ok := strings.CutPrefix(string(text), "type-")
	n, err := strconv.ParseInt(number, 10, 32)
	if !ok || err != nil {
		return fmt.Errorf("%.40q is not a type of node", text)
	}
	*t = NodeType(n)
	return nil
}

// An UpdateResult is the driver's verdict on an update. It has the values of
// CUgraphExecUpdateResult; a newer driver may give others.
type UpdateResult int32

// The results of an update.
const (
	UpdateSuccess UpdateResult = iota
	UpdateFailed
	UpdateTopologyChanged
	UpdateNodeTypeChanged
	UpdateFunctionChanged
	UpdateParametersChanged
	UpdateNotSupported
	UpdateUnsupportedFunctionChange
	UpdateAttributesChanged
)

var updateResultNames = []string{
	"SUCCESS", "ERROR", "ERROR_TOPOLOGY_CHANGED", "ERROR_NODE_TYPE_CHANGED", "ERROR_FUNCTION_CHANGED", "ERROR_PARAMETERS_CHANGED",
	"ERROR_NOT_SUPPORTED", "ERROR_UNSUPPORTED_FUNCTION_CHANGE", "ERROR_ATTRIBUTES_CHANGED",
}

// String returns the C name.
func (r UpdateResult) String() string {
	if r < 0 || int(r) >= len(updateResultNames) {
		return fmt.Sprintf("CUgraphExecUpdateResult(%d)", int32(r))
	}
	return "CU_GRAPH_EXEC_UPDATE_" + updateResultNames[r]
}
