package cutensor

import (
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/dtype"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A UnaryOp is a function that an operation applies to each element that it reads. It
// has the value of a cutensorOperator_t, and prints as its C name.
type UnaryOp int32

// The unary operators. Complex operands, and those of a contraction, take only
// Identity and Conj.
const (
	Identity   = UnaryOp(ct.CUTENSOR_OP_IDENTITY)
	Sqrt       = UnaryOp(ct.CUTENSOR_OP_SQRT)
	ReLU       = UnaryOp(ct.CUTENSOR_OP_RELU) // max(x, 0)
	Conj       = UnaryOp(ct.CUTENSOR_OP_CONJ) // the complex conjugate
	Reciprocal = UnaryOp(ct.CUTENSOR_OP_RCP)
	Sigmoid    = UnaryOp(ct.CUTENSOR_OP_SIGMOID) // 1/(1 + exp(-x))
	Tanh       = UnaryOp(ct.CUTENSOR_OP_TANH)
	Exp        = UnaryOp(ct.CUTENSOR_OP_EXP)
	Log        = UnaryOp(ct.CUTENSOR_OP_LOG)
	Abs        = UnaryOp(ct.CUTENSOR_OP_ABS)
	Neg        = UnaryOp(ct.CUTENSOR_OP_NEG)
	Sin        = UnaryOp(ct.CUTENSOR_OP_SIN)
	Cos        = UnaryOp(ct.CUTENSOR_OP_COS)
	Tan        = UnaryOp(ct.CUTENSOR_OP_TAN)
	Sinh       = UnaryOp(ct.CUTENSOR_OP_SINH)
	Cosh       = UnaryOp(ct.CUTENSOR_OP_COSH)
	Asin       = UnaryOp(ct.CUTENSOR_OP_ASIN)
	Acos       = UnaryOp(ct.CUTENSOR_OP_ACOS)
	Atan       = UnaryOp(ct.CUTENSOR_OP_ATAN)
	Asinh      = UnaryOp(ct.CUTENSOR_OP_ASINH)
	Acosh      = UnaryOp(ct.CUTENSOR_OP_ACOSH)
	Atanh      = UnaryOp(ct.CUTENSOR_OP_ATANH)
	Ceil       = UnaryOp(ct.CUTENSOR_OP_CEIL)
	Floor      = UnaryOp(ct.CUTENSOR_OP_FLOOR)
	Mish       = UnaryOp(ct.CUTENSOR_OP_MISH)      // x·tanh(SoftPlus(x))
	Swish      = UnaryOp(ct.CUTENSOR_OP_SWISH)     // x·Sigmoid(x)
	SoftPlus   = UnaryOp(ct.CUTENSOR_OP_SOFT_PLUS) // log(1 + exp(x))
	SoftSign   = UnaryOp(ct.CUTENSOR_OP_SOFT_SIGN) // x/(1 + |x|)
)

func (op UnaryOp) String() string { return ct.Operator(op).String() }

// operator returns what cuTENSOR is to be given for elements of type t.
func (op UnaryOp) operator(t *dtype.Type, contracted bool) (ct.Operator, error) {
	switch {
	case op == Identity || op == Conj && !t.IsComplex():
		return 0, nil
	case op < Identity || op >= UnaryOp(ct.CUTENSOR_OP_UNKNOWN) || BinaryOp(op).known():
		return 0, fault.Invalidf("%s is no unary operator", op)
	case op != Conj && t.IsComplex():
		return 0, fault.Invalidf("%s is not for %s", op, t)
	case op != Conj && contracted:
		return 0, fault.Invalidf("a contraction cannot apply %s: call Permute first", op)
	}
	return ct.Operator(op), nil
}

// A BinaryOp combines two elements. It has the value of a cutensorOperator_t, and prints
// as its C name.
type BinaryOp int32

// The binary operators. Max and Min are for real types.
const (
	Add = BinaryOp(ct.CUTENSOR_OP_ADD)
	Mul = BinaryOp(ct.CUTENSOR_OP_MUL)
	Max = BinaryOp(ct.CUTENSOR_OP_MAX)
	Min = BinaryOp(ct.CUTENSOR_OP_MIN)
)

func (op BinaryOp) String() string { return ct.Operator(op).String() }

func (op BinaryOp) known() bool { return op == Add || op == Mul || op == Max || op == Min }

func (op BinaryOp) check(t *dtype.Type) error {
	switch {
	case !op.known():
		return fault.Invalidf("%s is not Add, Mul, Max or Min", op)
	case t.IsComplex() && (op == Max || op == Min):
		return fault.Invalidf("%s is not for %s", op, t)
	}
	return nil
}
