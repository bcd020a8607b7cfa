package bounds

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A Guard collects what the fast entry of a kernel assumes about its launches.
type Guard struct {
	params []*ir.Symbol
	nodes  map[node]*node
	most   map[*node]int64 // what must not be exceeded
}

// NewGuard returns a guard for a kernel, with no assumptions yet.
func NewGuard(f *ir.Func) *Guard {
	return &Guard{params: f.Params, nodes: map[node]*node{}, most: map[*node]int64{}}
}

// A node is an input of the guard, or an operation.
type node struct {
	input abi.Input
	op    int64
	a, b  number
	id    int
}

// A number is a constant, plus a node unless that is nil. The zero value is no number at all.
// Arithmetic gives that if an operand is not known, or on an overflow.
type number struct {
	known bool
	base  *node
	n     int64
}

func constant(n int64) number { return number{known: true, n: n} }

// atMost reports whether x is a constant, and not above n.
func (x number) atMost(n int64) bool { return x.known && x.base == nil && x.n <= n }

func (x number) atLeast(n int64) bool { return x.known && x.base == nil && x.n >= n }

func (g *Guard) intern(n node) number {
	if g.nodes[n] == nil {
		made := n
		made.id = len(g.nodes)
		g.nodes[n] = &made
	}
	return number{known: true, base: g.nodes[n]}
}

// input returns an input, or no number if there is no guard.
func (g *Guard) input(in abi.Input) number {
	if g == nil {
		return number{}
	}
	return g.intern(node{input: in})
}

// argument returns the input for a Param.
func (g *Guard) argument(v *ir.Value) number {
	if g == nil {
		return number{}
	}
	unsigned := v.Type == ir.Bool || v.Width != ir.Whole && !v.Width.Signed()
	return g.input(abi.Input{Source: abi.Argument, Index: slices.Index(g.params, v.Symbol()), Offset: int(v.Int), Size: int(v.Scalar().Size()), Unsigned: unsigned})
}

// apply returns the result of one of a guard's operations. Constants need no guard.
func (g *Guard) apply(op int64, x, y number) number {
	if op != abi.Divide && y.base != nil && (x.base == nil || x.base.id > y.base.id) {
		x, y = y, x
	}
	n, ok := abi.Apply(op, x.n, y.n)
	if op == abi.Multiply && !ok {
		n, ok = exactProduct(x.n, y.n)
	}
	bare := func(x number) number { return number{known: true, base: x.base} }
	switch {
	case !x.known || !y.known || !ok:
		return number{}
	case x.base == nil && y.base == nil, op == abi.Add && y.base == nil, (op == abi.Min || op == abi.Max) && x.base == y.base:
		return number{true, x.base, n}
	case op == abi.Min, op == abi.Max: // Taking out the constant lets neighbouring indices share the node.
		if gap, ok := abi.Apply(abi.Add, y.n, -x.n); ok && x.n != math.MinInt64 {
			return number{true, g.intern(node{op: op, a: bare(x), b: number{true, y.base, gap}}).base, x.n}
		}
	case op == abi.Add:
		return number{true, g.intern(node{op: op, a: bare(x), b: bare(y)}).base, n}
	case op == abi.Multiply && y == constant(0):
		return y
	case (op == abi.Multiply || op == abi.Divide) && y == constant(1):
		return x
	case op == abi.Multiply && y.base == nil && x.base.op == op && x.base.b.base == nil:
		return g.apply(abi.Add, g.apply(op, x.base.a, g.apply(op, x.base.b, y)), constant(n))
	case op == abi.Multiply && y.base == nil:
		return number{true, g.intern(node{op: op, a: bare(x), b: y}).base, n}
	}
	return g.intern(node{op: op, a: x, b: y})
}

func exactProduct(x, y int64) (int64, bool) {
	n := x * y
	return n, x == 0 || n/x == y && (x != -1 || y != math.MinInt64)
}

// require makes the guard fail unless x ≤ most. It reports false, and does nothing, if that
// can never hold or cannot be tested.
func (g *Guard) require(x number, most int64) bool {
	if g == nil || !x.known || x.base == nil {
		return x.atMost(most)
	}
	most, ok := abi.Apply(abi.Add, most, -x.n)
	if !ok || x.n == math.MinInt64 {
		return false
	}
	if n := x.base; n.op == abi.Max && n.input.Source == "" && (n.b.base != nil || n.b.n <= most) {
		return g.require(n.a, most) && g.require(n.b, most)
	}
	if old, has := g.most[x.base]; !has || most < old {
		g.most[x.base] = most
	}
	return true
}

// Align reports whether a pointer is a multiple of bytes, given that the buffers that it may
// lead into are. It then requires that of them. g may be nil.
func (g *Guard) Align(p *ir.Value, bytes int64) bool {
	zeros := bits.TrailingZeros64(uint64(bytes))
	var buffers []*ir.Value
	if g == nil || ir.TrailingZerosGiven(p, func(param *ir.Value) int {
		if param.Type != ir.Ptr {
			return 0
		}
		buffers = append(buffers, param)
		return zeros
	}) < zeros {
		return false
	}
	for _, buffer := range buffers {
		g.require(g.apply(abi.LowBits, g.argument(buffer), constant(bytes-1)), 0)
	}
	return true
}

// Program returns the guard for the launcher, or nil if it assumes nothing.
func (g *Guard) Program() *abi.Guard {
	if len(g.most) == 0 {
		return nil
	}
	required := slices.SortedFunc(maps.Keys(g.most), func(a, b *node) int { return a.id - b.id })
	w := &guardWriter{index: map[number]int64{}}
	seen := map[*node]bool{}
	var findInputs func(n *node)
	findInputs = func(n *node) {
		if n == nil || seen[n] {
			return
		}
		if seen[n] = true; n.input.Source != "" {
			w.index[number{known: true, base: n}] = int64(len(w.Inputs))
			w.Inputs = append(w.Inputs, n.input)
		}
		findInputs(n.a.base)
		findInputs(n.b.base)
	}
	for _, n := range required {
		findInputs(n)
	}
	for _, n := range required {
		step := abi.Step{abi.Require, w.value(number{known: true, base: n}), w.value(constant(g.most[n]))}
		w.Steps = append(w.Steps, step)
	}
	return &w.Guard
}

type guardWriter struct {
	abi.Guard
	index map[number]int64
}

// value returns the index of a number among the program's values, and adds the steps that it needs.
func (w *guardWriter) value(x number) int64 {
	if i, ok := w.index[x]; ok {
		return i
	}
	var step abi.Step
	switch {
	case x.base == nil:
		step = abi.Step{abi.Number, x.n}
	case x.n != 0:
		step = abi.Step{abi.Add, w.value(number{known: true, base: x.base}), w.value(constant(x.n))}
	default:
		step = abi.Step{x.base.op, w.value(x.base.a), w.value(x.base.b)}
	}
	w.index[x] = int64(w.Size())
	w.Steps = append(w.Steps, step)
	return w.index[x]
}
