package ir

// A Body is a function of numbers that can be inlined into kernels. Its operands are Params, each
// with its index as its Int, and its results are the operands of its one Return. It has no effect
// but for checks. It never changes, so goroutines may share it.
type Body struct {
	Params  []Type // Void for one that is not used, and without those at the end
	Results []Type

	f    *Func
	flow *Flow
	exit *Block
}

// Inline emits a body at the builder's place, which may move to a later block, and returns its results.
func (b *Builder) Inline(body *Body, args ...*Value) []*Value {
	b.Capability = max(b.Capability, body.f.Capability)
	in := &inliner{Builder: b, body: body, args: args, copies: make([]*Value, body.f.values), twins: make([]*Block, body.f.blocks)}
	entry := body.f.Blocks[0]
	in.twins[entry.ID] = b.Block
	for _, block := range body.f.Blocks[1:] {
		in.twins[block.ID] = b.NewBlock()
	}
	if body.exit != entry {
		in.twins[body.exit.ID].TakeEnd(b.Block)
	}
	in.fill(entry)
	for _, block := range body.f.Blocks {
		in.connect(block)
	}
	b.Block = in.twins[body.exit.ID]
	return in.results
}

type inliner struct {
	*Builder
	body          *Body
	args, results []*Value
	copies        []*Value // by the original's ID
	twins         []*Block // likewise
}

func (in *inliner) copyOf(v *Value) *Value {
	switch {
	case v.Op == Param:
		return in.args[v.Int]
	case v.Op.Floats():
		return in.Floating(*v)
	}
	return in.copies[v.ID]
}

func (in *inliner) copiesOf(values []*Value) []*Value {
	copies := make([]*Value, len(values))
	for i, v := range values {
		copies[i] = in.copyOf(v)
	}
	return copies
}

// fill copies the values of a block, and of those that it dominates. A builder that remembers
// values keeps only those that dominate the exit.
func (in *inliner) fill(block *Block) {
	in.Block = in.twins[block.ID]
	for _, phi := range block.Phis {
		in.copies[phi.ID] = in.NewPhi(in.Block, phi.Type)
		in.copies[phi.ID].Flags = Open
	}
	for _, v := range block.Values {
		switch args := in.copiesOf(v.Args); v.Op {
		case Return:
			in.results = args
		case Check:
			if !args[0].IsConst(1) {
				in.Emit(Value{Op: Check, Flags: v.Flags, Args: args, Aux: v.Aux, Pos: v.Aux.(*Site).Pos})
			}
		default:
			in.copies[v.ID] = in.Emit(Value{Op: v.Op, Type: v.Type, Width: v.Width, Flags: v.Flags, Align: v.Align, Args: args, Int: v.Int, Aux: v.Aux})
		}
	}
	var towardsExit *Block
	for _, child := range in.body.flow.Children(block) {
		switch {
		case in.body.flow.Dominates(child, in.body.exit):
			towardsExit = child
		case in.known == nil:
			in.fill(child)
		default:
			forget := in.Remember()
			in.fill(child)
			forget()
		}
	}
	if towardsExit != nil {
		in.fill(towardsExit)
	}
}

// connect gives a block's twin its edges, and its phis their operands.
func (in *inliner) connect(block *Block) {
	twin := in.twins[block.ID]
	for _, pred := range block.Preds {
		twin.Preds, twin.NoUnroll = append(twin.Preds, in.twins[pred.ID]), block.NoUnroll
	}
	for _, phi := range block.Phis {
		in.copies[phi.ID].Args, in.copies[phi.ID].Flags = in.copiesOf(phi.Args), phi.Flags
	}
	if block == in.body.exit {
		return
	}
	if twin.End = block.End; block.Cond != nil {
		twin.Cond = in.copyOf(block.Cond)
	}
	for _, succ := range block.Succs {
		twin.Succs = append(twin.Succs, in.twins[succ.ID])
	}
}
