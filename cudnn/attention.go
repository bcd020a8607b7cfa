package cudnn

import (
	"math"
	"math/bits"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/internal/base/option"
	"github.com/cugo/cugo/internal/strided"
	"github.com/cugo/cugo/tensor"
)

// An AttentionOption changes [Attention]. Give [AttentionBackward] the same options.
type AttentionOption func(*attentionSettings)

type attentionSettings struct {
	causal, fixed, anyBits                      bool
	scale                                       *float64
	queryLengths, keyLengths, pages, logSumExps untyped
}

// WithCausal hides from each query the keys that come after it. The queries are the last positions of the
// sequence, so with fewer queries than keys, as after a cache, the last query sees every key.
// PyTorch's is_causal differs there: it takes the queries for the first positions.
func WithCausal() AttentionOption { return func(s *attentionSettings) { s.causal = true } }

// WithScale multiplies the products of queries and keys by scale, in place of 1/√size.
func WithScale(scale float64) AttentionOption { return func(s *attentionSettings) { s.scale = &scale } }

// WithLengths says how many queries and how many keys each item of the batch has, in two vectors that are
// read when the work runs. nil means all of them. The positions after those are padding, which may hold anything.
// The results are 0 there, and in the whole of an item that has no query or no key. A length that is out of range
// makes a kernel panic.
//
// A NaN or an infinity in the padding of v sends the call to a far slower kernel, so fill a new cache with zeros.
// The gradient works on copies of q, k, v and dOut.
func WithLengths(queries, keys *tensor.Tensor[int32]) AttentionOption {
	return func(s *attentionSettings) { s.queryLengths, s.keyLengths = optional(queries), optional(keys) }
}

// WithPages makes k and v pools of pages, of the shape (pages, key heads, positions in a page, size), where the positions
// are a power of two. Row i of the table lists the pages of item i in order, and is read only as far as
// [WithLengths] says. A page that is out of range makes a kernel panic. There is no gradient with pages.
func WithPages(table *tensor.Tensor[int32]) AttentionOption {
	return func(s *attentionSettings) { s.pages = untype(table) }
}

// WithLogSumExps makes [Attention] store the logarithm of the denominator of each query's softmax, in
// the shape (batch, heads, queries). [AttentionBackward] needs it, and reads it.
func WithLogSumExps(t *tensor.Tensor[float32]) AttentionOption {
	return func(s *attentionSettings) { s.logSumExps = untype(t) }
}

// WithFixedLengths makes a plan for exactly these numbers of queries and keys, which saves the copies that
// [Attention] describes. It suits a model whose sequences have one length, such as one of images.
func WithFixedLengths() AttentionOption { return func(s *attentionSettings) { s.fixed = true } }

// WithAnyOrder lets [AttentionBackward] add up dq in any order, so that its last bits differ from run
// to run. Without it, the workspace has two bytes for every pair of a query and a key, in every head.
func WithAnyOrder() AttentionOption { return func(s *attentionSettings) { s.anyBits = true } }

// Attention computes out = softmax(q·kᵀ/√size)·v for each head, without storing the matrix in between.
// It needs compute capability 8.0.
//
// q has the shape (batch, heads, queries, size), k has (batch, key heads, keys, size), v has (batch, key heads,
// keys, value size), and out has (batch, heads, queries, value size). If there are fewer key heads than
// heads, each serves a group of neighbouring heads. The axes may lie in memory in any order.
//
// cuDNN compiles a kernel for each shape. So that a new length needs none, a length that is not a multiple
// of 128 is padded to a power of two, in a copy; a single query is not. To attend to a cache without
// copying it, pass the whole of it with [WithLengths], and give it room for a multiple of 128 keys.
func Attention[T Half](s *cuda.Stream, out, q, k, v *tensor.Tensor[T], opts ...AttentionOption) error {
	a := newAttention(s, "cudnn.Attention", opts)
	a.out, a.q, a.k, a.v = a.output("out", untype(out)), a.input("q", untype(q)), a.input("k", untype(k)), a.input("v", untype(v))
	a.stats = a.output("the tensor of WithLogSumExps", a.set.logSumExps)
	return a.end(a.attend())
}

// AttentionBackward computes dq, dk and dv, the gradients of a loss by the inputs of [Attention], from dOut,
// its gradient by the result. The other tensors are as that call left them, and it must have had [WithLogSumExps].
func AttentionBackward[T Half](s *cuda.Stream, dq, dk, dv, dOut, out, q, k, v *tensor.Tensor[T], opts ...AttentionOption) error {
	a := newAttention(s, "cudnn.AttentionBackward", opts)
	a.dq, a.dk, a.dv = a.output("dq", untype(dq)), a.output("dk", untype(dk)), a.output("dv", untype(dv))
	a.dOut, a.out = a.input("dOut", untype(dOut)), a.input("out", untype(out))
	a.q, a.k, a.v = a.input("q", untype(q)), a.input("k", untype(k)), a.input("v", untype(v))
	a.stats, a.anyBits = a.input("the tensor of WithLogSumExps", a.set.logSumExps), a.set.anyBits
	if a.stats == nil || a.set.pages.elem != nil {
		a.refuse("the gradient needs WithLogSumExps, and cannot have WithPages")
	}
	return a.end(a.attend())
}

