package cutensor

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/tensorop"
)

// Contract computes C = alpha·ΣA·B + beta·C, summing over the modes that C lacks, by
// cutensorContract. The three have one type, or one input is float64 and the others are
// complex128. 16-bit floats are summed in float32.
func Contract[TA, TB, TC Element, A, B Scalar](s *cuda.Stream, alpha A, a Operand[TA], b Operand[TB], beta B, c Operand[TC], opts ...Option) error {
	r := request{kind: tensorop.Contraction, scalars: scalars{dtype.Number(&alpha), dtype.Number(&beta)}}
	return r.submit(s, "cutensor.Contract", opts, a.o, b.o, c.o)
}

// Contract3 computes D = alpha·ΣA·B·C + beta·D, summing over the modes that D lacks, as
// two contractions in the order that takes the fewest multiplications. A [Plan] applies to
// each. The first one's product is a temporary of type T, which the plan's limit does not count.
func Contract3[T Element, A, B Scalar](s *cuda.Stream, alpha A, a, b, c Operand[T], beta B, d Operand[T], opts ...Option) error {
	r := request{kind: tensorop.Contraction, scalars: scalars{dtype.Number(&alpha), dtype.Number(&beta)}}
	return r.submit(s, "cutensor.Contract3", opts, a.o, b.o, c.o, d.o)
}

// Reduce computes C = alpha·op(A) + beta·C, where op combines the elements along the
// modes that C lacks, by cutensorReduce. Of no elements the sum is 0 and the product 1.
func Reduce[T Element, A, B Scalar](s *cuda.Stream, op BinaryOp, alpha A, a Operand[T], beta B, c Operand[T], opts ...Option) error {
	r := request{kind: tensorop.Reduction, combine: [2]BinaryOp{op}, scalars: scalars{dtype.Number(&alpha), dtype.Number(&beta)}}
	return r.submit(s, "cutensor.Reduce", opts, a.o, c.o)
}

// Permute computes B = alpha·A, by cutensorPermute. B has each of A's modes.
//
// It converts between float32 and float64, between complex64 and complex128, and among
// float32 and the 16-bit floats. A conversion from or to BFloat16, which cuTENSOR lacks,
// runs in a kernel of this module's, and takes no operator.
func Permute[From, To Element, A Scalar](s *cuda.Stream, alpha A, a Operand[From], b Operand[To], opts ...Option) error {
	r := request{kind: tensorop.Permutation, scalars: scalars{dtype.Number(&alpha)}}
	return r.submit(s, "cutensor.Permute", opts, a.o, b.o)
}

// Binary computes C = op(alpha·A, gamma·C) for each element, by
// cutensorElementwiseBinaryExecute. C has each of A's modes. The types are the same, or
// are float32 and Float16, float32 and float64, or the two complex ones, in either order.
func Binary[TA, TC Element, A, G Scalar](s *cuda.Stream, op BinaryOp, alpha A, a Operand[TA], gamma G, c Operand[TC], opts ...Option) error {
	r := request{kind: tensorop.Binary, combine: [2]BinaryOp{op}, scalars: scalars{dtype.Number(&alpha), dtype.Number(&gamma)}}
	return r.submit(s, "cutensor.Binary", opts, a.o, c.o)
}

// Trinary computes C = outer(inner(alpha·A, beta·B), gamma·C) for each element, by
// cutensorElementwiseTrinaryExecute. C has each of the others' modes. It has their type
// or the next narrower: Float16 for float32, float32 for float64, complex64 for complex128.
func Trinary[In, Out Element, A, B, G Scalar](s *cuda.Stream, outer, inner BinaryOp, alpha A, a Operand[In], beta B, b Operand[In], gamma G, c Operand[Out], opts ...Option) error {
	r := request{kind: tensorop.Trinary, combine: [2]BinaryOp{inner, outer}, scalars: scalars{dtype.Number(&alpha), dtype.Number(&beta), dtype.Number(&gamma)}}
	return r.submit(s, "cutensor.Trinary", opts, a.o, b.o, c.o)
}
