package opt

import (
	"cmp"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// promote moves variables from memory to registers. It takes those that are only loaded and
// stored, at constant offsets.
func promote(f *ir.Func) (changed bool) {
	cells := map[*ir.Value]*cell{} // by the load or store
	for _, accesses := range plainVariables(f) {
		divide(accesses, cells)
	}
	if len(cells) == 0 {
		return false
	}
	p := &promotion{Func: f}
	for _, b := range f.Blocks {
		values, to := b.Values, f.At(b)
		b.Values = nil
		for _, v := range values {
			v.ResolveArgs()
			switch c := cells[v]; {
			case c == nil:
				b.Values = append(b.Values, v)
			case v.Op == ir.Load:
				to.Pos = v.Pos
				v.ReplaceWith(c.extract(to, p.read(c, b), v))
			case v.Scalar().Size() == c.Size():
				to.Pos = v.Pos
				c.last[b] = reinterpret(to, v.Args[1], c.Type)
			default:
				to.Pos = v.Pos
				c.last[b] = c.insert(to, p.read(c, b), v)
			}
		}
	}
	p.connect()
	removeTrivialPhis(f)
	return true
}

// plainVariables returns the loads and stores of each variable that has no other uses.
func plainVariables(f *ir.Func) map[*ir.Value][]*ir.Value {
	accesses, other := map[*ir.Value][]*ir.Value{}, map[*ir.Value]bool{}
	for v := range f.All() {
		for i, arg := range v.Args {
			variable, _ := arg.Split()
			switch {
			case variable.Op != ir.Local:
			case i == 0 && (v.Op == ir.Load || v.Op == ir.Store && len(v.Args) == 2):
				accesses[variable] = append(accesses[variable], v)
			default:
				if base, _ := v.Split(); base != arg || arg != variable {
					other[variable] = true
				}
			}
		}
	}
	for variable := range other {
		delete(accesses, variable)
	}
	return accesses
}

// A cell is a part of a variable that becomes one register.
type cell struct {
	ir.Scalar
	offset   int64
	variable *ir.Value
	last     map[*ir.Block]*ir.Value // what it holds at the end of the block, or so far
	first    map[*ir.Block]*ir.Value // a phi for what it holds at the start
}

func offsetOf(access *ir.Value) int64 {
	_, offset := access.Args[0].Split()
	return offset
}

// divide gives each access to a variable its cell, unless two overlap and neither contains the other.
func divide(accesses []*ir.Value, cells map[*ir.Value]*cell) {
	slices.SortStableFunc(accesses, func(a, b *ir.Value) int {
		return cmp.Or(cmp.Compare(offsetOf(a), offsetOf(b)), cmp.Compare(b.Scalar().Size(), a.Scalar().Size()))
	})
	var c *cell
	for i, v := range accesses {
		variable, offset := v.Args[0].Split()
		switch {
		case c == nil || offset >= c.offset+c.Size():
			c = &cell{v.Scalar(), offset, variable, map[*ir.Block]*ir.Value{}, map[*ir.Block]*ir.Value{}}
		case offset+v.Scalar().Size() > c.offset+c.Size():
			for _, earlier := range accesses[:i] {
				delete(cells, earlier)
			}
			return
		case c.Type == ir.Bool && v.Scalar() != c.Scalar:
			c.Scalar = v.Scalar()
		}
		cells[v] = c
	}
}

// extract returns what a load finds in the cell's contents.
func (c *cell) extract(b *ir.Builder, contents, load *ir.Value) *ir.Value {
	if load.Scalar().Size() < c.Size() {
		contents = b.With(ir.ShrU, reinterpret(b, contents, c.Type.Bits()), 8*(offsetOf(load)-c.offset))
		if contents.Type == ir.I64 {
			contents = b.Do(ir.Trunc, contents)
		}
	}
	return b.Extend(reinterpret(b, contents, load.Type), load.Width)
}

// insert returns the cell's contents after a store to a part of it.
func (c *cell) insert(b *ir.Builder, contents, store *ir.Value) *ir.Value {
	part, shift := reinterpret(b, store.Args[1], ir.I32), 8*(offsetOf(store)-c.offset)
	if c.Size() == 8 {
		part = b.Convert(ir.ZExt, ir.I64, part)
	}
	mask := int64(1)<<(8*store.Scalar().Size()) - 1
	rest := b.With(ir.And, reinterpret(b, contents, part.Type), ^(mask << shift))
	return reinterpret(b, b.Do(ir.Or, rest, b.With(ir.Shl, b.With(ir.And, part, mask), shift)), c.Type)
}

// reinterpret returns the same bits as another type of the same size. A Bool is a byte.
func reinterpret(b *ir.Builder, x *ir.Value, t ir.Type) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case x.Type == ir.Bool:
		return b.Do(ir.Select, x, b.Const(ir.I32, 1), b.Const(ir.I32, 0))
	case t == ir.Bool:
		return b.With(ir.Ne, b.With(ir.And, x, 0xff), 0)
	}
	return b.Convert(ir.Bitcast, t, b.Convert(ir.Bitcast, t.Bits(), x))
}

// A promotion gives a cell a phi in each block that it is read on entry to. Most of these
// turn out to be trivial.
type promotion struct {
	*ir.Func
	open []openPhi
}

type openPhi struct {
	*cell
	phi *ir.Value
}

func (p *promotion) read(c *cell, b *ir.Block) *ir.Value {
	switch {
	case c.last[b] != nil:
		return c.last[b]
	case b == c.variable.Block:
		return p.Const(c.Type, 0)
	case c.first[b] == nil:
		c.first[b] = p.NewPhi(b, c.Type)
		c.first[b].Flags = ir.Open
		p.open = append(p.open, openPhi{c, c.first[b]})
	}
	return c.first[b]
}

// connect gives the phis their operands, once all the stores are known.
func (p *promotion) connect() {
	for i := 0; i < len(p.open); i++ { //nolint:intrange // read adds to the list.
		o := p.open[i]
		for _, pred := range o.phi.Block.Preds {
			o.phi.Args = append(o.phi.Args, p.read(o.cell, pred))
		}
		o.phi.Flags = 0
	}
}
