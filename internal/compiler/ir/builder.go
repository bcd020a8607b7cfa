package ir

// A Builder appends values to a block. Where a value would be a constant, or the same as a
// simpler one, it returns that instead.
type Builder struct {
	*Func
	Block *Block
	Pos   *Pos // for new values

	known map[key]*Value // the pure values that may be used again
	added []key
}

// At returns a builder for the end of a block.
func (f *Func) At(b *Block) *Builder { return &Builder{Func: f, Block: b} }

// Remember makes the builder use pure values again, until forget is called. The caller sees to it
// that they dominate the later ones.
func (b *Builder) Remember() (forget func()) {
	if b.known == nil {
		b.known = map[key]*Value{}
	}
	mark := len(b.added)
	return func() {
		for _, k := range b.added[mark:] {
			delete(b.known, k)
		}
		b.added = b.added[:mark]
	}
}

// Emit appends a copy of v, or returns a value that does the same.
func (b *Builder) Emit(v Value) *Value {
	if v.Op.Floats() {
		return b.Floating(v)
	}
	if v.Pos == nil {
		v.Pos = b.Pos
	}
	return b.Keep(b.NewValue(v))
}

// Keep is like [Builder.Emit], but appends v itself if nothing is simpler.
func (b *Builder) Keep(v *Value) *Value {
	if simpler := b.simplify(v); simpler != nil {
		return simpler
	}
	if k, ok := b.keyOf(v); ok {
		if same := b.known[k]; same != nil {
			same.Flags &= v.Flags
			return same
		}
		b.known[k], b.added = v, append(b.added, k)
	}
	b.Block.Append(v)
	return v
}

func (b *Builder) keyOf(v *Value) (k key, ok bool) {
	if b.known == nil || !v.Op.Pure() || len(v.Args) > len(k.args) {
		return k, false
	}
	k = key{op: v.Op, typ: v.Type, n: v.Int, aux: v.Aux}
	copy(k.args[:], v.Args)
	if v.Op.Commutes() && k.args[0].ID > k.args[1].ID {
		k.args[0], k.args[1] = k.args[1], k.args[0]
	}
	return k, true
}

// Do emits an operation whose type follows from its operands.
func (b *Builder) Do(op Op, args ...*Value) *Value {
	t := args[0].Type
	switch {
	case Eq <= op && op <= FLe:
		t = Bool
	case op == Clz, op == Popc, op == Trunc:
		t = I32
	case op == SExt, op == ZExt:
		t = I64
	case op == Select:
		t = args[1].Type
	case op.HasEffect():
		t = Void
	}
	return b.Emit(Value{Op: op, Type: t, Args: args})
}

// With emits an operation on x and a constant, which has x's type unless it is a count of bits.
func (b *Builder) With(op Op, x *Value, n int64) *Value {
	if Shl <= op && op <= Rotate {
		return b.Do(op, x, b.Const(I32, n))
	}
	return b.Do(op, x, b.Const(x.Type, n))
}

// Convert emits a conversion to the type t.
func (b *Builder) Convert(op Op, t Type, x *Value) *Value {
	return b.Emit(Value{Op: op, Type: t, Args: []*Value{x}})
}

// Offset returns p + i×scale.
func (b *Builder) Offset(p, i *Value, scale int64) *Value {
	return b.Emit(Value{Op: Offset, Type: Ptr, Args: []*Value{p, i}, Int: scale})
}

// Field returns p + offset.
func (b *Builder) Field(p *Value, offset int64) *Value { return b.Offset(p, b.Const(I64, offset), 1) }

// Addr returns the address of a symbol. For one of a thread's own, it makes a new variable.
func (b *Builder) Addr(s *Symbol) *Value {
	if s.Space == Private {
		return b.Emit(Value{Op: Local, Type: Ptr, Aux: s})
	}
	return b.Emit(Value{Op: Addr, Type: Ptr, Aux: s})
}

// Load reads a scalar.
func (b *Builder) Load(p *Value, what Scalar) *Value {
	return b.Emit(Value{Op: Load, Type: what.Type, Width: what.Width, Args: []*Value{p}})
}

// Store writes a scalar.
func (b *Builder) Store(p, x *Value, width Width) *Value {
	return b.Emit(Value{Op: Store, Width: width, Args: []*Value{p, x}})
}

// Extract returns a part of a tuple.
func (b *Builder) Extract(tuple *Value, index int, t Type) *Value {
	return b.Emit(Value{Op: Extract, Type: t, Int: int64(index), Args: []*Value{tuple}})
}

// Extend returns what a Store and a Load of that width would make of x.
func (b *Builder) Extend(x *Value, width Width) *Value {
	bits := 8 * Scalar{I32, width}.Size()
	switch {
	case width == Whole:
		return x
	case width.Signed():
		return b.Emit(Value{Op: SignExtend, Type: I32, Int: bits, Args: []*Value{x}})
	}
	return b.With(And, x, 1<<bits-1)
}

// Check makes the thread panic unless cond holds. numbers is empty, or two I64s.
func (b *Builder) Check(cond *Value, site *Site, numbers ...*Value) {
	if !cond.IsConst(1) {
		b.Emit(Value{Op: Check, Args: append([]*Value{cond}, numbers...), Aux: site})
	}
}
