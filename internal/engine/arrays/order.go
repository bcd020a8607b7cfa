package arrays

import (
	"math"

	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// orderOf returns what makes the keys of an ordered type.
func orderOf(t *dtype.Type, descending bool) (o kit.Order, err error) {
	sign := uint64(1) << (8*t.Size - 1)
	float := func(fractionBits int) kit.Order {
		return kit.Order{Bias: sign, Negative: sign, Magnitude: sign - 1, Infinity: sign - 1<<fractionBits}
	}
	switch t {
	case dtype.Bool, dtype.U8, dtype.U16, dtype.U32, dtype.U64:
	case dtype.I8, dtype.I16, dtype.I32, dtype.I64:
		o.Bias = sign
	case dtype.BF16:
		o = float(7)
	case dtype.F16:
		o = float(10)
	case dtype.F32:
		o = float(23)
	case dtype.F64:
		o = float(52)
	default:
		return o, fault.Invalidf("elements of type %s cannot be put in order", t)
	}
	if descending {
		o.Reverse = math.MaxUint64
	}
	return o, nil
}
