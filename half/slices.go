package half

import "math"

// Encode converts as many elements as both slices have, and returns that number.
func Encode[T Float](dst []T, src []float32) int {
	src = src[:min(len(dst), len(src))]
	switch any((*T)(nil)).(type) {
	case *Float16:
		encode(dst, src, 15, 10, 15, 0x7c00)
	case *BFloat16:
		encodeBFloat16(dst, src)
	case *E4M3:
		encode(dst, src, 7, 3, 7, 0x7e)
	case *E5M2:
		encode(dst, src, 7, 2, 15, 0x7b)
	}
	return len(src)
}

const infinity = 0x7f80_0000

// encode takes the place of the sign bit, the width of the fraction, the exponent's
// bias, and the bits for what is too large.
func encode[T Float](dst []T, src []float32, sign, fraction, bias, tooLarge uint32) {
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
		dst[i] = T(out | uint32(int32(bits)>>31)&(nan+1))
	}
}

func encodeBFloat16[T Float](dst []T, src []float32) {
	dst = dst[:len(src)]
	for i, x := range src {
		bits := math.Float32bits(x)
		out := (bits + 0x7fff + bits>>16&1) >> 16
		if bits&^(1<<31) > infinity {
			out = bits>>16 | 0x40
		}
		dst[i] = T(out)
	}
}

// Decode converts as many elements as both slices have, and returns that number.
func Decode[T Float](dst []float32, src []T) int {
	n := min(len(dst), len(src))
	dst, src = dst[:n], src[:n]
	switch any((*T)(nil)).(type) {
	case *Float16:
		for i, x := range src {
			dst[i] = Float16(x).Float32()
		}
	case *BFloat16:
		for i, x := range src {
			dst[i] = BFloat16(x).Float32()
		}
	default:
		var table [256]float32
		for i := range table {
			table[i] = T(i).Float32()
		}
		for i, x := range src {
			dst[i] = table[uint8(x)]
		}
	}
	return n
}
