// Package opt has the passes that make a kernel fast. Registers and the order of instructions
// are left to the driver's compiler.
package opt

import (
	"fmt"

	"github.com/cugo/cugo/internal/compiler/bounds"
	"github.com/cugo/cugo/internal/compiler/ir"
)

// A pass changes a function. The guard is nil but in a fast entry.
type pass struct {
	name string
	run  func(f *ir.Func, guard *bounds.Guard)
}

func plain(run func(*ir.Func)) func(*ir.Func, *bounds.Guard) {
	return func(f *ir.Func, _ *bounds.Guard) { run(f) }
}

var clean = pass{"clean", plain(Clean)}

// common runs once for both entries of a kernel, and decides every bit of its results.
var common = []pass{
	clean,
	{"unroll", plain(func(f *ir.Func) { Unroll(f) })},
	{"fuse", plain(fuse)},
	{"shift counters", plain(shiftCounters)},
	clean,
	{"hoist", plain(hoist)},
	{"mark gathers", plain(markGathers)},
	clean,
}

// perEntry runs on each entry.
var perEntry = []pass{
	{"bounds", bounds.Apply},
	clean,
	{"divide by constants", plain(divideByConstants)},
	{"split addresses", plain(splitAddresses)},
	clean,
	{"hoist", plain(hoist)},
	{"hoist under the test", plain(hoistGuarded)},
	{"hoist", plain(hoist)},
	{"walk addresses", plain(walkAddresses)},
	clean,
	{"unroll counted loops", plain(unrollCounted)},
	clean,
	{"split constants", plain(splitConstants)},
	{"hoist", plain(hoist)},
	clean,
	{"rotate", plain(rotate)},
	clean,
	{"lower checks", plain(lowerChecks)},
	{"vectorize", vectorize},
	{"separate loops", plain(separateLoops)},
	{"sweep", plain(func(f *ir.Func) { sweep(f) })},
}

// A Trace is called with the function after each pass. It may be nil.
type Trace func(pass string, f *ir.Func)

// Common runs the passes that come before a kernel is split into its entries.
func Common(f *ir.Func, trace Trace) error { return run(common, f, nil, trace) }

// Entry finishes one entry. With a guard, the passes may assume what they add to it.
func Entry(f *ir.Func, guard *bounds.Guard, trace Trace) error { return run(perEntry, f, guard, trace) }

func run(passes []pass, f *ir.Func, guard *bounds.Guard, trace Trace) error {
	for _, p := range passes {
		p.run(f, guard)
		if trace != nil {
			trace(p.name, f)
		}
		if err := f.Verify(); err != nil {
			return fmt.Errorf("a fault in cugo's compiler, in the pass %q: %w", p.name, err)
		}
	}
	return nil
}
