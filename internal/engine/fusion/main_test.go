package fusion_test

import (
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/compiler/ir"
	"github.com/cugo/cugo/internal/compiler/scalar"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/fusion"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	"github.com/cugo/cugo/tensor"
)

func TestMain(m *testing.M) { gt.Main(m) }

// binary returns an operation on two integers of a type.
func binary(op ir.Op, t *dtype.Type) *scalar.Func {
	return &scalar.Func{Name: op.String(), Params: []*dtype.Type{t, t}, Result: t, Size: 1, Inline: func(b *ir.Builder, args []scalar.Value) scalar.Value {
		return scalar.Value{b.Extend(b.Do(op, args[0][0], args[1][0]), scalar.Parts(t)[0].Width)}
	}}
}

func leaf[T dtype.Element](x *tensor.Tensor[T]) *fusion.Node {
	return fusion.Leaf(typed.Untyped(x), dtype.Of[T]())
}

func to[T dtype.Element](dst *tensor.Tensor[T], n *fusion.Node) fusion.Assignment {
	return fusion.Assignment{To: typed.Untyped(dst), From: n}
}

func run(s *cuda.Stream, assignments ...fusion.Assignment) error {
	return (*core.Stream)(s).Submit("run", func(op *core.Op) error { return fusion.Run(op, assignments...) })
}
