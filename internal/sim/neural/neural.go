// Package neural simulates cuDNN's graph API on the simulated driver. It runs a graph's operations one
// after another, as plain loops in float64.
//
// It has some of the real library's traps. It refuses fusions that cuDNN lacks, leaves NaN in the rows
// of a product beyond an item's length, and lets a NaN in the padding spread.
package neural

import (
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/cugo/cugo/internal/ffi"
	"github.com/cugo/cugo/internal/sim/driver"
	"github.com/cugo/cugo/internal/sim/mem"
	"github.com/cugo/cugo/internal/sim/routine"
	cu "github.com/cugo/cugo/sys/libcuda"
	dnn "github.com/cugo/cugo/sys/libcudnn"
)

type library struct {
	driver      *driver.Driver
	streams     routine.Objects[dnn.Handle, cu.CUstream]
	descriptors routine.Objects[dnn.BackendDescriptor, descriptor]
}

// A descriptor keeps its attributes, and those that are descriptors outlive their handles.
type descriptor struct {
	kind    dnn.BackendDescriptorType
	numbers map[dnn.BackendAttributeName][]int
	nested  map[dnn.BackendAttributeName][]*descriptor
}

// number returns the first value of an attribute, or 0.
func (d *descriptor) number(name dnn.BackendAttributeName) int {
	if values := d.numbers[name]; len(values) > 0 {
		return values[0]
	}
	return 0
}

// child returns the first descriptor of an attribute, or nil.
func (d *descriptor) child(name dnn.BackendAttributeName) *descriptor {
	if values := d.nested[name]; len(values) > 0 {
		return values[0]
	}
	return nil
}

// workspaceSize is what every plan asks for, so that a caller who gives none is found out.
const workspaceSize = 256

// Funcs returns cuDNN's entry points, for an ffi.Table.
func Funcs(d *driver.Driver) map[string]any {
	l := &library{driver: d}
	return map[string]any{
		"cudnnGetProperty":        routine.Version(dnn.CUDNN_MAJOR, dnn.CUDNN_MINOR),
		"cudnnGetLastErrorString": func(*byte, uintptr) error { return nil },
		"cudnnCreate":             l.streams.Create,
		"cudnnSetStream": func(h dnn.Handle, s cu.CUstream) error {
			return l.streams.With(h, dnn.CUDNN_STATUS_BAD_PARAM, func(stream *cu.CUstream) error { *stream = s; return nil })
		},
		"cudnnBackendCreateDescriptor": func(kind dnn.BackendDescriptorType, out *dnn.BackendDescriptor) error {
			return l.descriptors.Add(out, &descriptor{kind, map[dnn.BackendAttributeName][]int{}, map[dnn.BackendAttributeName][]*descriptor{}})
		},
		"cudnnBackendDestroyDescriptor": l.descriptors.Destroy,
		"cudnnBackendSetAttribute":      l.set,
		"cudnnBackendGetAttribute":      l.get,
		"cudnnBackendFinalize":          l.finalize,
		"cudnnBackendExecute":           l.execute,
	}
}

func widen[T int64 | int32 | uint8](values unsafe.Pointer, count, step int64) (numbers []int) {
	for i, all := int64(0), unsafe.Slice((*T)(values), count*step); i < count; i++ {
		numbers = append(numbers, int(all[i*step]))
	}
	return numbers
}

func (l *library) set(h dnn.BackendDescriptor, name dnn.BackendAttributeName, kind dnn.BackendAttributeType, count int64, values unsafe.Pointer) error {
	return l.descriptors.With(h, dnn.CUDNN_STATUS_BAD_PARAM, func(d *descriptor) error {
		switch kind {
		case dnn.CUDNN_TYPE_BACKEND_DESCRIPTOR:
			for _, other := range unsafe.Slice((*dnn.BackendDescriptor)(values), count) {
				d.nested[name] = append(d.nested[name], l.descriptors.Find(other))
			}
			if slices.Contains(d.nested[name], nil) {
				return dnn.CUDNN_STATUS_BAD_PARAM
			}
		case dnn.CUDNN_TYPE_INT64, dnn.CUDNN_TYPE_DOUBLE, dnn.CUDNN_TYPE_VOID_PTR, dnn.CUDNN_TYPE_HANDLE:
			d.numbers[name] = widen[int64](values, count, 1)
		case dnn.CUDNN_TYPE_FRACTION: // The denominators are taken for 1.
			d.numbers[name] = widen[int64](values, count, 2)
		case dnn.CUDNN_TYPE_BOOLEAN, dnn.CUDNN_TYPE_CHAR:
			d.numbers[name] = widen[uint8](values, count, 1)
		default:
			d.numbers[name] = widen[int32](values, count, 1)
		}
		return nil
	})
}

