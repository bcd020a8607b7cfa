package lower

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/cugo/cugo/internal/compiler/ir"
)

// A frame is one inlined call. Each phi of the function is a variable, which the predecessors
// store to; the passes turn those back into phis.
type frame struct {
	*kernel
	*function
	fn       *ssa.Function
	caller   *frame
	called   *ir.Pos
	indirect bool // through a function value or an interface

	values  map[ssa.Value]value
	phis    map[*ssa.Phi]*ir.Value
	blocks  map[*ssa.BasicBlock]*ir.Block // of those that can be reached
	returns []exit
	at      token.Pos
}

type exit struct {
	block   *ir.Block
	results []value
}

// inline translates a function's body at the current place.
func (k *kernel) inline(fn *ssa.Function, args, bindings []value, indirect bool) value {
	f := &frame{kernel: k, function: k.function(fn), fn: fn, caller: k.frame, called: k.Pos, indirect: indirect,
		values: map[ssa.Value]value{}, phis: map[*ssa.Phi]*ir.Value{}, blocks: map[*ssa.BasicBlock]*ir.Block{fn.Blocks[0]: k.Block}}
	if recurs := f.recurs(); recurs && k.onHost {
		return k.fail(message(f.name + " calls itself too deeply"))
	} else if recurs {
		return k.refuse("%s calls itself, and a kernel has no stack for that: write a loop, with an array for a stack if it needs one", f.name)
	}
	if k.ValueIDs() > k.mostValues && k.err == nil {
		k.err = ir.Errorf(k.Func.Pos, "%s has more than %d operations once its calls are inlined: call large functions from one place, in a loop", k.Name, k.mostValues)
	}
	if k.err != nil {
		k.Block = nil
		return value{}
	}
	k.frame, k.Used[fn.Pos()] = f, true
	defer func() { k.frame, k.Pos = f.caller, f.called }()
	f.moveTo(fn.Pos())
	for i, p := range fn.Params {
		f.values[p] = args[i]
	}
	for i, v := range fn.FreeVars {
		f.values[v] = bindings[i]
	}
	var results []*ir.Value
	for _, b := range fn.Blocks {
		for _, instr := range b.Instrs {
			if phi, ok := instr.(*ssa.Phi); ok {
				f.phis[phi] = k.variable(carried(phi))
			} else if _, ok := instr.(*ssa.Return); ok && results == nil && len(fn.Blocks) > 1 {
				for _, t := range resultTypes(fn.Signature.Results()) {
					results = append(results, k.variable(t))
				}
			}
		}
	}
	f.body()
	return f.join(results)
}

// recurs reports whether the call is recursive. A function may well be entered again through a
// function value, as when loops over one iterator are nested, so that counts only if it goes on.
func (f *frame) recurs() bool {
	const deepest = 8
	direct, count := !f.indirect, 0
	for outer := f.caller; outer != nil; outer = outer.caller {
		if outer.fn == f.fn {
			// While a table is computed, math.Pow may call itself once, as it does for a special case.
			if count++; direct && (!f.onHost || count > 1) || count == deepest {
				return true
			}
		}
		direct = direct && !outer.indirect
	}
	return false
}

func (f *frame) moveTo(pos token.Pos) {
	if pos.IsValid() && pos != f.at {
		f.at, f.Pos = pos, f.position(f.fn, pos, f.called)
	}
}

// body translates the blocks that can be reached, each after its dominators.
func (f *frame) body() {
	if f.order == nil {
		f.order = f.fn.DomPreorder()
	}
	done := map[*ssa.BasicBlock]bool{}
	for progress := true; progress; {
		progress = false
		for _, b := range f.order {
			if f.blocks[b] != nil && !done[b] {
				done[b], progress, f.Block = true, true, f.blocks[b]
				f.block(b)
			}
		}
	}
}

func (f *frame) block(b *ssa.BasicBlock) {
	if counter, limit := rangeLoop(b); counter != nil {
		body := f.NewBlock()
		f.Block.BranchTo(f.compare(token.LSS, f.load(f.phis[counter], limit.Type()), f.get(limit), limit.Type()), body, f.target(b.Preds[0].Succs[1]))
		f.Block = body
	}
	for _, instr := range b.Instrs {
		if f.Block == nil {
			return
		}
		if _, ok := instr.(*ssa.DebugRef); !ok {
			f.moveTo(instr.Pos())
		}
		if v, ok := instr.(ssa.Value); ok {
			f.values[v] = f.compute(v)
		} else {
			f.execute(instr)
		}
	}
}

