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

// elementOf returns T as bytes, unless it is a [Number]. Those keep their type, for
// ranks in other languages.
func elementOf[T any]() element {
	switch any((*T)(nil)).(type) {
	case *int8:
		return element{libnccl.NcclInt8, 1}
	case *int32:
		return element{libnccl.NcclInt32, 1}
	case *uint32:
		return element{libnccl.NcclUint32, 1}
	case *int64:
		return element{libnccl.NcclInt64, 1}
	case *uint64:
		return element{libnccl.NcclUint64, 1}
	case *float32:
		return element{libnccl.NcclFloat32, 1}
	case *float64:
		return element{libnccl.NcclFloat64, 1}
	case *complex64:
		return element{libnccl.NcclFloat32, 2}
	case *complex128:
		return element{libnccl.NcclFloat64, 2}
	case *half.Float16:
		return element{libnccl.NcclFloat16, 1}
	case *half.BFloat16:
		return element{libnccl.NcclBfloat16, 1}
	}
	return element{libnccl.NcclUint8, dtype.SizeOf[T]()}
}

// reducible is elementOf for a reduction. What NCCL refuses costs the communicator,
// so it is refused here.
func reducible[T Number](c *Comm, op Op) (element, error) {
	e := elementOf[T]()
	if op < Sum || op > Average || e.parts > 1 && op != Sum && op != Average {
		return e, fault.Invalidf("%T has no reduction %v", *new(T), op)
	}
	switch any((*T)(nil)).(type) {
	case *half.E4M3:
		e.typ = libnccl.NcclFloat8e4m3
	case *half.E5M2:
		e.typ = libnccl.NcclFloat8e5m2
	default:
		return e, nil
	}
	const oldestMinor = 24
	if major, minor, _ := Version(); c.open() == nil && (c.r.dev.Major < 9 || major == 2 && minor < oldestMinor) {
		return e, fmt.Errorf("reducing FP8 needs compute capability 9.0 and NCCL 2.%d: %w", oldestMinor, errors.ErrUnsupported)
	}
	return e, nil
}

func (e element) count(elements int) uintptr { return uintptr(elements * e.parts) }
