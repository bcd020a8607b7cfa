// Package scan computes running sums and products. The kernels are in the packages below it.
//
// An array of (outer, length, inner) is taken as a matrix of outer×length steps and inner columns.
// A line is the length steps of a column that are scanned together. A block scans a tile, which
// has either whole lines or one part of each. For parts, [Totals] comes first, and the scan of
// those totals gives each tile what it carries over from the ones before.
package scan

import (
	"github.com/cugo/cugo/gpu"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
)

// Run returns how many neighbouring steps a thread takes, for elements of a size. It is odd, so
// that the threads of a warp meet different banks of shared memory.
func Run(size int) int {
	if size == 4 {
		return longestRun
	}
	return 9
}

const (
	longestRun = 17
	together   = 3 // the stores that a thread makes at once; a tile has room for a multiple of it
)

// SharedBytes returns the dynamic shared memory that [Tiles] needs.
func SharedBytes(size int) int {
	return ((Run(size)+together-1)/together*together + 2) * kit.Threads * size
}

// Args is the argument of the kernels.
type Args struct {
	Out, In kit.Address
	Carries kit.Address // of (outer, Along-1, inner)

	Steps, Inner  int
	Span          int    // the steps that Along tiles cover
	Across, Along uint32 // the tiles that cover the columns, and a line
	Width, Height uint32 // a tile's columns and steps
	Groups        uint32 // the threads for each column of a tile
	Period        uint32 // a line's steps within a tile
}

// A position says what a thread works on.
type position struct {
	span, column int
	part, group  uint32
}

// locate returns a thread's position in a tile, among those of which along cover a span. It
// reports whether the thread has any work.
//
//cugo:nocheck
func (a *Args) locate(tile, along uint32) (p position, ok bool) {
	down := tile / a.Across
	p.span, p.part, p.group = int(down/along), down%along, kit.Thread()/a.Width
	p.column = int(tile%a.Across)*int(a.Width) + int(kit.Thread()%a.Width)
	return p, p.group < a.Groups && p.column < a.Inner
}

// top returns the first step of a tile.
func (a *Args) top(p position) int { return p.span*a.Span + int(p.part)*int(a.Height) }

// carry returns the index of what a tile hands to the next.
func (a *Args) carry(p position) int {
	return (p.span*int(a.Along-1)+int(p.part))*a.Inner + p.column
}

// Totals stores in Carries what each tile but a line's last comes to. With anyOrder it combines
// steps that are not neighbours, which makes the loads faster.
//
//cugo:nocheck
func Totals[T any](a *Args, op func(x, y T) T, anyOrder bool) {
	// Going backwards leaves in the cache what the scan reads first.
	p, ok := a.locate(uint32(kit.Blocks()-1-kit.Block()), a.Along-1)
	if !ok {
		return
	}
	run := Run(kit.SizeOf[T]())
	first, stride := int(p.group)*run, a.Inner
	if anyOrder {
		first, stride = int(p.group), int(a.Groups)*a.Inner
	}
	in := kit.Array[T](a.In).From((a.top(p)+first)*a.Inner + p.column)
	var held [longestRun]T
	for j := range run {
		held[j], in = in.Get(0), in.From(stride)
	}
	total := held[0]
	for j := 1; j < run; j++ {
		total = op(total, held[j])
	}
	totals, t := gpu.Shared[[kit.Threads]T](), kit.Thread()
	for d := uint32(1); d < a.Groups; d *= 2 {
		if p.group&(2*d-1) == d {
			totals[t] = total
		}
		gpu.SyncThreads()
		if p.group&(2*d-1) == 0 && p.group+d < a.Groups {
			total = op(total, totals[t+d*a.Width])
		}
	}
	if p.group == 0 {
		kit.Array[T](a.Carries).Set(a.carry(p), total)
	}
}

