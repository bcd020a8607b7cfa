package expr_test

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/expr"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/internal/testutil/testenv"
	"github.com/cugo/cugo/tensor"
)

// A twin is an expression with its value and its text.
type twin struct {
	expr.Expr[int32]
	host
	text string
}

// A grower makes random trees. Their leaves are views of one buffer, so they overlap in every way.
type grower struct {
	*rand.Rand
	buffer *cuda.Buffer[int32]
	memory []int32 // what the buffer holds
	made   []twin
}

const (
	memorySize = 1 << 13
	largest    = 1500 // elements of an array
)

// view returns a random view with a shape, and the positions of its elements in the buffer.
func (g *grower) view(shape []int) (*tensor.Tensor[int32], host) {
	strides, reach := make([]int, len(shape)), 1
	axes := g.Perm(len(shape))
	if g.IntN(2) == 0 {
		slices.SortFunc(axes, func(a, b int) int { return b - a })
	}
	for _, axis := range axes {
		if reach*2*size(shape) < memorySize && g.IntN(4) == 0 {
			reach += 1 + g.IntN(reach)
		}
		strides[axis] = reach
		reach *= max(shape[axis], 1)
	}
	offset := g.IntN(3) * g.IntN(5)
	return tensor.Strided(must(g.buffer.Slice(offset, g.buffer.Len())), shape, strides), tabulate(shape, func(at []int) int32 {
		i := offset
		for axis, stride := range strides {
			i += at[axis] * stride
		}
		return int32(i)
	})
}

func (g *grower) leaf(shape []int) twin {
	view, places := g.view(shape)
	return twin{view, tabulate(shape, func(at []int) int32 { return g.memory[places.at(at)] }), view.String()}
}

// partner returns an array that broadcasts to a shape, and is often one that the tree has already.
func (g *grower) partner(shape []int) twin {
	for _, i := range g.Perm(len(g.made)) {
		if both, _ := expr.BroadcastShapes(g.made[i].shape, shape); slices.Equal(both, shape) && g.IntN(2) == 0 {
			return twin{g.made[i].Expr, g.made[i].host, fmt.Sprint("#", i)}
		}
	}
	shape = slices.Clone(shape[g.IntN(2)*g.IntN(len(shape)):])
	if g.IntN(3) == 0 {
		shape[g.IntN(len(shape))] = 1
	}
	return g.leaf(shape)
}

