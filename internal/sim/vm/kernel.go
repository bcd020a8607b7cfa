package vm

import (
	"errors"
	"fmt"
	"slices"
)

// A Kernel is an entry point of a module.
type Kernel struct {
	Name         string
	Params       []Param
	ParamBytes   int
	StaticShared int
	LocalBytes   int
	MaxThreads   int
	// Block and Cluster are the sizes that it must be launched with, or zero.
	Block, Cluster Dim
	// Unsupported, if not nil, names an instruction that the kernel can reach and
	// the simulator lacks. It matches [errors.ErrUnsupported].
	Unsupported error

	module *Module
	fn     *function
	shared []int // the slots that it can reach
}

// A Param is the place of an argument among a launch's bytes.
type Param struct {
	Offset, Size int
}

// A Dim is a size or an index in three dimensions.
type Dim [3]int

// Count returns the product of the sizes.
func (d Dim) Count() int { return d[0] * d[1] * d[2] }

// index returns the n-th place in a box of size d.
func (d Dim) index(n int) Dim { return Dim{n % d[0], n / d[0] % d[1], n / (d[0] * d[1])} }

// rank is the inverse of index.
func (d Dim) rank(at Dim) int { return at[0] + d[0]*(at[1]+d[1]*at[2]) }

func (d Dim) String() string { return fmt.Sprintf("(%d,%d,%d)", d[0], d[1], d[2]) }

// maxParamBytes is what a GPU allows a kernel.
const maxParamBytes = 32764

func newKernel(m *Module, f *function) *Kernel {
	k := &Kernel{Name: f.tree.Name, module: m, fn: f, LocalBytes: f.areas[localArea], MaxThreads: MaxThreads}
	for _, p := range f.params {
		k.Params, k.ParamBytes = append(k.Params, Param{p.offset, p.size}), p.offset+p.size
	}
	tuning := func(name string) (d Dim) {
		if sizes := f.tree.Tuning[name]; sizes != nil {
			d = Dim{1, 1, 1}
			if copy(d[:], sizes); slices.Min(sizes) < 1 || slices.Max(sizes) > ResidentThreads {
				failAt(f.tree.Line, ".%s has a size out of range", name)
			}
		}
		return d
	}
	k.Block, k.Cluster = tuning("reqntid"), tuning("reqnctapercluster")
	if most := max(tuning("maxntid").Count(), k.Block.Count()); most > 0 {
		k.MaxThreads = min(most, MaxThreads)
	}

	for _, g := range m.reachable(f) {
		k.shared = append(k.shared, g.shared...)
		if g.lacks != nil && k.Unsupported == nil {
			k.Unsupported = fmt.Errorf("%s: %s is not supported by the simulator: %w", m.place(g.lacks.at), g.lacks.what, errors.ErrUnsupported)
		}
	}
	slices.Sort(k.shared)
	k.shared = slices.DeleteFunc(slices.Compact(k.shared), func(slot int) bool { return slot <= dynamicSlot })
	for _, slot := range k.shared {
		k.StaticShared = alignUp(k.StaticShared, m.shared[slot].align) + m.shared[slot].size
	}
	if k.StaticShared > DefaultShared {
		failAt(f.tree.Line, "%s has %d bytes of static shared memory, over the limit of %d", k.Name, k.StaticShared, DefaultShared)
	}
	if k.ParamBytes > maxParamBytes {
		failAt(f.tree.Line, "%s has %d bytes of parameters, over the limit of %d", k.Name, k.ParamBytes, maxParamBytes)
	}
	return k
}

// reachable lists f and the functions that it may call.
func (m *Module) reachable(f *function) []*function {
	list, seen := []*function{f}, map[*function]bool{f: true}
	for i := 0; i < len(list); i++ {
		callees := list[i].callees
		if list[i].callsPointers {
			callees = slices.Concat(callees, slices.DeleteFunc(slices.Clone(m.funcs), func(g *function) bool { return !g.addressTaken }))
		}
		for _, g := range callees {
			if !seen[g] {
				seen[g], list = true, append(list, g)
			}
		}
	}
	return list
}

// Occupancy returns how many blocks fit on one multiprocessor.
func (k *Kernel) Occupancy(threads, dynamicShared int) int {
	if threads > k.MaxThreads {
		return 0
	}
	return min(ResidentBlocks, ResidentThreads/alignUp(threads, WarpSize), ResidentShared/(ReservedShared+k.StaticShared+dynamicShared))
}
