package main

import (
	"math"
	"math/rand/v2"
	"slices"
)

const shapeCount = 50

// A drawer draws cases whose operands have about n elements, and are within 4n.
type drawer struct {
	*rand.Rand
	n int
}

// drawShapes returns as many maps as reductions, for each kind of operand.
func drawShapes(seed uint64, n int) []shapeCase {
	d := drawer{rand.New(rand.NewPCG(seed, 0)), n}
	kinds := []struct {
		name string
		draw func() (first, second view)
	}{{"transposed", d.transposed}, {"sliced", d.sliced}, {"broadcast", d.broadcast}, {"tall", d.tall}, {"wide", d.wide}}
	cases := make([]shapeCase, shapeCount)
	for i := range cases {
		kind := kinds[i*len(kinds)/shapeCount]
		first, second := kind.draw()
		c := shapeCase{kind: kind.name, Views: []view{first}, Pool: 4 * n}
		if i%2 == 0 {
			if c.Op = d.pick("add", "mul", "maximum", "exp"); c.Op != "exp" {
				c.Views = append(c.Views, second)
			}
		} else {
			c.Op = d.pick("sum", "sum", "mean", "amax", "argmax")
			rank, count := len(first.Shape), 1
			if c.Op != "argmax" && d.IntN(3) == 0 {
				count = 1 + d.IntN(rank)
			}
			c.Axes = slices.Sorted(slices.Values(d.Perm(rank)[:count]))
		}
		cases[i] = c
	}
	return cases
}

func (d drawer) pick(names ...string) string { return names[d.IntN(len(names))] }

// shape returns two to four extents, which are powers of two in half of the shapes.
func (d drawer) shape() []int {
	shape, left, round := make([]int, 2+d.IntN(3)), d.n, d.IntN(2) == 0
	for i := range shape {
		bits := math.Log2(float64(left))
		if i < len(shape)-1 {
			bits *= (0.6 + 0.8*d.Float64()) / float64(len(shape)-i)
		}
		if round {
			bits = math.Round(bits)
		}
		shape[i] = int(math.Exp2(bits))
		left /= shape[i]
	}
	return shape
}

// laidOut returns a dense view whose axes lie in memory in the given order, the outermost first.
func laidOut(shape, order []int) view {
	v, stride := view{Shape: shape, Strides: make([]int, len(shape))}, 1
	for _, axis := range slices.Backward(order) {
		v.Strides[axis] = stride
		stride *= shape[axis]
	}
	return v
}

func rowMajor(shape ...int) view { return laidOut(shape, []int{0, 1, 2, 3}[:len(shape)]) }

func (d drawer) transposed() (first, second view) {
	shape := d.shape()
	order := d.Perm(len(shape))
	if slices.IsSorted(order) {
		slices.Reverse(order)
	}
	return laidOut(shape, order), laidOut(shape, d.Perm(len(shape)))
}

func (d drawer) sliced() (first, second view) {
	shape := d.shape()
	return d.slice(shape), d.slice(shape)
}

// slice returns a view without a margin along one inner axis. Half of the views also take every other position along some axis.
func (d drawer) slice(shape []int) view {
	whole, axis := slices.Clone(shape), 1+d.IntN(len(shape)-1)
	margin := 1 + d.IntN(min(8, shape[axis]))
	whole[axis] += margin
	v := rowMajor(whole...)
	v.Shape, v.Offset = shape, d.IntN(margin+1)*v.Strides[axis]
	if d.IntN(2) == 0 {
		for outer := range 1 + d.IntN(len(shape)) {
			v.Strides[outer] *= 2
		}
	}
	return v
}

// broadcast returns two views that each repeat along an axis of their own.
func (d drawer) broadcast() (first, second view) {
	shape := d.shape()
	axes := d.Perm(len(shape))
	return repeatedAlong(shape, axes[0]), repeatedAlong(shape, axes[1])
}

func repeatedAlong(shape []int, axis int) view {
	stored := slices.Clone(shape)
	stored[axis] = 1
	v := rowMajor(stored...)
	v.Shape, v.Strides[axis] = shape, 0
	return v
}

// narrow returns an extent from 2 to 64.
func (d drawer) narrow() int { return int(math.Exp2(1+5*d.Float64()) + 0.5) }

func (d drawer) tall() (first, second view) {
	cols := d.narrow()
	return d.matrix(d.n/cols, cols)
}

func (d drawer) wide() (first, second view) {
	rows := d.narrow()
	return d.matrix(rows, d.n/rows)
}

// matrix returns a matrix, and either another, a row or a column.
func (d drawer) matrix(rows, cols int) (first, second view) {
	return rowMajor(rows, cols), []view{rowMajor(rows, cols), rowMajor(1, cols), rowMajor(rows, 1)}[d.IntN(3)]
}