// grow applies one random operation to x, which has an axis and is not empty. So does the result.
func (g *grower) grow(x twin) twin {
	axis := g.IntN(len(x.shape))
	n, k, y := x.shape[axis], g.IntN(x.shape[axis]), g.partner(x.shape)
	text := func(name string, args ...any) string { return fmt.Sprint(name, args) }
	zip := func(name string, e expr.Expr[int32], f func(a, b int32) int32) twin {
		return twin{e, tabulate(x.shape, func(at []int) int32 { return f(x.at(at), y.at(at)) }), text(name, y.text)}
	}
	along := func(name string, e expr.Expr[int32], extent int, f func(line []int32, i int) int32) twin {
		return twin{e, x.lines(axis, extent, f), text(name, "axis", axis, "k", k)}
	}
	reduce := func(name string, e expr.Expr[int32], f func([]int32) int32) twin {
		kept := along(name, expr.ExpandDims(e, axis), 1, func(line []int32, _ int) int32 { return f(line) })
		switch g.IntN(3) {
		case 0:
			y = kept
			return zip("Sub", expr.Sub(x, y), func(a, b int32) int32 { return a - b })
		case 1:
			if len(x.shape) > 1 {
				return twin{e, host{slices.Delete(kept.shape, axis, axis+1), kept.data}, "squeezed " + kept.text}
			}
		}
		return kept
	}
	switch g.IntN(21) {
	case 0, 1:
		return zip("Add", expr.Add(x, y), func(a, b int32) int32 { return a + b })
	case 2:
		return zip("Mul", expr.Mul(x, y), func(a, b int32) int32 { return a * b })
	case 3:
		return zip("Where", expr.Where(expr.Less(x, y), y, x), func(a, b int32) int32 { return max(a, b) })
	case 4, 5:
		return reduce("Sum", expr.Sum(x, axis), total)
	case 6:
		return reduce("Max", expr.Max(x, axis), slices.Max)
	case 7:
		return reduce("ArgMin", expr.Convert[int32](expr.ArgMin(x, axis)), func(line []int32) int32 { return int32(slices.Index(line, slices.Min(line))) })
	case 8:
		return along("Slice", expr.Slice(x, axis, k, n), n-k, func(line []int32, i int) int32 { return line[k+i] })
	case 9:
		return along("Step", expr.Step(x, axis, -1-k%2), 1+(n-1)/(1+k%2), func(line []int32, i int) int32 { return line[n-1-i*(1+k%2)] })
	case 10:
		return along("Roll", expr.Roll(x, k, axis), n, func(line []int32, i int) int32 { return line[(i+n-k)%n] })
	case 11:
		return along("Pad", expr.Pad(x, axis, k, 1, 7), k+n+1, func(line []int32, i int) int32 {
			return slices.Concat(slices.Repeat([]int32{7}, k), line, []int32{7})[i]
		})
	case 12:
		return along("Repeat", expr.Repeat(x, 2, axis), 2*n, func(line []int32, i int) int32 { return line[i/2] })
	case 13:
		return along("CumSum", expr.CumSum(x, axis), n, func(line []int32, i int) int32 { return total(line[:i+1]) })
	case 14:
		return along("Diff", expr.Diff(expr.Concat(axis, x, x), axis), 2*n-1, func(line []int32, i int) int32 { return line[(i+1)%n] - line[i%n] })
	case 15:
		indices := expr.FloorMod(expr.Broadcast(y, x.shape...), expr.Const(int32(n)))
		return twin{expr.TakeAlongAxis(x, indices, axis), tabulate(x.shape, func(at []int) int32 {
			return x.at(with(at, axis, (int(y.at(at))%n+n)%n))
		}), text("TakeAlongAxis", axis, y.text)}
	case 16:
		return along("Take", expr.Take(x, expr.Arange(-1, int64(k), 1), axis), k+1, func(line []int32, i int) int32 { return line[(i+n-1)%n] })
	case 17:
		shape := slices.Clone(x.shape)
		g.Shuffle(len(shape), func(i, j int) { shape[i], shape[j] = shape[j], shape[i] })
		if len(shape) > 1 && g.IntN(2) == 0 {
			shape = append([]int{shape[0] * shape[1]}, shape[2:]...)
		}
		return twin{expr.Reshape(x, shape...), host{shape, x.data}, text("Reshape")}
	case 18:
		shape := append([]int{1 + g.IntN(3)}, x.shape...)
		return twin{expr.Broadcast(x, shape...), tabulate(shape, x.at), text("Broadcast")}
	}
	axes, shape := g.Perm(len(x.shape)), make([]int, len(x.shape))
	for i, axis := range axes {
		shape[i] = x.shape[axis]
	}
	return twin{expr.Permute(x, axes...), tabulate(shape, func(at []int) int32 {
		from := make([]int, len(at))
		for i, axis := range axes {
			from[axis] = at[i]
		}
		return x.at(from)
	}), text("Permute", axes)}
}

// tree returns the last of a row of operations, each of which builds on the one before it.
func (g *grower) tree() twin {
	var shape []int
	for shape == nil || size(shape) > largest {
		shape = make([]int, 1+g.IntN(3))
		for i := range shape {
			shape[i] = []int{1, 2, 3, 4, 5, 8, 33, 64, 130}[g.IntN(9)]
		}
	}
	g.made = []twin{g.leaf(shape)}
	for want := 2 + g.IntN(8); len(g.made) < want; {
		if x := g.grow(g.made[len(g.made)-1]); size(x.shape) <= largest {
			g.made = append(g.made, x)
		}
	}
	return g.made[len(g.made)-1]
}

func (g *grower) String() (text string) {
	for i, x := range g.made {
		text += fmt.Sprintf("\n#%d %v = %s", i, x.shape, x.text)
	}
	return text
}

var trees = flag.Int("trees", 0, "try this many random trees")

// Each tree is assigned to a view of the memory that it reads, and one of its parts goes to a new tensor.
func TestRandomTreesAgainstPlainGo(t *testing.T) {
	_, s := gt.Open(t)
	for seed := range cmp.Or(*trees, testenv.Size(120, 15)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := &grower{Rand: rand.New(rand.NewPCG(21, uint64(seed))), memory: make([]int32, memorySize)}
			for i := range g.memory {
				g.memory[i] = g.Int32N(200) - 100
			}
			g.buffer = gt.Own(cuda.Upload(s, g.memory))(t)
			x := g.tree()
			dst, places := g.view(x.shape)
			for i, place := range places.data {
				g.memory[place] = x.data[i]
			}
			defer func() {
				if t.Failed() {
					t.Logf("the destination is %v of%v", dst, g)
				}
			}()
			if part := g.made[g.IntN(len(g.made))]; g.IntN(2) == 0 {
				var extra *tensor.Tensor[int32]
				gt.Do(t, expr.EvalAll(s, expr.To(dst, x), expr.Into(&extra, part)))
				defer extra.Close()
				gives(t, s, extra, part.data...)
			} else {
				gt.Do(t, expr.Assign(s, dst, x))
			}
			gt.Holds(t, s, g.buffer, g.memory...)
		})
	}
}
