package opt

import (
	"math/bits"
	"slices"

	"github.com/cugo/cugo/internal/compiler/bounds"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// vectorize joins loads, or stores, of neighbouring words into one of 8 or 16 bytes. That needs
// an aligned address, which the guard can ask of a buffer if there is one.
func vectorize(f *ir.Func, guard *bounds.Guard) {
	for _, b := range f.Blocks {
		j := &joiner{Builder: f.At(b), guard: guard, groups: map[*ir.Value][]*ir.Value{}}
		// A joined load moves its members up, and a joined store moves them down.
		var loads, stores, passed []*ir.Value // passed has the stores that a load would pass to join the first
		for _, v := range b.Values {
			if v.Op.Pure() {
				continue
			}
			joinable := (v.Op == ir.Load || v.Op == ir.Store) && v.Scalar().Size() >= 4 && v.Scalar().Type != ir.Ptr
			if v.Op != ir.Load && v.Op != ir.Store || v.Op == ir.Load && !apart(v, passed) {
				j.group(loads)
				loads, passed = nil, nil
			}
			if v.Op != ir.Load && v.Op != ir.Store || !apart(v, stores) {
				j.group(stores)
				stores = nil
			}
			switch {
			case v.Op == ir.Store && joinable:
				stores = append(stores, v)
			case joinable && loads == nil:
				loads, passed = []*ir.Value{v}, slices.Clone(stores) // They may yet move below it.
			case joinable:
				loads = append(loads, v)
			}
			if v.Op == ir.Store && loads != nil {
				passed = append(passed, v)
			}
		}
		j.group(loads)
		j.group(stores)
		j.rewrite()
	}
	f.Resolve()
}

// apart reports whether an access surely touches no byte that some stores do.
func apart(v *ir.Value, stores []*ir.Value) bool {
	const most = 64
	base, offset := v.Args[0].Split()
	return len(stores) < most && !slices.ContainsFunc(stores, func(s *ir.Value) bool {
		otherBase, other := s.Args[0].Split()
		if base != otherBase {
			return reach(base)&writtenBy(s) != 0
		}
		return offset < other+s.Scalar().Size() && other < offset+v.Scalar().Size()
	})
}

type joiner struct {
	*ir.Builder
	guard  *bounds.Guard
	groups map[*ir.Value][]*ir.Value // by each member, in the order of their addresses
}

// group finds the accesses of a run that can be joined.
func (j *joiner) group(run []*ir.Value) {
	type spot struct {
		base         *ir.Value
		offset, size int64
	}
	at := map[spot]*ir.Value{}
	for _, v := range run {
		base, offset := v.Args[0].Split()
		at[spot{base, offset, v.Scalar().Size()}] = v
	}
	for _, bytes := range []int64{16, 8} {
		for _, first := range run {
			base, offset := first.Args[0].Split()
			var members []*ir.Value
			size := first.Scalar().Size()
			for next := offset; next < offset+bytes; next += size {
				if v := at[spot{base, next, size}]; v != nil && j.groups[v] == nil {
					members = append(members, v)
				}
			}
			if len(members) > 1 && int64(len(members))*size == bytes && j.aligned(first, bytes) {
				for _, v := range members {
					j.groups[v] = members
				}
			}
		}
	}
}

func (j *joiner) aligned(v *ir.Value, bytes int64) bool {
	p, zeros := v.Args[0], bits.TrailingZeros64(uint64(bytes))
	if base := p.Base(); base.Op == ir.Addr && base.Symbol().Space == ir.Params {
		return false
	}
	if int64(v.Align.Unit) >= bytes {
		return int64(v.Align.Phase)%bytes == 0
	}
	return ir.TrailingZeros(p) >= zeros || j.guard.Align(p, bytes)
}

// rewrite puts a joined load where the first of its members was, and a store where the last was.
func (j *joiner) rewrite() {
	values, seen := j.Block.Values, map[*ir.Value]int{}
	j.Block.Values = nil
	for _, v := range values {
		members := j.groups[v]
		if members == nil {
			j.Block.Values = append(j.Block.Values, v)
			continue
		}
		first := members[0]
		seen[first]++
		j.Pos = v.Pos
		t := first.Scalar().Type
		base, offset := first.Args[0].Split()
		switch {
		case v.Op == ir.Load && seen[first] == 1:
			tuple := j.Emit(ir.Value{Op: ir.LoadVector, Type: ir.Tuple, Args: []*ir.Value{j.Field(base, offset)}, Int: int64(len(members)), Aux: t})
			for i, m := range members {
				m.ReplaceWith(j.Convert(ir.Bitcast, m.Type, j.Extract(tuple, i, t)))
			}
		case v.Op == ir.Store && seen[first] == len(members):
			args := []*ir.Value{first.Args[0]}
			for _, m := range members {
				args = append(args, j.Convert(ir.Bitcast, t, m.Args[1]))
			}
			j.Do(ir.Store, args...)
		}
	}
}
