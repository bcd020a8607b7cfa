package cudnn

import (
	"github.com/cugo/cugo/cudnn/internal/kernels"
	"github.com/cugo/cugo/internal/core"
	"github.com/cugo/cugo/internal/dtype"
	"github.com/cugo/cugo/internal/engine/arrays/kit"
	"github.com/cugo/cugo/internal/launch"
)

// This file queues the kernels that run before and after cuDNN's when a batch is padded.

var program = launch.Program{PTX: kernels.PTX}

func (a *attention) lengths() kernels.Lengths {
	vector := func(o *operand, most int) kernels.Counts {
		if o == nil {
			return kernels.Counts{Most: most}
		}
		return kernels.Counts{Data: kit.Address(o.given.Addr), Stride: o.given.Strides[0], Most: most}
	}
	return kernels.Lengths{Batch: a.batch, Queries: vector(a.queryLengths, a.given.queries), Keys: vector(a.keyLengths, a.given.keys), Causal: bit(a.set.causal)}
}

// measure gives cuDNN its lengths and pages, after checking the user's. cuDNN would read out of bounds.
func (a *attention) measure(op *core.Op) error {
	m := a.mask
	if m.keys == nil {
		return nil
	}
	err := launch.Share(&program, op, "measure", a.batch,
		&kernels.Measurement{Lengths: a.lengths(), ToQueries: kit.Address(m.queries.addr), ToKeys: kit.Address(m.keys.addr)})
	if err != nil || m.table == nil {
		return err
	}
	return launch.Share(&program, op, "listPages", m.table.seen.Len(), &kernels.Table{
		Lengths: a.lengths(), From: kit.Address(a.pages.given.Addr), Strides: [2]int(a.pages.given.Strides),
		To: kit.Address(m.table.addr), Width: m.table.seen.Shape[2], Pages: a.k.shape()[0], PageSize: a.k.shape()[2],
	})
}

// clearedInputs returns the inputs that cuDNN gets as copies whose padding is 0. A NaN there would spread
// over the gradient, and the copies cost little beside it.
func (a *attention) clearedInputs() []*operand {
	if !a.isBackward() || !a.hasLengths() {
		return nil
	}
	return []*operand{a.q, a.k, a.v, a.dOut}
}

func (a *attention) prepareMask(op *core.Op) error {
	for _, o := range a.clearedInputs() {
		if err := a.clearPadding(op, o); err != nil {
			return err
		}
	}
	return a.measure(op)
}

// finishResults sets the results to 0 beyond the user's lengths, where cuDNN promises nothing.
func (a *attention) finishResults(op *core.Op) error {
	for _, o := range a.operands {
		if o.written && a.hasLengths() {
			if err := a.clearPadding(op, o); err != nil {
				return err
			}
		}
	}
	if a.isBackward() || a.keyLengths == nil {
		return nil
	}
	return a.mend(op)
}

func (a *attention) clearPadding(op *core.Op, o *operand) error {
	rows := kernels.Rows{
		Lengths: a.lengths(), OfKeys: bit(o == a.k || o == a.v || o == a.dk || o == a.dv), Data: kit.Address(o.addr), Heads: o.shape()[1], Positions: o.shape()[2],
		Words: o.seen.Len() / (a.batch * o.seen.Shape[1] * o.seen.Shape[2]) * o.elem.Size / kernels.WordSize,
	}
	for axis := range rows.Strides {
		rows.Strides[axis] = o.seen.Strides[axis] * o.elem.Size / kernels.WordSize
	}
	return launch.Share(&program, op, "clearPadding", rows.Count(), &rows)
}

// mend repairs what the padding of v has spoilt. To clear that first would take a copy of a whole cache.
func (a *attention) mend(op *core.Op) error {
	heads := func(o *operand) kernels.Heads {
		return kernels.Heads{Data: kit.Address(o.addr), Strides: [3]int(o.seen.Strides)}
	}
	call := kernels.Attention{
		Lengths: a.lengths(), Out: heads(a.out), Q: heads(a.q), K: heads(a.k), V: heads(a.v), Heads: a.heads, Group: a.heads / a.keyHeads,
		Size: a.given.size, ValueSize: a.given.valueSize, Scale: a.number, IsBFloat: a.q.elem == dtype.BF16,
	}
	if table := a.mask.table; table != nil {
		call.Table, call.Width, call.PageSize = kit.Address(table.addr), table.seen.Shape[2], a.k.shape()[2]
	}
	return launch.Share(&program, op, "mend", call.Threads(), &call)
}
