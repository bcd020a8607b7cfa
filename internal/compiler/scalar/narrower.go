package scalar

import (
	"slices"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

// promotions has the types in which narrower ones are computed.
var promotions = []struct{ narrow, wide *dtype.Type }{
	{dtype.I8, dtype.I32}, {dtype.I16, dtype.I32}, {dtype.U8, dtype.U32}, {dtype.U16, dtype.U32},
	{dtype.F16, dtype.F32}, {dtype.BF16, dtype.F32}, {dtype.C64, dtype.C128}, {dtype.Bool, dtype.U32},
}

// onBools has the functions of integers that also apply to bools, as 0 and 1. Those whose
// results are bools do too.
var onBools = []string{"abs", "clip", "argmax_key", "argmin_key", "max_key", "min_key"}

// addNarrower gives each narrow type the functions of its wide type that it lacks.
func (t table) addNarrower() {
	for _, written := range t {
		for _, f := range written {
			for _, p := range promotions {
				if extendsTo(f, p.narrow, p.wide) {
					t.addNarrowed(f, p.narrow, p.wide)
				}
			}
		}
	}
}

// extendsTo reports whether a function is one of the wide type that also applies to the narrow one.
func extendsTo(f *Func, narrow, wide *dtype.Type) bool {
	types := append([]*dtype.Type{f.Result}, f.Params...)
	switch {
	case !slices.Contains(types, wide), slices.ContainsFunc(types, isEncoded):
		return false
	case narrow == dtype.Bool:
		return f.Result == dtype.Bool && f.Name != "signbit" || slices.Contains(onBools, f.Name)
	}
	return wide.IsComplex() || !slices.ContainsFunc(types, (*dtype.Type).IsComplex)
}

// addNarrowed adds a function that widens its operands, calls f and narrows the result, unless
// there is one for those types.
func (t table) addNarrowed(f *Func, narrow, wide *dtype.Type) {
	replace := func(t *dtype.Type) *dtype.Type {
		switch t {
		case wide:
			return narrow
		case wide.Real():
			return narrow.Real()
		}
		return t
	}
	g := &Func{Name: f.Name, Result: replace(f.Result), Size: f.Size + len(f.Params) + 1}
	for _, p := range f.Params {
		g.Params = append(g.Params, replace(p))
	}
	if slices.ContainsFunc(t[f.Name], func(other *Func) bool { return other.Result == g.Result && slices.Equal(other.Params, g.Params) }) {
		return
	}
	g.Inline = func(b *ir.Builder, args []Value) Value {
		widened := make([]Value, len(args))
		for i, arg := range args {
			widened[i] = t.convert(b, f.Params[i], g.Params[i], arg)
		}
		return t.convert(b, g.Result, f.Result, f.Inline(b, widened))
	}
	t.add(g)
}
