package corpus

type comparisons struct{ Eq, Ne, Lt, Le, Gt, Ge bool }

func compare[T integer | float](a, b T) comparisons {
	return comparisons{a == b, a != b, a < b, a <= b, a > b, a >= b}
}

type conversions struct {
	Int8    int8
	Uint8   uint8
	Int16   int16
	Uint16  uint16
	Int32   int32
	Uint32  uint32
	Int     int
	Int64   int64
	Uint    uint
	Uint64  uint64
	Uintptr uintptr
	Float32 float32
	Float64 float64
}

func convert[T integer](a T) conversions {
	return conversions{
		int8(a), uint8(a), int16(a), uint16(a), int32(a), uint32(a), int(a), int64(a),
		uint(a), uint64(a), uintptr(a), float32(a), float64(a),
	}
}

type integerResults[T integer] struct {
	Add, Sub, Mul, Quo, Rem, And, Or, Xor, AndNot, Neg, NegNeg, Not, Min, Max T
	Shl, Shr, ShlWide, ShrWide, ShrSigned                                     T
	ByConstants                                                               [14]T
	// The narrow types must wrap before their values are used again.
	Mean, SquareShifted, QuoOfSum T
	Overflows                     bool
	Compared, SumCompared         comparisons
	Converted, ProductConverted   conversions
}

//cugo:kernel
//cugo:instance Ints=integers[int]
//cugo:instance Int8s=integers[int8]
//cugo:instance Int16s=integers[int16]
//cugo:instance Int32s=integers[int32]
//cugo:instance Int64s=integers[int64]
//cugo:instance Uints=integers[uint]
//cugo:instance Uint8s=integers[uint8]
//cugo:instance Uint16s=integers[uint16]
//cugo:instance Uint32s=integers[uint32]
//cugo:instance Uint64s=integers[uint64]
//cugo:instance Uintptrs=integers[uintptr]
func integers[T integer](out []integerResults[T], in []pair[T]) {
	r, a, b := mine(out, in)
	r.Add, r.Sub, r.Mul = a+b, a-b, a*b
	if b != 0 {
		r.Quo, r.Rem, r.QuoOfSum = a/b, a%b, (a+a)/b
	}
	r.And, r.Or, r.Xor, r.AndNot = a&b, a|b, a^b, a&^b
	r.Neg, r.NegNeg, r.Not = -a, -(-a), ^a
	r.Min, r.Max = min(a, b), max(a, b, 3)
	r.Shl, r.Shr = a<<uint8(b), a>>uint8(b)
	r.ShlWide, r.ShrWide = a<<uint64(b), a>>uint64(b)
	if b >= 0 {
		r.ShrSigned = a >> b
	}
	allOnes, tooFar := ^T(0), 64
	r.ByConstants = [...]T{
		a / 1, a / 2, a / 7, a / 64, a / allOnes, a % 2, a % 10, a % 64, a % allOnes,
		a * 8, a * 127, a << tooFar, a >> tooFar, a << 7 >> 7,
	}
	r.Mean, r.SquareShifted, r.Overflows = (a+b)/2, a*a>>3, a+1 < a
	r.Compared, r.SumCompared = compare(a, b), compare(a+b, a-b)
	r.Converted, r.ProductConverted = convert(a), convert(a*b)
}

// folded has operands that the compiler knows, but that are not constants to the language.
//
//cugo:kernel
func folded(out []row, in []pair[int]) {
	r, a, _ := begin(out, in)
	var (
		min8, minus8   int8   = -128, -1
		min32, minus32 int32  = -1 << 31, -1
		min64, minus64        = -1 << 63, -1
		max8           uint8  = 255
		max32          uint32 = 1<<32 - 1
		max64          uint64 = 1<<64 - 1
		width                 = 32
	)
	r.put(int(min8/minus8), int(min8%minus8), int(-min8), int(min8-1), int(min8>>width), int(uint16(min8)))
	r.put(int(min32/minus32), int(min32%minus32), int(min32*minus32), int(minus32<<width), int(min32>>width))
	r.put(min64/minus64, min64%minus64, -min64, min64>>(2*width), minus64<<(2*width), min64/7, min64%7)
	r.put(int(max8+1), int(max8*max8), int(max8>>1), int(^max8), int(int8(max8)), int(max32/3), int(max32+2))
	r.put(int(max64/10), int(max64%10), int(max64>>63), int(float32(max64)/4), int(float64(max32)), int(min(max64, 5)))
	r.flags(max64 > 1, max32 > 1, max8 > 1, min8 < 0, uint8(min8) < 1, a+min64 < a, a-1 < a, a*2/2 == a)
}

//cugo:kernel
func booleans(out []row, in []pair[int]) {
	r, a, b := begin(out, in)
	p, q := a < b, a&1 == 0
	r.flags(p && q, p || q, !p, p == q, p != q, p && !q || !p && q)
	var calls digest
	noisy := func(id int, v bool) bool { calls.add(id); return v }
	r.flags(noisy(1, p) && noisy(2, q) || noisy(3, b == 0))
	stored := [3]bool{p, q}
	stored[a&1] = !stored[b&1]
	r.flags(stored[:]...)
	r.put(int(calls))
}
