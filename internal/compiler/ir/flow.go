package ir

import "slices"

// A Flow is the order and the dominators of a function's blocks. It is valid until an edge changes.
type Flow struct {
	nodes []flowNode // by the block's ID
}

type flowNode struct {
	order       int
	parent      *Block
	children    []*Block
	enter, exit int // in a walk of the tree of dominators
}

// Sort removes the blocks that cannot be reached, and puts each of the rest before its
// successors, apart from edges that go back in a cycle.
func (f *Func) Sort() {
	seen, order := make([]bool, f.blocks), make([]*Block, 0, len(f.Blocks))
	var visit func(b *Block)
	visit = func(b *Block) {
		seen[b.ID] = true
		for _, s := range slices.Backward(b.Succs) {
			if !seen[s.ID] {
				visit(s)
			}
		}
		order = append(order, b)
	}
	visit(f.Blocks[0])
	for _, b := range f.Blocks {
		if !seen[b.ID] {
			b.KeepOnly(nil)
		}
	}
	slices.Reverse(order)
	f.Blocks = order
}

// Flow sorts the blocks and finds their dominators, by the method of Cooper, Harvey and Kennedy.
func (f *Func) Flow() *Flow {
	f.Sort()
	fl := &Flow{make([]flowNode, f.blocks)}
	for i, b := range f.Blocks {
		fl.nodes[b.ID].order = i
	}
	entry := f.Blocks[0]
	for changed := true; changed; {
		changed = false
		for _, b := range f.Blocks[1:] {
			var parent *Block
			for _, p := range b.Preds {
				if p == entry || fl.Parent(p) != nil {
					parent = fl.common(parent, p)
				}
			}
			changed = changed || parent != fl.Parent(b)
			fl.nodes[b.ID].parent = parent
		}
	}
	for _, b := range f.Blocks[1:] {
		parent := &fl.nodes[fl.Parent(b).ID]
		parent.children = append(parent.children, b)
	}
	fl.number(entry, 0)
	return fl
}

// common returns the last block that dominates both. a may be nil.
func (fl *Flow) common(a, b *Block) *Block {
	for a != nil && a != b {
		if fl.Order(a) > fl.Order(b) {
			a = fl.Parent(a)
		} else {
			b = fl.Parent(b)
		}
	}
	return b
}

func (fl *Flow) number(b *Block, next int) int {
	n := &fl.nodes[b.ID]
	n.enter, n.exit = next, next+1
	for _, c := range n.children {
		n.exit = fl.number(c, n.exit)
	}
	return n.exit
}

// Order returns the block's index in [Func.Blocks].
func (fl *Flow) Order(b *Block) int { return fl.nodes[b.ID].order }

// Parent returns the block's immediate dominator, or nil for the entry.
func (fl *Flow) Parent(b *Block) *Block { return fl.nodes[b.ID].parent }

// Children returns the blocks whose immediate dominator is b, in order.
func (fl *Flow) Children(b *Block) []*Block { return fl.nodes[b.ID].children }

// Dominates reports whether every path to b passes a, which may be b.
func (fl *Flow) Dominates(a, b *Block) bool {
	x, y := &fl.nodes[a.ID], &fl.nodes[b.ID]
	return x.enter <= y.enter && y.enter < x.exit
}

// IsHeader reports whether an edge goes back to the block, in a loop or any other cycle.
func (fl *Flow) IsHeader(b *Block) bool {
	return slices.ContainsFunc(b.Preds, func(p *Block) bool { return fl.Order(p) >= fl.Order(b) })
}
