package half

import (
	"math"
	"unsafe"
)

// Encode converts as many elements as both slices have, and returns that number.
func Encode[T Float](dst []T, src []float32) int {
	src = src[:min(len(dst), len(src))]
	switch any((*T)(nil)).(type) {
	case *Float16:
		encodeFloat16(bitsOf[uint16](dst), src)
	case *BFloat16:
		encodeBFloat16(bitsOf[uint16](dst), src)
	case *E4M3:
		encode(bitsOf[uint8](dst), src, 7, 3, 7, 0x7e)
	case *E5M2:
		encode(bitsOf[uint8](dst), src, 7, 2, 15, 0x7b)
	}
	return len(src)
}

// bitsOf returns the memory of values as their encodings. B has the size of T.
func bitsOf[B uint8 | uint16, T Float](values []T) []B {
	return unsafe.Slice((*B)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

const infinity = 0x7f80_0000

// encode takes the place of the sign bit, the width of the fraction, the exponent's
// bias, and the bits for what is too large.
func encode[B uint8 | uint16](dst []B, src []float32, sign, fraction, bias, tooLarge uint32) {
	dropped, rebias := 23-fraction, (127-bias)<<23
	// Adding this leaves a subnormal's digits, rounded, in the last bits of the sum.
	aligner := math.Float32frombits(rebias + (dropped+1)<<23)
	offset, smallestNormal, nan := 1<<(dropped-1)-1-rebias, rebias+1<<23, uint32(1)<<sign-1
	dst = dst[:len(src)]
	for i, x := range src {
		bits := math.Float32bits(x)
		size := bits &^ (1 << 31)
		out := nan
		if size < smallestNormal {
			out = math.Float32bits(math.Float32frombits(size)+aligner) - math.Float32bits(aligner)
		} else if size <= infinity {
			out = min((size+offset+size>>(dropped&31)&1)>>(dropped&31), tooLarge)
		}
		dst[i] = B(out | uint32(int32(bits)>>31)&(nan+1))
	}
}

// encodeFloat16 has a name of its own so that kernels can use an instruction in its place.
func encodeFloat16(dst []uint16, src []float32) { encode(dst, src, 15, 10, 15, 0x7c00) }

func encodeBFloat16(dst []uint16, src []float32) {
	dst = dst[:len(src)]
	for i, x := range src {
		bits := math.Float32bits(x)
		out := (bits + 0x7fff + bits>>16&1) >> 16
		if bits&^(1<<31) > infinity {
			out = bits>>16 | 0x40
		}
		dst[i] = uint16(out)
	}
}

// Decode converts as many elements as both slices have, and returns that number.
func Decode[T Float](dst []float32, src []T) int {
	n := min(len(dst), len(src))
	dst, src = dst[:n], src[:n]
	switch src := any(src).(type) {
	case []Float16:
		for i, x := range src {
			dst[i] = x.Float32()
		}
	case []BFloat16:
		for i, x := range src {
			dst[i] = x.Float32()
		}
	case []E4M3:
		decodeBytes(dst, bitsOf[uint8](src), func(bits uint8) float32 { return E4M3{Bits: bits}.Float32() })
	case []E5M2:
		decodeBytes(dst, bitsOf[uint8](src), func(bits uint8) float32 { return E5M2{Bits: bits}.Float32() })
	}
	return n
}

// decodeBytes converts 8-bit floats through a table of all their values.
func decodeBytes(dst []float32, src []uint8, value func(bits uint8) float32) {
	var table [256]float32
	for i := range table {
		table[i] = value(uint8(i))
	}
	for i, bits := range src {
		dst[i] = table[bits]
	}
}
