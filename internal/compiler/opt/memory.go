package opt

import "github.com/cugo/cugo/internal/compiler/ir"

// A spaces is a set of the spaces that can be written. Pointers whose sets do not meet
// cannot lead to the same memory.
type spaces uint8

const (
	inGlobal spaces = 1 << iota
	inShared
	inPrivate
	anywhere = inGlobal | inShared | inPrivate
)

// reach returns where a pointer may lead. It is empty for memory that never changes.
func reach(p *ir.Value) spaces {
	switch base := p.Base(); {
	case base.Op == ir.Param:
		return inGlobal
	case base.Op == ir.Local:
		return inPrivate
	case base.Op != ir.Addr:
		return anywhere
	case base.Symbol().Space == ir.Shared:
		return inShared
	}
	return 0
}

// written returns the memory that may change while the blocks run.
func written(blocks ...*ir.Block) (s spaces) {
	for _, b := range blocks {
		for _, v := range b.Values {
			s |= writtenBy(v)
		}
	}
	return s
}

func writtenBy(v *ir.Value) spaces {
	switch {
	case v.Op == ir.Store && reach(v.Args[0]) != 0:
		return reach(v.Args[0])
	case v.Op.Writes(): // This includes the stores that give a table its contents.
		return anywhere
	}
	return 0
}
