package ir

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Func is a kernel.
type Func struct {
	Name   string
	Pos    *Pos
	Params []*Symbol
	Blocks []*Block // The first is the entry, which has no predecessors.

	BlockDim   [3]int // the only size of block that it is launched with, unless that is zero
	Capability int    // the least that it needs, such as 80; 0 for any
	NoFuse     bool   // Products are always rounded before they are added.

	values, blocks int // the next IDs
	floating       map[key]*Value
}

// A Block is operations that run in order, and where the thread goes next.
type Block struct {
	ID           int
	Phis, Values []*Value
	End          End
	Cond         *Value   // of a Branch
	Succs, Preds []*Block // No block is in either list twice.
	NoUnroll     bool     // The loop that starts here runs only a few times.
}

// An End is how a block ends.
type End uint8

// The ends.
const (
	Unreachable End = iota // No thread gets here, as after a check that always fails.
	Exit
	Jump
	Branch // to the first successor if Cond is true, and otherwise to the second
)

// NewFunc returns a function with an empty entry block.
func NewFunc(name string) *Func {
	f := &Func{Name: name, floating: map[key]*Value{}}
	f.NewBlock()
	return f
}

// NewBlock adds a block that nothing leads to yet.
func (f *Func) NewBlock() *Block {
	b := &Block{ID: f.blocks}
	f.blocks++
	f.Blocks = append(f.Blocks, b)
	return b
}

// NewValue returns a copy of v with an ID of its own. The caller puts it into a block.
func (f *Func) NewValue(v Value) *Value {
	v.ID, v.replacement = f.values, nil
	f.values++
	return &v
}

// NewPhi adds a Phi to a block.
func (f *Func) NewPhi(b *Block, t Type, args ...*Value) *Value {
	v := f.NewValue(Value{Op: Phi, Type: t, Args: args, Block: b})
	b.Phis = append(b.Phis, v)
	return v
}

// ValueIDs returns a number above the ID of every value so far.
func (f *Func) ValueIDs() int { return f.values }

// BlockIDs returns a number above the ID of every block so far.
func (f *Func) BlockIDs() int { return f.blocks }

// Size returns the number of values in the function's blocks.
func (f *Func) Size() (n int) {
	for _, b := range f.Blocks {
		n += len(b.Phis) + len(b.Values)
	}
	return n
}

// A key is all that decides a pure value.
type key struct {
	op    Op
	typ   Type
	width Width
	args  [3]*Value
	n     int64
	aux   fmt.Stringer
}

// Floating returns the function's one value like v, which belongs to no block.
func (f *Func) Floating(v Value) *Value {
	k := key{op: v.Op, typ: v.Type, width: v.Width, n: v.Int, aux: v.Aux}
	if f.floating[k] == nil {
		f.floating[k] = f.NewValue(Value{Op: v.Op, Type: v.Type, Width: v.Width, Int: v.Int, Aux: v.Aux})
	}
	return f.floating[k]
}

// Const returns a constant. For a float, bits is its encoding, and 0 is the zero of any type.
func (f *Func) Const(t Type, bits int64) *Value {
	return f.Floating(Value{Op: Const, Type: t, Int: wrap(t, bits)})
}

// Bool returns true or false.
func (f *Func) Bool(b bool) *Value { return f.Const(Bool, bit(b)) }

// Float returns the float constant that is nearest to x.
func (f *Func) Float(t Type, x float64) *Value { return f.Const(t, fromFloat(t, x)) }

// All yields the block's phis and then its other values.
func (b *Block) All() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, list := range [][]*Value{b.Phis, b.Values} {
			for _, v := range list {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// All yields the values of all the blocks.
func (f *Func) All() iter.Seq[*Value] {
	return func(yield func(*Value) bool) {
		for _, b := range f.Blocks {
			for v := range b.All() {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// Resolve removes the values that have been replaced, and updates their uses.
func (f *Func) Resolve() {
	replaced := func(v *Value) bool { return v.replacement != nil }
	for _, b := range f.Blocks {
		b.Phis, b.Values = slices.DeleteFunc(b.Phis, replaced), slices.DeleteFunc(b.Values, replaced)
		for v := range b.All() {
			v.ResolveArgs()
		}
		if b.Cond != nil {
			b.Cond = b.Cond.Resolved()
		}
	}
}

// ResolveArgs updates those of v's operands that have been replaced.
func (v *Value) ResolveArgs() {
	for i, arg := range v.Args {
		v.Args[i] = arg.Resolved()
	}
}

// Clone returns a copy that shares only symbols, sites and positions with f.
func (f *Func) Clone() *Func {
	g := *f
	g.Blocks, g.floating, g.values, g.blocks = nil, map[key]*Value{}, 0, 0
	g.CopyBlocks(f.Blocks, map[*Value]*Value{})
	return &g
}

// CopyBlocks adds copies of blocks to f, and returns them by their originals. A value that is
// already in copies is not copied, and the others are added to it. The copies have the edges that
// the originals have between them and out of them, but not those into them.
func (f *Func) CopyBlocks(blocks []*Block, copies map[*Value]*Value) map[*Block]*Block {
	twins := map[*Block]*Block{}
	copyList := func(list []*Value, into *Block) (made []*Value) {
		for _, v := range list {
			if copies[v] == nil {
				c := f.NewValue(*v)
				c.Block, c.Args, copies[v] = into, slices.Clone(v.Args), c
				made = append(made, c)
			}
		}
		return made
	}
	for _, b := range blocks {
		t := f.NewBlock()
		twins[b], t.End, t.NoUnroll = t, b.End, b.NoUnroll
		t.Phis, t.Values = copyList(b.Phis, t), copyList(b.Values, t)
	}
	mapped := func(v *Value) *Value {
		if v.Op.Floats() {
			return f.Floating(*v)
		}
		return cmp.Or(copies[v], v)
	}
	for _, b := range blocks {
		t := twins[b]
		for v := range t.All() {
			for i, arg := range v.Args {
				v.Args[i] = mapped(arg)
			}
		}
		if b.Cond != nil {
			t.Cond = mapped(b.Cond)
		}
		t.Preds = slices.Clone(b.Preds)
		for i, p := range slices.Backward(b.Preds) {
			if t.Preds[i] = twins[p]; twins[p] == nil {
				t.RemovePred(nil)
			}
		}
		for _, s := range b.Succs {
			t.Succs = append(t.Succs, cmp.Or(twins[s], s))
			if twins[s] == nil {
				s.AddPredLike(t, b, mapped)
			}
		}
	}
	return twins
}
