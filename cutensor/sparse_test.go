package cutensor_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cugo/cugo/cuda"
	"github.com/cugo/cugo/cutensor"
	gt "github.com/cugo/cugo/internal/testutil/gputest"
	tt "github.com/cugo/cugo/internal/testutil/tensortest"
	"github.com/cugo/cugo/tensor"
)

var sectionsOf = map[rune][]int{'i': {4, 2, 3}, 'j': {2, 17}, 'k': {32, 1, 5}, 'l': {2, 3}}

// A sparseArg has random blocks, and the same tensor whole on the host.
type sparseArg[T tt.Element] struct {
	op      cutensor.SparseOperand[T]
	whole   *tt.Host
	blocks  []*tt.Fixture[T]
	origins [][]int
}

func plus(a, b []int) []int {
	sum := slices.Clone(a)
	for i := range sum {
		sum[i] += b[i]
	}
	return sum
}

func sumOf(list []int) (sum int) {
	for _, n := range list {
		sum += n
	}
	return sum
}

func newSparse[T tt.Element](e *env, modes string, rowMajor bool, source func() complex128) *sparseArg[T] {
	var sections [][]int
	var counts, shape []int
	for _, mode := range modes {
		sections, counts, shape = append(sections, sectionsOf[mode]), append(counts, len(sectionsOf[mode])), append(shape, sumOf(sectionsOf[mode]))
	}
	x := &sparseArg[T]{whole: tt.Packed(0, shape...)}
	for range tt.Positions(shape) {
		x.whole.Memory = append(x.whole.Memory, 0)
	}
	var list []cutensor.Block[T]
	for at := range tt.Positions(counts) {
		if e.rng.IntN(5) < 2 && len(at) > 0 {
			continue
		}
		var origin, extents []int
		for axis, section := range at {
			origin, extents = append(origin, sumOf(sections[axis][:section])), append(extents, sections[axis][section])
		}
		layout := tt.Packed(e.rng.IntN(8), extents...)
		if !rowMajor {
			layout = tt.Scattered(e.rng, extents...)
		}
		block := tt.New[T](e, e.s, layout, source)
		for inner := range tt.Positions(extents) {
			x.whole.Memory[x.whole.Place(plus(origin, inner))] = block.At(inner...)
		}
		x.blocks, x.origins, list = append(x.blocks, block), append(x.origins, origin), append(list, cutensor.Block[T]{At: slices.Clone(at), Tensor: block.Tensor})
	}
	x.op = cutensor.SparseModes(gt.Get(cutensor.NewBlockSparse(sections, list...))(e), modes)
	return x
}

type sparseProduct[T tt.Element] struct {
	*env
	a, b, c *sparseArg[T]
	modes   []string
}

func newSparseProduct[T tt.Element](e *env, a, b, c string, rowMajor bool) *sparseProduct[T] {
	operand := func(modes string) *sparseArg[T] { return newSparse[T](e, modes, rowMajor, tt.Uniform(e.rng)) }
	return &sparseProduct[T]{e, operand(a), operand(b), operand(c), []string{a, b, c}}
}

func (p *sparseProduct[T]) run(beta complex128) error {
	return cutensor.ContractSparse(p.s, 1.5, p.a.op, p.b.op, beta, p.c.op)
}

func (p *sparseProduct[T]) check(beta complex128) {
	want := tt.Scaled(1.5, tt.Einsum(p.modes[:2], p.modes[2], p.a.whole, p.b.whole), beta, p.c.whole)
	for i, block := range p.c.blocks {
		block.Check(p, func(at []int) tt.Value { return want(plus(p.c.origins[i], at)) })
	}
}

