package expr

import "github.com/cugo/cugo/half"

// Element is the types of which there are expressions. The floats of 8 bits can only be moved,
// chosen and converted.
type Element interface {
	Comparable | half.E4M3 | half.E5M2
}

// Comparable is the types that have [Equal].
type Comparable interface{ bool | Number }

// Sortable is the types that have [Sort]. False is below true, -0 equals 0, and NaN is above every number.
type Sortable interface{ bool | Ordered }

// Number is the types that have arithmetic.
type Number interface{ Ordered | Complex }

// Ordered is the real numbers.
type Ordered interface{ Integer | Float }

// Inexact is the real and the complex floats.
type Inexact interface{ Float | Complex }

// Integer is the integers. Their arithmetic wraps around, as Go's does.
type Integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64
}

// Bits is the types that have [And], [Or], [Xor] and [Not].
type Bits interface{ bool | Integer }

// Float is the real floats. An operation on those of 16 bits is computed in float32, and rounded.
type Float interface {
	half.Float16 | half.BFloat16 | float32 | float64
}

// Complex is the complex floats.
type Complex interface{ complex64 | complex128 }
