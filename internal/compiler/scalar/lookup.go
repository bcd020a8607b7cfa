package scalar

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

//go:generate go run github.com/cugo/cugo/cmd/cugo/internal/genscalar library library.ir

// library has the functions of the packages under library. Each is a line "func name result
// params…", with the types' tags, and then its stored form.
//
//go:embed library.ir
var library string

var allTypes = []*dtype.Type{
	dtype.Bool, dtype.I8, dtype.I16, dtype.I32, dtype.I64, dtype.U8, dtype.U16, dtype.U32, dtype.U64,
	dtype.E4M3, dtype.E5M2, dtype.F16, dtype.BF16, dtype.F32, dtype.F64, dtype.C64, dtype.C128,
}

// Lookup returns the function that has a name and takes those types, or nil if there is none.
// The names are those of the Python array API standard, such as "floor_divide", and the results
// are NumPy's. The packages under library say what else there is. It does not allocate.
func Lookup(name string, params ...*dtype.Type) *Func {
	if name == "" || len(params) == 0 {
		return functions().find(name, params...)
	}
	slot := &recent[uint8(len(name)+7*int(name[0])+31*int(name[len(name)-1])+67*int(params[0].Data))]
	f := slot.Load()
	if f == nil || f.Name != name || !slices.Equal(f.Params, params) {
		f = functions().find(name, params...)
		slot.Store(f)
	}
	return f
}

// recent saves most lookups the table, which a launch has pushed out of the processor's cache.
var recent [256]atomic.Pointer[Func]

// A table has functions by their names.
type table map[string][]*Func

var functions = sync.OnceValue(func() table {
	t := table{}
	for _, record := range strings.Split(library, "\nfunc ")[1:] {
		t.add(stored(record))
	}
	t.addNarrower()
	for _, each := range allTypes {
		t.add(where(each))
	}
	return t
})

func (t table) add(f *Func) { t[f.Name] = append(t[f.Name], f) }

func (t table) find(name string, params ...*dtype.Type) *Func {
	for _, f := range t[name] {
		if slices.Equal(f.Params, params) {
			return f
		}
	}
	return nil
}

// giving returns the function that has a name and a type of result, or nil.
func (t table) giving(name string, result *dtype.Type) *Func {
	for _, f := range t[name] {
		if f.Result == result {
			return f
		}
	}
	return nil
}

// stored returns a function of the library, which is parsed when it is first inlined.
func stored(record string) *Func {
	header, text, _ := strings.Cut(record, "\n")
	words := strings.Fields(header)
	var types []*dtype.Type
	for _, tag := range words[1:] {
		types = append(types, allTypes[slices.IndexFunc(allTypes, func(t *dtype.Type) bool { return t.Tag == tag })])
	}
	f := &Func{Name: words[0], Result: types[0], Params: types[1:], Size: sizeOf(text)}
	body := sync.OnceValue(func() *ir.Body {
		body, err := f.decode(text)
		if err != nil {
			panic(fmt.Sprintf("scalar: the library's %s: %v: run go generate", header, err))
		}
		return body
	})
	f.Inline = func(b *ir.Builder, args []Value) Value { return b.Inline(body(), slices.Concat(args...)...) }
	return f
}

// where only moves bits, and so serves for every type.
func where(t *dtype.Type) *Func {
	return &Func{Name: "where", Params: []*dtype.Type{dtype.Bool, t, t}, Result: t, Size: 1, Inline: func(b *ir.Builder, args []Value) (chosen Value) {
		for i := range args[1] {
			chosen = append(chosen, b.Do(ir.Select, args[0][0], args[1][i], args[2][i]))
		}
		return chosen
	}}
}

// Uniform returns a function that gives floats in [0, 1), or complex numbers with two such parts.
// It is nil for other types. The function takes a seed and a counter, which are uint64s, and an
// int64 index. Its result depends on nothing else, not even the device.
func Uniform(t *dtype.Type) *Func { return functions().giving("uniform", t) }

// Normal is like [Uniform], for the normal distribution with mean 0 and variance 1.
func Normal(t *dtype.Type) *Func { return functions().giving("normal", t) }

// Integers is like [Uniform], for integers in [low, high). The function takes those two after the
// index. If they are equal, it gives any number of the type.
func Integers(t *dtype.Type) *Func { return functions().giving("integer", t) }
