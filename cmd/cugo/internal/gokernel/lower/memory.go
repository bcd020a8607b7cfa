package lower

import (
	"go/types"

	"github.com/cugo/cugo/cmd/cugo/internal/gokernel/source"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// widest is the most bytes that one instruction moves.
const widest = 16

// symbol lays out a variable. It is aligned for the widest accesses that its size allows.
func (c *Compiler) symbol(name string, space ir.Space, t types.Type) *ir.Symbol {
	size := c.shapeOf(t).size
	return &ir.Symbol{Name: name, Space: space, Size: size, Align: max(source.Sizes.Alignof(t), min(widest, size&-size))}
}

// variable returns the address of a new variable, with no value yet.
func (k *kernel) variable(t types.Type) *ir.Value {
	return k.Addr(k.symbol("", ir.Private, types.Default(t)))
}

// constantMemory reports whether a pointer leads into a parameter or a table.
func constantMemory(p *ir.Value) bool {
	base := p.Base()
	return base.Op == ir.Addr && base.Symbol().Space != ir.Shared
}

func (k *kernel) load(p *ir.Value, t types.Type) (v value) {
	s := k.shapeOf(t)
	if constantMemory(p) {
		v.home = p
	} else if s.large {
		v.home = k.variable(t)
		k.store(v.home, value{home: p}, t)
	}
	for _, l := range s.leaves {
		v.leaves = append(v.leaves, k.Load(k.Field(p, l.offset), l.Scalar))
	}
	return v
}

func (k *kernel) store(p *ir.Value, v value, t types.Type) {
	s := k.shapeOf(t)
	if s.large {
		k.eachPart(t, func(part types.Type, at []*ir.Value) { k.store(at[0], k.load(at[1], part), part) }, p, v.home)
	}
	for i, l := range s.leaves {
		k.Store(k.Field(p, l.offset), v.leaves[i], l.Width)
	}
}

func (k *kernel) zero(t types.Type) (v value) {
	s := k.shapeOf(t)
	if s.large {
		v.home = k.variable(t)
		k.clear(v.home, t)
	}
	for _, l := range s.leaves {
		v.leaves = append(v.leaves, k.Const(l.Type, 0))
	}
	return v
}

func (k *kernel) clear(p *ir.Value, t types.Type) {
	k.eachPart(t, func(part types.Type, at []*ir.Value) { k.store(at[0], k.zero(part), part) }, p)
}

// eachPart visits the parts of a type that are not large, with their addresses in several variables.
func (k *kernel) eachPart(t types.Type, visit func(part types.Type, at []*ir.Value), variables ...*ir.Value) {
	inside := func(part types.Type, i *ir.Value, scale int64) {
		at := make([]*ir.Value, len(variables))
		for j, p := range variables {
			at[j] = k.Offset(p, i, scale)
		}
		k.eachPart(part, visit, at...)
	}
	if !k.shapeOf(t).large {
		visit(t, variables)
		return
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		k.loop(k.int(u.Len()), func(i *ir.Value) { inside(u.Elem(), i, k.shapeOf(u.Elem()).size) })
	case *types.Struct:
		for i, offset := range offsets(u) {
			if u.Field(i).Name() != "_" {
				inside(u.Field(i).Type(), k.int(offset), 1)
			}
		}
	}
}

func (k *kernel) int(n int64) *ir.Value { return k.Const(ir.I64, n) }

// loop emits "for i := range n".
func (k *kernel) loop(n *ir.Value, body func(i *ir.Value)) {
	header, inside, done := k.NewBlock(), k.NewBlock(), k.NewBlock()
	k.Block.JumpTo(header)
	i := k.NewPhi(header, ir.I64, k.int(0))
	i.Flags, k.Block = ir.Open, header
	header.BranchTo(k.Do(ir.Lt, i, n), inside, done)
	k.Block = inside
	body(i)
	i.Args, i.Flags = append(i.Args, k.With(ir.Add, i, 1)), 0
	k.Block.JumpTo(header)
	k.Block = done
}

// either emits "if cond { yes } else { no }".
func (k *kernel) either(cond *ir.Value, yes, no func()) {
	first, second, done := k.NewBlock(), k.NewBlock(), k.NewBlock()
	k.Block.BranchTo(cond, first, second)
	k.Block = first
	yes()
	k.Block.JumpTo(done)
	k.Block = second
	no()
	k.Block.JumpTo(done)
	k.Block = done
}

// part returns the part of an aggregate that has the type t and starts at an offset.
func (k *kernel) part(v value, whole, t types.Type, offset int64) (part value) {
	if v.home != nil {
		part.home = k.Field(v.home, offset)
	}
	switch size := k.shapeOf(t).size; {
	case !k.shapeOf(whole).large:
		for i, l := range k.shapeOf(whole).leaves {
			if offset <= l.offset && l.offset < offset+size {
				part.leaves = append(part.leaves, v.leaves[i])
			}
		}
	case !k.shapeOf(t).large:
		return k.load(part.home, t)
	}
	return part
}

// element returns an element of an array value, at an index that has been checked.
func (k *kernel) element(v value, t types.Type, i *ir.Value) value {
	elem := elemOf(t)
	size := k.shapeOf(elem).size
	if i.Op == ir.Const && uint64(i.Int) < uint64(t.Underlying().(*types.Array).Len()) {
		return k.part(v, t, elem, i.Int*size)
	}
	if v.home == nil {
		v.home = k.variable(t)
		k.store(v.home, v, t)
	}
	return k.load(k.Offset(v.home, i, size), elem)
}
