// Package einsum evaluates sums of products of tensors, written in NumPy's notation.
//
//	ij,jk->ik        a matrix product
//	bhqd,bhkd->bhqk  a batch of them
//	ii->i            a diagonal; "ii" is the trace
//	...ij,...jk      a product over the last two axes, broadcast over the others
//	b...,b...->b     a sum over all axes but the first
//
// Each operand has a letter, its index, for each axis. The result has the indices after
// "->" and is summed over the others, and over the axes of "..." if it leaves that out.
// Without "->" it has those axes and then the indices that occur once, in alphabetical
// order, capitals first. An axis of extent 1 stretches to match another operand's. Spaces
// mean nothing. Errors count operands from 0.
//
// Operands may be any views. Several are contracted pair by pair, in the order that takes
// the fewest operations for up to 12 of them, and greedily for more. Each step runs on
// cuBLAS or on a kernel of this module's, whichever suits its shape; [Engine] says when
// cuTENSOR is used. 16-bit floats are summed in float32, and rounded after each step.
// docs/tensors.md is the guide.
//
// A call queues its work on the stream that it is given and returns, and can be captured in
// a graph. The first with new shapes makes a plan and may load code, which waits for running
// kernels; the last 256 plans are kept.
package einsum
