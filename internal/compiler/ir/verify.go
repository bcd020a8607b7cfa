package ir

import (
	"fmt"
	"slices"
)

// Verify checks the function's edges, its types, and that each value is defined before its uses.
// An error is a fault of the compiler.
func (f *Func) Verify() error {
	for _, b := range f.Blocks {
		if err := b.verifyEdges(); err != nil {
			return fmt.Errorf("kernel %s, block %s: %w", f.Name, b, err)
		}
	}
	fl, defined := f.Flow(), make([]bool, f.values)
	available := func(v *Value, in *Block) bool {
		if v.Op.Floats() {
			return f.Floating(*v) == v
		}
		return defined[v.ID] && fl.Dominates(v.Block, in)
	}
	for _, b := range f.Blocks {
		for v := range b.All() {
			switch {
			case v.Block != b || defined[v.ID] || v.replacement != nil || v.Op.Floats() || (v.Op == Phi) != slices.Contains(b.Phis, v):
				return fmt.Errorf("kernel %s: %s does not belong in %s", f.Name, v.Definition(), b)
			case v.Op != Phi && slices.ContainsFunc(v.Args, func(arg *Value) bool { return !available(arg, b) }):
				return fmt.Errorf("kernel %s: %s comes before one of its operands", f.Name, v.Definition())
			case !v.wellTyped():
				return fmt.Errorf("kernel %s: %s has the wrong types", f.Name, v.Definition())
			}
			defined[v.ID] = true
		}
		if b.Cond != nil && (b.Cond.Type != Bool || !available(b.Cond, b)) {
			return fmt.Errorf("kernel %s: %s cannot branch on %s", f.Name, b, b.Cond)
		}
		for _, s := range b.Succs {
			for _, phi := range s.Phis {
				if !available(phi.From(b), b) {
					return fmt.Errorf("kernel %s: %s gets nothing from %s", f.Name, phi.Definition(), b)
				}
			}
		}
	}
	return nil
}

func (b *Block) verifyEdges() error {
	if len(b.Succs) != max(int(b.End)-1, 0) || (b.Cond != nil) != (b.End == Branch) || b.End == Branch && b.Succs[0] == b.Succs[1] {
		return fmt.Errorf("its end does not suit the successors %v", b.Succs)
	}
	for _, s := range b.Succs {
		if !slices.Contains(s.Preds, b) {
			return fmt.Errorf("its successor %s does not know it", s)
		}
	}
	for i, p := range b.Preds {
		if !slices.Contains(p.Succs, b) || slices.Index(b.Preds, p) != i {
			return fmt.Errorf("its predecessor %s does not lead to it once", p)
		}
	}
	for _, phi := range b.Phis {
		if len(phi.Args) != len(b.Preds) {
			return fmt.Errorf("%s does not suit the predecessors %v", phi.Definition(), b.Preds)
		}
	}
	return nil
}

func (v *Value) wellTyped() bool {
	t, first := v.Type, Void
	if len(v.Args) > 0 {
		first = v.Args[0].Type
	}
	takes := func(types ...Type) bool {
		return slices.EqualFunc(v.Args, types, func(arg *Value, t Type) bool { return arg.Type == t })
	}
	switch op := v.Op; {
	case op == Phi:
		return t != Tuple && takes(slices.Repeat([]Type{t}, len(v.Args))...)
	case Add <= op && op <= Xor:
		return takes(t, t) && (t.IsInt() || t == Bool && op >= And)
	case Shl <= op && op <= Rotate:
		return takes(t, I32) && t.IsInt()
	case op.ComparesInts():
		return t == Bool && takes(first, first) && (first.IsInt() || first == Ptr && op <= Ne)
	case FEq <= op && op <= FLe:
		return t == Bool && takes(first, first) && first.IsFloat()
	case FAdd <= op && op <= FMax:
		return takes(t, t) && t.IsFloat()
	case FNeg <= op && op <= RoundEven:
		return takes(t) && t.IsFloat()
	}
	switch v.Op {
	case FMA:
		return takes(t, t, t) && t.IsFloat()
	case SignExtend, Reverse:
		return takes(t) && t.IsInt()
	case Clz, Popc:
		return t == I32 && takes(first) && first.IsInt()
	case Not:
		return t == Bool && takes(Bool)
	case SExt, ZExt:
		return t == I64 && takes(I32)
	case Trunc:
		return t == I32 && takes(I64)
	case IntToFloat, UintToFloat:
		return t.IsFloat() && takes(first) && first.IsInt()
	case FloatToInt, FloatToUint:
		return t.IsInt() && takes(first) && first.IsFloat()
	case FConvert:
		return t.IsFloat() && takes(first) && first.IsFloat() && first != t
	case Bitcast:
		return takes(first) && first.Size() == t.Size() && first.IsInt() != t.IsInt()
	case Select:
		return takes(Bool, t, t)
	case Offset:
		return t == Ptr && takes(Ptr, I64)
	case Aligned, Load, LoadVector:
		return takes(Ptr) && (v.Width == Whole || t == I32)
	case Extract:
		return takes(Tuple)
	case Store:
		return first == Ptr && len(v.Args) > 1 && (v.Width == Whole || takes(Ptr, I32))
	case Check:
		return takes(Bool) || takes(Bool, I64, I64)
	case Report:
		return takes(I32, I64, I64)
	}
	return true
}
