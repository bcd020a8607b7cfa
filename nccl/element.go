package nccl

import (
	"errors"
	"fmt"

	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/sys/libnccl"
)

// Number is the types that can be reduced. Complex numbers have only [Sum] and
// [Average]. FP8 needs compute capability 9.0 and NCCL 2.24.
type Number interface {
	int8 | uint8 | int32 | uint32 | int64 | uint64 | float32 | float64 | complex64 | complex128 |
		half.Float16 | half.BFloat16 | half.E4M3 | half.E5M2
}

// An Op is how the ranks' elements are combined.
type Op int32

// The operations. Integers wrap, and their Average is rounded towards zero.
const (
	Sum Op = iota
	Product
	Max
	Min
	Average
)

func (op Op) String() string {
	return option.EnumName(op, "Op", "Sum", "Product", "Max", "Min", "Average")
}

// An element is a Go type as NCCL takes it: some parts of one of its types.
type element struct {
	typ   libnccl.DataType
	parts int
}

// dataTypes are NCCL's names for the real types that it can reduce.
var dataTypes = map[*dtype.Type]libnccl.DataType{
	dtype.I8: libnccl.NcclInt8, dtype.I32: libnccl.NcclInt32, dtype.I64: libnccl.NcclInt64,
	dtype.U8: libnccl.NcclUint8, dtype.U32: libnccl.NcclUint32, dtype.U64: libnccl.NcclUint64,
	dtype.E4M3: libnccl.NcclFloat8e4m3, dtype.E5M2: libnccl.NcclFloat8e5m2,
	dtype.F16: libnccl.NcclFloat16, dtype.BF16: libnccl.NcclBfloat16,
	dtype.F32: libnccl.NcclFloat32, dtype.F64: libnccl.NcclFloat64,
}

// elementOf returns T for a call that only moves data. A [Number] keeps its type, for ranks in
// other languages. Any other type goes as bytes, and so does FP8, which older versions lack.
func elementOf[T any]() element {
	t := dtype.Lookup[T]()
	if typ, known := dataTypes[t.Real()]; known && !t.IsFP8() {
		return element{typ, t.Size / t.Real().Size}
	}
	return element{libnccl.NcclUint8, dtype.SizeOf[T]()}
}

// reducible is elementOf for a reduction. What NCCL refuses costs the communicator,
// so it is refused here.
func reducible[T Number](c *Comm, op Op) (element, error) {
	t, e := dtype.Of[T](), elementOf[T]()
	if op < Sum || op > Average || t.IsComplex() && op != Sum && op != Average {
		return e, fault.Invalidf("%s has no reduction %v", t, op)
	}
	if !t.IsFP8() {
		return e, nil
	}
	e.typ = dataTypes[t]
	const oldestMinor = 24
	if major, minor, _ := Version(); c.open() == nil && (c.r.dev.Major < 9 || major == 2 && minor < oldestMinor) {
		return e, fmt.Errorf("reducing FP8 needs compute capability 9.0 and NCCL 2.%d: %w", oldestMinor, errors.ErrUnsupported)
	}
	return e, nil
}

func (e element) count(elements int) uintptr { return uintptr(elements * e.parts) }