// get serves the way from a graph to its plan. A graph has one engine or none, and the engine has no notes.
func (l *library) get(h dnn.BackendDescriptor, name dnn.BackendAttributeName, _ dnn.BackendAttributeType, room int64, count *int64, values unsafe.Pointer) error {
	return l.descriptors.With(h, dnn.CUDNN_STATUS_BAD_PARAM, func(d *descriptor) error {
		*count = 0
		switch name {
		case dnn.CUDNN_ATTR_ENGINEHEUR_RESULTS:
			if graph := d.nested[dnn.CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH]; room > 0 && hasEngine(graph[0].nested[dnn.CUDNN_ATTR_OPERATIONGRAPH_OPS]) {
				*count, l.descriptors.Find(*(*dnn.BackendDescriptor)(values)).nested[dnn.CUDNN_ATTR_ENGINE_OPERATION_GRAPH] = 1, graph
			}
		case dnn.CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE:
			*count, *(*int64)(values) = 1, workspaceSize
		case dnn.CUDNN_ATTR_ENGINECFG_ENGINE:
			*count = 1
		case dnn.CUDNN_ATTR_ENGINE_NUMERICAL_NOTE:
		default:
			return dnn.CUDNN_STATUS_NOT_SUPPORTED
		}
		return nil
	})
}

func (l *library) finalize(h dnn.BackendDescriptor) error {
	return l.descriptors.With(h, dnn.CUDNN_STATUS_BAD_PARAM, func(d *descriptor) error {
		if shape := shapeOf(d); d.kind == dnn.CUDNN_BACKEND_TENSOR_DESCRIPTOR && (len(shape) == 0 || len(stridesOf(d)) != len(shape) || slices.Min(shape) < 1) {
			return dnn.CUDNN_STATUS_BAD_PARAM
		}
		return nil
	})
}

// hasEngine refuses what cuDNN 9.20 cannot run of the graphs that package cudnn has another way for.
func hasEngine(operations []*descriptor) bool {
	hasChannelsLast := func(t *descriptor) bool { return stridesOf(t)[1] == 1 && shapeOf(t)[1] > 1 }
	first, last := operations[0], operations[len(operations)-1]
	if dx := first.child(dnn.CUDNN_ATTR_OPERATION_RESAMPLE_BWD_DXDESC); dx != nil {
		hasForward := first.child(dnn.CUDNN_ATTR_OPERATION_RESAMPLE_BWD_XDESC) != nil && first.child(dnn.CUDNN_ATTR_OPERATION_RESAMPLE_BWD_YDESC) != nil
		return hasForward && (!hasChannelsLast(dx) || stridesOf(dx)[2] == 1)
	}
	if x := first.child(dnn.CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X); x != nil && first != last {
		mode := pointwiseMode(last)
		return typeOf(x) != dnn.CUDNN_DATA_DOUBLE && (mode == dnn.CUDNN_POINTWISE_ADD || mode == dnn.CUDNN_POINTWISE_RELU_FWD || hasChannelsLast(x))
	}
	return !slices.ContainsFunc(operations, func(op *descriptor) bool { return computations[op.kind] == nil })
}

func (l *library) execute(h dnn.Handle, planHandle, packHandle dnn.BackendDescriptor) error {
	stream, plan, pack := l.streams.Find(h), l.descriptors.Find(planHandle), l.descriptors.Find(packHandle)
	if stream == nil || plan == nil || pack == nil {
		return dnn.CUDNN_STATUS_BAD_PARAM
	}
	operations := plan.child(dnn.CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG).child(dnn.CUDNN_ATTR_ENGINE_OPERATION_GRAPH).nested[dnn.CUDNN_ATTR_OPERATIONGRAPH_OPS]
	r := run{Routine: routine.Routine{Driver: l.driver, Name: "cudnn"}, arguments: map[*descriptor]uint64{}, lastUse: map[*descriptor]*descriptor{}}
	for _, op := range operations {
		for _, operands := range op.nested {
			t := operands[0]
			if r.lastUse[t] = op; t.kind != dnn.CUDNN_BACKEND_TENSOR_DESCRIPTOR || isVirtual(t) {
				continue
			}
			i := slices.Index(pack.numbers[dnn.CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS], t.number(dnn.CUDNN_ATTR_TENSOR_UNIQUE_ID))
			if i < 0 {
				return dnn.CUDNN_STATUS_BAD_PARAM
			}
			if r.arguments[t] = uint64(pack.numbers[dnn.CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS][i]); isByValue(t) {
				r.arguments[t] = math.Float64bits(decode(typeOf(t), unsafe.Slice((*byte)(ffi.Pointer(uintptr(r.arguments[t]))), sizes[typeOf(t)])))
			}
		}
	}
	err := r.Queue(*stream, func() {
		r := r                                     // A graph may run it again.
		if l.descriptors.Find(planHandle) == nil { // Its kernels would be gone.
			routine.Load[byte](&r.Routine, "plan, which was destroyed,", 0, 1)
		}
		mem.Spoil(routine.Load[byte](&r.Routine, "workspace", cu.CUdeviceptr(pack.number(dnn.CUDNN_ATTR_VARIANT_PACK_WORKSPACE)), workspaceSize))
		r.compute(operations)
	})
	if err != nil {
		return fmt.Errorf("%w: %w", dnn.CUDNN_STATUS_EXECUTION_FAILED, err)
	}
	return nil
}