func contractsSparse[T tt.Element](t *testing.T) {
	e := open(t)
	for i, modes := range []string{"ik,kj,ij", "ikl,ljk,ji", "lik,lkj,lij", "ik,kj,ij", "il,k,ki", "ik,ki,", "i,j,ij"} {
		m := strings.Split(modes, ",")
		for _, w := range e.ways() {
			p := newSparseProduct[T](e, m[0], m[1], m[2], i != 3)
			if w.beta == 0 {
				p.c = newSparse[T](e, m[2], true, tt.NaN)
			}
			w.do(func() error { return p.run(w.beta) })
			p.check(w.beta)
		}
	}
}

func TestContractSparse(t *testing.T) {
	tt.EachType(t, contractsSparse[f16], contractsSparse[bf16], contractsSparse[float32], contractsSparse[float64], contractsSparse[complex64], contractsSparse[complex128])
}

func TestBadSparseOperands(t *testing.T) {
	e := open(t)
	x := gt.Own(tensor.Alloc[float32](e.s, 4, 2, 2))(t)
	type block = cutensor.Block[float32]
	part := func(i int, at ...int) block { return block{At: at, Tensor: x.Index(0, i)} }
	square := [][]int{{2, 2}, {2, 2}}
	for want, err := range map[string]error{
		"axis 1 needs sections with elements":     gt.Err(cutensor.NewBlockSparse[float32]([][]int{{2}, {0}})),
		"block 0, at (0): the tensor has 2 axes":  gt.Err(cutensor.NewBlockSparse(square, part(0, 0))),
		"axis 1 has 2 sections":                   gt.Err(cutensor.NewBlockSparse(square, part(0, 0, 2))),
		"block 1, at (0, 1): block 0 is there":    gt.Err(cutensor.NewBlockSparse(square, part(0, 0, 1), part(1, 0, 1))),
		"(2, 2), and its sections make (3, 2)":    gt.Err(cutensor.NewBlockSparse([][]int{{3}, {2}}, part(0, 0, 0))),
		"block 0, at (0, 0): the tensor is nil o": gt.Err(cutensor.NewBlockSparse(square, block{At: []int{0, 0}})),
	} {
		gt.Refused(t, err, cuda.ErrInvalid, want)
	}
	of := func(sections [][]int, modes string, blocks ...block) cutensor.SparseOperand[float32] {
		return cutensor.SparseModes(gt.Get(cutensor.NewBlockSparse(sections, blocks...))(t), modes)
	}
	a, b := of(square, "ik", part(0, 0, 0)), of(square, "kj", part(1, 0, 0))
	for want, c := range map[string]cutensor.SparseOperand[float32]{
		"C: the block-sparse tensor is nil":                   {},
		`C: the modes "i" name 1 axes`:                        of(square, "i"),
		`"ii" has 'i'`:                                        of(square, "ii"),
		"C has the mode 'z', and no input has":                of(square, "iz"),
		"'j' has the sections (2, 2) in B, and (4) in C":      of([][]int{{2, 2}, {4}}, "ij"),
		"B's block at (0, 0) overlaps C's block at (1, 1)":    of(square, "ij", part(2, 0, 0), part(1, 1, 1)),
		"C's block at (1, 1) overlaps C's block at (0, 0)":    of(square, "ij", part(2, 0, 0), part(2, 1, 1)),
		"C's block at (0, 0): it cannot be written: with the": of(square, "ij", block{At: []int{0, 0}, Tensor: x.Index(0, 3).Index(0, 0).Broadcast(2, 2)}),
	} {
		gt.Refused(t, cutensor.ContractSparse(e.s, 1, a, b, 0, c), cuda.ErrInvalid, want)
	}

	gt.Do(t, tensor.Fill(e.s, x, 3), cutensor.ContractSparse(e.s, 1, of(square, "ik"), b, 2, of(square, "ij", part(2, 0, 0))), cutensor.ContractSparse(e.s, 1, a, b, 2, of(square, "ij")))
	gt.Holds(t, e.s, gt.Get(x.Slice(0, 1, 3).Buffer())(t), 3, 3, 3, 3, 6, 6, 6, 6)
}
