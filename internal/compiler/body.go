package compiler

import (
	"fmt"
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/opt"
)

// Store returns a function of numbers in the form that [ir.Decode] reads, after the passes that
// decide the bits of its results. It changes the function. trace may be nil.
func Store(f *ir.Func, trace opt.Trace) (string, error) {
	if err := opt.Common(f, trace); err != nil {
		return "", err
	}
	returns := false
	for v := range f.All() {
		returns = returns || v.Op == ir.Return
		if !v.InBody() || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.Op.Floats() && !arg.InBody() }) {
			return "", ir.Errorf(v.Pos, "%s is element-wise, so its result can depend only on its arguments: "+
				"thread indices, barriers, shared memory, atomics, gpu.Printf and gpu.Asm need a kernel", f.Name)
		}
	}
	if !returns {
		return "", ir.Errorf(f.Pos, "%s never returns", f.Name)
	}
	origins := f.Origins()
	if _, err := describeParams(f, origins); err != nil {
		return "", err
	}
	if err := checkLifetimes(f, origins); err != nil {
		return "", err
	}
	if err := checkSizes(f); err != nil {
		return "", err
	}
	text := f.Encode()
	if _, err := ir.Decode(text); err != nil {
		return "", fmt.Errorf("a fault in cugo's compiler: the stored form of %s cannot be read: %w", f.Name, err)
	}
	return text, nil
}
