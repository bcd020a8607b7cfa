package collective

import (
	"slices"
	"unsafe"

	"github.com/cugo/cugo/half"
	nc "github.com/cugo/cugo/sys/libnccl"
)

// A format is an element type.
type format struct {
	size   int
	reduce func(op nc.RedOp, inputs [][]byte) []byte
}

type number interface {
	int8 | uint8 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// formatOf combines elements of type T, in the order of the ranks, as numbers of type N.
func formatOf[T any, N number](widen func(T) N, narrow func(N) T) format {
	size := int(unsafe.Sizeof(*new(T)))
	elements := func(data []byte) []T {
		return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/size)
	}
	return format{size, func(op nc.RedOp, inputs [][]byte) []byte {
		result := slices.Clone(inputs[0])
		for i, first := range elements(result) {
			x := widen(first)
			for _, input := range inputs[1:] {
				switch y := widen(elements(input)[i]); op {
				case nc.NcclProd:
					x *= y
				case nc.NcclMax:
					x = max(x, y)
				case nc.NcclMin:
					x = min(x, y)
				default:
					x += y
				}
			}
			if op == nc.NcclAvg {
				x /= N(len(inputs))
			}
			elements(result)[i] = narrow(x)
		}
		return result
	}}
}

func plain[T number]() format {
	same := func(x T) T { return x }
	return formatOf(same, same)
}

func narrow[T half.Float]() format {
	return formatOf(T.Float32, func(x float32) T { return half.From[T](float64(x)) })
}

var formats = map[nc.DataType]format{
	nc.NcclInt8: plain[int8](), nc.NcclUint8: plain[uint8](), nc.NcclInt32: plain[int32](), nc.NcclUint32: plain[uint32](),
	nc.NcclInt64: plain[int64](), nc.NcclUint64: plain[uint64](), nc.NcclFloat32: plain[float32](), nc.NcclFloat64: plain[float64](),
	nc.NcclFloat16: narrow[half.Float16](), nc.NcclBfloat16: narrow[half.BFloat16](),
	nc.NcclFloat8e4m3: narrow[half.E4M3](), nc.NcclFloat8e5m2: narrow[half.E5M2](),
}
