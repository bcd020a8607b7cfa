package fusion_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

type integer interface{ uint8 | int16 | int32 | int64 }

// An array is a node, and its elements as plain Go has computed them. They are integers, so that
// the order of a sum makes no difference.
type array[T integer] struct {
	*fusion.Node
	data []T
}

func tabulate[T integer](n *fusion.Node, element func(at []int) T) array[T] {
	a, at := array[T]{Node: n}, make([]int, len(n.Shape))
	for range (&strided.Layout{Shape: n.Shape}).Len() {
		a.data = append(a.data, element(at))
		for i := range slices.Backward(at) {
			if at[i] = (at[i] + 1) % n.Shape[i]; at[i] > 0 {
				break
			}
		}
	}
	return a
}

// offset returns the place of an element in data, with broadcasting.
func (a array[T]) offset(at []int) (offset int) {
	for i, extent := range a.Shape {
		offset = offset*extent + at[len(at)-len(a.Shape)+i]%extent
	}
	return offset
}

func (a array[T]) at(at []int) T { return a.data[a.offset(at)] }

// A grower makes random trees.
type grower[T integer] struct {
	*rand.Rand
	t        *testing.T
	s        *cuda.Stream
	add, mul *scalar.Func
	target   *tensor.Tensor[T] // which the tree is assigned to, and may read
	old      array[T]
}

// tensor returns a view with random contents, which may be transposed, offset or have gaps.
func (g *grower[T]) tensor(shape []int) (*tensor.Tensor[T], array[T]) {
	l, order, size := strided.RowMajor(shape), g.Perm(len(shape)), 1
	if g.IntN(2) == 0 {
		slices.Sort(order)
	}
	for _, axis := range slices.Backward(order) {
		l.Strides[axis] = size * (1 + g.IntN(8)/7)
		size = l.Strides[axis] * max(1, shape[axis])
	}
	skip := g.IntN(6) / 5
	data := make([]T, size+skip)
	for i := range data {
		data[i] = T(g.Int64())
	}
	x := tensor.Strided(gt.Get(gt.Own(cuda.Upload(g.s, data))(g.t).Slice(skip, len(data)))(g.t), shape, l.Strides)
	return x, tabulate(leaf(x), func(at []int) T {
		offset := skip
		for i := range at {
			offset += at[i] * l.Strides[i]
		}
		return data[offset]
	})
}

func (g *grower[T]) extent(others []int) int {
	choices := []int{1, 2, 3, 4, 8, 16, 33, 64, 100, 256, 1028, 5000, 40_000}
	n := 1
	for _, extent := range others {
		n *= max(extent, 1)
	}
	choices = slices.DeleteFunc(choices, func(extent int) bool { return extent > 1 && extent*n > 80_000 })
	return choices[g.IntN(len(choices))] * min(1, g.IntN(60))
}

func (g *grower[T]) grow(shape []int, depth int) array[T] {
	axis := g.IntN(max(1, len(shape)))
	with := func(extent int) []int { return slices.Replace(slices.Clone(shape), axis, axis+1, extent) }
	switch choice := g.IntN(11); {
	case depth == 0 && choice == 0:
		c := T(g.Int64())
		return g.broadcast(array[T]{fusion.Const(dtype.Of[T](), fusion.BitsOf(c)), []T{c}}, shape)
	case depth == 0 && choice < 6 && slices.Equal(shape, g.old.Shape):
		return g.old
	case depth == 0:
		_, a := g.tensor(shape)
		return a
	case choice < 3 || len(shape) == 0:
		x, other := g.grow(shape, depth-1), shape
		if len(shape) > 0 && g.IntN(2) == 0 {
			other = with(1)[g.IntN(2):]
		}
		return g.combine(x, g.grow(other, g.IntN(depth)))
	case choice < 5: // As in a softmax.
		x := g.grow(shape, depth-1)
		axes := []int{axis, g.IntN(len(shape))}[:1+g.IntN(2)]
		for range 1 + g.IntN(2) {
			x = g.combine(x, g.sum(x, axes))
		}
		return x
	case choice < 7:
		longer := slices.Insert(slices.Clone(shape), axis+g.IntN(2), -1)
		i := slices.Index(longer, -1)
		longer[i] = g.extent(shape)
		x := g.sum(g.grow(longer, depth-1), []int{i})
		return array[T]{fusion.Reshape(x.Node, shape), x.data}
	case choice == 7:
		return g.view(shape, depth)
	case choice == 8:
		x := g.grow([]int{(&strided.Layout{Shape: shape}).Len()}, depth-1)
		if g.IntN(2) == 0 {
			reversed := slices.Clone(shape)
			slices.Reverse(reversed)
			x = g.grow(reversed, depth-1)
		}
		return array[T]{fusion.Reshape(x.Node, shape), x.data}
	case choice == 9:
		cut, offsets := g.IntN(shape[axis]+1), make([]int, len(shape))
		x, y := g.grow(with(cut), depth-1), g.grow(with(shape[axis]-cut), depth-1)
		offsets[axis] = cut
		return tabulate(fusion.Join(shape, []*fusion.Node{x.Node, y.Node}, [][]int{make([]int, len(shape)), offsets}), func(at []int) T {
			if at[axis] < cut {
				return x.at(at)
			}
			return y.at(slices.Replace(slices.Clone(at), axis, axis+1, at[axis]-cut))
		})
	}
	extent := 1 + g.IntN(5)
	x, indices := g.grow(with(extent), depth-1), make([]int64, shape[axis])
	for i := range indices {
		indices[i] = int64(g.IntN(2*extent) - extent)
	}
	list := gt.Own(tensor.Upload(g.s, indices, slices.Concat([]int{len(indices)}, slices.Repeat([]int{1}, len(shape)-axis-1))...))(g.t)
	return tabulate(fusion.Gather(x.Node, shape, []int{axis}, leaf(list)), func(at []int) T {
		return x.at(slices.Replace(slices.Clone(at), axis, axis+1, int(indices[at[axis]])+extent))
	})
}

