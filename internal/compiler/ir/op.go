package ir

import "strings"

// An Op is what a [Value] computes. The comments give the printed form.
type Op uint8

// Integer operations take two operands of the result's type, I32 or I64, and wrap around.
// Those that end in U read their operands as unsigned. Float operations round to nearest.
const (
	// These belong to no block, and a function has one of each kind.

	Const   Op = iota // const 5: Int has the bits, which are sign-extended for an I32
	Param             // param x+8: the value at the offset Int of the parameter Aux, a [*Symbol]
	Special           // special tid.x: the I32 in the [Register] Aux
	Addr              // addr tile: the address of Aux, a [*Symbol]
	SiteID            // site: the I32 by which a report names Aux, a [*Site]

	// These depend only on their operands, and never fail.

	Add        // add x y
	Sub        // sub x y
	Mul        // mul x y
	MulHigh    // mulhigh x y: the upper half of the product
	MulHighU   // mulhighu x y
	Div        // div x y: as in Go, but any number if y is 0
	DivU       // divu x y
	Rem        // rem x y
	RemU       // remu x y
	Min        // min x y
	Max        // max x y
	MinU       // minu x y
	MaxU       // maxu x y
	And        // and x y: also of two Bools
	Or         // or x y
	Xor        // xor x y
	Shl        // shl x n: n is an unsigned I32, and may be more than the width, as in Go
	Shr        // shr x n
	ShrU       // shru x n
	Rotate     // rotate x n: an I32 to the left, by n modulo 32
	SignExtend // signextend x: the low Int bits of an I32, as a signed number
	Clz        // clz x: an I32, the number of leading zeros
	Popc       // popc x: an I32, the number of ones
	Reverse    // reverse x: its bits from the other end
	Not        // not b

	Eq  // eq x y: of integers or pointers
	Ne  // ne x y
	Lt  // lt x y
	Le  // le x y
	LtU // ltu x y
	LeU // leu x y
	FEq // feq x y: false with a NaN, as are the next two
	FLt // flt x y
	FLe // fle x y

	FAdd      // fadd x y
	FSub      // fsub x y
	FMul      // fmul x y
	FDiv      // fdiv x y
	FMin      // fmin x y: NaN if either is, and -0 is less than 0
	FMax      // fmax x y
	FMA       // fma x y z: x×y+z, rounded once
	FNeg      // fneg x
	FAbs      // fabs x
	Sqrt      // sqrt x
	Floor     // floor x
	Ceil      // ceil x
	FTrunc    // ftrunc x
	RoundEven // roundeven x

	SExt        // sext x: from I32 to I64
	ZExt        // zext x
	Trunc       // trunc x: from I64 to I32
	IntToFloat  // inttofloat x
	UintToFloat // uinttofloat x
	FloatToInt  // floattoint x: towards zero, and any number if x is out of range
	FloatToUint // floattouint x
	FConvert    // fconvert x: to the other float type
	Bitcast     // bitcast x: between an integer and a float or a pointer of its size

	Select  // select b x y
	Offset  // offset p i: p + i×Int, for an I64 i
	Aligned // aligned p: whether p is a multiple of Int
	Extract // extract t: part number Int of a Tuple
	PureAsm // pureasm x…: a Tuple from the [*Assembly] Aux
	Opaque  // opaque x…: a Ptr that is not nil, and means something only to the front end

	// These stay where they are, but go if they are unused.

	Phi        // phi x…: one operand for each predecessor of the block
	Local      // local v: the address of a new variable of the thread, the [*Symbol] Aux
	Load       // load p: of the value's Width
	LoadVector // loadvector p: a Tuple of Int neighbours of the [Type] Aux

	// These have effects.

	Store   // store p x…: of the value's Width; several are neighbours
	Check   // check b [x y]: unless b, the thread reports the [*Site] Aux with two I64s, and exits
	Report  // report site x y: fills in the launch's abi.Record
	Rounded // rounded x: says that x must not be fused into another operation
	Return  // return x…: the results of a [Body], at the end of its one block that exits
	Asm     // asm x…: a Tuple from the [*Assembly] Aux, which may touch any memory
	Call    // call x…: of the device runtime's function Aux, an [*Extern]
	Pending // pending x…: a Tuple that the front end has yet to fill in

	opCount
)

var opNames = [opCount]string(strings.Fields(`const param special addr site
	add sub mul mulhigh mulhighu div divu rem remu min max minu maxu and or xor shl shr shru rotate signextend clz popc reverse not
	eq ne lt le ltu leu feq flt fle
	fadd fsub fmul fdiv fmin fmax fma fneg fabs sqrt floor ceil ftrunc roundeven
	sext zext trunc inttofloat uinttofloat floattoint floattouint fconvert bitcast
	select offset aligned extract pureasm opaque phi local load loadvector
	store check report rounded return asm call pending`))

func (op Op) String() string { return opNames[op] }

// Floats reports whether the operation's values belong to no block.
func (op Op) Floats() bool { return op <= SiteID }

// Pure reports whether the result depends only on the operands, so that it can be computed anywhere.
func (op Op) Pure() bool { return op <= Opaque }

// HasEffect reports whether the operation must run even if its result is unused.
func (op Op) HasEffect() bool { return op >= Store }

// Writes reports whether the operation may change memory, or let other threads' changes be seen.
func (op Op) Writes() bool { return op == Store || op >= Asm }

// ComparesInts reports whether the operation is one of Eq to LeU.
func (op Op) ComparesInts() bool { return Eq <= op && op <= LeU }

// Commutes reports whether the operation's two operands can be exchanged.
func (op Op) Commutes() bool {
	switch op {
	case Add, Mul, MulHigh, MulHighU, Min, Max, MinU, MaxU, And, Or, Xor, Eq, Ne, FEq, FAdd, FMul, FMin, FMax:
		return true
	}
	return false
}
