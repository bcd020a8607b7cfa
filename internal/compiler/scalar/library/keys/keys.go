// Package keys turns the search for the greatest or the least element into a maximum of int64s.
// In either search a NaN comes first, and -0 equals 0.
package keys

import "math"

// Word is the numbers whose keys leave room for an index.
type Word interface{ int32 | uint32 | float32 }

// Number is the numbers that have keys.
type Number interface {
	Word | int64 | uint64 | float64
}

// MaxKey returns a key that grows with x. It fits an int32 if x is a [Word].
//
//cugo:elementwise
func MaxKey[T Number](x T) int64 {
	switch v := any(x).(type) {
	case uint32:
		return int64(int32(v) ^ math.MinInt32)
	case uint64:
		return int64(v) ^ math.MinInt64
	case float32:
		bits := int32(math.Float32bits(v + 0)) // The sum of -0 and 0 is 0.
		if math.IsNaN(float64(v)) {
			bits = math.MaxInt32
		}
		return int64(bits ^ bits>>31&math.MaxInt32)
	case float64:
		bits := int64(math.Float64bits(v + 0))
		if math.IsNaN(v) {
			bits = math.MaxInt64
		}
		return bits ^ bits>>63&math.MaxInt64
	}
	return int64(x)
}

// MinKey returns a key that shrinks as x grows. It fits an int32 if x is a [Word].
//
//cugo:elementwise
func MinKey[T Number](x T) int64 {
	switch any(x).(type) {
	case float32, float64:
		return MaxKey(-x)
	}
	return ^MaxKey(x)
}

// ArgmaxKey returns [MaxKey] with an index below 2³², of which the lower wins a tie.
//
//cugo:elementwise
func ArgmaxKey[T Word](x T, index int64) int64 { return MaxKey(x)<<32 | int64(^uint32(index)) }

// ArgminKey is to [MinKey] what [ArgmaxKey] is to [MaxKey].
//
//cugo:elementwise
func ArgminKey[T Word](x T, index int64) int64 { return MinKey(x)<<32 | int64(^uint32(index)) }

// KeyIndex returns the index in a result of [ArgmaxKey] or [ArgminKey].
//
//cugo:elementwise
func KeyIndex(key int64) int64 { return int64(^uint32(key)) }