// An attention is a call of either function. The operands that it lacks are nil.
type attention struct {
	*call
	set                      attentionSettings
	out, q, k, v, stats      *operand
	dOut, dq, dk, dv         *operand
	queryLengths, keyLengths *operand
	pages                    *operand

	batch, heads, keyHeads int
	given, seen            extents
	mask                   mask
	rowSums, dqSums        *operand // the gradient's scratch memory
}

// extents are those of the axes that may be padded.
type extents struct{ queries, keys, size, valueSize int }

func newAttention(s *cuda.Stream, name string, opts []AttentionOption) *attention {
	a := &attention{call: newCall(s, name)}
	option.Apply(&a.set, opts)
	return a
}

func (a *attention) isBackward() bool { return a.dq != nil }

func (a *attention) attend() error {
	a.queryLengths, a.keyLengths = a.input("the vector of the queries' lengths", a.set.queryLengths), a.input("the vector of the keys' lengths", a.set.keyLengths)
	a.pages = a.input("the table of pages", a.set.pages)
	if a.check(); a.err != nil {
		return a.err
	}
	a.number = float32(1 / math.Sqrt(float64(a.given.size)))
	if a.set.scale != nil {
		a.number = float32(*a.set.scale)
	}
	a.arrange()
	j := job{key: []int{int(a.mask.causality), bit(a.stats != nil)}, describe: a.forward, before: a.prepareMask, after: a.finishResults}
	if a.isBackward() {
		j.describe = a.backward
	}
	return a.run(j)
}

// mostPositions keeps a padded length within the 32 bits that cuDNN counts in.
const mostPositions = 1 << 30

func (a *attention) check() {
	for _, o := range []*operand{a.q, a.k, a.v} {
		if shape := o.shape(); len(shape) != 4 || shape[1] == 0 || shape[3] == 0 {
			a.refuse("%s has the shape %s, and needs four axes: a batch, at least one head, positions, and a size that is not 0", o.name, strided.Format(shape))
		}
	}
	if a.err != nil {
		return
	}
	q, k := a.q.shape(), a.k.shape()
	a.batch, a.heads, a.keyHeads = q[0], q[1], k[1]
	a.given = extents{q[2], k[2], q[3], a.v.shape()[3]}
	items := a.batch
	if a.pages != nil {
		items = k[0]
		a.checkPages()
	}
	for _, o := range []*operand{a.k, a.dk} {
		a.expect(o, items, a.keyHeads, k[2], a.given.size)
	}
	for _, o := range []*operand{a.v, a.dv} {
		a.expect(o, items, a.keyHeads, k[2], a.given.valueSize)
	}
	for _, o := range []*operand{a.out, a.dOut} {
		a.expect(o, a.batch, a.heads, a.given.queries, a.given.valueSize)
	}
	a.expect(a.dq, q...)
	a.expect(a.stats, q[:3]...)
	a.expect(a.queryLengths, a.batch)
	a.expect(a.keyLengths, a.batch)
	switch {
	case a.heads%a.keyHeads != 0:
		a.refuse("the %d heads of q cannot be shared among the %d of k and v", a.heads, a.keyHeads)
	case max(a.given.queries, a.given.keys) > mostPositions:
		a.refuse("there are %d queries and %d keys, and the limit is 2³⁰", a.given.queries, a.given.keys)
	case a.set.causal && !a.hasLengths() && a.given.queries > a.given.keys:
		a.refuse("causal attention has %d queries and only %d keys", a.given.queries, a.given.keys)
	case a.set.scale != nil && !(float32(*a.set.scale) > 0 && *a.set.scale <= math.MaxFloat32):
		a.refuse("the scale is %g, and must be a positive float32", *a.set.scale)
	}
}

func (a *attention) checkPages() {
	switch table, page := a.pages.shape(), a.given.keys; {
	case len(table) != 2 || table[0] != a.batch:
		a.refuse("the table of pages has the shape %s, and needs a row for each of the %d items", strided.Format(table), a.batch)
	case bits.OnesCount(uint(page)) != 1 || a.k.shape()[0] == 0:
		a.refuse("k has %d pages of %d positions, and needs at least one whose positions are a power of two", a.k.shape()[0], page)
	case a.keyLengths == nil:
		a.refuse("WithPages needs the keys' lengths from WithLengths")
	default:
		a.given.keys = min(table[1], mostPositions+1) * min(page, mostPositions+1)
	}
}

func (a *attention) hasLengths() bool { return a.queryLengths != nil || a.keyLengths != nil }
