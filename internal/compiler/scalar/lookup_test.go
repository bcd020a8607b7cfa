package scalar

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/internal/compiler"
	"github.com/cugo/cugo/internal/compiler/abi"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

func TestNamesCoverTheirTypes(t *testing.T) {
	const bools, integers, floats, complexes = "bool ", "i8 i16 i32 i64 u8 u16 u32 u64 ", "f16 bf16 f32 f64 ", "c64 c128 "
	for tags, byOperands := range map[string][3]string{
		bools + integers + floats + complexes: {"abs isnan isinf isfinite", "add multiply maximum minimum equal not_equal less less_equal greater greater_equal", "clip"},
		integers + floats + complexes:         {"negative positive square sign reciprocal round conj real imag", "subtract pow"},
		bools + integers + floats:             {"max_key min_key"},
		integers + floats:                     {"floor ceil trunc signbit", "floor_divide remainder"},
		floats + complexes:                    {"sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", "divide"},
		floats:                                {"erf erfc rsqrt sigmoid", "atan2 hypot copysign nextafter logaddexp"},
		bools + integers:                      {"bitwise_invert", "bitwise_and bitwise_or bitwise_xor"},
		integers:                              {"", "bitwise_left_shift bitwise_right_shift"},
		bools:                                 {"logical_not", "logical_and logical_or logical_xor"},
		"f32 f64":                             {"", "complex"},
	} {
		for i, names := range byOperands {
			for name := range strings.FieldsSeq(names) {
				var got []string
				for _, each := range allTypes {
					if Lookup(name, slices.Repeat([]*dtype.Type{each}, i+1)...) != nil {
						got = append(got, each.Tag)
					}
				}
				if !slices.Equal(got, strings.Fields(tags)) || len(functions()[name]) != len(got) {
					t.Errorf("%s has %d forms, for %v, and should be for %s", name, len(functions()[name]), got, tags)
				}
			}
		}
	}
}

func TestLookupDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(10, func() { Lookup("where", dtype.Bool, dtype.F16, dtype.F16); Convert(dtype.I8, dtype.C64) }); n != 0 {
		t.Errorf("it takes %v allocations", n)
	}
}

// KernelOf returns a kernel that applies f to the elements of some slices, and stores the result in its first.
func KernelOf(f *Func) compiler.Kernel {
	k := ir.NewFunc(fmt.Sprint("f", f.ID()))
	k.NoFuse = true
	b := k.At(k.Blocks[0])
	b.Remember()
	index := b.Do(ir.SExt, b.Emit(ir.Value{Op: ir.Special, Type: ir.I32, Aux: ir.Register("ctaid.x")}))
	var places, args []Value
	for _, t := range append([]*dtype.Type{f.Result}, f.Params...) {
		bytes := &abi.Type{Kind: abi.Slice, Name: "[]uint8", Size: 24, Elem: &abi.Type{Kind: "uint8", Name: "uint8", Size: 1}}
		s := &ir.Symbol{Name: fmt.Sprint("p", len(places)), Space: ir.Params, Size: 24, Align: 8, Layout: bytes}
		k.Params = append(k.Params, s)
		element := b.Offset(b.Load(b.Addr(s), ir.Scalar{Type: ir.Ptr}), index, int64(t.Size))
		var place, arg Value
		for i, part := range Parts(t) {
			place = append(place, b.Field(element, int64(i)*part.Size()))
			arg = append(arg, b.Load(place[i], part))
		}
		places, args = append(places, place), append(args, arg)
	}
	for i, part := range f.Inline(b, args[1:]) {
		b.Store(places[0][i], part, Parts(f.Result)[i].Width)
	}
	b.Block.End = ir.Exit
	return compiler.Kernel{Func: k, Symbol: k.Name}
}

func TestEveryFunctionCompilesAndNonePanics(t *testing.T) {
	var all []*Func
	for _, forms := range functions() {
		all = append(all, forms...)
	}
	for _, f := range conversions() {
		all = append(all, f)
	}
	for _, f := range all {
		k := KernelOf(f)
		if err := k.Verify(); err != nil {
			t.Fatalf("%s%v: %v", f.Name, f.Params, err)
		}
		if testing.Short() || f.Result == dtype.C64 {
			continue
		}
		ptx, described, err := compiler.Compile([]compiler.Kernel{k}, nil)
		narrow := !slices.ContainsFunc(append([]*dtype.Type{f.Result}, f.Params...), func(t *dtype.Type) bool { return t.Real() == dtype.F64 })
		switch {
		case err != nil:
			t.Fatalf("%s%v: %v", f.Name, f.Params, err)
		case described[0].Panics:
			t.Errorf("%s%v can panic", f.Name, f.Params)
		case narrow && strings.Contains(string(ptx), ".f64"):
			t.Errorf("%s%v uses float64", f.Name, f.Params)
		case (f.Name == "uniform" || f.Name == "normal") && (strings.Contains(string(ptx), ".approx") || strings.Contains(string(ptx), "bra")):
			t.Errorf("%s for %v approximates or branches", f.Name, f.Result)
		}
	}
}