// Tiles scans a tile in each block. Out may be In. It needs no identity, which would turn -0 into
// 0, and a complex infinity into NaN.
//
//cugo:nocheck
func Tiles[T any](a *Args, op func(x, y T) T) {
	p, ok := a.locate(uint32(kit.Block()), a.Along)
	if !ok {
		return
	}
	run, t, threads := uint32(Run(kit.SizeOf[T]())), kit.Thread(), a.Groups*a.Width
	shared := gpu.DynamicShared[T]()
	tile := shared[2*kit.Threads:]

	// Neighbouring threads load neighbouring elements, and then each takes a run of steps.
	steps := int32(min(int(a.Height), a.Span-int(p.part)*int(a.Height), a.Steps-a.top(p))) - int32(p.group)
	start, stride := (a.top(p)+int(p.group))*a.Inner+p.column, int(a.Groups)*a.Inner
	var held [longestRun]T
	in := kit.Array[T](a.In).From(start)
	for j := range run {
		if int32(j*a.Groups) < steps {
			held[j] = in.Get(0)
		}
		in = in.From(stride)
	}
	var carry T
	if p.part > 0 {
		carry = kit.Array[T](a.Carries).Get(a.carry(p) - a.Inner)
	}
	for j := range run {
		tile[t+j*threads] = held[j]
	}
	gpu.SyncThreads()

	mine, into := t+p.group*(run-1)*a.Width, p.group*run%a.Period // into a line
	open := (a.Period - into) % a.Period                          // the steps before one starts
	var starts uint32
	for j := open; j < run; j += a.Period {
		starts |= 1 << j
	}
	for j := range run {
		if held[j] = tile[mine+j*a.Width]; j > 0 && starts&(1<<j) == 0 {
			held[j] = op(held[j-1], held[j])
		}
	}
	before := scanRuns(a, shared, held[run-1], (into+run-1)%a.Period, op)
	if p.part > 0 {
		if p.group > 0 {
			carry = op(carry, before)
		}
		before, open = carry, run
	}
	// These loops do not mirror those above, or the assembler would keep every address in a register.
	for j, at := run, mine+run*a.Width; j > 0; j-- {
		if j <= open {
			held[j-1] = op(before, held[j-1])
		}
		at -= a.Width
		tile[at] = held[j-1]
	}
	gpu.SyncThreads()

	for out := kit.Array[T](a.Out).From(start); steps > 0; steps -= together * int32(a.Groups) {
		for j := range uint32(together) {
			held[j] = tile[t+j*threads]
		}
		for j := range uint32(together) {
			if int32(j*a.Groups) < steps {
				out.Set(0, held[j])
			}
			out = out.From(stride)
		}
		t += together * threads
	}
}

// Rows is [Tiles] for one column, where most of the arithmetic on addresses falls away.
func Rows[T any](a *Args, op func(x, y T) T) {
	Tiles(&Args{
		Out: a.Out, In: a.In, Carries: a.Carries, Steps: a.Steps, Span: a.Span, Along: a.Along, Height: a.Height, Period: a.Period,
		Inner: 1, Across: 1, Width: 1, Groups: kit.Threads,
	}, op)
}

// scanRuns takes the last value of each thread's run, which is some steps into a line, and returns
// the scan up to the step before the run. That is arbitrary for a tile's first run.
//
//cugo:nocheck
func scanRuns[T any](a *Args, shared []T, last T, into uint32, op func(x, y T) T) T {
	run, t := uint32(Run(kit.SizeOf[T]())), kit.Thread()
	slot := t // in one of two halves, which take turns
	for d := uint32(1); ; d, slot = 2*d, slot^kit.Threads {
		shared[slot] = last
		gpu.SyncThreads()
		if d*run >= a.Period {
			return shared[slot-min(t, a.Width)]
		}
		if into >= d*run {
			last = op(shared[slot-d*a.Width], last)
		}
	}
}

// ShortLine is the most steps that [Lines] takes.
const ShortLine = 4

// Lines scans one line of Span steps in each thread. It is for arrays that are too flat to fill a tile.
func Lines[T any](a *Args, op func(x, y T) T) {
	column := kit.GlobalThread()
	if column >= a.Inner {
		return
	}
	start := gpu.BlockIdx().Y*a.Span*a.Inner + column
	var held [ShortLine]T
	for j := range ShortLine {
		if j < a.Span {
			held[j] = kit.Array[T](a.In).Get(start + j*a.Inner)
		}
	}
	for j := range ShortLine {
		if j > 0 {
			held[j] = op(held[j-1], held[j])
		}
		if j < a.Span {
			kit.Array[T](a.Out).Set(start+j*a.Inner, held[j])
		}
	}
}
