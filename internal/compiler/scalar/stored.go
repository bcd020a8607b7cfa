package scalar

import (
	"errors"
	"slices"
	"strings"

	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/dtype"
)

// Parse returns the function that cugo gen has stored as text, and checks that it has those types.
func Parse(name, text string, result *dtype.Type, params ...*dtype.Type) (*Func, error) {
	f := &Func{Name: name, Params: params, Result: result, Size: sizeOf(text)}
	body, err := f.decode(text)
	if err != nil {
		return nil, err
	}
	f.Inline = func(b *ir.Builder, args []Value) Value { return b.Inline(body, slices.Concat(args...)...) }
	return f, nil
}

// sizeOf counts the operations of a stored function.
func sizeOf(text string) int {
	const others = 3 // The lines that start and end a block, and the return.
	_, code, _ := strings.Cut(text, "\nblock")
	return max(1, strings.Count(code, "\n")-others)
}

func (f *Func) decode(text string) (*ir.Body, error) {
	body, err := ir.Decode(text)
	if err != nil {
		return nil, err
	}
	params := registers(f.Params...)
	suits := func(used, given ir.Type) bool { return used == ir.Void || used == given }
	if !slices.EqualFunc(body.Params, params[:min(len(params), len(body.Params))], suits) || !slices.Equal(body.Results, registers(f.Result)) {
		return nil, errors.New("it was compiled for other types")
	}
	return body, nil
}

func registers(types ...*dtype.Type) (list []ir.Type) {
	for _, t := range types {
		for _, part := range Parts(t) {
			list = append(list, part.Type)
		}
	}
	return list
}
