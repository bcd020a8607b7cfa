package kit

// An Order turns the bits of an element into a key, an unsigned integer of the same width. The keys
// ascend in the order wanted, and equal elements have equal keys. So one kernel serves all the
// types of a width, in both directions.
type Order struct {
	Bias      uint64 // the sign bit, if there is one
	Negative  uint64 // the sign bit of a float
	Magnitude uint64 // the other bits of a float
	Infinity  uint64
	Reverse   uint64 // all ones to descend
}

// Key returns an element's key.
func Key[W Word](o Order, x W) W {
	key := x ^ W(o.Bias)
	if x&W(o.Negative) != 0 {
		key = -x // This is the bias less the magnitude, so -0 meets 0.
	}
	if x&W(o.Magnitude) > W(o.Infinity) {
		key = ^W(0)
	}
	return key ^ W(o.Reverse)
}

// A radix sort or a radix select takes keys a digit at a time. A block has a thread for each value
// of a digit.
const (
	DigitBits = 8
	Digits    = Threads
)

// Digit returns the digit of a key that starts at a bit.
func Digit[W Word](key W, shift uint32) uint32 {
	return uint32(key>>(shift%uint32(8*SizeOf[W]()))) % Digits
}

// Leading returns how many of n elements have a property that only the first ones have.
func Leading(n int, has func(i int) bool) (count int) {
	for n > 0 {
		half := n >> 1
		if has(count + half) {
			count += n - half
		}
		n = half
	}
	return count
}