// rangeLoop recognises the body of a loop over an integer. go/ssa tests the counter both before
// that loop and at its end, and the passes want one test, at its start.
func rangeLoop(b *ssa.BasicBlock) (counter *ssa.Phi, limit ssa.Value) {
	if b.Comment != "rangeint.body" || len(b.Preds) != 2 {
		return nil, nil
	}
	for _, instr := range b.Instrs {
		if phi, ok := instr.(*ssa.Phi); ok && phi.Comment == "rangeint.iter" && counter == nil {
			for _, p := range b.Preds {
				branch, ok := p.Instrs[len(p.Instrs)-1].(*ssa.If)
				if !ok || p.Succs[0] != b || p.Succs[1] != b.Preds[0].Succs[len(b.Preds[0].Succs)-1] {
					return nil, nil
				}
				if test, ok := branch.Cond.(*ssa.BinOp); ok && test.Op == token.LSS && slices.Contains(phi.Edges, test.X) && b.Dominates(p) {
					counter, limit = phi, test.Y
				}
			}
		}
	}
	return counter, limit
}

// target returns the block that the translation of b starts with.
func (f *frame) target(b *ssa.BasicBlock) *ir.Block {
	if f.blocks[b] == nil {
		f.blocks[b] = f.NewBlock()
	}
	return f.blocks[b]
}

// leave ends a block, with a condition if it has two successors.
func (f *frame) leave(from *ssa.BasicBlock, cond *ir.Value) {
	succs := from.Succs
	counter, _ := rangeLoop(succs[0])
	if cond != nil && cond.Op == ir.Const && counter == nil {
		succs = succs[1-cond.Int:][:1]
	}
	for _, to := range succs {
		for _, instr := range to.Instrs {
			phi, ok := instr.(*ssa.Phi)
			if !ok {
				break
			}
			v := f.get(phi.Edges[slices.Index(to.Preds, from)])
			if perIteration(phi) {
				v = f.load(v.leaves[0], carried(phi))
			}
			f.store(f.phis[phi], v, carried(phi))
		}
	}
	if len(succs) == 1 || counter != nil || succs[0] == succs[1] {
		f.Block.JumpTo(f.target(succs[0]))
	} else {
		f.Block.BranchTo(cond, f.target(succs[0]), f.target(succs[1]))
	}
}

// perIteration reports whether a phi is the address of a for statement's variable, of which each
// iteration has its own. Such a phi passes on the value, and makes a variable for it.
func perIteration(phi *ssa.Phi) bool {
	return len(phi.Edges) == 2 && !slices.ContainsFunc(phi.Edges, func(edge ssa.Value) bool {
		alloc, ok := edge.(*ssa.Alloc)
		return !ok || alloc.Pos() != phi.Pos() || !alloc.Pos().IsValid() || slices.ContainsFunc(*alloc.Referrers(), func(user ssa.Instruction) bool {
			return user != phi && !accesses(user, alloc, true)
		})
	})
}

// accesses reports whether an instruction only loads through an address, or stores too if that is allowed.
func accesses(user ssa.Instruction, address ssa.Value, mayStore bool) bool {
	switch u := user.(type) {
	case *ssa.DebugRef, *ssa.UnOp:
		return true
	case *ssa.Store:
		return mayStore && u.Val != address
	case *ssa.FieldAddr, *ssa.IndexAddr:
		part := u.(ssa.Value)
		return !slices.ContainsFunc(*part.Referrers(), func(user ssa.Instruction) bool { return !accesses(user, part, mayStore) })
	}
	return false
}

// carried returns the type of what a phi's variable holds.
func carried(phi *ssa.Phi) types.Type {
	if perIteration(phi) {
		return elemOf(phi.Type())
	}
	return phi.Type()
}

func (f *frame) phi(phi *ssa.Phi) value {
	v := f.load(f.phis[phi], carried(phi))
	if !perIteration(phi) {
		return v
	}
	p := f.variable(carried(phi))
	f.store(p, v, carried(phi))
	return scalars(p)
}

// join continues after the call. Where there are several returns, the results pass through variables.
func (f *frame) join(variables []*ir.Value) value {
	switch len(f.returns) {
	case 0:
		f.Block = nil
		return value{}
	case 1:
		f.Block = f.returns[0].block
		return pack(f.returns[0].results)
	}
	after, list := f.NewBlock(), resultTypes(f.fn.Signature.Results())
	for _, r := range f.returns {
		f.Block = r.block
		for i, t := range list {
			f.store(variables[i], r.results[i], t)
		}
		f.Block.JumpTo(after)
	}
	f.Block = after
	results := make([]value, len(list))
	for i, t := range list {
		results[i] = f.load(variables[i], t)
	}
	return pack(results)
}
