package expr

import (
	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/typed"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays"
	"github.com/cugo/cugo/internal/engine/fusion"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// A stage is the first half of a function whose result has a size that depends on the data. It holds
// the operands in temporary tensors, so that the second half sees the very elements that were counted,
// random ones too.
type stage struct {
	s           *cuda.Stream
	name        string
	temporaries []*strided.View
}

// staged runs f as the named operation, unless the stream is being captured.
func staged(s *cuda.Stream, name string, f func(*stage) error) error {
	st := &stage{s: s, name: name}
	defer func() {
		for _, v := range st.temporaries {
			_ = v.Close() // This fails only if the device is lost, which the stream reports.
		}
	}()
	err := (*core.Stream)(s).Submit(name, func(op *core.Op) error {
		return op.NotCaptured("making a result whose size depends on the data")
	})
	if err == nil {
		err = f(st)
	}
	return fail(s, name, err)
}

// stagedTensor is staged for an f that returns the node of the operation's one result.
func stagedTensor[T Element](s *cuda.Stream, name string, f func(*stage) (*node, error)) (t *tensor.Tensor[T], err error) {
	err = staged(s, name, func(st *stage) error {
		n, err := f(st)
		if err == nil {
			t, err = evaluate[T](s, name, n)
		}
		return err
	})
	return t, err
}

// measure computes some int64s, waits, and returns them. In the same evaluation it stores the kept
// nodes in temporaries, and replaces each with the leaf of its temporary.
func (st *stage) measure(numbers *node, kept ...**node) ([]int64, error) {
	var assignments []fusion.Assignment
	for _, p := range append(kept, &numbers) {
		n := *p
		span, err := (*core.Stream)(st.s).Alloc(st.name, size(n.Shape)*n.Type.Size)
		if err != nil {
			return nil, err
		}
		v := strided.Own(span, strided.RowMajor(n.Shape))
		st.temporaries, assignments = append(st.temporaries, v), append(assignments, fusion.Assignment{To: v, From: n})
		*p = fusion.Leaf(v, n.Type)
	}
	if err := submit(st.s, st.name, assignments...); err != nil {
		return nil, err
	}
	return tensor.Download(st.s, typed.As[tensor.Tensor[int64]](assignments[len(kept)].To))
}

// count is measure for the number of true elements in a mask, which it keeps too.
func (st *stage) count(mask **node, kept ...**node) (int, error) {
	numbers, err := st.measure(called("count", dtype.I64, nil, func(op *core.Op, out, in []place) error {
		return arrays.Count(op, out[0], in[0])
	}, *mask), append(kept, mask)...)
	if err != nil {
		return 0, err
	}
	return int(numbers[0]), nil
}

// unlessTensor lists n, which is the node of x, for measure to keep. A tensor needs no copy.
func unlessTensor[T Element](x Expr[T], n **node) []**node {
	if _, is := typed.ValueOf(x.Operand()).(*strided.View); is {
		return nil
	}
	return []**node{n}
}
