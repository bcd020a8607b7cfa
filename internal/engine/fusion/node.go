// Package fusion evaluates trees of array operations with as few kernels as it can. It builds
// those kernels in the compiler's intermediate form when they are first needed.
//
// The functions that make a [Node] take operands that are right: the caller has checked types,
// shapes and axes, and axes count from 0. Nodes never change, and keep the slices that they are given.
package fusion

import (
	"slices"
	"sync/atomic"

	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/strided"
)

// A Node describes an array.
type Node struct {
	Type  *dtype.Type
	Shape []int

	kind kind
	// parents counts the nodes that have this one as an operand, at least up to 2.
	parents atomic.Uint32
	args    []*Node
	fn      *scalar.Func  // of a map or a reduction
	view    *strided.View // of a leaf
	bits    Bits          // of a constant, or a reduction's identity
	room    [2]*Node      // for args
	*details
}

// details has what the most common nodes do not need.
type details struct {
	axes    []Axis  // of a reindexing
	numbers []int   // a ramp's or an operand's strides, or the axes that are reduced or gathered
	offsets [][]int // of pieces
	call    *call
	operand int
}

type kind uint8

const (
	leaf kind = iota
	given
	constant
	ramp
	mapped
	reindexed
	reshaped
	gathered
	reduced
	pieced
	called
)

// Bits is a number as it is in memory.
type Bits [2]uint64

// BitsOf returns the bits of a number.
func BitsOf[T dtype.Element](x T) (b Bits) {
	copy(dtype.BytesOf(&b), dtype.BytesOf(&x))
	return b
}

// Leaf returns a tensor's elements, as they are when the tree is evaluated.
func Leaf(v *strided.View, t *dtype.Type) *Node {
	return &Node{Type: t, Shape: v.Layout().Shape, kind: leaf, view: v}
}

// Const returns a number, with no axes. It is an argument of the kernel, and not part of its code.
func Const(t *dtype.Type, bits Bits) *Node { return &Node{Type: t, kind: constant, bits: bits} }

// Ramp returns the int64s that are the sums of each coordinate times its axis's step.
func Ramp(shape, steps []int) *Node {
	return &Node{Type: dtype.I64, Shape: shape, kind: ramp, details: &details{numbers: steps}}
}

// Map applies a function to each element of some arrays, which broadcast to the shape.
func Map(fn *scalar.Func, shape []int, args ...*Node) *Node {
	n := &Node{Type: fn.Result, Shape: shape, kind: mapped, fn: fn}
	n.args = append(n.room[:0], args...)
	return n.adopt()
}

// Convert returns x as another type, or x itself if it has that type.
func Convert(x *Node, to *dtype.Type) *Node {
	if x.Type == to {
		return x
	}
	return Map(scalar.Convert(to, x.Type), x.Shape, x)
}

// adopt counts n as a parent of its operands.
func (n *Node) adopt() *Node {
	for _, arg := range n.args {
		if len(arg.args) > 0 && arg.parents.Load() < 2 {
			arg.parents.Add(1)
		}
	}
	return n
}

// An Axis says how a coordinate of an operand follows from those of a view of it: it is Start,
// plus each of the view's coordinates times its step. Steps is nil if all are 0.
type Axis struct {
	Start int
	Steps []int
}

// Reindex returns a view of x, with one Axis for each of x's. That can transpose, slice, flip,
// broadcast, split axes, take diagonals, and add or drop axes of one element.
func Reindex(x *Node, shape []int, axes []Axis) *Node {
	return (&Node{Type: x.Type, Shape: shape, kind: reindexed, args: []*Node{x}, details: &details{axes: axes}}).adopt()
}

// Gather returns elements of x, which has as many axes as the shape. Along each of the listed
// axes, the coordinate is the element of that axis's indices, which are int64s and broadcast to
// the shape. One below 0 counts from the end, and one that is out of range makes the kernel panic.
// Along the other axes, x broadcasts to the shape.
func Gather(x *Node, shape, axes []int, indices ...*Node) *Node {
	return (&Node{Type: x.Type, Shape: shape, kind: gathered, args: append([]*Node{x}, indices...), details: &details{numbers: axes}}).adopt()
}

// Reduce combines the elements of x along some axes, in ascending order, which keep an extent
// of 1. fn takes two of x's type and returns one, and the order of its operands makes no
// difference. The elements are combined as a tree whose form depends only on shapes and strides.
func Reduce(fn *scalar.Func, identity Bits, x *Node, axes []int) *Node {
	shape := slices.Clone(x.Shape)
	for _, axis := range axes {
		shape[axis] = 1
	}
	return (&Node{Type: x.Type, Shape: shape, kind: reduced, fn: fn, bits: identity, args: []*Node{x}, details: &details{numbers: axes}}).adopt()
}

// Join returns an array that some pieces cover without gaps or overlap. Each has as many axes as
// the shape, and starts at its offsets. There is at least one.
func Join(shape []int, pieces []*Node, offsets [][]int) *Node {
	return (&Node{Type: pieces[0].Type, Shape: shape, kind: pieced, args: pieces, details: &details{offsets: offsets}}).adopt()
}

// A Routine is work with kernels of its own, such as a sort. It runs once in each evaluation
// that needs any of its results.
type Routine struct {
	Name    string
	Results []Result
	// AnyStrides says that an input may be any view, which is then not copied. Otherwise the
	// inputs are contiguous, as the results always are.
	AnyStrides bool
	// Declare, if set, declares the memory that Run uses besides its operands. It is called
	// before any work is queued.
	Declare func(op *core.Op) error
	// Run queues the work, unless all the results are empty. It leaves the inputs alone, and they
	// do not overlap the results. It may use the operation's workspace.
	Run func(op *core.Op, results, inputs []strided.Place) error
}

// A Result is the type and the shape of what a [Routine] gives.
type Result struct {
	Type  *dtype.Type
	Shape []int
}

type call struct {
	*Routine
	inputs, results []*Node
}

// Call returns the results of a routine.
func Call(r *Routine, inputs ...*Node) []*Node {
	nodes := make([]*Node, len(r.Results))
	c := &call{r, inputs, nodes}
	for i, result := range r.Results {
		nodes[i] = &Node{Type: result.Type, Shape: result.Shape, kind: called, details: &details{call: c}}
	}
	return slices.Clone(nodes)
}

// Reshape returns the elements of x, in row-major order, in a shape with as many.
func Reshape(x *Node, shape []int) *Node {
	return (&Node{Type: x.Type, Shape: shape, kind: reshaped, args: []*Node{x}, details: &details{axes: splitAxes(x.Shape, shape)}}).adopt()
}

// splitAxes returns a reshaping as a reindexing, or nil unless it only splits axes.
func splitAxes(old, shape []int) []Axis {
	axes, next := make([]Axis, len(old)), len(shape)-1
	for i, extent := range slices.Backward(old) {
		axes[i].Steps = make([]int, len(shape))
		for step := 1; step != extent; next-- {
			if next < 0 || shape[next] == 0 || extent == 0 || extent%(step*shape[next]) != 0 {
				return nil
			}
			axes[i].Steps[next], step = step, step*shape[next]
		}
	}
	return axes
}
