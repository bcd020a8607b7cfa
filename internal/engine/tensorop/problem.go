package tensorop

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/library"
	ct "github.com/cugo/cugo/sys/libcutensor"
)

// A Kind is one of cuTENSOR's operations.
type Kind int32

// The kinds, each with its operands and the scalars that it takes.
const (
	Permutation       Kind = iota // A, result; alpha
	Binary                        // A, C; alpha, gamma
	Trinary                       // A, B, C; alpha, beta, gamma
	Reduction                     // A, C; alpha, beta
	Contraction                   // A, B, C; alpha, beta
	SparseContraction             // as Contraction
)

func (k Kind) String() string {
	return option.EnumName(k, "Kind", "permutation", "binary", "trinary", "reduction", "contraction", "sparse")
}

// Sums reports whether modes that the result lacks are reduced.
func (k Kind) Sums() bool { return k >= Reduction }

// A Precision is the arithmetic of an operation, as package cutensor numbers them.
type Precision int32

// The precisions.
const (
	Natural Precision = iota
	FP16
	BF16
	TF32
	TF32x3
	FP32
	FP64
)

var descriptors = [...]func() (ct.ComputeDescriptor, error){
	FP16: ct.CUTENSOR_COMPUTE_DESC_16F, BF16: ct.CUTENSOR_COMPUTE_DESC_16BF, TF32: ct.CUTENSOR_COMPUTE_DESC_TF32,
	TF32x3: ct.CUTENSOR_COMPUTE_DESC_3XTF32, FP32: ct.CUTENSOR_COMPUTE_DESC_32F, FP64: ct.CUTENSOR_COMPUTE_DESC_64F,
}

// A Mode is an axis with a name. Its stride is positive.
type Mode struct {
	Name           int32
	Extent, Stride int
}

// An Operand describes a tensor.
type Operand struct {
	Type     *dtype.Type
	Operator ct.Operator // or 0 for none
	Align    int
	Modes    []Mode
	Blocks   *Blocks // of a sparse one, whose modes have only names
}

// Blocks is the structure of a block-sparse tensor, as cuTENSOR takes it.
type Blocks struct {
	Sections         []uint32
	Extents, Strides []int64
	Coordinates      []int32
}

// Find returns the place of a mode, or -1.
func (o *Operand) Find(name int32) int {
	return slices.IndexFunc(o.Modes, func(m Mode) bool { return m.Name == name })
}

// Len returns the number of elements.
func (o *Operand) Len() int {
	n := 1
	for _, m := range o.Modes {
		n *= m.Extent
	}
	return n
}

// A Problem is all that decides an operation's kernels. The last operand is the result.
type Problem struct {
	Kind      Kind
	Operands  []Operand
	Combine   [2]ct.Operator
	Precision Precision
}

// AppendKey appends bytes that differ for any two problems.
func (p *Problem) AppendKey(key []byte) []byte {
	key = append(key, byte(p.Kind), byte(p.Combine[0]), byte(p.Combine[1]), byte(p.Precision))
	for i := range p.Operands {
		o := &p.Operands[i]
		key = append(key, byte(o.Type.Data), byte(o.Operator), byte(o.Align-1), byte(len(o.Modes)))
		for _, m := range o.Modes {
			key = library.AppendKey(key, int(m.Name), m.Extent, m.Stride)
		}
		if b := o.Blocks; b != nil {
			key = library.AppendKey(key, len(b.Coordinates))
			key = library.AppendKey(library.AppendKey(library.AppendKey(library.AppendKey(key, b.Sections...), b.Extents...), b.Strides...), b.Coordinates...)
		}
	}
	return key
}

// String names a dense problem in saved plan caches, so its form must not change. Each
// operand has its type, operator and alignment, and each mode's name, extent and stride.
func (p *Problem) String() string {
	text := fmt.Appendf(nil, "%s %d %d %d", p.Kind, int32(p.Combine[0]), int32(p.Combine[1]), p.Precision)
	for _, o := range p.Operands {
		text = fmt.Appendf(text, "; %s %d %d", o.Type, o.Operator, o.Align)
		for _, m := range o.Modes {
			text = fmt.Appendf(text, " %c:%d:%d", m.Name, m.Extent, m.Stride)
		}
	}
	return string(text)
}

// clone returns a copy that shares no modes, with those in the order that cuTENSOR prefers.
func (p *Problem) clone() Problem {
	q := *p
	q.Operands = slices.Clone(p.Operands)
	for i := range q.Operands {
		o := &q.Operands[i]
		o.Modes = slices.Clone(o.Modes)
		slices.SortStableFunc(o.Modes, func(a, b Mode) int { return cmp.Compare(a.Stride, b.Stride) })
	}
	if result := &q.Operands[len(q.Operands)-1]; len(result.Modes) == 0 && !q.Kind.Sums() {
		result.Modes = []Mode{{Extent: 1, Stride: 1}} // cuTENSOR refuses an element-wise operation on scalars.
	}
	return q
}

func (p *Problem) computeDescriptor() (ct.ComputeDescriptor, error) {
	switch {
	case p.Precision != Natural:
		return descriptors[p.Precision]()
	case slices.ContainsFunc(p.Operands, func(o Operand) bool { return o.Type.Real() == dtype.F64 }):
		return descriptors[FP64]()
	}
	return descriptors[FP32]()
}
