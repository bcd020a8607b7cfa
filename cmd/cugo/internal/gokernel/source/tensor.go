package source

import "go/types"

// Tensors is the package of the host's tensors.
const Tensors = "github.com/cugo/cugo/tensor"

// Tensor returns the element type and the rank of gpu.Tensor2[T] and its kin, and 0 for any other type.
func Tensor(t types.Type) (elem types.Type, rank int) {
	fields, ok := t.Underlying().(*types.Struct)
	if !ok || fields.NumFields() != 3 || fields.Field(0).Name() != "elements" || fields.Field(0).Pkg().Path() != GPU {
		return nil, 0
	}
	return fields.Field(0).Type().(*types.Slice).Elem(), int(fields.Field(1).Type().(*types.Array).Len())
}
