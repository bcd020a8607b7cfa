package llm

import (
	"cmp"
	"errors"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	"github.com/cugo/cugo/half"
	"github.com/cugo/cugo/internal/base/fault"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/llm/internal/kernels"
	"github.com/cugo/cugo/tensor"
)

// Weights are the matrix of a linear layer, with a row for each output. They never change, so goroutines and
// streams may share them.
type Weights struct {
	rows, columns, bits int

	plain *tensor.Tensor[half.BFloat16] // in 16 bits; the other two are for fewer
	// levels has the shape (rows, groups, words), and fills each word from its lowest bits.
	levels *tensor.Tensor[uint32]
	// groups has the shape (rows, groups, 2): a weight is level·groups[…, 0] + groups[…, 1].
	groups *tensor.Tensor[half.BFloat16]
}

// mostExtent keeps the kernel's positions within 32 bits.
const mostExtent = 1 << 26

// NewWeights queues storing a matrix in 16, 8 or 4 bits a weight. The caller, or the stream's scope, closes the result.
//
// 16 bits keep it as it is. For 8 and 4, the columns must be a multiple of 32: each 32 neighbours in a row are rounded
// to the nearest of 256 or 16 evenly spaced levels, from their least to their greatest. The two numbers
// that say where those lie add one bit a weight.
func NewWeights(s *cuda.Stream, matrix expr.Expr[half.BFloat16], bits int) (*Weights, error) {
	const name = "llm.NewWeights"
	stream := (*core.Stream)(s)
	w, err := describe(matrix, bits)
	if err != nil {
		return nil, stream.Fail(name, err)
	}
	err = stream.Steps(name, func(steps *core.Stream) {
		s := (*cuda.Stream)(steps)
		if w.isQuantised() {
			w.quantise(s, matrix)
		} else {
			w.plain, _ = expr.Eval(s, matrix)
		}
		_ = steps.Submit(name, w.settle)
		w.plain, w.levels, w.groups = w.plain.Own(), w.levels.Own(), w.groups.Own()
	})
	if err != nil {
		return nil, cmp.Or(err, w.Close())
	}
	if err := stream.Keep(w); err != nil {
		return nil, stream.Fail(name, err)
	}
	return w, nil
}

func describe(matrix expr.Expr[half.BFloat16], bits int) (*Weights, error) {
	if matrix == nil {
		return nil, fault.Unset("matrix")
	} else if err := matrix.Err(); err != nil {
		return nil, err
	}
	switch shape := matrix.Shape(); {
	case len(shape) != 2 || min(shape[0], shape[1]) < 1 || max(shape[0], shape[1]) > mostExtent:
		return nil, fault.Invalidf("the matrix has the shape %s, and needs two axes of 1 to 2²⁶ elements", strided.Format(shape))
	case bits != 16 && bits != 8 && bits != 4:
		return nil, fault.Invalidf("a weight has 16, 8 or 4 bits, not %d", bits)
	case bits < 16 && shape[1]%kernels.Group != 0:
		return nil, fault.Invalidf("the matrix has %d columns, and can be quantised only with a multiple of %d", shape[1], kernels.Group)
	default:
		return &Weights{rows: shape[0], columns: shape[1], bits: bits}, nil
	}
}

func (w *Weights) isQuantised() bool { return w.bits == 8 || w.bits == 4 }

// shifts returns where each level is in its word.
func (w *Weights) shifts() expr.Expr[uint32] { return expr.Arange(0, 32, uint32(w.bits)) }

func (w *Weights) topLevel() uint32 { return 1<<w.bits - 1 }