func (g *grower[T]) combine(x, y array[T]) array[T] {
	if g.IntN(2) == 0 {
		return tabulate(fusion.Map(g.add, x.Shape, x.Node, y.Node), func(at []int) T { return x.at(at) + y.at(at) })
	}
	return tabulate(fusion.Map(g.mul, x.Shape, y.Node, x.Node), func(at []int) T { return x.at(at) * y.at(at) })
}

func (g *grower[T]) broadcast(x array[T], shape []int) array[T] {
	return tabulate(fusion.Reindex(x.Node, shape, nil), x.at)
}

func (g *grower[T]) sum(x array[T], axes []int) array[T] {
	sums := tabulate(fusion.Reduce(g.add, fusion.Bits{}, x.Node, slices.Compact(slices.Sorted(slices.Values(axes)))), func([]int) T { return 0 })
	tabulate(x.Node, func(at []int) T {
		sums.data[sums.offset(at)] += x.at(at)
		return 0
	})
	return sums
}

// view transposes, flips and slices.
func (g *grower[T]) view(shape []int, depth int) array[T] {
	axes, inner := make([]fusion.Axis, len(shape)), make([]int, len(shape))
	for i, from := range g.Perm(len(shape)) {
		axes[i], inner[i] = fusion.Axis{Start: g.IntN(4) / 3, Steps: make([]int, len(shape))}, shape[from]
		inner[i] += axes[i].Start
		if axes[i].Steps[from] = 1; g.IntN(4) == 0 {
			axes[i].Start, axes[i].Steps[from] = inner[i]-1, -1
		}
	}
	x := g.grow(inner, depth-1)
	return tabulate(fusion.Reindex(x.Node, shape, axes), func(at []int) T {
		inner := make([]int, len(at))
		for i, axis := range axes {
			inner[i] = axis.Start
			for j, step := range axis.Steps {
				inner[i] += step * at[j]
			}
		}
		return x.at(inner)
	})
}

func randomTrees[T integer](t *testing.T) {
	_, s := gt.Open(t)
	add, mul := binary(ir.Add, dtype.Of[T]()), binary(ir.Mul, dtype.Of[T]())
	for seed := range uint64(testenv.Size(*trees, 5)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &grower[T]{Rand: rand.New(rand.NewPCG(seed, uint64(dtype.SizeOf[T]()))), t: t, s: s, add: add, mul: mul}
			var shape []int
			for range g.IntN(4) {
				shape = slices.Insert(shape, g.IntN(len(shape)+1), g.extent(shape))
			}
			g.target, g.old = g.tensor(shape)
			second, _ := g.tensor(shape)
			x := g.grow(shape, 1+g.IntN(3))
			y := g.combine(x, g.grow(shape, 0))
			gt.Do(t, run(s, []fusion.Assignment{to(g.target, x.Node), to(second, y.Node)}[:1+seed%2]...))
			if !slices.Equal(gt.Get(tensor.Download(s, g.target))(t), x.data) || seed%2 == 1 && !slices.Equal(gt.Get(tensor.Download(s, second))(t), y.data) {
				t.Errorf("wrong results from:\n%s", strings.Join(fusion.Explain(x.Node, y.Node), "\n"))
			}
		})
	}
}

var trees = flag.Int("trees", 40, "how many random trees of each type to evaluate")

func TestRandomTrees(t *testing.T) {
	t.Run("uint8", randomTrees[uint8])
	t.Run("int16", randomTrees[int16])
	t.Run("int32", randomTrees[int32])
	t.Run("int64", randomTrees[int64])
}