// quantise takes the levels from the scales as they are stored, so that rounding those costs nothing more.
func (w *Weights) quantise(s *cuda.Stream, matrix expr.Expr[half.BFloat16]) {
	x, top := expr.Convert[float32](expr.Reshape(matrix, w.rows, -1, kernels.Group)), expr.Const(float32(w.topLevel()))
	least := expr.Min(x, 2)
	w.groups, _ = tensor.Alloc[half.BFloat16](s, w.rows, w.columns/kernels.Group, 2)
	_ = expr.EvalAll(s, expr.To(w.groups.Index(2, 0), expr.Convert[half.BFloat16](expr.Sub(expr.Div(expr.Max(x, 2), top), expr.Div(least, top)))),
		expr.To(w.groups.Index(2, 1), expr.Convert[half.BFloat16](least)))

	scale, offset := scaleAndOffset(w.groups)
	levels := expr.Minimum(expr.RoundToEven(expr.Div(expr.Sub(x, offset), scale)), top)
	levels = expr.Where(expr.IsNaN(levels), expr.Const[float32](0), levels) // A group of equal weights has the scale 0.
	inWords := expr.Reshape(expr.Convert[uint32](levels), w.rows, w.columns/kernels.Group, -1, 32/w.bits)
	w.levels, _ = expr.Eval(s, expr.Sum(expr.ShiftLeft(inWords, w.shifts()), 3))
}

// scaleAndOffset returns the two numbers of some groups, in a shape that broadcasts over their weights.
func scaleAndOffset(groups expr.Expr[half.BFloat16]) (scale, offset expr.Expr[float32]) {
	return expr.Convert[float32](expr.Slice(groups, -1, 0, 1)), expr.Convert[float32](expr.Slice(groups, -1, 1, 2))
}

// restore returns the weights of some rows, which have the leading axes.
func (w *Weights) restore(words expr.Expr[uint32], groups expr.Expr[half.BFloat16], leading []int) expr.Expr[float32] {
	levels := expr.Convert[float32](expr.And(expr.ShiftRight(expr.ExpandDims(words, -1), w.shifts()), expr.Const(w.topLevel())))
	scale, offset := scaleAndOffset(expr.ExpandDims(groups, -2))
	return expr.Reshape(expr.Add(expr.Mul(levels, scale), offset), append(leading, w.columns)...)
}

// Matrix returns the weights as they are stored.
func (w *Weights) Matrix() expr.Expr[float32] {
	if w = cmp.Or(w, new(Weights)); w.isQuantised() {
		return w.restore(w.levels, w.groups, []int{w.rows})
	}
	return expr.Convert[float32](w.plain)
}

// Rows returns some rows of [Weights.Matrix], as [expr.Take] does. That is how a model looks up its tokens.
func (w *Weights) Rows(indices expr.Expr[int32]) expr.Expr[float32] {
	if w = cmp.Or(w, new(Weights)); w.isQuantised() && indices != nil {
		return w.restore(expr.Take(w.levels, indices, 0), expr.Take(w.groups, indices, 0), indices.Shape())
	}
	return expr.Convert[float32](expr.Take(w.plain, indices, 0))
}

// Dims returns the number of outputs and of inputs.
func (w *Weights) Dims() (rows, columns int) {
	w = cmp.Or(w, new(Weights))
	return w.rows, w.columns
}

// Bytes returns the device memory that the weights take, which a product with one vector reads once.
func (w *Weights) Bytes() int {
	w = cmp.Or(w, new(Weights))
	return 2*w.plain.Len() + 4*w.levels.Len() + 2*w.groups.Len()
}

// Err returns the reason why the weights cannot be used, or nil.
func (w *Weights) Err() error {
	switch {
	case w == nil || w.bits == 0:
		return fault.Unset("matrix of weights")
	case w.plain.Err() != nil && w.levels.Err() != nil:
		return fault.Closed("matrix of weights")
	}
	return nil
}

// Close drops your reference to the weights. Work that is queued or captured keeps its own.
func (w *Weights) Close() error {
	if w == nil {
		return nil
	}
	return fault.Wrap("llm.Weights.Close", errors.Join(w.plain.Close(), w.levels.Close(), w.groups.Close()))
}
